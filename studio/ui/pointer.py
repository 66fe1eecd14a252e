"""A crosshair that the keys move over a pane or a picture, to click and drag without a mouse."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QEvent, QObject, QPointF, Qt
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QApplication, QWidget

HOW = (
    "Arrows move a crosshair (Ctrl: finely), Page Up and Page Down jump between objects, "
    "Enter clicks, and Shift with the arrows drags."
)
STEP, FINE_STEP, RADIUS = 12, 2, 12  # pixels
ENTER = Qt.Key.Key_Return, Qt.Key.Key_Enter
_Key, _Type, _Modifier = Qt.Key, QEvent.Type, Qt.KeyboardModifier
_ARROWS: dict[int, QPointF] = {
    _Key.Key_Left: QPointF(-1, 0), _Key.Key_Right: QPointF(1, 0),
    _Key.Key_Up: QPointF(0, -1), _Key.Key_Down: QPointF(0, 1),
}  # fmt: skip
_JUMPS: dict[int, int] = {_Key.Key_PageUp: -1, _Key.Key_PageDown: 1}


class Pointer(QWidget):
    """It sends `view` the mouse's own events, and only while it shows."""

    def __init__(
        self,
        view: QWidget,
        name: str,
        landmarks: Callable[[], Sequence[QPointF]] = tuple,
        drags: bool = True,
    ) -> None:
        """`landmarks` gives the objects' pixels. A view that takes no `drags` gets only clicks."""
        super().__init__(view)
        self.view, self._landmarks, self._drags = view, landmarks, drags
        self.at: QPointF | None = None
        self._landmark: int | None = None
        self._dragged_from: QPointF | None = None
        self.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.setFixedSize(2 * RADIUS, 2 * RADIUS)
        self.hide()
        view.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        view.setAccessibleName(name)
        view.setAccessibleDescription(HOW)
        view.installEventFilter(self)

    def dismiss(self) -> None:
        """A drag goes back to where it began, so that nothing is dropped."""
        if (start := self._dragged_from) is not None:
            self._go(start)
            self._drop()
        self.hide()

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.translate(RADIUS, RADIUS)
            for colour, width in (("black", 4), ("white", 2)):
                painter.setPen(QPen(QColor(colour), width))
                for arm in _ARROWS.values():
                    painter.drawLine(arm * 4, arm * (RADIUS - 2))

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        kind = event.type()
        if kind == _Type.FocusOut or (kind == _Type.MouseButtonPress and event.spontaneous()):
            self.dismiss()
        elif isinstance(event, QKeyEvent):
            return self._on_key(event)
        return False

    def _on_key(self, event: QKeyEvent) -> bool:
        key, held, pressed = event.key(), event.modifiers(), event.type() == _Type.KeyPress
        if key == _Key.Key_Shift and event.type() == _Type.KeyRelease:
            self._drop()
        if key in ENTER and self.isVisible():
            if pressed and not event.isAutoRepeat() and self._dragged_from is None:
                self._send(_Type.MouseButtonPress)
                self._send(_Type.MouseButtonRelease)
            event.accept()  # ahead of the window's own use of Enter
            return True
        if not pressed or not (key in _ARROWS or key in _JUMPS):
            return False
        at = QPointF(self.view.rect().center()) if self.at is None else self.at
        if held & _Modifier.ShiftModifier and self._drags and self._dragged_from is None:
            self._go(at)
            self._dragged_from = self.at
            self._send(_Type.MouseButtonPress)
        if key in _ARROWS:
            at = at + _ARROWS[key] * (FINE_STEP if held & _Modifier.ControlModifier else STEP)
        elif places := self._landmarks():
            index = 0 if self._landmark is None else self._landmark + _JUMPS[key]
            self._landmark = index % len(places)
            at = places[self._landmark]
        self._go(at)
        return True

    def _go(self, at: QPointF) -> None:
        x, y = min(max(at.x(), 0), self.view.width()), min(max(at.y(), 0), self.view.height())
        self.at = QPointF(x, y)
        self.move(round(x) - RADIUS, round(y) - RADIUS)
        self.show()
        self._send(_Type.MouseMove)

    def _drop(self) -> None:
        if self._dragged_from is not None:
            self._dragged_from = None
            self._send(_Type.MouseButtonRelease, _Modifier.ShiftModifier)  # so never a click

    def _send(self, kind: QEvent.Type, held: Qt.KeyboardModifier = _Modifier.NoModifier) -> None:
        assert self.at is not None
        left, none = Qt.MouseButton.LeftButton, Qt.MouseButton.NoButton
        down = kind == _Type.MouseButtonPress or self._dragged_from is not None
        buttons = none if kind == _Type.MouseMove else left, left if down else none
        place = self.at, self.view.mapToGlobal(self.at)
        QApplication.sendEvent(self.view, QMouseEvent(kind, *place, *buttons, held))
