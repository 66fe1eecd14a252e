import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from studio.control.commands import Grip
from studio.sim.truth import find_loop, is_threaded, wall_grasp
from studio.ui.skill_box import SkillDialog
from studio.ui.teach_workspace import DemoList
from tests.helpers import ROOMY_MUG, standing

CONTROL = Qt.KeyboardModifier.ControlModifier


def hangs(operator):
    desk = operator.desk
    shape, pose = desk.studio.items[0].shape, desk.report.poses[0]
    lowest = pose.apply(shape.mesh.vertices)[:, 2].min()
    return (
        is_threaded(find_loop(shape.mesh), pose, desk.studio.cell.fixtures["rack"])
        and lowest > 0.05
    )


def hang_by_teleop(operator, item):
    rack = operator.desk.studio.cell.fixtures["rack"]
    grasp = (item.pose @ wall_grasp(item.shape.mesh, -np.pi / 2, 0.018)[0]).position
    hand_from_hole = grasp - (item.pose @ find_loop(item.shape.mesh).frame).position
    operator.key("g")
    operator.settle()
    height = operator.status.hand.position[2]
    operator.drag_gizmo(2, -0.15)
    assert abs(height - operator.status.hand.position[2] - 0.15) < 0.02
    operator.steer(grasp + np.array([0, 0, 0.1]))
    operator.steer(grasp)
    operator.key(Qt.Key.Key_Space)
    operator.settle()
    assert operator.status.grip is Grip.HOLDING
    operator.steer(grasp + np.array([0, 0, 0.2]))
    for along in (0.085, 0.065, 0.045, 0.025, 0.005):
        operator.steer(rack.anchor.apply((along, 0, 0)) + hand_from_hole)
    operator.key(Qt.Key.Key_Space)
    operator.settle()
    operator.steer(operator.status.hand.position + np.array([0, 0, 0.1]))


def test_a_mug_is_taught_by_teleop_and_another_is_hung_from_that_one_demo(start):
    operator = start()
    window, item = operator.window, standing("mug", ROOMY_MUG)
    operator.workspace("Teach")
    operator.key("n", CONTROL)
    dialog = window.findChild(SkillDialog)
    QTest.keyClicks(dialog.name, "<b>was & cups")  # Its letters are teleop keys too.
    QTest.keyClick(dialog.name, Qt.Key.Key_Return)
    operator.until(lambda: window.library.skill.record.name == "<b>was & cups")
    window.activateWindow()
    operator.until(lambda: QApplication.activeWindow() is window)
    assert operator.desk.current

    operator.set_table(item)
    operator.press_primary("Start a take")
    hang_by_teleop(operator, item)
    assert hangs(operator)
    operator.offered("Keep")
    operator.key(Qt.Key.Key_Return)
    operator.until(lambda: len(window.library.skill.stored) == 1)
    assert not window.findChild(DemoList).list.item(0).icon().pixmap(64).isNull()

    operator.press_primary("New mug")
    operator.workspace("Solve")
    operator.press_primary("Solve")
    assert operator.desk.studio.items[0].shape.name != item.shape.name
    assert not hangs(operator)
    operator.press_primary("Execute")
    operator.until(lambda: "It worked" in operator.notices)
    assert hangs(operator)

    window.close()
    again = start().window.library.skill
    assert again.record.name == "<b>was & cups"
    assert [stored.record.source for stored in again.stored] == ["teleop"]


def test_three_clicks_take_a_newcomer_to_a_hung_mug(operator):
    operator.set_table(standing("mug", 1, 0.48, 0.08, 2), standing("bottle", 1, 0.55, -0.14))
    assert not operator.window.inspector.primary.isEnabled()
    operator.click(operator.window.panes.main.plotter, operator.pixel((0.48, 0.08, 0.04)))
    operator.press_primary("Solve")
    operator.press_primary("Execute")
    operator.until(lambda: "It worked" in operator.notices)
    assert hangs(operator)
    operator.until(lambda: operator.window.library.entries[0].result == "worked")
    assert operator.window.library.entries[0].name == "mug-on-rack"


def test_a_discarded_take_comes_back_with_undo_and_a_take_can_be_re_recorded(operator):
    window, item = operator.window, standing("mug", ROOMY_MUG)
    operator.set_table(item)
    operator.workspace("Teach")
    operator.settle()
    operator.key("q")
    first = window.teaching.take
    operator.key(Qt.Key.Key_Return)
    assert "nothing to keep" in operator.notices
    operator.key("r")
    operator.until(lambda: window.teaching.take not in (None, first))
    hang_by_teleop(operator, item)
    operator.key(Qt.Key.Key_Backspace)
    assert window.teaching.take is None
    operator.key("z", CONTROL)
    operator.until(lambda: len(window.library.skill.stored) == 11)
    operator.key("y", CONTROL)
    operator.until(lambda: len(window.library.skill.stored) == 10)
