"""Works out, in the background, how well each demo agrees with the others."""

import time

from PySide6.QtCore import QObject, Signal

from studio.app import ndf_compute
from studio.app.job import Job
from studio.app.skills import recipe_of
from studio.ndf.solution import DemoError, disagreeing
from studio.ui.desk import Desk
from studio.ui.library import Library

REST = 0.1  # between demos, so that teleop's calls get their turn


class Audit(QObject):
    """`errors` fills in the order of the skill's demos in use, while it is wanted."""

    changed = Signal()

    def __init__(self, desk: Desk, library: Library) -> None:
        super().__init__(desk)
        self._desk, self._library = desk, library
        self.errors: list[DemoError] = []
        self._wanted, self._for = False, object()
        library.changed.connect(self._on_library)

    @property
    def flagged(self) -> list[bool]:
        """Empty until every demo has been checked."""
        skill = self._library.skill
        return disagreeing(self.errors) if skill and len(self.errors) == len(skill.in_use) else []

    def activate(self, wanted: bool) -> None:
        self._wanted = wanted
        self._run()

    def _on_library(self) -> None:
        if self._library.version != self._for:
            self._for, self.errors = self._library.version, []
            self.changed.emit()
            self._run()

    def _run(self) -> None:
        studio, skill, first = self._desk.studio, self._library.skill, len(self.errors)
        self._desk.jobs.cancel("audit")
        if not (self._wanted and skill and max(first, 1) < len(skill.in_use)):
            return

        def work(job: Job) -> None:
            recipe = recipe_of(studio.cell, skill)
            for index in range(first, len(recipe.demos)):
                job.report(studio.compute.call(job, ndf_compute.demo_error, recipe, index))
                time.sleep(REST)

        self._desk.jobs.start("audit", "", work, partial=self._add)

    def _add(self, error: DemoError) -> None:
        self.errors.append(error)
        self.changed.emit()
