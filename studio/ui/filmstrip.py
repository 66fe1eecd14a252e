"""The sequence as a filmstrip, and the probabilities as bars."""

import numpy as np
import pyqtgraph
from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QFont, QIcon, QPainter, QPixmap
from PySide6.QtWidgets import QListView, QListWidget, QListWidgetItem

from studio.core.rect import Rect
from studio.ui.sketch import Lens, Sketch
from studio.ui.story import Story
from studio.ui.theme import Theme
from studio.ui.widgets import when_empty
from studio.vpi.reading import CAPTIONS, SURE, Picture, Reading, Residual

FRAME = QSize(150, 88)
_SHORT = (
    "Colour",
    "Shape",
    "Category",
    "Row",
    "Column",
    "Top",
    "Bottom",
    "Left",
    "Right",
    "Centre",
)


class Filmstrip(QListWidget):
    """The first picture, and then one entry for each move, or for a picture that shows none."""

    def __init__(self, story: Story, theme: Theme) -> None:
        super().__init__()
        self._story, self._theme = story, theme
        self._moves: list[Residual | None] = []
        self._drawn: dict[object, QIcon] = {}
        self.setAccessibleName("Filmstrip")
        self.setViewMode(QListView.ViewMode.IconMode)
        self.setMovement(QListView.Movement.Static)
        self.setWrapping(False)
        self.setWordWrap(True)
        self.setIconSize(FRAME)
        self.setObjectName("filmstrip")
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        when_empty(self, "Each move that you show adds a picture here.")
        story.read.connect(self._fill)
        story.changed.connect(lambda: None if story.reading else self.clear())

    @property
    def selected(self) -> Residual | None:
        return next((self._moves[index.row()] for index in self.selectedIndexes()), None)

    def _fill(self) -> None:
        assert self._story.reading is not None
        seen, row, count, drawn = (
            self._story.reading.seen,
            self.currentRow(),
            self.count(),
            dict[object, QIcon](),
        )
        self.clear()
        self._moves = []
        for step, picture in enumerate(self._story.pictures):
            note = next(
                (n.partition(": ")[2] for n in seen.notes if n.startswith(f"Picture {step + 1}:")),
                "",
            )
            for move in [m for m in seen.residuals if m.step == step] or [None]:  # type: ignore[list-item]
                text = (
                    "Ignored: " * move.ignored + move.description
                    if move
                    else note.capitalize() or "The start"
                )
                key = picture, move and (move.start, move.end)
                drawn[key] = self._drawn.get(key) or self._icon(picture, move)
                item = QListWidgetItem(drawn[key], text, self)
                item.setSizeHint(QSize(FRAME.width() + 14, FRAME.height() + 46))
                self._moves.append(move)
        self._drawn = drawn
        self.setCurrentRow(row if self.count() == count else self.count() - 1)

    def _icon(self, picture: Picture, move: Residual | None) -> QIcon:
        view, pixmap = Rect.between((0, 0), picture.colour.shape[1::-1]), QPixmap(FRAME * 2)
        pixmap.setDevicePixelRatio(2)
        pixmap.fill(Qt.GlobalColor.transparent)
        with QPainter(pixmap) as painter:
            sketch = Sketch(painter, Lens(view, FRAME, 0), self._theme)
            sketch.picture(np.ascontiguousarray(picture.colour), view)
            if move:
                sketch.handle(np.array(move.start), "#111111", 2.5)
                sketch.arrow(np.array(move.start), np.array(move.end), "#111111")
        icon = QIcon(pixmap)
        icon.addPixmap(pixmap, QIcon.Mode.Selected)
        return icon


class Odds(pyqtgraph.PlotWidget):  # type: ignore[misc]
    """Each preference's probability. The dashed line is where one becomes clear."""

    def __init__(self, story: Story, theme: Theme) -> None:
        super().__init__(enableMenu=False)
        self._story, self._theme = story, theme
        self.bars = pyqtgraph.BarGraphItem(
            x0=0, y=-np.arange(len(CAPTIONS)), height=0.7, width=np.zeros(len(CAPTIONS))
        )
        self._line = pyqtgraph.InfiniteLine(SURE)
        self.addItem(self.bars)
        self.addItem(self._line)
        self.setMouseEnabled(False, False)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.hideButtons()
        self.setToolTip("How likely each preference is. Past the dashed line, one is clear.")
        self.setRange(xRange=(0, 1.14), yRange=(0.5 - len(CAPTIONS), 0.5), padding=0)
        self.getAxis("left").setTicks([[(-index, name) for index, name in enumerate(_SHORT)]])
        self.getAxis("bottom").setTicks([[(share, f"{share:.0%}") for share in (0, SURE, 1)]])
        self._shown: Reading | None = None
        story.changed.connect(lambda: None if story.reading is self._shown else self._paint())
        theme.changed.connect(self._paint)
        self._paint()

    def _paint(self) -> None:
        theme, font, self._shown = self._theme, QFont(), self._story.reading
        font.setPixelSize(10)
        odds = [self._shown.odds[name] if self._shown else 0 for name in CAPTIONS]
        self.bars.setOpts(
            width=odds,
            brushes=[theme["accent" if each >= SURE else "muted"] for each in odds],
            pen=(0, 0, 0, 0),
        )
        self._line.setPen(theme["line"], style=Qt.PenStyle.DashLine)
        self.setBackground(theme["panel"])
        for side in ("left", "bottom"):
            self.getAxis(side).setPen(theme["line"])
            self.getAxis(side).setTextPen(theme["muted"])
            self.getAxis(side).setStyle(
                tickFont=font, tickLength=0, hideOverlappingLabels=False, textFillLimits=[(0, 9)]
            )
