"""Writes that survive a crash: beside, flush, then rename."""

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO
from uuid import uuid4

from studio.core.errors import InputError


def sync_folder(folder: Path) -> None:
    """Make the renames in a folder durable."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _beside(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.with_name(f".{uuid4().hex}.partial")


def move(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    os.rename(source, target)
    sync_folder(target.parent)


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """Afterwards `path` holds either what it held before or all that was written."""
    beside = _beside(path)
    try:
        with beside.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        move(beside, path)
    finally:
        beside.unlink(missing_ok=True)


@contextmanager
def making(folder: Path) -> Iterator[Path]:
    """Gives a folder to fill. It then appears as `folder`, whole, or not at all."""
    (beside := _beside(folder)).mkdir()
    try:
        yield beside
        move(beside, folder)
    finally:
        shutil.rmtree(beside, ignore_errors=True)


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """For a place that the operator chose: a failure in here is an `InputError` that names it."""
    try:
        yield
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror or error}.") from error


def write_atomically(path: Path, content: bytes) -> None:
    with replacing(path) as file:
        file.write(content)


def write_folder(folder: Path, contents: Mapping[str, bytes]) -> None:
    with making(folder) as beside:
        for name, content in contents.items():
            write_atomically(beside / name, content)
