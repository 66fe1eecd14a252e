"""The open project's contents. One thread writes the undoable edits in order."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from pydantic import ValidationError
from PySide6.QtCore import QObject, Signal

from studio.app.catalogue import Entry, entries
from studio.app.job import Job
from studio.app.ndf_compute import check_model
from studio.app.recorder import Save
from studio.app.recovery import recover
from studio.app.skill_exchange import FIXTURE, brought_fixture, import_skill
from studio.app.skills import adopt_model
from studio.app.take import Take
from studio.core.errors import InputError, ProjectError, StudioError
from studio.project.folder import (
    Project,
    Skill,
    Stored,
    StoredDemo,
    StoredTake,
    check_name_is_free,
    new_id,
)
from studio.project.records import MAX_NAME, Dated, LayoutRecord, SequenceRecord, SkillRecord
from studio.project.sequences import Shelf, Shot, save_sequence
from studio.project.setup import FixtureRecord
from studio.project.takes import Review, StoredRun
from studio.ui.desk import Desk
from studio.ui.notices import Notice
from studio.ui.undo import Act, Edit

FIRST_SKILL = "mug-on-rack"


@dataclass(frozen=True)
class _Contents:
    skills: list[Skill] = field(default_factory=list)
    layouts: list[Stored[LayoutRecord]] = field(default_factory=list)
    shelf: Shelf = field(default_factory=Shelf)
    entries: list[Entry] = field(default_factory=list)
    interrupted: int = 0

    @classmethod
    def of(cls, project: Project) -> "_Contents":
        skills, layouts = project.skills(), project.items("layout", LayoutRecord)
        takes = entries(project, skills)
        return cls(skills, layouts, Shelf.of(project), takes, len(project.interrupted()))


class Library(QObject):
    """`skills` is what is on the disk. A demo appears there only once it is safely written."""

    changed = Signal()
    opened = Signal(object)  # Path
    fixture_wanted = Signal(object)  # FixtureRecord, of an imported skill

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self._desk, self._undo = desk, desk.undo
        self.project: Project | None = None
        self.skills: list[Skill] = []
        self.layouts: list[Stored[LayoutRecord]] = []
        self.shelf = Shelf()
        self.entries: list[Entry] = []  # every demo and run
        self.unsaved: dict[str, tuple[Skill, Take]] = {}  # being written, or failed to be
        self.chosen = ""  # a skill's id
        self._unsaved_runs: list[Save] = []
        self._reviews: dict[Path, Review] = {}  # on their way to the disk
        self._writer = ThreadPoolExecutor(1, "project writer")
        desk.rebuilt.connect(self._attach)
        for signal in (desk.rebuilt, self.changed):
            signal.connect(self._offer_fixture)
        desk.reported.connect(self._watch_the_disk)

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
            if self.unsaved or self._unsaved_runs:
                raise ProjectError("No other project can be opened while a take is not saved.")
            old, self.project = self.project, Project(root, writable=True)
            self._attach()
            if old:
                old.close()
            self._desk.jobs.post(self._undo.clear)
            self._desk.jobs.post(lambda: self.opened.emit(root))

        self._write(work)

    def settle(self) -> None:
        """Wait until every edit so far is on the disk. Not for the window's thread."""
        self._writer.submit(lambda: None).result()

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

    def trash_or_restore(self, chosen: Sequence[Entry]) -> None:
        """Delete takes, or bring back deleted ones, as one edit."""
        project, homes = self._open_project(), [entry.home for entry in chosen]

        def each(act: Callable[[Path], object]) -> Act:
            return lambda: [act(home) for home in homes]

        acts = each(project.trash), each(project.restore)
        if chosen and chosen[0].deleted:
            self._push("restore takes", *acts[::-1])
        elif chosen:
            self._push("delete takes", *acts)

    def review_of(self, take: StoredTake) -> Review:
        """With the edits that are still being written."""
        return self._reviews.get(take.folder, take.review)

    def review(self, take: StoredTake, text: str, **changes: object) -> None:
        project, folder = self._open_project(), take.folder
        newest = next((e.take for e in self.entries if e.take.folder == folder), take)
        before = self.review_of(newest)

        def use(review: Review) -> None:
            def written() -> None:
                if self._reviews.get(folder) is review:
                    del self._reviews[folder]

            self._reviews[folder] = review
            self._write(lambda: project.review(folder, review), then=written)
            self.changed.emit()

        if (after := before.changed(**changes)) != before:
            self._undo.push(Edit(text, partial(use, after), partial(use, before)))

    def import_skill(self, path: Path) -> None:
        project, skill_id, setup = self._open_project(), new_id(), self._desk.studio.setup

        def work() -> None:
            made = import_skill(project, skill_id, path, setup)
            text = " ".join([f"Imported '{made.name}', with {made.demos} demos.", *made.warnings])

            def announce() -> None:
                if not self._desk.hindrance:
                    self.chosen = skill_id
                self._desk.notices.say(text, "warn" if made.warnings else "good")
                self._push_addition("import", project.root / "skills" / skill_id, lambda: None)

            self._desk.jobs.post(announce)

        self._write(work, reread=False)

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
        if take.missing and (recording := take.recording):
            self._write(lambda: project.abandon(recording), reread=False)
            return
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
        for save in list(self._unsaved_runs):
            self._write(partial(self._save_run, save))

    def _save_run(self, save: Save) -> None:
        if save in self._unsaved_runs:
            save()
            self._unsaved_runs.remove(save)

    def _keep_run(self, save: Save) -> StoredRun | None:
        """On the thread of the job that made it."""
        try:
            run = save()
        except ProjectError:
            self._unsaved_runs.append(save)
            self._write(partial(self._save_run, save))  # which shows why, if it fails again
            return None
        self._write(lambda: None)
        return run

    def _attach(self) -> None:
        recorder = self._desk.studio.recorder
        recorder.project, recorder.keep = self.project, self._keep_run

    def _watch_the_disk(self) -> None:
        tape = self._desk.studio.recorder.tape
        problem = tape.recording.problem if tape else ""
        text = f"This take cannot be written: {problem}. It is kept in memory for now."
        self._desk.notices.set("disk", Notice(text, "bad") if problem else None)

    def _offer_fixture(self) -> None:
        """That of the chosen skill. A bare table has no skill to choose, so there, of any."""
        desk, present, notice = self._desk, self._desk.studio.cell.fixtures, None
        for skill in filter(None, [self.skill] if present else self.skills):
            if skill.record.fixture not in present and (skill.folder / FIXTURE).exists():
                text = f"'{skill.record.name}' needs its {skill.record.fixture} on this table."
                notice = Notice(text, "warn", "Locate", partial(self._locate, skill))
        desk.notices.set("fixture", notice)

    def _locate(self, skill: Skill) -> None:
        def found(fixture: FixtureRecord | None) -> None:
            if self._desk.hindrance:
                self._desk.notices.say(self._desk.hindrance, "warn")
            elif fixture:
                self.fixture_wanted.emit(fixture)

        self._desk.jobs.start("fixture", "", lambda _: brought_fixture(skill), found)

    def _recover(self) -> None:
        project = self._open_project()

        def work() -> None:
            homes = [recover(project, take) for take in project.interrupted()]
            demos = sum(home.parent.name == "demos" for home in homes)
            text = f"Recovered: {len(homes)}, of which complete demos: {demos}. See Runs."
            self._desk.jobs.post(lambda: self._desk.notices.say(text, "good"))

        self._desk.notices.set("interrupted", None)
        self._write(work)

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

    def _write(self, work: Act, reread: bool = True, then: Act = lambda: None) -> None:
        """`then` runs on the window's thread, just before it is told of the new contents."""

        def run() -> None:
            problem = ""
            try:
                work()
            except StudioError as error:
                problem = str(error)
            except Exception as error:  # A failed write must be seen, whatever its cause.
                problem = f"Unexpected failure while saving: {error!r}"
            if reread or problem:
                contents = _Contents.of(self.project) if self.project else _Contents()
                self._desk.jobs.post(lambda: self._written(contents, problem, then))

        self._writer.submit(run)

    def _written(self, contents: _Contents, problem: str, then: Act) -> None:
        self.skills, self.layouts, notices = contents.skills, contents.layouts, self._desk.notices
        self.shelf, self.entries = contents.shelf, contents.entries
        then()
        unsaved = self.unsaved or self._unsaved_runs
        if problem and unsaved:
            text = f"{problem} The take is kept in memory."
            notices.set("unsaved", Notice(text, "bad", "Save again", self._save_again))
        elif problem and self.project:
            notices.say(problem)
        text = f"{problem} Nothing is recorded until a project is open."
        notices.set("project", None if self.project else Notice(text, "bad"))
        if not unsaved:
            notices.set("unsaved", None)
            notices.set("closing", None)
        count = contents.interrupted
        text = f"{count} takes were" if count > 1 else "A take was"
        offer = Notice(f"{text} interrupted before being saved.", "warn", "Recover", self._recover)
        notices.set("interrupted", offer if count else None)
        damaged = self.project.damaged if self.project else {}
        lines = [
            f"{path.parent.name}/{path.name}: {why}" for path, why in list(damaged.items())[:3]
        ]
        text = f"{len(damaged)} damaged, and left out. The rest is fine.\n" + "\n".join(lines)
        notices.set("damaged", Notice(text, "warn") if damaged else None)
        self.changed.emit()
