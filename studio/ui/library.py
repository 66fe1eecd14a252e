"""The open project's contents. One thread writes the undoable edits in order."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from PySide6.QtCore import QObject, Signal

from studio.app.job import Job
from studio.app.ndf_compute import check_model
from studio.app.skills import adopt_model
from studio.app.take import Take
from studio.core.errors import InputError, StudioError
from studio.project.folder import (
    Project,
    Skill,
    Stored,
    StoredDemo,
    check_name_is_free,
    new_id,
)
from studio.project.records import MAX_NAME, Dated, LayoutRecord, SequenceRecord, SkillRecord
from studio.project.sequences import Shelf, Shot, save_sequence
from studio.ui.desk import Desk
from studio.ui.notices import Notice
from studio.ui.undo import Act, Edit

FIRST_SKILL = "mug-on-rack"


class Library(QObject):
    """`skills` is what is on the disk. A demo appears there only once it is safely written."""

    changed = Signal()
    opened = Signal(object)  # Path

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self._desk, self._undo = desk, desk.undo
        self.project: Project | None = None
        self.skills: list[Skill] = []
        self.layouts: list[Stored[LayoutRecord]] = []
        self.shelf = Shelf()
        self.unsaved: dict[str, tuple[Skill, Take]] = {}  # being written, or failed to be
        self.chosen = ""  # a skill's id
        self._writer = ThreadPoolExecutor(1, "project writer")

    @property
    def skill(self) -> Skill | None:
        for wanted in (lambda s: s.id == self.chosen, lambda s: s.record.name == FIRST_SKILL, bool):
            if found := next(filter(wanted, self.skills), None):
                return found
        return None

    @property
    def version(self) -> object:
        """Changes whenever the chosen skill would be solved differently."""
        if (skill := self.skill) is None:
            return None
        record, ids = skill.record, [demo.id for demo in skill.demos]
        return skill.id, ids, record.model, record.grasp_queries, record.anchor_queries

    def close(self) -> None:
        """Finish writing, and let go of the project."""
        self._writer.shutdown()
        if self.project:
            self.project.close()

    def open(self, locate: Callable[[], Path]) -> None:
        """Open or create a project. If that fails, the present one stays open."""

        def work() -> None:
            root = locate().resolve()
            if self.project and self.project.root == root:
                return
            old, self.project = self.project, Project(root, writable=True)
            if old:
                old.close()
            self._desk.jobs.post(self._undo.clear)
            self._desk.jobs.post(lambda: self.opened.emit(root))

        self._write(work)

    def choose(self, skill_id: str) -> None:
        self.chosen = skill_id
        self.changed.emit()

    def create_skill(self, name: str, fixture: str) -> None:
        """Raises `InputError` for a name that cannot be used."""
        record, skill_id = self._checked(None, name=name, fixture=fixture), new_id()
        project = self._open_project()
        folder = project.root / "skills" / skill_id
        self.chosen = skill_id
        self._push_addition("new skill", folder, lambda: project.save_skill(skill_id, record))

    def change_skill(self, skill: Skill, what: str, **changes: object) -> None:
        record = self._checked(skill, **(skill.record.model_dump() | changes))
        save = partial(self._open_project().save_skill, skill.id)
        if record != skill.record:
            self._push(what, lambda: save(record), lambda: save(skill.record))

    def use_model(self, path: Path | None) -> None:
        """Give the chosen skill a model, if that can be loaded; with None, the shipped one."""
        skill, project, studio = self.skill, self.project, self._desk.studio
        if skill is None or project is None:
            return

        def work(job: Job) -> str:
            if path is None:
                return ""
            studio.compute.call(job, check_model, path)
            return adopt_model(project, path)

        def done(name: str) -> None:
            if fresh := next((each for each in self.skills if each.id == skill.id), None):
                self.change_skill(fresh, "change model", model=name)

        self._desk.jobs.start("model", "Changing the model", work, done)

    def delete(self, item: Skill | StoredDemo | Stored[Any]) -> None:
        project, text = self._open_project(), f"delete {item.folder.parent.name.removesuffix('s')}"
        self._push(text, lambda: project.trash(item.folder), lambda: project.restore(item.folder))

    def add(self, kind: str, record: Dated) -> None:
        """A layout, a named preference or a label."""
        project, item_id = self._open_project(), new_id()
        folder = project.root / f"{kind}s" / item_id
        self._push_addition(f"new {kind}", folder, lambda: project.put(kind, item_id, record))

    def keep_sequence(
        self, sequence_id: str, record: SequenceRecord, shots: Sequence[Shot]
    ) -> None:
        if project := self.project:
            self._write(lambda: save_sequence(project, sequence_id, record, shots))

    def keep(self, skill: Skill, take: Take) -> None:
        demo_id = new_id()
        self.unsaved[demo_id] = skill, take
        self._push_addition(
            "keep demo", skill.folder / "demos" / demo_id, partial(self._save, demo_id)
        )
        self.changed.emit()

    def discard(self, skill: Skill, take: Take) -> None:
        """A finished take goes to the trash, so that undo can make a demo of it after all."""
        project, demo_id = self._open_project(), new_id()
        folder = skill.folder / "demos" / demo_id
        self._write(lambda: project.add_demo(skill, demo_id, take.files("teleop")), reread=False)
        self._push("discard take", lambda: project.trash(folder), lambda: project.restore(folder))

    def _save(self, demo_id: str) -> None:
        if demo_id in self.unsaved:
            skill, take = self.unsaved[demo_id]
            self._open_project().add_demo(skill, demo_id, take.files("teleop"))
            del self.unsaved[demo_id]

    def _save_again(self) -> None:
        for demo_id in list(self.unsaved):
            self._write(partial(self._save, demo_id))

    def _open_project(self) -> Project:
        if self.project is None:
            raise InputError("No project is open. Open one from the File menu.")
        return self.project

    def _checked(self, skill: Skill | None, **fields: object) -> SkillRecord:
        try:
            record = SkillRecord.model_validate(fields)
        except ValidationError as error:
            raise InputError(f"A skill's name has 1 to {MAX_NAME} characters.") from error
        check_name_is_free(record.name, [s for s in self.skills if not skill or s.id != skill.id])
        return record

    def _push(self, text: str, *acts: Act) -> None:
        """An `Edit` whose functions run on the writer's thread."""
        self._undo.push(Edit(text, *(partial(self._write, act) for act in acts)))

    def _push_addition(self, text: str, folder: Path, create: Act) -> None:
        project = self._open_project()
        self._push(text, lambda: project.restore(folder), lambda: project.trash(folder), create)

    def _write(self, work: Callable[[], object], reread: bool = True) -> None:
        def run() -> None:
            problem = ""
            try:
                work()
            except StudioError as error:
                problem = str(error)
            except Exception as error:  # A failed write must be seen, whatever its cause.
                problem = f"Unexpected failure while saving: {error!r}"
            if reread or problem:
                skills = self.project.skills() if self.project else []
                layouts = self.project.items("layout", LayoutRecord) if self.project else []
                shelf = Shelf.of(self.project) if self.project else Shelf()
                self._desk.jobs.post(lambda: self._written(skills, layouts, shelf, problem))

        self._writer.submit(run)

    def _written(
        self, skills: list[Skill], layouts: list[Stored[LayoutRecord]], shelf: Shelf, problem: str
    ) -> None:
        self.shelf = shelf
        self.skills, self.layouts, notices = skills, layouts, self._desk.notices
        if problem and self.unsaved:
            text = f"{problem} The take is kept in memory."
            notices.set("unsaved", Notice(text, "bad", "Save again", self._save_again))
        elif problem:
            notices.say(problem)
        if not self.unsaved:
            notices.set("unsaved", None)
            notices.set("closing", None)
        damaged = self.project.damaged if self.project else {}
        lines = [
            f"{path.parent.name}/{path.name}: {why}" for path, why in list(damaged.items())[:3]
        ]
        text = f"{len(damaged)} damaged, and left out. The rest is fine.\n" + "\n".join(lines)
        notices.set("damaged", Notice(text, "warn") if damaged else None)
        self.changed.emit()
