"""The mat from above: the detections over the picture, or the layout. Both can be edited."""

from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QMouseEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QTabBar, QWidget

from studio.core.piece import Tabletop
from studio.core.rect import Rect, corners
from studio.ui import drags
from studio.ui.pointer import Pointer
from studio.ui.sketch import Lens, Sketch
from studio.ui.theme import Theme
from studio.ui.tidying import Tidying
from studio.ui.widgets import column, label, row, tab_bar

REACH_PIXELS = 8
CLICK_PIXELS = 4
_HINTS = (
    "Drag an outline, its corners or its knob to correct it. Drag on the table to add one.",
    "Drag an object to pin it there. The blue corners move and resize the region.",
)


class Canvas(QWidget):
    def __init__(self, tidying: Tidying, theme: Theme, tabs: QTabBar) -> None:
        super().__init__()
        self._tidying, self._draft, self._theme, self._tabs = tidying, tidying.draft, theme, tabs
        self._drag: drags.Drag | None = None
        self._pressed = QPointF()
        self._dragged: Rect | None = None
        self.setMinimumSize(260, 160)
        Pointer(self, "The table from above", self._landmarks)
        for signal in (tidying.changed, tidying.draft.selected, theme.changed):
            signal.connect(self.update)
        tabs.currentChanged.connect(lambda: self.update())

    @property
    def lens(self) -> Lens:
        table = self._draft.table
        assert table is not None
        return Lens(table.view or Rect.between((0, 0), table.size), self.size(), 8)

    def _landmarks(self) -> list[QPointF]:
        table, layout = self._draft.table, self._tidying.preview.layout
        targets = layout.targets if layout and self._tabs.currentIndex() else {}
        pieces = table.pieces if table else ()
        return [self.lens.pixel(targets.get(piece.name, piece.rect).centre) for piece in pieces]

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), self._theme["space"])
            if (table := self._draft.table) is None:
                painter.setPen(self._theme["muted"])
                painter.drawText(
                    self.rect(), Qt.AlignmentFlag.AlignCenter, "The overhead picture appears here."
                )
                return
            sketch = Sketch(painter, self.lens, self._theme)
            (self._paint_layout if self._tabs.currentIndex() else self._paint_detections)(
                sketch, table
            )
            if self._dragged:
                sketch.shape(self._dragged, "warn", width=2, dashed=True)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (
            event.button() != Qt.MouseButton.LeftButton
            or not self._draft.table
            or self._draft.frozen
        ):
            return
        self._pressed, lens = event.position(), self.lens
        start, reach = lens.point(self._pressed), REACH_PIXELS / lens.scale
        if self._tabs.currentIndex():
            self._drag = drags.on_layout(self._draft, self._tidying.preview.layout, start, reach)
        else:
            self._drag = drags.on_detections(self._draft, start, reach)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        far = (event.position() - self._pressed).manhattanLength() > CLICK_PIXELS
        if self._drag and self._draft.table and (far or self._dragged):
            self._dragged = self._drag.shape(self.lens.point(event.position()))
            self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if self._drag and self._dragged and self._draft.table:
            self._drag.drop(self._dragged)
        self._drag = self._dragged = None
        self.update()

    def _paint_detections(self, sketch: Sketch, table: Tabletop) -> None:
        if table.picture is not None and table.view:
            sketch.picture(table.picture, table.view)
        for rect in table.fixed:
            sketch.shape(rect, "bad", width=1.5, dashed=True)
        for piece in table.pieces:
            sketch.shape(piece.rect, "#000000", width=3)
            sketch.shape(piece.rect, "warn" if piece is self._draft.piece else "#ffffff", width=1.4)
            sketch.tag(piece.rect.centre, piece.name, "#20242a")
        if chosen := self._draft.piece:
            for corner in corners(chosen.rect):
                sketch.handle(corner, "warn", 3.5)
            sketch.handle(drags.turn_handle(chosen.rect, REACH_PIXELS / self.lens.scale), "accent")

    def _paint_layout(self, sketch: Sketch, table: Tabletop) -> None:
        preview, wishes = self._tidying.preview, self._draft.wishes
        targets = preview.layout.targets if preview.layout else wishes.pinned
        sketch.shape(Rect.between((0, 0), table.size), "line", "panel")
        low, high = drags.region_handles(self._draft)
        sketch.shape(Rect.between(low, high), "accent", dashed=True)
        for rect in table.fixed:
            sketch.shape(rect, "bad", width=1.5, dashed=True)
        for piece in table.pieces:
            if piece.name not in targets and table.view:
                sketch.shape(piece.rect, "muted", "raised", dashed=True)
                sketch.tag(piece.rect.centre, piece.name, "", "muted")
        for piece in table.pieces:
            if target := targets.get(piece.name):
                sketch.piece(piece, target, named=True)
                if piece.name in wishes.pinned:
                    sketch.handle(corners(target).max(axis=0), "#20242a", 3.5)
        if chosen := self._draft.piece:
            shown = targets.get(chosen.name, chosen.rect)
            sketch.shape(shown.grown(3 / self.lens.scale), "warn", width=2)
            if (
                table.view
                and shown is not chosen.rect
                and abs(shown.centre - chosen.rect.centre).max() > 0.01
            ):
                sketch.shape(chosen.rect, "warn", dashed=True)
                sketch.arrow(chosen.rect.centre, shown.centre, "warn")
        for corner in (low, high):
            sketch.handle(corner, "accent", 5)


class Board(QWidget):
    """The canvas, with its two tabs and a line on how to use it."""

    def __init__(self, tidying: Tidying, theme: Theme) -> None:
        super().__init__()
        self._tidying = tidying
        self.tabs = tab_bar("What the table shows", "Detections", "Layout")
        self.canvas, self._hint = (
            Canvas(tidying, theme, self.tabs),
            label(_HINTS[0], "pane", wrap=True),
        )
        layout = column(row(self.tabs, None), self.canvas, self._hint, spacing=0)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.tabs.currentChanged.connect(lambda index: self._hint.setText(_HINTS[index]))
        tidying.draft.changed.connect(self._on_draft)

    def _on_draft(self) -> None:
        """A list of sizes has no picture."""
        table = self._tidying.draft.table
        self.tabs.setTabEnabled(0, table is None or table.picture is not None)
