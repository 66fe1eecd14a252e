"""The project folder: its skills, their demos and its runs, each in a folder with a stable id."""

import shutil
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar
from uuid import uuid4

from studio.core.demo import Demo
from studio.core.errors import InputError, ProjectError
from studio.core.files import move, write_atomically, write_folder
from studio.project.damage import DAMAGE, cause_of
from studio.project.demos import DemoFiles as DemoFiles
from studio.project.demos import StoredDemo as StoredDemo
from studio.project.demos import read_demo
from studio.project.recording import Files, Recording
from studio.project.records import SkillRecord, as_json
from studio.project.store import Store, children
from studio.project.stream_reader import mend
from studio.project.streams import STREAMS
from studio.project.takes import REVIEW, RUN, Review, RunRecord, StoredRun

T = TypeVar("T")
IN_USE = 30
StoredTake = StoredDemo | StoredRun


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
    def in_use(self) -> tuple[StoredDemo, ...]:
        """The newest, which it is solved from. Each takes 60 ms to encode."""
        return self.stored[-IN_USE:]

    @property
    def demos(self) -> tuple[Demo, ...]:
        return tuple(item.demo for item in self.in_use)


def new_id() -> str:
    return uuid4().hex[:12]


def check_name_is_free(name: str, others: Iterable[Skill]) -> None:
    for other in others:
        if other.record.name.casefold() == name.casefold():
            raise InputError(f"There is already a skill named '{other.record.name}'.")


class Project(Store):
    """An open project."""

    def __init__(self, root: Path, writable: bool = False) -> None:
        super().__init__(root, writable)
        self._takes: dict[Path, Any] = {}  # as read. Only a review ever changes one.
        self._rotten: dict[Path, str] = {}  # demos whose clouds turned out to be damaged
        self._recordings: set[Path] = set()  # begun since it was opened

    def skills(self) -> list[Skill]:
        """Every readable skill, by name. The rest are noted in `damaged`."""
        found, damaged = [], dict[Path, str]()
        for folder in children(self.root / "skills"):
            try:
                record = SkillRecord.model_validate_json((folder / "skill.json").read_bytes())
            except DAMAGE as error:
                damaged[folder] = cause_of(error)
                continue
            stored = self._read_all(folder / "demos", self._demo, damaged)
            stored.sort(key=lambda item: item.record.created.timestamp())
            found.append(Skill(folder, record, tuple(stored)))
        self._note_damage("skills", damaged)
        return sorted(found, key=lambda skill: skill.record.name.casefold())

    def skill(self, name: str) -> Skill:
        """With its clouds read, so that each of its demos is known to be whole."""
        skills = {skill.record.name.casefold(): skill for skill in self.skills()}
        if (skill := skills.get(name.strip().casefold())) is None:
            names = ", ".join(skill.record.name for skill in skills.values()) or "none yet"
            raise InputError(f"There is no skill '{name}'. The skills are: {names}.")
        try:
            for demo in skill.demos:
                len(demo.cloud)
        except ProjectError:
            return self.skill(name)
        return skill

    def save_skill(self, skill_id: str, record: SkillRecord) -> Path:
        """Create a skill, or change its settings. Returns its folder."""
        check_name_is_free(record.name, [other for other in self.skills() if other.id != skill_id])
        folder = self.root / "skills" / skill_id
        with self._writing():
            if folder.exists():
                write_atomically(folder / "skill.json", as_json(record))
            else:
                write_folder(folder, {"skill.json": as_json(record)})
        return folder

    def add_skill(
        self,
        skill_id: str,
        record: SkillRecord,
        demos: Iterable[DemoFiles],
        files: Mapping[str, bytes],
    ) -> Path:
        """Store a skill that comes with demos and other files. All appear at once, or none."""
        check_name_is_free(record.name, self.skills())
        contents = {**files, "skill.json": as_json(record)}
        for demo in demos:
            assert isinstance(demo.streams, bytes)
            own, demo_id = demo.contents() | {STREAMS: demo.streams}, new_id()
            contents |= {f"demos/{demo_id}/{name}": content for name, content in own.items()}
        with self._writing():
            write_folder(folder := self.root / "skills" / skill_id, contents)
        return folder

    def add_demo(self, skill: Skill, demo_id: str, files: DemoFiles) -> Path:
        """Store a demo. Its folder appears whole or not at all."""
        folder = skill.folder / "demos" / demo_id
        with self._writing():
            if not skill.folder.is_dir():
                raise ProjectError(f"The skill '{skill.record.name}' has been deleted.")
            if isinstance(files.streams, bytes):
                write_folder(folder, files.contents() | {STREAMS: files.streams})
            else:
                self._file(files.streams, files.contents(), folder)
        return folder

    def record(self, files: Files) -> Recording:
        """Begin a take, with its `RUN` among `files`. Until it is saved, a crash leaves it here."""
        with self._writing():
            self._recordings.add(folder := self.root / "recording" / new_id())
            return Recording(folder, files)

    def add_run(self, recording: Recording, record: RunRecord) -> StoredRun:
        folder = self.root / "runs" / (recording.folder.name if recording.folder else new_id())
        with self._writing():
            self._file(recording, {RUN: as_json(record)}, folder)
        return StoredRun(folder, record)

    def abandon(self, recording: Recording) -> None:
        recording.wait()
        if recording.folder in self._recordings:
            with suppress(OSError):  # First out of sight, so that no half of it is ever offered.
                move(recording.folder, hidden := recording.folder.with_name(f".{new_id()}"))
                shutil.rmtree(hidden)

    def runs(self) -> list[StoredRun]:
        """Every readable run, newest first. The rest are noted in `damaged`."""
        return self._runs("runs")

    def interrupted(self) -> list[StoredRun]:
        """The takes that were never saved. They can be recovered, or deleted like any other."""
        return [run for run in self._runs("recording") if run.folder not in self._recordings]

    def mend(self, take: StoredRun) -> StoredRun:
        """Make an interrupted take readable, where it lies."""
        with self._writing():
            record = take.record.model_copy(update={"seconds": mend(take.folder / STREAMS)})
            write_atomically(take.folder / RUN, as_json(record))
        self._takes.pop(take.folder, None)
        return StoredRun(take.folder, record)

    def adopt(self, take: StoredRun, demo: tuple[Skill, DemoFiles] | None = None) -> Path:
        """File a mended take among the runs, or as a demo."""
        holder = demo[0].folder / "demos" if demo else self.root / "runs"
        with self._writing():
            for name, content in demo[1].contents().items() if demo else ():
                write_atomically(take.folder / name, content)
            self._settle(take.folder, holder / take.folder.name)
        return holder / take.folder.name

    def review(self, folder: Path, review: Review) -> None:
        """Replace what the operator has said about a demo or a run."""
        with self._writing():
            if not folder.is_dir():
                raise ProjectError("That take has been deleted.")
            write_atomically(folder / REVIEW, as_json(review))
        self._takes.pop(folder, None)

    def trashed(self) -> dict[Path, StoredTake]:
        """The deleted demos and runs, by the folders that they came from."""
        found: dict[Path, StoredTake] = {}
        for path in children(self.root / "trash"):
            skill, _, name = path.name.rpartition(".")
            holder = self.root / "skills" / skill / "demos" if skill else self.root / "runs"
            read: Callable[[Path], StoredTake] = self._demo if skill else StoredRun.read
            with suppress(*DAMAGE):  # Skills and layouts lie here too.
                found[holder / name] = self._read(path, read)
        return found

    def trash(self, folder: Path) -> None:
        """Move any item's folder to the trash."""
        with self._writing():
            self._takes.pop(self._in_trash(folder), None)
            move(folder, self._in_trash(folder))

    def restore(self, folder: Path) -> None:
        """Undo `trash`."""
        with self._writing():
            if folder.parent.name == "demos" and not folder.parents[1].is_dir():
                raise ProjectError("That demo's skill has been deleted. Restore the skill first.")
            move(self._in_trash(folder), folder)

    def _in_trash(self, folder: Path) -> Path:
        skill = f"{folder.parents[1].name}." if folder.parent.name == "demos" else ""
        return self.root / "trash" / f"{skill}{folder.name}"

    def _read(self, folder: Path, read: Callable[[Path], T]) -> T:
        if folder in self._rotten:
            raise ValueError(self._rotten[folder])
        take: T = self._takes.get(folder) or self._takes.setdefault(folder, read(folder))
        return take

    def _read_all(
        self, holder: Path, read: Callable[[Path], T], damaged: dict[Path, str]
    ) -> list[T]:
        found = []
        for folder in children(holder):
            try:
                found.append(self._read(folder, read))
            except DAMAGE as error:
                if folder.is_dir():  # and not just moved by another thread
                    damaged[folder] = cause_of(error)
        return found

    def _demo(self, folder: Path) -> StoredDemo:
        def note(folder: Path, cause: str) -> None:
            if folder.is_dir():
                self._rotten[folder] = cause

        return read_demo(folder, note)

    def _runs(self, kind: str) -> list[StoredRun]:
        found = self._read_all(self.root / kind, StoredRun.read, damaged := dict[Path, str]())
        self._note_damage(kind, damaged)
        return sorted(found, key=lambda run: -run.record.created.timestamp())

    def _file(self, recording: Recording, files: Mapping[str, bytes], folder: Path) -> None:
        self._settle(recording.save(self.root / "recording" / new_id(), files), folder)

    def _settle(self, source: Path, folder: Path) -> None:
        move(source, folder)
        if folder.parent.name == "demos":
            (folder / RUN).unlink(missing_ok=True)  # It served only for recovery.
