"""Keeps the cameras on a live arm while it follows a plan.

The control loop holds the arm unless it is told, again and again, that the way is clear. So a
camera, a process or a thread that fails here can only ever stop the arm.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from studio.app.control_link import ControlLink
from studio.app.job import Job
from studio.app.sight import Sight
from studio.app.workers import Worker
from studio.control.commands import Alarm, Clear, Status
from studio.core.arrays import Array
from studio.core.errors import DeviceError, StoppedError, WorkerError
from studio.core.frame import Frame
from studio.core.plan import Expected, Plan

INTERVAL = 0.15
SPACING = 0.06  # radians between the postures that stand for a path


def _spaced(path: Array) -> Array:
    travelled = np.r_[0, np.abs(np.diff(path, axis=0)).max(axis=1, initial=0).cumsum()]
    return path[[*np.unique(travelled // SPACING, return_index=True)[1], -1]]


class Watch:
    def __init__(
        self, job: Job, control: ControlLink, sight: Worker[Sight], plan: Plan, expected: Expected,
        show: Callable[[Frame], None],
    ) -> None:  # fmt: skip
        self._job, self._control, self._sight, self._show = job.quietly(), control, sight, show
        self._path = np.vstack([move.joints for move in plan.moves])
        durations = np.cumsum([0, *(move.duration for move in plan.moves)])
        self._shares = (
            np.concatenate([m.times + t for m, t in zip(plan.moves, durations, strict=False)])
            / durations[-1]
        )
        self._looked_at = -np.inf
        sight.call(self._job, Sight.begin_watch, expected)
        self._look(progress=0.0)
        self.go_on(
            replace(control.wait(job, lambda _: True).status, progress=0.0)
        )  # if it was slow

    def go_on(self, status: Status) -> None:
        """Look again, if it is time to. Raises `StoppedError` after raising the alarm."""
        if status.time - self._looked_at >= INTERVAL:
            self._look(status.progress)

    def _look(self, progress: float) -> None:
        job, control = self._job, self._control
        before = control.wait(job, lambda _: True)
        self._looked_at = before.status.time
        try:
            frames = self._sight.call(job, Sight.watch, before.snapshot)
            recent = [s for s in control.recent.copy() if s.time >= self._looked_at] or [
                before.status
            ]
            lately = [
                (joints, recent[-1].width)
                for joints in _spaced(np.array([s.joints for s in recent]))
            ]
            ahead = _spaced(self._path[self._shares >= min(progress, self._shares[-1])])
            problem = (
                ""
                if self._sight.call(job, Sight.is_clear, lately, ahead)
                else "Something has come near the arm's path."
            )
        except (DeviceError, WorkerError) as error:
            frames, problem = (), str(error)
        control.send(Alarm(problem) if problem else Clear(self._looked_at))
        for frame in frames:
            self._show(frame)
        if problem:
            raise StoppedError(problem)
