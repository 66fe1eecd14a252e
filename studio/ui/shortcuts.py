"""The shortcut sheet: every key that the menus have, and those that no menu can show."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QGridLayout, QWidget

from studio.ui.actions import Actions
from studio.ui.keyboard import AXIS_KEYS, AXIS_WORDS
from studio.ui.widgets import column, label, row

COLUMNS = 3
_UNLISTED = {
    "Teach": [(" ".join(keys), words) for keys, words in zip(AXIS_KEYS, AXIS_WORDS, strict=True)],
    "Without a mouse": [
        ("Tab", "Go to the next control"),
        ("Enter", "Press it, or click at the crosshair"),
        ("Arrows", "Move the crosshair; finely with Ctrl"),
        ("Shift+Arrows", "Drag, or orbit"),
        ("PgUp PgDown", "Jump between objects"),
        ("+ −", "Zoom"),
    ],
}


class Shortcuts(QDialog):
    def __init__(self, window: QWidget, actions: Actions) -> None:
        super().__init__(window)
        self.setWindowTitle("Keyboard shortcuts")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        groups = {title: list(_UNLISTED.get(title, ())) for title in (*actions.menus, *_UNLISTED)}
        for path, key, _ in actions.listed():
            groups[path[0]] += [(key, path[-1].rstrip("…"))] * bool(key)
        grids, lengths = [QGridLayout() for _ in range(COLUMNS)], [0] * COLUMNS
        for title, lines in filter(lambda group: group[1], groups.items()):
            grid = grids[shortest := lengths.index(min(lengths))]
            grid.setVerticalSpacing(2)
            (heading := label(title.upper(), "heading")).setContentsMargins(0, 8, 0, 0)
            grid.addWidget(heading, lengths[shortest], 0, 1, 2)
            for line, (keys, text) in enumerate(lines, start=lengths[shortest] + 1):
                grid.addLayout(row(*(label(k, "key") for k in keys.split()), None), line, 0)
                grid.addWidget(label(text, "small"), line, 1)
            lengths[shortest] += len(lines) + 1
        close = QDialogButtonBox(QDialogButtonBox.StandardButton.Close)
        close.rejected.connect(self.close)
        layout = column(row(*(column(grid, None) for grid in grids), spacing=28), close)
        layout.setContentsMargins(16, 6, 16, 10)
        self.setLayout(layout)
