"""Keeps the preview of the large objects up to date: each one's skill, and its berth."""

from functools import partial

from PySide6.QtCore import QObject, Signal

from studio.app.stowage import Stowage
from studio.app.stower import Stower
from studio.project.folder import Skill
from studio.ui.desk import Desk
from studio.ui.jobs import TABLE
from studio.ui.library import Library
from studio.ui.undo import Edit

Choices = dict[str, Skill | None]  # by the wares' names; None is to stay on the table


class Stowing(QObject):
    """While a preview is `due`, `stowage` is out of date, and must not be carried out."""

    changed = Signal()

    def __init__(self, desk: Desk, library: Library) -> None:
        super().__init__(desk)
        self._desk, self._library = desk, library
        self.stowage: Stowage | None = None
        self.choices: Choices = {}
        self.due = self.previewing = False
        self._earlier: Stowage | None = None
        self._table = object()  # Undo leaves the choices for an earlier one alone.
        desk.changed.connect(self._on_desk)

    @property
    def skills(self) -> list[Skill]:
        return Stower(self._desk.studio).usable(self._library.skills)

    def reset(self) -> None:
        """For another table."""
        self.stowage = self._earlier = None
        self.choices, self.due, self._table = {}, False, object()
        self.changed.emit()

    def choose(self, choices: Choices) -> None:
        def apply(table: object, chosen: Choices) -> None:
            if table is self._table:
                self.choices, self.due = chosen, True
                self.changed.emit()

        again, revert = (partial(apply, self._table, each) for each in (choices, self.choices))
        self._desk.undo.push(Edit("choice of skill", again, revert))

    def preview(self) -> None:
        """If this fails or is cancelled, nothing is put away."""
        desk, skills, earlier, choices = self._desk, self.skills, self._earlier, self.choices
        stower, table = Stower(desk.studio), self._table
        scene = desk.scene if desk.scene and desk.scene.frames else None  # It may be a blank.

        def done(stowage: Stowage) -> None:
            if table is self._table:
                self.stowage = self._earlier = stowage
                self.choices = {n: skill for n, skill in self.choices.items() if stowage.named(n)}

        self.due, self.stowage = False, None
        if skills and not (scene and desk.current and len(scene.objects) < 2):
            desk.jobs.start(
                TABLE,
                "Previewing",
                lambda job: stower.preview(job, skills, earlier, choices, scene),
                done,
            )
            self.previewing = True
        self.changed.emit()

    def _on_desk(self) -> None:
        if self.previewing and not self._desk.jobs.busy(TABLE):
            self.previewing = False
            self.changed.emit()
