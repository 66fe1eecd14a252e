"""The camera's picture with its marks, moves and ghosts. It takes the operator's clicks."""

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from studio.core.piece import hex_colour
from studio.core.rect import bounds, gaps
from studio.ui.pointer import Pointer
from studio.ui.preferring import Preferring
from studio.ui.sketch import Lens, Sketch
from studio.ui.theme import Theme

READINGS = ("grasp", "anchor")  # the colours of the two leading readings


class PreferCanvas(QWidget):
    def __init__(self, preferring: Preferring, theme: Theme) -> None:
        super().__init__()
        self._preferring, self._theme = preferring, theme
        self.setMinimumSize(260, 160)
        Pointer(self, "The camera's picture", self._landmarks, drags=False)
        preferring.changed.connect(self.update)
        theme.changed.connect(self.update)

    @property
    def lens(self) -> Lens | None:
        table = self._preferring.table
        return Lens(table.view, self.size(), 8) if table and table.view else None

    def _landmarks(self) -> list[QPointF]:
        table, lens = self._preferring.table, self.lens
        return [lens.pixel(piece.rect.centre) for piece in table.pieces] if table and lens else []

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton and (lens := self.lens):
            self._preferring.click(lens.point(event.position()))

    def paintEvent(self, event: QPaintEvent) -> None:
        preferring, table, moves = self._preferring, self._preferring.table, self._preferring.moves
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), self._theme["space"])
            if not (table and table.view and table.picture is not None and (lens := self.lens)):
                painter.setPen(self._theme["muted"])
                painter.drawText(
                    self.rect(), Qt.AlignmentFlag.AlignCenter, "The camera's picture appears here."
                )
                return
            sketch = Sketch(painter, lens, self._theme)
            sketch.picture(table.picture, table.view)
            if not table.pieces and not table.fixed:
                painter.setPen(QColor("#20242a"))
                painter.drawText(self.rect(), Qt.AlignmentFlag.AlignCenter, "The mat is empty.")
            for index, layout in enumerate(preferring.layouts.values()):
                for piece in filter(None, map(table.named, preferring.waiting(layout))):
                    target, several = layout.targets[piece.name], len(preferring.layouts) > 1
                    sketch.shape(
                        target,
                        READINGS[index] if several else "#ffffff",
                        f"#60{hex_colour(piece)[1:]}",
                        2,
                        dashed=not several or index > 0,
                    )
                    sketch.tag(target.centre, piece.name, "", "#111111")
                    if not several:
                        sketch.arrow(piece.rect.centre, target.centre, "#50000000")
            for name, place in filter(None, (moves.moving, *moves.queue)):
                if held := table.named(name):
                    sketch.arrow(held.rect.centre, place, "accent")
            staying = preferring.staying
            for piece in table.pieces:
                if piece.name == moves.selection:
                    sketch.shape(piece.rect.grown(4 / lens.scale), "accent", width=2.5)
                if piece.name.isdecimal() and piece in staying:
                    corner = piece.rect.centre - 0.42 * np.array(piece.rect[3:]).mean()
                    sketch.tag(corner, piece.name, "#20242a")
            low, high = bounds(table.view.grown(-0.008))
            for ware in preferring.leaving:
                if gaps(ware.piece.rect, table.view) < -0.01:
                    sketch.tag(ware.piece.rect.centre.clip(low, high), ware.name, "#20242a")
