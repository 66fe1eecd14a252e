"""Where the keys go. They rest with a view, and reach a button only by Tab or F6, under a ring.

Teleop and a ringed control never share a key: while the ring is on one, no key drives the arm, and
wherever Space works the fingers it presses nothing.
"""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtGui import QColor, QKeyEvent, QPainter, QPaintEvent, QRegion
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QLineEdit,
    QMainWindow,
    QWidget,
)

from studio.ui.keyboard import AXIS_KEYS, Keyboard
from studio.ui.pointer import ENTER, Pointer
from studio.ui.theme import Theme

RING_PIXELS = 2
HINT_MS = 8000
_AWAY = "Enter presses this control. F6 gives the keys back to the arm."
_TELEOP_KEYS = {Qt.Key.Key_Space, *map(ord, "".join(AXIS_KEYS))}
_Type = QEvent.Type


class Ring(QWidget):
    """Lies on the edge of a control. While it lives, `see` gets every event first."""

    def __init__(
        self, control: QWidget, theme: Theme, see: Callable[["Ring", QObject, QEvent], bool]
    ) -> None:
        super().__init__(control)
        self.control, self._theme, self._see = control, theme, see
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self._fit()
        self.show()
        _application().installEventFilter(self)

    def remove(self) -> None:
        _application().removeEventFilter(self)
        self.setParent(None)
        self.deleteLater()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(self._theme["text"]))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if watched is self.control and event.type() == _Type.Resize:
            self._fit()
        return self._see(self, watched, event)

    def _fit(self) -> None:
        box, edge = self.control.rect(), RING_PIXELS
        self.setGeometry(box)
        self.setMask(QRegion(box).subtracted(box.adjusted(edge, edge, -edge, -edge)))


def _application() -> QApplication:
    application = QApplication.instance()
    assert isinstance(application, QApplication)
    return application


class Focus(QObject):
    def __init__(
        self, window: QMainWindow, keyboard: Keyboard, primary: QWidget, theme: Theme
    ) -> None:
        super().__init__(window)
        self._window, self._keyboard, self._primary, self._theme = window, keyboard, primary, theme
        window.setFocusPolicy(Qt.FocusPolicy.ClickFocus)  # for clicks that nothing else takes
        _application().focusChanged.connect(self._on_focus)
        keyboard.stepped.connect(self._dismiss_pointers)

    @property
    def views(self) -> list[QWidget]:
        """The panes and pictures that are on show."""
        pointers = self._window.findChildren(Pointer)
        return [each.view for each in pointers if each.view.isVisibleTo(self._window)]

    def rest(self) -> None:
        """Give the keys to the first view."""
        self._dismiss_pointers()
        for view in self.views[:1]:
            view.setFocus()

    def hop(self) -> None:
        """To the next view, and from the last one to the primary button."""
        stops = self.views + [self._primary] * self._primary.isEnabled()
        here = self._window.focusWidget()
        stops[(stops.index(here) + 1) % len(stops) if here in stops else 0].setFocus()
        self._ring()

    def tab(self, move: Callable[[], bool]) -> bool:
        """Qt also tabs when a control is disabled or hidden. The next must not inherit its key."""
        here = self._window.focusWidget()
        if here and not (here.isEnabled() and here.isVisible()):
            self.rest()
        elif move():
            self._ring()
        return True

    def _dismiss_pointers(self) -> None:
        if (here := self._window.focusWidget()) and (pointer := here.findChild(Pointer)):
            pointer.dismiss()

    def _unring(self) -> None:
        if ring := self._window.findChild(Ring):
            ring.remove()
            self._window.statusBar().clearMessage()

    def _ring(self) -> None:
        self._unring()
        if control := self._window.focusWidget():
            Ring(control, self._theme, self._see)
            self._window.statusBar().showMessage(control.accessibleDescription(), HINT_MS)

    def _on_focus(self, _: QWidget | None, new: QWidget | None) -> None:
        if new is None or new is self._window:
            QTimer.singleShot(0, self, self._rest_if_unused)
        elif new.window() is self._window and not new.findChild(Ring):
            self._unring()
            if new.focusPolicy() == Qt.FocusPolicy.TabFocus:
                self._ring()

    def _rest_if_unused(self) -> None:
        if self._window.focusWidget() in (None, self._window):
            self.rest()

    def _see(self, ring: Ring, watched: QObject, event: QEvent) -> bool:
        control, kind = ring.control, event.type()
        clicked = kind == _Type.MouseButtonPress and event.spontaneous()
        if clicked and isinstance(watched, QWidget) and watched.window() is self._window:
            self._unring()
            if control.focusPolicy() == Qt.FocusPolicy.TabFocus:
                self.rest()
        if watched is not control or not isinstance(event, QKeyEvent):
            return False
        typed = isinstance(control, QLineEdit | QAbstractSpinBox) or control.findChild(QLineEdit)
        chord = Qt.KeyboardModifier.ControlModifier | Qt.KeyboardModifier.AltModifier
        if typed or event.modifiers() & chord or control.findChild(Pointer):
            return False
        key, pressed = event.key(), kind == _Type.KeyPress and not event.isAutoRepeat()
        if self._keyboard.listeners and key in _TELEOP_KEYS:
            self._window.statusBar().showMessage(_AWAY, HINT_MS)
        elif isinstance(control, QAbstractButton | QComboBox) and key in (*ENTER, Qt.Key.Key_Space):
            if pressed:
                (control.showPopup if isinstance(control, QComboBox) else control.click)()
        else:
            return False
        event.accept()  # ahead of the window's one-key actions
        return True
