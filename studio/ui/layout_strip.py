"""The layouts side by side, and those that are saved in the project."""

import numpy as np
from PySide6.QtCore import QRectF, QSize, Qt, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QAbstractButton, QListWidget, QSizePolicy, QWidget

from studio.project.records import LayoutRecord
from studio.project.store import Stored
from studio.ui.library import Library
from studio.ui.sketch import Lens, Sketch
from studio.ui.theme import Theme
from studio.ui.tidying import Tidying
from studio.ui.widgets import column, label, row, when_empty

SHOWN = 4
CAPTION = 20  # pixels


class Thumbnail(QAbstractButton):
    def __init__(self, tidying: Tidying, theme: Theme, index: int) -> None:
        super().__init__()
        self._tidying, self._theme, self._index = tidying, theme, index
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setAccessibleName(f"Layout {index + 1}")
        self.clicked.connect(lambda: tidying.preview.choose(index))

    def paintEvent(self, event: QPaintEvent) -> None:
        preview, table = self._tidying.preview, self._tidying.draft.table
        if not table or self._index >= len(preview.layouts):
            return
        layout, chosen = preview.layouts[self._index], self._index == preview.index
        sides, theme = np.max([each.extent for each in preview.layouts], axis=0), self._theme
        view = layout.box._replace(length=sides[0], width=sides[1])  # All are drawn at one scale.
        with QPainter(self) as painter:
            sketch = Sketch(painter, Lens(view, self.size() - QSize(0, CAPTION - 6), 8), theme)
            painter.setPen(QPen(QColor(theme["accent" if chosen else "line"]), 1 + chosen))
            painter.setBrush(QColor(theme["raised"]))
            painter.drawRoundedRect(QRectF(self.rect()).adjusted(1, 1, -1, -1), 5, 5)
            painter.setPen(theme["text" if chosen else "muted"])
            caption = "{}{:.0f} × {:.0f} mm".format("✓ " * chosen, *1000 * layout.extent)
            painter.drawText(
                QRectF(0, self.height() - CAPTION - 1, self.width(), CAPTION),
                Qt.AlignmentFlag.AlignCenter,
                caption,
            )
            for piece in table.pieces:
                if rect := layout.targets.get(piece.name):
                    sketch.piece(piece, rect, named=False)


class LayoutStrip(QWidget):
    picked = Signal()

    def __init__(self, tidying: Tidying, theme: Theme) -> None:
        super().__init__()
        self._tidying = tidying
        self.thumbnails = [Thumbnail(tidying, theme, index) for index in range(SHOWN)]
        self._empty = label(role="muted", wrap=True)
        self._empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        strip = row(spacing=8)
        for widget in (*self.thumbnails, self._empty):
            strip.addWidget(widget, 1)
        layout = column(label("LAYOUTS", "heading"), strip, spacing=4)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        for thumbnail in self.thumbnails:
            thumbnail.clicked.connect(self.picked)
        self._shown: object = None
        tidying.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        preview = self._tidying.preview
        self._empty.setText(
            preview.problem or "Layouts appear here once there are objects to tidy."
        )
        self._empty.setVisible(not preview.layouts)
        for index, thumbnail in enumerate(self.thumbnails):
            thumbnail.setVisible(bool(preview.layouts))
            thumbnail.setEnabled(index < len(preview.layouts))
        if self._shown != (preview.layouts, preview.index):
            self._shown = preview.layouts, preview.index
            self.update()


class SavedLayouts(QListWidget):
    def __init__(self, library: Library) -> None:
        super().__init__()
        self._library, self._listed = library, list[Stored[LayoutRecord]]()
        self.setAccessibleName("Saved layouts")
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        when_empty(self, "Save keeps the chosen layout here.")
        library.changed.connect(self._fill)

    @property
    def selected(self) -> Stored[LayoutRecord] | None:
        return next((self._listed[index.row()] for index in self.selectedIndexes()), None)

    def _fill(self) -> None:
        if [each.folder for each in self._library.layouts] != [
            each.folder for each in self._listed
        ]:
            self.clear()
            self._listed = self._library.layouts
            self.addItems(
                [
                    f"{each.record.name} · {each.record.created.astimezone():%d %b %H:%M}"
                    for each in self._listed
                ]
            )
