"""Takes a take's camera frames, for as long as it is recorded."""

import threading
import time
from typing import TYPE_CHECKING

import numpy as np

from studio.app.job import Job
from studio.app.messages import Report
from studio.app.sight import Sight
from studio.app.tape import Tape
from studio.app.workers import ProcessWorker
from studio.core.arrays import Array
from studio.core.errors import CancelledError, StudioError
from studio.core.frame import Frame

if TYPE_CHECKING:
    from studio.app.station import Station

REAL_RATE = 15
# Rendering is slow, so a simulated take gets few frames. A dataset's are rendered afresh.
SIMULATED_RATE, SIMULATED_CAMERAS = 1.5, 2


class Filming:
    """On a thread of its own where time is real, and else between two ticks."""

    def __init__(self, studio: "Station", tape: Tape) -> None:
        self._studio, self._tape, self._job = studio, tape, Job()
        names = [camera.name for camera in studio.cell.cameras]
        self._cameras = names[:SIMULATED_CAMERAS] if studio.simulated else names
        self._period = 1 / (SIMULATED_RATE if studio.simulated else REAL_RATE)
        self._due = 0.0
        self._seen: Array = np.zeros(0)
        self._failing: set[str] = set()
        self._ended = threading.Event()
        self._thread = threading.Thread(target=self._run, name="filming", daemon=True)
        self._watched_at = -np.inf
        studio.on_frame.append(self._on_watched)
        if isinstance(studio.sight, ProcessWorker):
            self._thread.start()
        elif studio.simulated:
            tape.followers.append(self._on_report)

    def end(self) -> None:
        if self._on_watched in self._studio.on_frame:
            self._studio.on_frame.remove(self._on_watched)
        self._job.cancel()
        self._ended.set()

    def join(self) -> None:
        if self._thread.is_alive():
            self._thread.join()

    def _run(self) -> None:
        while not self._ended.wait(max(self._due - time.monotonic(), 0.001)):
            self._due = time.monotonic() + self._period
            if report := self._studio.control.latest:
                self._shoot(report)

    def _on_report(self, report: Report) -> None:
        if report.status.time >= self._due and self._studio.control.latest:
            self._due = report.status.time + self._period
            self._shoot(report)

    def _on_watched(self, frame: Frame) -> None:
        self._watched_at = frame.time
        self._tape.on_frame(frame)

    def _shoot(self, report: Report) -> None:
        if report.status.busy and report.status.time - self._watched_at < 1.0:
            return  # The cameras are guarding a live arm. That comes first, and gives the frames.
        if self._studio.simulated:  # where nothing happens unless something moves
            places = [pose.matrix.ravel() for pose in report.poses]
            now = np.concatenate([report.status.joints, [report.status.width], *places])
            if now.shape == self._seen.shape and np.abs(now - self._seen).max() < 1e-3:
                return
            self._seen = now
        for camera in self._cameras:
            try:
                sight, latest = self._studio.sight, self._studio.control.latest or report
                self._tape.on_frame(sight.call(self._job, Sight.glance, latest.snapshot, camera))
                self._failing.discard(camera)
            except CancelledError:
                return
            except StudioError as error:  # The take goes on without that camera.
                if camera not in self._failing:
                    self._failing.add(camera)
                    self._tape.note(f"No frames: {error}")
