"""Gives a 3D pane an X window of its own.

Otherwise OpenGL composes the whole main window for any label that changes: 12 ms in software.
"""

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QWindow
from PySide6.QtWidgets import QWidget


class Native(QObject):
    """Qt leaves the windows round such a pane unpainted when a dialog or a menu uncovers them."""

    def __init__(self, pane: QWidget) -> None:
        super().__init__(pane)
        self._pane = pane
        pane.setAttribute(Qt.WidgetAttribute.WA_NativeWindow)
        pane.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if watched is self._pane and event.type() == QEvent.Type.Show:
            holder = self._pane.parentWidget()
            while holder:
                if window := holder.windowHandle():
                    window.installEventFilter(self)
                holder = holder.parentWidget()
        elif event.type() == QEvent.Type.Expose:
            uncovered = QWidget.find(watched.winId()) if isinstance(watched, QWindow) else None
            if uncovered:
                uncovered.update()
        return False
