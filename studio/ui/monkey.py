"""An operator who acts at random, by real events, on whatever the widget tree offers."""

from collections.abc import Sequence
from fnmatch import fnmatch
from itertools import count
from pathlib import Path
from random import Random
from re import findall

from PySide6.QtCore import QEvent, QObject, QPoint, Qt
from PySide6.QtGui import QAction
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSlider,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QDialog,
    QFileDialog,
    QLineEdit,
    QMainWindow,
    QMenu,
    QTabBar,
    QWidget,
)

from studio.ui.endpoint_dialog import EndpointDialog
from studio.ui.keyboard import AXIS_KEYS

LEFT, PLAIN = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
TEXTS = ("rack", "mug 2", "", " ", "<b>bold</b>", "../up", "0", "-5", "40", "250", "x" * 200)
_CONTROLS = QAbstractButton, QComboBox, QAbstractSpinBox, QLineEdit, QAbstractSlider, QTabBar


def caption(thing: QWidget | QAction) -> str:
    text = thing.text() if isinstance(thing, QAbstractButton | QAction) else ""
    name = thing.accessibleName() if isinstance(thing, QWidget) else ""
    return text.replace("&", "") or name or type(thing).__name__


class Monkey(QObject):
    """Each method does one thing, and says what. It names no file outside `sandbox`.

    Until `leave`, the window stays open, whatever is pressed.
    """

    def __init__(self, window: QMainWindow, sandbox: Path, rng: Random) -> None:
        super().__init__(window)
        self._window, self._sandbox, self._rng, self._numbers = window, sandbox, rng, count()
        window.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if closing := event.type() == QEvent.Type.Close:
            event.ignore()
        return closing

    def leave(self) -> None:
        self._window.removeEventFilter(self)
        while not self._window.close():  # It asks once more if a take is not saved.
            pass

    @property
    def dialogs(self) -> list[QDialog]:
        return [each for each in self._window.findChildren(QDialog) if each.isVisible()]

    def use(self, widget: QWidget) -> str:
        rng, done = self._rng, f"click {caption(widget)}"
        self._activate(widget)
        if isinstance(widget, QComboBox):
            return f"choose {self._choose(widget)} in {caption(widget)}"
        if isinstance(widget, QLineEdit | QAbstractSpinBox):
            done = f"type {(text := rng.choice(TEXTS))[:12]!r} in {caption(widget)}"
            widget.setFocus()
            widget.selectAll()
            QTest.keyClicks(widget, text + "\r" * rng.randrange(2))
        elif isinstance(widget, QAbstractButton):
            at = QPoint(min(8, widget.width() // 2), widget.height() // 2)  # A check box is there.
            QTest.mouseClick(widget, LEFT, PLAIN, at)
        elif isinstance(widget, QTabBar):
            QTest.mouseClick(
                widget, LEFT, PLAIN, widget.tabRect(rng.randrange(widget.count())).center()
            )
        else:
            return self._point_at(widget)
        return done

    def control(self, within: QWidget | None = None) -> str:
        """Any control, list or picture that is on show."""
        top = within or self._window
        found = [w for w in top.findChildren(QWidget) if w.window() is top.window() and _usable(w)]
        return self.use(self._rng.choice(found)) if found else "nothing"

    def command(self, among: Sequence[QAction] = ()) -> str:
        """Any menu's entry, or one `among` these, by its key or by the mouse."""
        menus = self._window.menuBar().findChildren(QMenu)
        entries = [
            (menu, action) for menu in menus for action in menu.actions()
            if action.isEnabled() and action.text() and action.menu() is None
        ]  # fmt: skip
        menu, action = self._rng.choice([e for e in entries if e[1] in among] or entries)
        done = f"menu {caption(action)}"
        self._activate(self._window)
        typing = isinstance(QApplication.focusWidget(), QLineEdit | QAbstractSpinBox | QComboBox)
        if not action.shortcut().isEmpty() and not typing and self._rng.randrange(2):
            QTest.keySequence(QApplication.focusWidget() or self._window, action.shortcut())
        else:
            menu.popup(self._window.geometry().center())
            if action in menu.actions():  # Some menus are filled anew as they open.
                QTest.mouseClick(menu, LEFT, PLAIN, menu.actionGeometry(action).center())
            menu.close()
        return done

    def key(self, keys: Sequence[Qt.Key] = ()) -> str:
        """One of these, or else a teleop key."""
        key = self._rng.choice(keys or [Qt.Key(ord(each)) for each in "".join(AXIS_KEYS) + " "])
        self._activate(self._window)
        QTest.keyClick(QApplication.focusWidget() or self._window, key)
        return f"key {key.name.removeprefix('Key_')}"

    def answer(self, dialog: QDialog) -> str:
        """A language model's address is never given, so no picture leaves the machine."""
        title = dialog.windowTitle()
        if isinstance(dialog, EndpointDialog) or self._rng.random() < 0.2:
            dialog.close()
            return f"close {title}"
        if not isinstance(dialog, QFileDialog):
            return f"{self.control(dialog)} in {title}"
        path, field = self._path_for(dialog), dialog.findChild(QLineEdit, "fileNameEdit")
        if path and field:
            field.setText(str(path))
            QTest.keyClick(field, Qt.Key.Key_Return)
        else:
            dialog.close()
        return f"name {path and path.name} in {title}"

    def _path_for(self, dialog: QFileDialog) -> Path | None:
        files = self._sandbox / "files"
        if dialog.acceptMode() == QFileDialog.AcceptMode.AcceptSave:
            return files / f"saved-{next(self._numbers)}"
        if dialog.fileMode() == QFileDialog.FileMode.Directory:
            return self._rng.choice(sorted((self._sandbox / "folders").iterdir()))
        patterns = findall(r"\*\.\w+", " ".join(dialog.nameFilters()))
        fitting = [f for f in sorted(files.iterdir()) if any(fnmatch(f.name, p) for p in patterns)]
        return self._rng.choice(fitting) if fitting else None

    def _choose(self, combo: QComboBox) -> str:
        if not combo.count():
            return "nothing"
        combo.showPopup()
        view, index = combo.view(), combo.model().index(self._rng.randrange(combo.count()), 0)
        text = str(index.data())
        view.setCurrentIndex(index)
        QTest.keyClick(view, Qt.Key.Key_Return)
        combo.hidePopup()
        return text

    def _point_at(self, widget: QWidget) -> str:
        rng, name = self._rng, caption(widget)
        surface = widget.viewport() if isinstance(widget, QAbstractItemView) else widget
        start, end = (
            QPoint(*(int(rng.triangular(1, side)) for side in (surface.width(), surface.height())))
            for _ in range(2)
        )
        if isinstance(widget, QAbstractItemView) and not widget.indexAt(start).isValid():
            start = QPoint(20, 10)
        drags = rng.random() < 0.3 and surface is widget
        QTest.mousePress(surface, LEFT, PLAIN, start)
        for at in ((start + end) / 2, end) * drags:
            QTest.mouseMove(surface, at)
        QTest.mouseRelease(surface, LEFT, PLAIN, end if drags else start)
        return f"{'drag' if drags else 'point'} in {name}"

    def _activate(self, widget: QWidget) -> None:
        if not widget.isActiveWindow():
            widget.window().activateWindow()
            QTest.qWaitForWindowActive(widget.window(), 200)


def _usable(widget: QWidget) -> bool:
    """A picture is known by having a mouse handler of its own."""
    draws = any("mousePressEvent" in vars(kind) for kind in type(widget).__mro__[:-1]
                if not kind.__module__.startswith("PySide6"))  # fmt: skip
    return (
        (draws or isinstance(widget, (*_CONTROLS, QAbstractItemView)))
        and widget.isVisible()
        and widget.isEnabled()
        and not isinstance(widget.parent(), QComboBox | QAbstractSpinBox)
        and not widget.testAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
    )
