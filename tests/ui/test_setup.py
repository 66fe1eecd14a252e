"""The Setup workspace, and a live arm in the window."""

from contextlib import closing

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMessageBox

from studio.bench.emulators.bench import Emulator
from studio.devices import spacemouse
from studio.devices.drivers import Driver, drivers
from studio.project.setup import load_setup, save_setup
from studio.ui.palette import Palette
from tests.devices.test_inputs import fake_mouse
from tests.helpers import real_time


def open_tab(operator, tab):
    bar = (tabs := operator.window.setup.tabs).tabBar()
    operator.click(bar, bar.tabRect(tabs.indexOf(tab.page)).center())


def choose(combo, text):
    combo.showPopup()
    index = combo.model().index(combo.findText(text), 0)
    QTest.mouseClick(
        combo.view().viewport(),
        Qt.MouseButton.LeftButton,
        pos=combo.view().visualRect(index).center(),
    )
    assert combo.currentText() == text


def arm(operator):
    operator.until(operator.window.top.arm.isEnabled)
    operator.click(operator.window.top.arm)
    (box,) = [b for b in operator.window.findChildren(QMessageBox) if b.isVisible()]
    assert "not safety-rated" in box.text()
    operator.press("Arm at 10%")
    operator.until(lambda: "ARMED" in operator.window.top.badge.text())
    operator.window.activateWindow()
    operator.until(lambda: QApplication.activeWindow() is operator.window)


@real_time
def test_a_bench_is_set_up_and_a_real_driver_is_connected_armed_and_recovered(
    operator, monkeypatch
):
    window, desk, panels = operator.window, operator.desk, operator.window.setup
    operator.key("k", Qt.KeyboardModifier.ControlModifier)
    palette = window.findChild(Palette)
    QTest.keyClicks(palette.search, "setup work")
    QTest.keyClick(palette.search, Qt.Key.Key_Return)
    operator.until(lambda: panels.flow.active and window.isActiveWindow())
    open_tab(operator, panels.fixtures)
    QTest.keyClicks(panels.fixtures.name, "wall")  # These are teleop keys too.
    operator.press("Add")
    operator.until(lambda: "wall" in desk.studio.cell.fixtures and not desk.hindrance)
    assert np.allclose(operator.status.joints, desk.studio.robot.home, atol=1e-3)
    assert [each.name for each in load_setup("panda-table").fixtures] == ["rack", "shelf", "wall"]
    window.commands["Undo"].trigger()
    operator.until(lambda: "wall" not in desk.studio.cell.fixtures and not desk.hindrance)
    open_tab(operator, panels.limits)
    (top := panels.limits.ends[1][2]).setFocus()
    top.selectAll()
    QTest.keyClicks(top, "900")  # with no Enter
    operator.press("Apply")
    operator.until(lambda: desk.studio.cell.workspace[1, 2] == 0.9 and not desk.hindrance)

    with closing(Emulator("widowx")) as emulator:
        save_setup(emulator.setup)
        open_tab(operator, panels.arm)
        choose(panels.arm.backend, "WidowX 200")
        operator.press("Connect")
        operator.offered("Check the setup")
        assert window.top.badge.text() == "LIVE · WidowX 200 · not armed"
        lying = emulator.do("snapshot").joints
        operator.key("e")
        arm(operator)
        assert window.top.speed.value() == 10
        assert emulator.do("snapshot").joints == pytest.approx(lying, abs=0.004)

        window.top.speed.setValue(40)
        operator.until(window.commands["Park"].isEnabled)
        window.commands["Park"].trigger()
        operator.until(lambda: window.supervision.isVisible() and operator.status.busy)
        emulator.do("overload", 5)
        operator.until(lambda: "wrist servo shut down" in operator.notices)
        operator.until(lambda: "Held: The wrist" in window.supervision.log.toPlainText())
        arm(operator)
        operator.until(lambda: not desk.immobile and not desk.hindrance)

        hid, mouse = fake_mouse()
        monkeypatch.setitem(
            drivers("inputs"), "spacemouse", Driver(spacemouse.DRIVER.caption, lambda _: mouse)
        )
        window.commands["Supervision"].trigger()
        choose(panels.arm.input, "SpaceMouse")
        operator.until(lambda: panels.joystick.state and window.isActiveWindow())
        start = operator.status.hand.position
        for _ in range(6):
            hid.push(y=350)
            operator.qtbot.wait(40)
        assert not operator.status.busy  # Its button was not held.
        operator.until(
            lambda: (
                hid.push(y=350, buttons=1) or operator.status.hand.position[0] > start[0] + 0.008
            )
        )
        hid.plugged = False
        operator.until(lambda: "unplugged" in operator.notices and not operator.status.busy)
        desk.jobs.start("test", "Dividing", lambda _: 1 / 0)
        operator.press("Copy details")
        assert "ZeroDivisionError" in QApplication.clipboard().text()
        operator.until(lambda: desk.stopped)
        window.close()
        assert all(servo.table[64] for servo in emulator.do("servos").values())  # The torque is on.
