"""The project folder: skills, their demos and other items, each in a folder with a stable id."""

import io
import os
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar
from uuid import uuid4
from zipfile import BadZipFile

import numpy as np
from filelock import FileLock, Timeout
from pydantic import ValidationError

from studio.core.arrays import Array
from studio.core.demo import Demo
from studio.core.errors import InputError, ProjectError
from studio.core.files import sync_folder, write_atomically
from studio.project.records import FORMAT, Dated, DemoRecord, Manifest, Record, SkillRecord

D = TypeVar("D", bound=Dated)
_DAMAGE = (OSError, ValueError, KeyError, EOFError, BadZipFile)


@dataclass(frozen=True, eq=False)
class StoredDemo:
    folder: Path
    record: DemoRecord
    demo: Demo

    @property
    def thumbnail(self) -> Path:
        return self.folder / "thumbnail.png"


@dataclass(frozen=True, eq=False)
class Skill:
    """A named way to hold and place a kind of object, as it was when read."""

    folder: Path
    record: SkillRecord
    stored: tuple[StoredDemo, ...]  # oldest first

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def demos(self) -> tuple[Demo, ...]:
        return tuple(item.demo for item in self.stored)


@dataclass(frozen=True, eq=False)
class DemoFiles:
    """Everything that a new demo's folder will hold."""

    record: DemoRecord
    cloud: Array
    thumbnail: bytes
    streams: bytes


@dataclass(frozen=True, eq=False)
class Stored(Generic[D]):
    """A layout, a sequence, a named preference or a label."""

    folder: Path
    record: D


def new_id() -> str:
    return uuid4().hex[:12]


def check_name_is_free(name: str, others: Iterable[Skill]) -> None:
    for other in others:
        if other.record.name.casefold() == name.casefold():
            raise InputError(f"There is already a skill named '{other.record.name}'.")


def _json(record: Record) -> bytes:
    return record.model_dump_json(indent=2).encode() + b"\n"


def _cause(error: Exception) -> str:
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        return f"{'.'.join(map(str, first['loc']))} {first['msg']}".strip()
    return str(error)


def _children(folder: Path) -> list[Path]:
    return [path for path in sorted(folder.glob("[!.]*")) if path.is_dir()]


class Project:
    """An open project. Writing takes a lock, held until `close`; reading needs none."""

    def __init__(self, root: Path, writable: bool = False) -> None:
        """Open `root`. A writable project is created if the folder is new or empty."""
        self.root = root
        self.damaged: dict[Path, str] = {}  # what could not be read, and why
        self._demos: dict[Path, StoredDemo] = {}
        self._lock = FileLock(root / ".lock", thread_local=False)
        manifest = root / "project.json"
        if not manifest.is_file() and (not writable or any(root.glob("[!.]*"))):
            raise ProjectError(f"{root} is not a project: it has no project.json.")
        if manifest.is_file():
            try:
                version = Manifest.model_validate_json(manifest.read_bytes()).format
            except _DAMAGE as error:
                raise ProjectError(f"{manifest} is damaged: {_cause(error)}.") from error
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
                    write_atomically(manifest, _json(Manifest(format=FORMAT)))

    def close(self) -> None:
        self._lock.release()

    def skills(self) -> list[Skill]:
        """Every readable skill, by name. The rest are noted in `damaged`."""
        found, damaged = [], dict[Path, str]()
        for folder in _children(self.root / "skills"):
            try:
                record = SkillRecord.model_validate_json((folder / "skill.json").read_bytes())
            except _DAMAGE as error:
                damaged[folder] = _cause(error)
                continue
            stored = []
            for path in _children(folder / "demos"):
                try:
                    stored.append(self._read_demo(path))
                except _DAMAGE as error:
                    damaged[path] = _cause(error)
            stored.sort(key=lambda item: item.record.created.timestamp())
            found.append(Skill(folder, record, tuple(stored)))
        self._note_damage("skills", damaged)
        return sorted(found, key=lambda skill: skill.record.name.casefold())

    def skill(self, name: str) -> Skill:
        skills = {skill.record.name.casefold(): skill for skill in self.skills()}
        if (skill := skills.get(name.strip().casefold())) is None:
            names = ", ".join(skill.record.name for skill in skills.values()) or "none yet"
            raise InputError(f"There is no skill '{name}'. The skills are: {names}.")
        return skill

    def save_skill(self, skill_id: str, record: SkillRecord) -> Path:
        """Create a skill, or change its settings. Returns its folder."""
        check_name_is_free(record.name, [other for other in self.skills() if other.id != skill_id])
        folder = self.root / "skills" / skill_id
        with self._writing():
            if folder.exists():
                write_atomically(folder / "skill.json", _json(record))
            else:
                self._add_folder(folder, {"skill.json": _json(record)})
        return folder

    def add_demo(self, skill: Skill, demo_id: str, files: DemoFiles) -> Path:
        """Store a demo. Its folder appears whole or not at all."""
        np.savez_compressed(cloud := io.BytesIO(), points=files.cloud.astype(np.float32))
        folder = skill.folder / "demos" / demo_id
        contents = {
            "demo.json": _json(files.record),
            "cloud.npz": cloud.getvalue(),
            "thumbnail.png": files.thumbnail,
            "streams.mcap": files.streams,
        }
        with self._writing():
            self._add_folder(folder, contents)
        return folder

    def items(self, kind: str, form: type[D]) -> list[Stored[D]]:
        """Every readable `<kind>s/<id>/<kind>.json`, newest first. The rest are in `damaged`."""
        found, damaged = [], dict[Path, str]()
        for folder in _children(self.root / f"{kind}s"):
            try:
                found.append(
                    Stored(folder, form.model_validate_json((folder / f"{kind}.json").read_bytes()))
                )
            except _DAMAGE as error:
                damaged[folder] = _cause(error)
        self._note_damage(f"{kind}s", damaged)
        return sorted(found, key=lambda item: -item.record.created.timestamp())

    def put(
        self, kind: str, item_id: str, record: Dated, files: Mapping[str, bytes] | None = None
    ) -> Path:
        """Store a new item, or change one. Its record is written last."""
        folder, contents = (
            self.root / f"{kind}s" / item_id,
            {**(files or {}), f"{kind}.json": _json(record)},
        )
        with self._writing():
            if not folder.exists():
                self._add_folder(folder, contents)
            else:
                for name, content in contents.items():
                    write_atomically(folder / name, content)
        return folder

    def trash(self, folder: Path) -> None:
        """Move any item's folder to the trash."""
        with self._writing():
            self._move(folder, self.root / "trash" / folder.name)

    def restore(self, folder: Path) -> None:
        """Undo `trash`."""
        with self._writing():
            self._move(self.root / "trash" / folder.name, folder)

    def _note_damage(self, kind: str, damaged: dict[Path, str]) -> None:
        others = {
            p: why for p, why in self.damaged.items() if not p.is_relative_to(self.root / kind)
        }
        self.damaged = others | damaged

    def _read_demo(self, folder: Path) -> StoredDemo:
        if folder not in self._demos:  # A demo never changes once it is stored.
            record = DemoRecord.model_validate_json((folder / "demo.json").read_bytes())
            with (folder / "cloud.npz").open("rb") as file:
                cloud = np.load(file, allow_pickle=False)["points"].astype(np.float64)
            if cloud.ndim != 2 or cloud.shape[1] != 3 or not np.isfinite(cloud).all():
                raise ValueError("cloud.npz does not hold N×3 finite points")
            poses = record.grasp.pose(), record.anchor.pose()
            demo = Demo(folder.name, cloud, *poses, record.width_m)
            self._demos[folder] = StoredDemo(folder, record, demo)
        return self._demos[folder]

    @contextmanager
    def _writing(self) -> Iterator[None]:
        if not self._lock.is_locked:
            raise ProjectError(f"{self.root} was opened for reading only.")
        try:
            yield
        except OSError as error:
            raise ProjectError(f"Could not write to {self.root}: {error.strerror}.") from error

    def _add_folder(self, folder: Path, contents: Mapping[str, bytes]) -> None:
        beside = folder.with_name(f".{folder.name}.partial")
        try:
            for name, content in contents.items():
                write_atomically(beside / name, content)
            self._move(beside, folder)
        finally:
            shutil.rmtree(beside, ignore_errors=True)

    def _move(self, source: Path, target: Path) -> None:
        target.parent.mkdir(parents=True, exist_ok=True)
        os.rename(source, target)
        sync_folder(target.parent)
