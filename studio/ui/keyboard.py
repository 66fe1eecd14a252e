"""Keys that are watched across the whole application: Stop, and the teleop keys."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QEvent, QObject, Qt, QTimer, Signal
from PySide6.QtGui import QKeyEvent, QWindow
from PySide6.QtWidgets import (
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QGridLayout,
    QLineEdit,
    QWidget,
)

from studio.core.arrays import Array
from studio.ui.widgets import label, row

# For x, y, z and the turns about them: the keys for minus and plus. Seen from the front of the
# table, W goes away, A left and E up.
AXIS_KEYS = ("WS", "AD", "QE", "LJ", "IK", "OU")
AXIS_WORDS = ("Away, nearer", "Left, right", "Down, up", "Roll", "Pitch", "Turn")
REPEAT_AFTER_MS, REPEAT_MS = 250, 40
_DIRECTIONS = {
    ord(key): sign * np.eye(6)[axis]
    for axis, pair in enumerate(AXIS_KEYS)
    for sign, key in zip((-1, 1), pair, strict=True)
}
_Type = QEvent.Type


def key_legend() -> QGridLayout:
    grid = QGridLayout()
    grid.setVerticalSpacing(4)
    for index, keys in enumerate(AXIS_KEYS):
        name = label(AXIS_WORDS[index], "muted")
        name.setToolTip(f"{'Along' if index < 3 else 'About'} {'xyz'[index % 3]}")
        caps = (label(key, "key") for key in keys)
        grid.addLayout(row(*caps, name, None, spacing=4), index % 3, index // 3)
    return grid


class Keyboard(QObject):
    """A tap is one step, and a held key repeats. Losing the focus releases every key."""

    stepped = Signal(object, bool)  # a direction of six numbers, and whether it is a repeat
    gripped = Signal()
    abandoned = Signal()  # keys were down when the focus went

    def __init__(self, window: QWidget, stop: Callable[[], None]) -> None:
        super().__init__(window)
        self._window, self._stop = window, stop
        self.listeners: set[object] = set()  # the teleops that are active
        self._held: set[int] = set()
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._repeat)
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        self._application = application
        application.installEventFilter(self)

    def close(self) -> None:
        self._timer.stop()
        self._application.removeEventFilter(self)

    def release_all(self) -> None:
        if self._held:
            self._held.clear()
            self._timer.stop()
            self.abandoned.emit()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        kind = event.type()
        if kind in (_Type.FocusOut, _Type.WindowDeactivate):
            self.release_all()
        elif isinstance(event, QKeyEvent):
            if event.key() == Qt.Key.Key_Escape and kind != _Type.KeyRelease:
                self._stop()  # A dialog or a menu may still use the key to close.
                self.release_all()
            elif not isinstance(watched, QWindow):
                return self._on_key(watched, event)
        return False

    def _on_key(self, watched: QObject, event: QKeyEvent) -> bool:
        key, kind = event.key(), event.type()
        if kind == _Type.KeyRelease and key in self._held:
            if not event.isAutoRepeat():
                self._held.discard(key)
            return True
        plain = not event.modifiers() & ~(
            Qt.KeyboardModifier.ShiftModifier | Qt.KeyboardModifier.KeypadModifier
        )
        if isinstance(watched, QLineEdit | QAbstractSpinBox) or (
            isinstance(watched, QComboBox) and watched.isEditable()
        ):
            if kind == _Type.ShortcutOverride and plain:
                event.accept()  # Typing, Enter included, never triggers a one-key action.
                return True
            return False
        here = isinstance(watched, QWidget) and watched.window() is self._window
        if not (
            self.listeners and here and plain and (key in _DIRECTIONS or key == Qt.Key.Key_Space)
        ):
            return False
        if kind == _Type.KeyPress and not event.isAutoRepeat():
            if key == Qt.Key.Key_Space:
                self.gripped.emit()
            else:
                self._held.add(key)
                self._timer.start(REPEAT_AFTER_MS)
                self.stepped.emit(_DIRECTIONS[key], False)
        return True

    def _repeat(self) -> None:
        if not self._held or self._application.activePopupWidget():
            self._timer.stop()
            self.release_all()
            return
        self._timer.setInterval(REPEAT_MS)
        direction: Array = np.sum([_DIRECTIONS[key] for key in self._held], axis=0)
        self.stepped.emit(direction, True)
