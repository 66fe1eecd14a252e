"""A job's steps, as a checklist."""

from collections.abc import Sequence

from PySide6.QtWidgets import QLabel, QWidget

from studio.ui.theme import Theme
from studio.ui.widgets import column, label, restyle, row


class StepList(QWidget):
    """A job's steps: done, current, or still to come."""

    def __init__(self, theme: Theme, steps: Sequence[str]) -> None:
        super().__init__()
        self._theme, self._current = theme, -1
        self._rows = [(QLabel(), label(step)) for step in steps]
        self.setLayout(column(*(row(icon, text, None) for icon, text in self._rows), spacing=3))
        theme.changed.connect(self._paint)

    def set_current(self, current: int) -> None:
        if current != self._current:
            self._current = current
            self._paint()

    def _paint(self) -> None:
        looks = [
            ("check-circle", "good", ""),
            ("record-circle-outline", "accent", "title"),
            ("circle-outline", "muted", ""),
        ]
        for index, (icon, text) in enumerate(self._rows):
            name, colour, role = looks[(index >= self._current) + (index > self._current)]
            icon.setPixmap(self._theme.icon(name, colour).pixmap(16))
            restyle(text, "role", role)
