"""The live camera feed. It renders only while someone is watching and something has moved."""

import time

import numpy as np
from PySide6.QtCore import QObject

from studio.app.messages import Report
from studio.core.arrays import Array
from studio.core.frame import Frame
from studio.ui.desk import TABLE, Desk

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
        desk.rebuilt.connect(lambda: self.use(0))

    def use(self, camera: int) -> None:
        self.camera, self._seen = camera, np.zeros(0)
        self._on_scene()

    def _on_scene(self) -> None:
        desk = self._desk
        if desk.scene and desk.current and desk.report:
            desk.jobs.cancel("feed")
            self._seen = _layout(desk.report)
            desk.framed.emit(desk.scene.frames[self.camera])

    def _on_report(self, report: Report) -> None:
        desk = self._desk
        if not self.watchers or time.monotonic() - self._asked < INTERVAL or desk.jobs.busy("feed"):
            return
        layout = _layout(report)
        if layout.shape == self._seen.shape and np.abs(layout - self._seen).max() < 1e-3:
            return
        if desk.jobs.busy(TABLE) and not report.status.busy:  # A full look is on its way.
            return
        self._asked, self._seen = time.monotonic(), layout
        camera = self.camera
        desk.jobs.start(
            "feed",
            "",
            lambda job: desk.studio.glance(job, camera),
            self._on_frame,
            failed=lambda _: None,
        )

    def _on_frame(self, frame: Frame) -> None:
        self._desk.looked_at = time.monotonic()
        self._desk.framed.emit(frame)


def _layout(report: Report) -> Array:
    status = report.status
    return np.concatenate(
        [status.joints, [status.width], *(p.matrix.ravel() for p in report.poses)]
    )
