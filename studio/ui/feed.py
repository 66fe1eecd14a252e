"""The live camera feed. It renders only while someone is watching and something has moved."""

import time

import numpy as np
from PySide6.QtCore import QObject

from studio.app.messages import Report
from studio.core.arrays import Array
from studio.core.frame import Frame
from studio.ui.desk import Desk
from studio.ui.jobs import TABLE

INTERVAL = 0.3


class Feed(QObject):
    """Sends frames of one camera through `Desk.framed`."""

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self._desk, self.camera = desk, 0
        self.watchers: set[str] = set()
        self._asked = 0.0
        self._seen: Array = np.zeros(0)
        desk.reported.connect(self._on_report)
        desk.selected.connect(self._on_scene)
        desk.pictured.connect(self._on_frame)
        desk.rebuilt.connect(lambda: self.use(0))

    def use(self, camera: int) -> None:
        self.camera, self._seen = camera, np.zeros(0)
        self._on_scene()

    def _on_scene(self) -> None:
        desk = self._desk
        if desk.scene and desk.scene.frames and desk.current and desk.report:
            desk.jobs.cancel("feed")
            self._seen = layout_of(desk.report)
            for frame in desk.scene.frames[: len(desk.studio.cell.cameras)]:
                desk.pictured.emit(frame)

    def _on_report(self, report: Report) -> None:
        desk = self._desk
        if not self.watchers or time.monotonic() - self._asked < INTERVAL or desk.jobs.busy("feed"):
            return
        layout, studio = layout_of(report), desk.studio
        still = layout.shape == self._seen.shape and np.abs(layout - self._seen).max() < 1e-3
        watched = studio.cell.live and studio.running  # The watch sends its own frames.
        if (still and studio.simulated) or watched or not studio.cell.cameras:
            return
        if desk.jobs.busy(TABLE) and not report.status.busy:  # A full look is on its way.
            return
        self._asked, self._seen = time.monotonic(), layout
        camera = self.camera
        desk.jobs.start(
            "feed",
            "",
            lambda job: desk.studio.glance(job, camera),
            desk.pictured.emit,
            failed=lambda _: None,
        )

    def _on_frame(self, frame: Frame) -> None:
        self._desk.looked_at, cameras = time.monotonic(), self._desk.studio.cell.cameras
        if frame.calibration.name in [camera.name for camera in cameras[self.camera :][:1]]:
            self._desk.framed.emit(frame)


def layout_of(report: Report) -> Array:
    """Numbers that change when anything in the simulation moves."""
    status = report.status
    return np.concatenate(
        [status.joints, [status.width], *(p.matrix.ravel() for p in report.poses)]
    )
