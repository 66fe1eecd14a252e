"""The window without a mouse."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QAccessible
from PySide6.QtTest import QTest
from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSlider,
    QAbstractSpinBox,
    QApplication,
    QComboBox,
    QDialog,
    QDockWidget,
    QHeaderView,
    QLineEdit,
    QScrollBar,
    QTabBar,
    QWidget,
)

from studio.control.commands import Grip
from studio.ui.focus import Ring
from studio.ui.pointer import Pointer
from tests.helpers import standing

Key = Qt.Key
CONTROLS = (
    QAbstractButton,
    QAbstractItemView,
    QAbstractSlider,
    QAbstractSpinBox,
    QComboBox,
    QLineEdit,
    QTabBar,
)
DIALOGS = {
    "Solve": ["New skill…", "Rename skill…", "Train on meshes…", "Commands…", "Keyboard shortcuts"],
    "Prefer": ["Use a language model…"],
    "Runs": ["Trial series…", "Export a LeRobot dataset…"],
}


def controls(top):
    """What can be used now, less the parts of other controls."""
    return {
        each
        for each in top.findChildren(QWidget)
        if (isinstance(each, CONTROLS) or Pointer in map(type, each.children()))
        and each.isVisible()
        and each.isEnabled()
        and each.window() is top
        and not each.testAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        and not isinstance(each, QHeaderView | QScrollBar)
        and not isinstance(each.parent(), (*CONTROLS, QDockWidget))
    }


def name_of(control):
    if isinstance(control, QAbstractButton):
        return QAccessible.queryAccessibleInterface(control).text(QAccessible.Text.Name)
    return control.accessibleName()


def faults(operator, top):
    """Tab once round."""
    reached, wanted = [], controls(top)
    while len(reached) == len(set(reached)):
        operator.key(Key.Key_Tab)
        reached.append(here := top.focusWidget())
        assert top is not operator.window or top.findChild(Ring).control is here
    # A palette's list follows the arrows that are typed in its field.
    missed = {each for each in wanted - set(reached) if name_of(each) != "Commands"}
    return [f"no name: {each} in {each.parent()}" for each in wanted if not name_of(each)] + [
        f"out of reach: {name_of(each)} {each}" for each in missed
    ]


def tab_to(operator, text):
    for _ in range(99):
        if name_of(operator.window.focusWidget()).startswith(text):
            return
        operator.key(Key.Key_Tab)
    raise AssertionError(f"Tab does not reach {text}")


def test_every_control_has_a_name_and_can_be_used_by_keys_that_never_move_the_arm_unasked(operator):
    window, desk, found = operator.window, operator.desk, []
    operator.set_table(standing("mug", 1, 0.48, 0.08, 2), standing("bottle", 1, 0.55, -0.14))
    chosen = set()
    for _ in range(2):
        operator.key(Key.Key_PageDown)
        operator.key(Key.Key_Return)
        chosen.add(desk.target)
    assert chosen == set(desk.scene.objects)
    azimuth = window.panes.main.view.azimuth
    operator.key(Key.Key_Left, Qt.KeyboardModifier.ShiftModifier)
    assert window.panes.main.view.azimuth > azimuth

    for workspace in window.workspaces:
        if workspace.name == "Prefer":
            desk.new_mess(2)
        operator.workspace(workspace.name)
        operator.until(lambda: not desk.jobs.shown())
        if workspace.name == "Runs":
            tab_to(operator, "Replay the newest")
            operator.key(Key.Key_Return)
            operator.until(lambda: window.runs.reviewing.time > 0.1)
            operator.press_primary("Pause")
        tabs = [each for each in window.findChildren(QTabBar) if each.isVisible()]
        for index in range(tabs[0].count() if tabs else 1):
            for bar in tabs:
                bar.setCurrentIndex(index)
            found += faults(operator, window)
        for name in DIALOGS.get(workspace.name, ()):
            window.commands[name].trigger()
            (dialog,) = [each for each in window.findChildren(QDialog) if each.isVisible()]
            dialog.activateWindow()
            operator.until(lambda dialog=dialog: QApplication.activeWindow() is dialog)
            found += faults(operator, dialog)
            dialog.close()
            window.activateWindow()
            operator.until(lambda: QApplication.activeWindow() is window)
    window.commands["Supervision"].trigger()
    assert not set(found + faults(operator, window))

    operator.workspace("Teach")
    joints, items = operator.status.joints, desk.studio.items
    tab_to(operator, "New objects")
    for key in ("d", Key.Key_Space):
        operator.key(key)
    operator.settle()
    assert np.abs(operator.status.joints - joints).max() < 1e-3
    assert (operator.status.grip, desk.studio.items, window.teaching.take) == (
        Grip.OPEN,
        items,
        None,
    )
    operator.key(Key.Key_Return)
    operator.until(lambda: desk.studio.items is not items and not desk.jobs.shown())
    # The button was disabled meanwhile. Its neighbour must not have inherited the keys.
    assert window.focusWidget() is window.panes.main.plotter
    tab_to(operator, "Fine steps")
    operator.key(Key.Key_F6)
    QTest.keyClick(window.focusWidget(), "e")
    assert window.teaching.take is not None
