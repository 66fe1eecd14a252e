"""The chosen camera's picture, with the model drawn over it where the calibration puts it."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPainterPath, QPaintEvent, QPen, QPolygonF
from PySide6.QtWidgets import QWidget
from scipy.spatial import ConvexHull

from studio.core.arrays import Array
from studio.core.frame import Calibration
from studio.core.rect import Rect, corners
from studio.ui.desk import Desk
from studio.ui.figures import Figures
from studio.ui.pointer import Pointer
from studio.ui.setting_up import SettingUp
from studio.ui.sketch import Lens, Sketch
from studio.ui.theme import Theme


class CameraCanvas(QWidget):
    def __init__(self, desk: Desk, flow: SettingUp, figures: Figures, theme: Theme) -> None:
        super().__init__()
        self._desk, self._flow, self._figures, self._theme = desk, flow, figures, theme
        self.setMinimumWidth(200)
        Pointer(self, "The camera's picture", drags=False)
        flow.pictured.connect(self.update)
        flow.changed.connect(self.update)

    @property
    def view(self) -> Rect:
        camera = self._flow.frame.calibration if self._flow.frame else None
        return Rect.between(
            (-0.5, -0.5), (camera.width - 0.5, camera.height - 0.5) if camera else (1, 1)
        )

    @property
    def lens(self) -> Lens:
        return Lens(self.view, self.size(), 6)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        pixel = self.lens.point(event.position())
        if ((pixel >= 0) & (pixel < np.array(self.view[3:]) - 1)).all():
            self._flow.mark(pixel)

    def paintEvent(self, event: QPaintEvent) -> None:
        flow, cell = self._flow, self._desk.studio.cell
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(self._theme["space"]))
            if flow.frame is None:
                painter.setPen(QColor(self._theme["muted"]))
                text = flow.problem or (
                    "Waiting for a picture…" if flow.camera else "Add a camera, to see through it."
                )
                painter.drawText(
                    self.rect().adjusted(20, 0, -20, 0),
                    Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap,
                    text,
                )
                return
            sketch = Sketch(painter, self.lens, self._theme)
            sketch.picture(flow.frame.colour, self.view)
            painter.setClipRect(self.lens.box(self.view))
            for sighting in flow.wizard.sightings if flow.wizard else ():
                for pixel in sighting.pixels:
                    sketch.handle(pixel, "good", 1.6)
            if camera := flow.lens:
                mat = cell.mat.to_world(corners(Rect.between((0, 0), cell.mat.size)))
                links = (
                    self._figures.outlines(arm.joints, arm.width) if (arm := flow.posture) else []
                )
                self._outline(painter, camera, [mat], "text")
                for box in cell.keep_out:
                    self._outline(painter, camera, [box.mesh.vertices], "bad")
                for each in cell.fixtures.values():
                    self._outline(painter, camera, [s.mesh.vertices for s in each.solids], "anchor")
                for link in links:
                    self._outline(painter, camera, [link], "grasp")
                if flow.point is not None:
                    sketch.handle(camera.project(flow.point[None])[0], "accent", 5)

    def _outline(
        self, painter: QPainter, camera: Calibration, solids: list[Array], colour: str
    ) -> None:
        """One line round all of these convex solids."""
        path, lens = QPainterPath(), self.lens
        path.setFillRule(Qt.FillRule.WindingFill)
        for points in solids:
            if camera.pose.inverse().apply(points)[:, 2].min() > 0.03:
                pixels = camera.project(points)
                hull = pixels[ConvexHull(pixels, qhull_options="QJ").vertices]
                path.addPolygon(QPolygonF([lens.pixel(pixel) for pixel in hull]))
                path.closeSubpath()
        painter.strokePath(path.simplified(), QPen(QColor(self._theme[colour]), 1.3))
