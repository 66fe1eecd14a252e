"""The notices, in the inspector."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QLabel, QWidget

from studio.ui.notices import Notices
from studio.ui.theme import Theme
from studio.ui.widgets import button, column, configured, label, row

_SIGNS = {  # so that the tone is not told by colour alone
    "info": ("information-outline", "accent"),
    "good": ("check-circle-outline", "good"),
    "warn": ("alert-outline", "warn"),
    "bad": ("alert-octagon", "bad"),
}


class NoticeList(QWidget):
    """Every notice that holds, each with its remedy."""

    def __init__(self, notices: Notices, theme: Theme) -> None:
        super().__init__()
        self._notices, self._frames, self._layout = notices, list[QFrame](), column()
        self._theme = theme
        self.setLayout(self._layout)
        theme.changed.connect(self._rebuild)
        notices.changed.connect(self._rebuild)
        self._rebuild()

    def _rebuild(self) -> None:
        while self._frames:
            (old := self._frames.pop()).hide()
            old.deleteLater()
        for notice in self._notices.shown.values():
            text = label(notice.text, wrap=True)
            text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
            text.setMinimumWidth(1)  # A long path must not widen the dock.
            sign = configured(QLabel(), alignment=Qt.AlignmentFlag.AlignTop)
            sign.setPixmap(self._theme.icon(*_SIGNS[notice.tone]).pixmap(16))
            (line := row(sign, text)).setStretch(1, 1)
            layout = column(line)
            if notice.remedy:
                remedies = (notice.button, notice.remedy), *notice.more
                layout.addLayout(row(*(button(*each, "remedy") for each in remedies), None))
            layout.setContentsMargins(7, 7, 7, 7)
            frame = configured(QFrame(), objectName="notice")
            frame.setProperty("tone", notice.tone)
            frame.setLayout(layout)
            self._frames.append(frame)
            self._layout.addWidget(frame)
        self.setVisible(bool(self._frames))
