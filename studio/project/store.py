"""What every project folder has, whatever is in it: a format, a lock, and plain items."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from filelock import FileLock, Timeout

from studio.core.errors import ProjectError
from studio.core.files import write_atomically, write_folder
from studio.project.damage import DAMAGE, cause_of, reading
from studio.project.records import FORMAT, Dated, Manifest, as_json

D = TypeVar("D", bound=Dated)


@dataclass(frozen=True, eq=False)
class Stored(Generic[D]):
    """A layout, a sequence, a named preference or a label."""

    folder: Path
    record: D


def children(folder: Path) -> list[Path]:
    try:
        with os.scandir(folder) as entries:
            names = sorted(each.name for each in entries if each.name[0] != "." and each.is_dir())
    except (FileNotFoundError, NotADirectoryError):
        return []
    return [folder / name for name in names]


class Store:
    """Writing takes a lock, held until `close`; reading needs none."""

    def __init__(self, root: Path, writable: bool = False) -> None:
        """Open `root`. A writable project is created if the folder is new or empty."""
        self.root = root
        self.damaged: dict[Path, str] = {}  # what could not be read, and why
        self._lock = FileLock(root / ".lock", thread_local=False)
        manifest = root / "project.json"
        if not manifest.is_file() and (not writable or any(root.glob("[!.]*"))):
            raise ProjectError(f"{root} is not a project: it has no project.json.")
        if manifest.is_file():
            with reading(manifest):
                version = Manifest.model_validate_json(manifest.read_bytes()).format
            if version > FORMAT:
                raise ProjectError(
                    f"{root} has format {version}. Update Tabletop Studio to open it."
                )
        if writable:
            try:
                root.mkdir(parents=True, exist_ok=True)
                self._lock.acquire(timeout=0)
            except Timeout as error:
                raise ProjectError(
                    f"{root} is open in another window. Close that first."
                ) from error
            except OSError as error:
                raise ProjectError(f"{root} cannot be written to: {error.strerror}.") from error
            if not manifest.is_file():
                with self._writing():
                    write_atomically(manifest, as_json(Manifest(format=FORMAT)))

    def close(self) -> None:
        self._lock.release()

    def items(self, kind: str, form: type[D]) -> list[Stored[D]]:
        """Every readable `<kind>s/<id>/<kind>.json`, newest first. The rest are in `damaged`."""
        found, damaged = [], dict[Path, str]()
        for folder in children(self.root / f"{kind}s"):
            try:
                found.append(
                    Stored(folder, form.model_validate_json((folder / f"{kind}.json").read_bytes()))
                )
            except DAMAGE as error:
                damaged[folder] = cause_of(error)
        self._note_damage(f"{kind}s", damaged)
        return sorted(found, key=lambda item: -item.record.created.timestamp())

    def put(
        self, kind: str, item_id: str, record: Dated, files: Mapping[str, bytes] | None = None
    ) -> Path:
        """Store a new item, or change one. Its record is written last."""
        folder, contents = (
            self.root / f"{kind}s" / item_id,
            {**(files or {}), f"{kind}.json": as_json(record)},
        )
        with self._writing():
            if not folder.exists():
                write_folder(folder, contents)
            else:
                for name, content in contents.items():
                    write_atomically(folder / name, content)
        return folder

    def _note_damage(self, kind: str, damaged: dict[Path, str]) -> None:
        others = {
            p: why for p, why in self.damaged.items() if not p.is_relative_to(self.root / kind)
        }
        self.damaged = others | damaged

    @contextmanager
    def _writing(self) -> Iterator[None]:
        if not self._lock.is_locked:
            raise ProjectError(f"{self.root} was opened for reading only.")
        try:
            yield
        except OSError as error:
            raise ProjectError(f"Could not write to {self.root}: {error.strerror}.") from error
