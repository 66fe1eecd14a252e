"""Paints a mat and the things on it, for the board and the thumbnails."""

import numpy as np
from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen, QPolygonF

from studio.core.arrays import Array, Image, unit
from studio.core.piece import Piece, contrast, hex_colour
from studio.core.rect import Rect, bounds, corners
from studio.ui.theme import Theme


class Lens:
    """Fits an upright rectangle of the mat's plane into a widget."""

    def __init__(self, view: Rect, size: QSize, border: int) -> None:
        pixels = np.array([size.width(), size.height()], float)
        self.scale = float((np.maximum(pixels - 2 * border, 1) / view[3:]).min())
        self._origin = pixels / 2 - self.scale * view.centre

    def pixel(self, point: Array) -> QPointF:
        return QPointF(*(self._origin + self.scale * point).tolist())

    def point(self, pixel: QPointF) -> Array:
        point: Array = (np.array([pixel.x(), pixel.y()]) - self._origin) / self.scale
        return point

    def box(self, rect: Rect) -> QRectF:
        return QRectF(*map(self.pixel, bounds(rect)))


class Sketch:
    """Colours are theme keys or literals, and an empty one draws nothing."""

    def __init__(self, painter: QPainter, lens: Lens, theme: Theme) -> None:
        self._painter, self._lens, self._theme = painter, lens, theme
        painter.setRenderHints(
            QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
        )
        font = painter.font()
        font.setPixelSize(11)
        font.setBold(True)
        painter.setFont(font)

    def picture(self, image: Image, view: Rect) -> None:
        height, width, _ = image.shape
        self._painter.drawImage(
            self._lens.box(view),
            QImage(image.data, width, height, 3 * width, QImage.Format.Format_RGB888),
        )

    def shape(
        self,
        rect: Rect,
        line: str,
        fill: str = "",
        width: float = 1,
        dashed: bool = False,
        disc: bool = False,
    ) -> None:
        self._use(line, fill, width, dashed)
        if disc:
            self._painter.drawEllipse(self._lens.box(rect._replace(yaw=0)))
        else:
            self._painter.drawPolygon(QPolygonF([self._lens.pixel(p) for p in corners(rect)]))

    def piece(self, piece: Piece, rect: Rect, named: bool) -> None:
        self.shape(rect, "#20242a", hex_colour(piece), disc=piece.form == "disc")
        if named:
            self._use(contrast(piece), "")
            box = self._lens.box(rect)
            text = self._painter.fontMetrics().elidedText(
                piece.name, Qt.TextElideMode.ElideRight, max(int(box.width()), 18)
            )
            self._painter.drawText(box.adjusted(-9, -9, 9, 9), Qt.AlignmentFlag.AlignCenter, text)

    def tag(self, point: Array, text: str, fill: str, ink: str = "on_accent") -> None:
        """Short text on a pill."""
        box = QRectF(0, 0, max(self._painter.fontMetrics().horizontalAdvance(text) + 7, 15), 15)
        box.moveCenter(self._lens.pixel(point))
        self._use("", fill)
        self._painter.drawRoundedRect(box, 7.5, 7.5)
        self._use(ink, "")
        self._painter.drawText(box, Qt.AlignmentFlag.AlignCenter, text)

    def handle(self, point: Array, colour: str, radius: float = 4) -> None:
        self._use("#ffffff", colour, 1.2)
        self._painter.drawEllipse(self._lens.pixel(point), radius, radius)

    def arrow(self, start: Array, end: Array, colour: str) -> None:
        back = unit(start - end) * 8 / self._lens.scale
        side = 0.4 * back[::-1] * (1, -1)
        self._use(colour, colour, 1.5)
        self._painter.drawLine(self._lens.pixel(start), self._lens.pixel(end + back))
        self._painter.drawPolygon(
            [self._lens.pixel(p) for p in (end, end + back + side, end + back - side)]
        )

    def _use(self, line: str, fill: str, width: float = 1, dashed: bool = False) -> None:
        style = Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine
        self._painter.setPen(
            QPen(QColor(self._theme[line]), width, style) if line else Qt.PenStyle.NoPen
        )
        self._painter.setBrush(QColor(self._theme[fill]) if fill else Qt.BrushStyle.NoBrush)
