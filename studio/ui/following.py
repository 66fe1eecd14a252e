"""Follow mode: the poses stay on the chosen object while it moves. The arm does not move."""

import time
from dataclasses import dataclass, replace

import numpy as np
from PySide6.QtCore import QObject, Signal

from studio.app.job import Job
from studio.core.arrays import Array
from studio.core.errors import InputError
from studio.core.pose import Pose
from studio.ndf.solution import Followed
from studio.ui.desk import Desk
from studio.ui.library import Library


@dataclass(frozen=True, eq=False)
class Sighting:
    points: Array
    followed: Followed
    seconds: float  # since the last one, with the cameras' share


class Following(QObject):
    """`sighting` is None while the object is out of sight."""

    changed = Signal()
    sighted = Signal()

    def __init__(self, desk: Desk, library: Library) -> None:
        super().__init__(desk)
        self._desk, self._library = desk, library
        self.active = False
        self.sighting: Sighting | None = None
        desk.jobs.changed.connect(self._on_jobs)

    def start(self) -> None:
        desk, skill, target = self._desk, self._library.skill, self._desk.target
        if self.active or not skill or not target:
            return
        studio = desk.studio

        def work(job: Job) -> None:
            place = target.points.mean(axis=0)
            while True:
                began, sighting = time.monotonic(), None
                if objects := studio.observe(job.quietly()).objects:
                    apart = [np.linalg.norm(o.points.mean(axis=0) - place) for o in objects]
                    points = objects[int(np.argmin(apart))].points
                    try:
                        followed = studio.follow(job.quietly(), skill, points)
                    except InputError:  # Too little of it shows just now.
                        pass
                    else:
                        place = points.mean(axis=0)
                        sighting = Sighting(points, followed, time.monotonic() - began)
                job.report(sighting)

        self.active = True
        desk.jobs.start("follow", "Following", work, partial=self._show)
        self.changed.emit()

    def stop(self) -> None:
        self._desk.jobs.cancel("follow")

    def nudge(self) -> None:
        """Shift and turn the simulated objects a little, as a hand on the table would."""
        desk = self._desk
        if desk.report:
            twist = desk.rng.uniform(-1, 1, 6) * [0.02, 0.02, 0, 0, 0, 0.5]
            poses: list[Pose] = [pose.moved(twist) for pose in desk.report.poses]
            items = zip(desk.studio.items, poses, strict=False)
            desk.set_items(tuple(replace(item, pose=pose) for item, pose in items))

    def _show(self, sighting: Sighting | None) -> None:
        self.sighting = sighting
        self.sighted.emit()

    def _on_jobs(self) -> None:
        if self.active and not self._desk.jobs.busy("follow"):
            self.active = False
            self._show(None)
            self.changed.emit()
            if not self._desk.hindrance:  # The last look is stale, since the object has moved.
                self._desk.look()
