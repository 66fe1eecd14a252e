"""Uses the window as a person does: real mouse and key events, and an eye on the screen."""

import numpy as np
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QFileDialog, QLabel, QLineEdit, QPushButton

from studio.control.commands import SetSpeed
from studio.ui.gizmo import handle_points
from studio.ui.keyboard import AXIS_KEYS

LEFT = Qt.MouseButton.LeftButton
NONE = Qt.KeyboardModifier.NoModifier


class Operator:
    def __init__(self, qtbot, window):
        self.qtbot, self.window, self.desk = qtbot, window, window.desk

    @property
    def status(self):
        return self.desk.studio.control.latest.status

    @property
    def notices(self):
        labels = self.window.inspector.findChildren(QLabel)
        return " ".join(
            w.text() for w in labels if w.isVisible() and w.parent().objectName() == "notice"
        )

    def until(self, condition):
        try:
            self.qtbot.waitUntil(lambda: bool(condition()), timeout=90_000)
        except self.qtbot.TimeoutError:
            raise AssertionError(
                f"Still at '{self.window.inspector.primary.text()}': "
                f"{self.window.inspector.hint.text()} {self.notices}"
            ) from None

    def offered(self, text):
        primary = self.window.inspector.primary
        self.until(lambda: primary.text() == text and primary.isEnabled())

    def press_primary(self, text):
        self.offered(text)
        self.click(self.window.inspector.primary)

    def press(self, text):
        def found():
            return [
                b
                for b in self.window.findChildren(QPushButton)
                if b.isVisible() and b.width() and b.text().startswith(text)
            ]

        self.until(found)
        self.click(found()[0])

    def click(self, widget, at=None):
        QTest.mouseClick(widget, LEFT, NONE, at or widget.rect().center())

    def key(self, key, modifier=NONE):
        QTest.keyClick(QApplication.focusWidget() or self.window, key, modifier)

    def name_file(self, path):
        self.until(lambda: any(d.isVisible() for d in self.window.findChildren(QFileDialog)))
        (dialog,) = [d for d in self.window.findChildren(QFileDialog) if d.isVisible()]
        (field := dialog.findChild(QLineEdit, "fileNameEdit")).setText(str(path))
        QTest.keyClick(field, Qt.Key.Key_Return)
        self.window.activateWindow()
        self.until(self.window.isActiveWindow)

    def workspace(self, name):
        self.click(self.window.rail.widgetForAction(self.window.commands[f"{name} workspace"]))

    def set_table(self, *items):
        self.desk.set_items(items)
        self.until(lambda: not self.desk.jobs.shown() and self.desk.current)

    def settle(self):
        """Wait until the arm has taken everything that was sent, and has come to rest."""
        self.until(lambda: not self.desk.jobs.busy("posture"))
        ticket = self.desk.studio.control.send(SetSpeed(1.0))
        self.until(lambda: self.desk.report.ticket >= ticket and not self.desk.report.status.busy)

    def pixel(self, point):
        return QPoint(
            *self.window.panes.main.project(np.asarray(point)).round().astype(int).tolist()
        )

    def drag_gizmo(self, axis, metres, release=True):
        self.until(lambda: self.window.teleop.gizmo.pose)  # It appears with the next report.
        plotter, frame = self.window.panes.main.plotter, self.window.teleop.gizmo.frame
        grip = frame.apply(handle_points(axis)[-5])
        QTest.mousePress(plotter, LEFT, NONE, self.pixel(grip))
        for share in (0.3, 0.6, 1):
            QTest.mouseMove(
                plotter, end := self.pixel(grip + share * metres * frame.rotation[:, axis])
            )
        if release:
            QTest.mouseRelease(plotter, LEFT, NONE, end)
            self.settle()

    def steer(self, position):
        """Tap the keys until the hand is there: coarse steps, then fine ones."""
        for step in (0.01, 0.001):
            taps = np.round((position - self.status.hand.position) / step).astype(int)
            for keys, count in zip(AXIS_KEYS, taps, strict=False):
                for _ in range(abs(count)):
                    self.key(keys[int(count > 0)].lower())
                    self.qtbot.wait(1)  # The window beats from its event loop.
            self.key("f")
            self.settle()
