"""The open project's contents, and the undoable edits to them."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from PySide6.QtCore import QObject, Signal

from studio.app.catalogue import Entry
from studio.app.job import Job
from studio.app.ndf_compute import check_model
from studio.app.skill_exchange import import_skill
from studio.app.skills import adopt_model
from studio.core.errors import InputError, ProjectError
from studio.project.folder import (
    Project,
    Skill,
    StoredDemo,
    StoredTake,
    check_name_is_free,
    new_id,
)
from studio.project.records import MAX_NAME, Dated, LayoutRecord, SequenceRecord, SkillRecord
from studio.project.sequences import Shelf, Shot, save_sequence
from studio.project.store import Stored
from studio.project.takes import Review
from studio.ui.desk import Desk
from studio.ui.safekeeping import Safekeeping
from studio.ui.undo import Act, Edit
from studio.ui.writer import Contents, Writer

FIRST_SKILL = "mug-on-rack"


class Library(QObject):
    """`skills` is what is on the disk. A demo appears there only once it is safely written."""

    changed = Signal()
    opened = Signal(object)  # Path

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self._desk, self._undo = desk, desk.undo
        self.writer = Writer(desk)
        self.takes = Safekeeping(desk, self.writer)
        self.skills: list[Skill] = []
        self.layouts: list[Stored[LayoutRecord]] = []
        self.shelf = Shelf()
        self.entries: list[Entry] = []  # every demo and run
        self.chosen = ""  # a skill's id
        self._reviews: dict[Path, Review] = {}  # on their way to the disk
        self.writer.written.connect(self._on_written)
        self.takes.saving.connect(self.changed)

    @property
    def project(self) -> Project | None:
        return self.writer.project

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
        self.writer.close()

    def open(self, locate: Callable[[], Path]) -> None:
        """Open or create a project. If that fails, the present one stays open."""

        def work() -> None:
            root = locate().resolve()
            if self.project and self.project.root == root:
                return
            if self.takes.unsaved:
                raise ProjectError("No other project can be opened while a take is not saved.")
            old, self.writer.project = self.project, Project(root, writable=True)
            self.takes.attach()
            if old:
                old.close()
            self._desk.jobs.post(self._undo.clear)
            self._desk.jobs.post(lambda: self.opened.emit(root))

        self.writer.write(work)

    def choose(self, skill_id: str) -> None:
        self.chosen = skill_id
        self.changed.emit()

    def create_skill(self, name: str, fixture: str) -> None:
        """Raises `InputError` for a name that cannot be used."""
        record, skill_id = self._checked(None, name=name, fixture=fixture), new_id()
        project = self.writer.require_project()
        folder = project.root / "skills" / skill_id
        self.chosen = skill_id
        self.writer.push_addition("new skill", folder, lambda: project.save_skill(skill_id, record))

    def change_skill(self, skill: Skill, what: str, **changes: object) -> None:
        record = self._checked(skill, **(skill.record.model_dump() | changes))
        save = partial(self.writer.require_project().save_skill, skill.id)
        if record != skill.record:
            self.writer.push(what, lambda: save(record), lambda: save(skill.record))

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
        project, text = (
            self.writer.require_project(),
            f"delete {item.folder.parent.name.removesuffix('s')}",
        )
        self.writer.push(
            text, lambda: project.trash(item.folder), lambda: project.restore(item.folder)
        )

    def trash_or_restore(self, chosen: Sequence[Entry]) -> None:
        """Delete takes, or bring back deleted ones, as one edit."""
        project, homes = self.writer.require_project(), [entry.home for entry in chosen]

        def each(act: Callable[[Path], object]) -> Act:
            return lambda: [act(home) for home in homes]

        acts = each(project.trash), each(project.restore)
        if chosen and chosen[0].deleted:
            self.writer.push("restore takes", *acts[::-1])
        elif chosen:
            self.writer.push("delete takes", *acts)

    def review_of(self, take: StoredTake) -> Review:
        """With the edits that are still being written."""
        return self._reviews.get(take.folder, take.review)

    def review(self, take: StoredTake, text: str, **changes: object) -> None:
        project, folder = self.writer.require_project(), take.folder
        newest = next((e.take for e in self.entries if e.take.folder == folder), take)
        before = self.review_of(newest)

        def use(review: Review) -> None:
            def written() -> None:
                if self._reviews.get(folder) is review:
                    del self._reviews[folder]

            self._reviews[folder] = review
            self.writer.write(lambda: project.review(folder, review), then=written)
            self.changed.emit()

        if (after := before.changed(**changes)) != before:
            self._undo.push(Edit(text, partial(use, after), partial(use, before)))

    def import_skill(self, path: Path) -> None:
        project, skill_id, setup = self.writer.require_project(), new_id(), self._desk.studio.setup

        def work() -> None:
            made = import_skill(project, skill_id, path, setup)
            text = " ".join([f"Imported '{made.name}', with {made.demos} demos.", *made.warnings])

            def announce() -> None:
                if not self._desk.hindrance:
                    self.chosen = skill_id
                self._desk.notices.say(text, "warn" if made.warnings else "good")
                self.writer.push_addition(
                    "import", project.root / "skills" / skill_id, lambda: None
                )

            self._desk.jobs.post(announce)

        self.writer.write(work, reread=False)

    def add(self, kind: str, record: Dated) -> None:
        """A layout, a named preference or a label."""
        project, item_id = self.writer.require_project(), new_id()
        folder = project.root / f"{kind}s" / item_id
        self.writer.push_addition(f"new {kind}", folder, lambda: project.put(kind, item_id, record))

    def keep_sequence(
        self, sequence_id: str, record: SequenceRecord, shots: Sequence[Shot]
    ) -> None:
        if project := self.project:
            self.writer.write(lambda: save_sequence(project, sequence_id, record, shots))

    def _checked(self, skill: Skill | None, **fields: object) -> SkillRecord:
        try:
            record = SkillRecord.model_validate(fields)
        except ValidationError as error:
            raise InputError(f"A skill's name has 1 to {MAX_NAME} characters.") from error
        check_name_is_free(record.name, [s for s in self.skills if not skill or s.id != skill.id])
        return record

    def _on_written(self, contents: Contents, _: str) -> None:
        self.skills, self.layouts = contents.skills, contents.layouts
        self.shelf, self.entries = contents.shelf, contents.entries
        self.changed.emit()
