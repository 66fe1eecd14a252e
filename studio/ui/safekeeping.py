"""Sees that no take is lost: it saves them, holds those that the disk refuses, and recovers."""

from functools import partial

from PySide6.QtCore import QObject, Signal

from studio.app.recorder import Save
from studio.app.recovery import recover
from studio.app.take import Take
from studio.core.errors import ProjectError
from studio.project.folder import Skill, new_id
from studio.project.takes import StoredRun
from studio.ui.desk import Desk
from studio.ui.notices import Notice
from studio.ui.writer import Contents, Writer


class Safekeeping(QObject):
    saving = Signal()  # `demos` has another

    def __init__(self, desk: Desk, writer: Writer) -> None:
        super().__init__(desk)
        self._desk, self._writer = desk, writer
        self.demos: dict[str, tuple[Skill, Take]] = {}  # being written, or failed to be
        self._runs: list[Save] = []
        desk.rebuilt.connect(self.attach)
        desk.reported.connect(self._watch_the_disk)
        writer.written.connect(self._on_written)

    @property
    def unsaved(self) -> bool:
        return bool(self.demos or self._runs)

    def attach(self) -> None:
        """Have the studio record into the open project."""
        recorder = self._desk.studio.recorder
        recorder.project, recorder.keep = self._writer.project, self._keep_run

    def keep(self, skill: Skill, take: Take) -> None:
        demo_id = new_id()
        self.demos[demo_id] = skill, take
        folder = skill.folder / "demos" / demo_id
        self._writer.push_addition("keep demo", folder, partial(self._save, demo_id))
        self.saving.emit()

    def discard(self, skill: Skill, take: Take) -> None:
        """A finished take goes to the trash, so that undo can make a demo of it after all."""
        writer, project, demo_id = self._writer, self._writer.require_project(), new_id()
        if take.missing and (recording := take.recording):
            writer.write(lambda: project.abandon(recording), reread=False)
            return
        folder = skill.folder / "demos" / demo_id
        writer.write(lambda: project.add_demo(skill, demo_id, take.files("teleop")), reread=False)
        writer.push("discard take", lambda: project.trash(folder), lambda: project.restore(folder))

    def _save(self, demo_id: str) -> None:
        if demo_id in self.demos:
            skill, take = self.demos[demo_id]
            self._writer.require_project().add_demo(skill, demo_id, take.files("teleop"))
            del self.demos[demo_id]

    def _save_again(self) -> None:
        for demo_id in list(self.demos):
            self._writer.write(partial(self._save, demo_id))
        for save in list(self._runs):
            self._writer.write(partial(self._save_run, save))

    def _save_run(self, save: Save) -> None:
        if save in self._runs:
            save()
            self._runs.remove(save)

    def _keep_run(self, save: Save) -> StoredRun | None:
        """On the thread of the job that made it."""
        try:
            run = save()
        except ProjectError:
            self._runs.append(save)
            self._writer.write(partial(self._save_run, save))  # which shows why, if it fails again
            return None
        self._writer.write(lambda: None)
        return run

    def _watch_the_disk(self) -> None:
        tape = self._desk.studio.recorder.tape
        problem = tape.recording.problem if tape else ""
        text = f"This take cannot be written: {problem}. It is kept in memory for now."
        self._desk.notices.set("disk", Notice(text, "bad") if problem else None)

    def _recover(self) -> None:
        project = self._writer.require_project()

        def work() -> None:
            homes = [recover(project, take) for take in project.interrupted()]
            demos = sum(home.parent.name == "demos" for home in homes)
            text = f"Recovered: {len(homes)}, of which complete demos: {demos}. See Runs."
            self._desk.jobs.post(lambda: self._desk.notices.say(text, "good"))

        self._desk.notices.set("interrupted", None)
        self._writer.write(work)

    def _on_written(self, contents: Contents, problem: str) -> None:
        notices, project = self._desk.notices, self._writer.project
        if problem and self.unsaved:
            text = f"{problem} The take is kept in memory."
            notices.set("unsaved", Notice(text, "bad", "Save again", self._save_again))
        elif problem and project:
            notices.say(problem)
        text = f"{problem} Nothing is recorded until a project is open."
        notices.set("project", None if project else Notice(text, "bad"))
        if not self.unsaved:
            notices.set("unsaved", None)
            notices.set("closing", None)
        count = contents.interrupted
        text = f"{count} takes were" if count > 1 else "A take was"
        offer = Notice(f"{text} interrupted before being saved.", "warn", "Recover", self._recover)
        notices.set("interrupted", offer if count else None)
        damaged = project.damaged if project else {}
        lines = [
            f"{path.parent.name}/{path.name}: {why}" for path, why in list(damaged.items())[:3]
        ]
        text = f"{len(damaged)} damaged, and left out. The rest is fine.\n" + "\n".join(lines)
        notices.set("damaged", Notice(text, "warn") if damaged else None)
