from contextlib import closing

import numpy as np
import psutil
import pytest
import trimesh
from numpy.testing import assert_allclose
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QCursor
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QDialog, QFileDialog, QLineEdit
from Xlib import X
from Xlib.display import Display
from Xlib.ext.xtest import fake_input
from Xlib.XK import string_to_keysym

from studio.app.job import Job
from studio.app.messages import STOP_PRESSED
from studio.control.commands import Grip
from studio.ui.candidates import Candidates
from studio.ui.skill_box import SkillBox
from studio.ui.solve_workspace import Losses, PlanTimeline
from tests.helpers import ROOMY_MUG, standing
from tests.ui.operator import LEFT, NONE

CONTROL = Qt.KeyboardModifier.ControlModifier


def stays_still(operator):
    before = operator.status.joints
    operator.qtbot.wait(500)
    return np.abs(operator.status.joints - before).max() < 2e-3


def colours(pane):
    image = pane.plotter.grabFramebuffer()
    return {
        image.pixel(x, y) for x in range(0, image.width(), 5) for y in range(0, image.height(), 5)
    }


def test_the_search_can_be_replayed_the_candidates_chosen_and_the_plan_scrubbed(operator):
    window, props = operator.window, operator.window.stage.props
    operator.set_table(standing("mug", ROOMY_MUG))
    live = []
    window.solve_view.redrawn.connect(lambda: live.append(len(window.solving.iterations)))
    operator.press_primary("Solve")
    operator.offered("Execute")
    assert any(0 < count < max(live) for count in live)
    operator.until(lambda: "solve/path" in props)
    assert len(np.unique(props["solve/cloud"].data["colours"], axis=0)) > 50

    losses, result = window.findChild(Losses), props["solve/object"].matrix
    assert len(losses.plot.curves) == 20
    QTest.keyClick(losses.slider, Qt.Key.Key_Home)
    operator.until(lambda: losses.caption.text() == "Iteration 1")
    assert np.abs(props["solve/object"].matrix - result).max() > 0.01

    candidates = window.findChild(Candidates)
    table = candidates.table
    assert window.solving.prepared.plan.grasp.source == 0
    operator.click(table.viewport(), table.visualItemRect(table.topLevelItem(0)).center())
    operator.click(candidates.veto)
    operator.offered("Execute")
    assert table.topLevelItem(0).text(3) == "vetoed"
    assert window.solving.prepared.plan.grasp.source != 0
    operator.key("z", CONTROL)
    operator.offered("Execute")
    assert window.solving.prepared.plan.grasp.source == 0
    operator.click(table.viewport(), table.visualItemRect(table.topLevelItem(1)).center())
    operator.key("p")
    operator.offered("Execute")
    assert window.solving.prepared.plan.grasp.source == 1

    timeline = window.findChild(PlanTimeline)
    operator.until(timeline.slider.isEnabled)
    QTest.keyClick(timeline.slider, Qt.Key.Key_End)
    operator.until(lambda: timeline.caption.text().startswith("Park"))
    assert any(name.startswith("solve/arm") and prop.visible for name, prop in props.items())
    assert_allclose(operator.status.joints, operator.desk.studio.robot.home, atol=1e-3)


def test_stop_works_from_inside_a_dialog_keeps_the_grip_and_stays_latched(operator):
    window = operator.window
    operator.set_table(standing("mug", ROOMY_MUG))
    operator.press_primary("Solve")
    operator.offered("Execute")
    window.commands["Open mesh…"].trigger()
    dialog = window.findChild(QFileDialog)
    assert not dialog.isModal()
    operator.press_primary("Execute")
    operator.until(lambda: operator.status.step == "Carry")
    QTest.keyClick(dialog.findChild(QLineEdit), Qt.Key.Key_Escape)
    operator.until(
        lambda: "Stop was pressed" in operator.notices and not operator.desk.jobs.shown()
    )
    assert stays_still(operator)
    assert operator.status.grip is Grip.HOLDING
    operator.workspace("Teach")
    operator.key("e")
    assert stays_still(operator)
    operator.press("Resume")
    operator.until(lambda: not operator.desk.stopped)
    assert stays_still(operator)
    operator.click(window.top.stop)
    operator.until(lambda: window.top.stop.text() == "STOPPED")


def test_keys_move_the_arm_only_in_teach_and_are_released_with_the_focus(operator):
    window = operator.window
    plotter, start = window.panes.main.plotter, operator.status.hand.position
    operator.key("d")
    operator.key(Qt.Key.Key_Return)
    assert stays_still(operator)
    operator.workspace("Teach")
    QTest.keyPress(plotter, "d")
    operator.until(lambda: operator.status.hand.position[1] > start[1] + 0.04)
    window.findChild(SkillBox).force.setFocus()
    operator.settle()
    operator.key("d")
    assert stays_still(operator)
    assert operator.status.hand.position[1] < 0.2


def test_the_ghost_turns_red_in_collision_or_out_of_reach_and_is_not_followed(operator):
    props = operator.window.stage.props
    operator.workspace("Teach")
    operator.settle()

    def ghost():
        operator.until(lambda: not operator.desk.jobs.busy("posture"))
        return {
            prop.colour for name, prop in props.items() if name.startswith("ik/") and prop.visible
        }

    start = operator.status.hand.position
    for axis, metres, reason in ((2, -0.55, "table"), (1, 0.9, "reach")):
        operator.drag_gizmo(axis, metres, release=False)
        assert ghost() == {"bad"}
        assert reason in operator.notices
        QTest.mouseRelease(operator.window.panes.main.plotter, LEFT, NONE, QPoint(5, 5))
        operator.settle()
        assert_allclose(operator.status.hand.position, start, atol=1e-3)
    operator.drag_gizmo(1, 0.1, release=False)
    assert ghost() == {"good"}
    operator.key(Qt.Key.Key_Escape)
    QTest.mouseRelease(operator.window.panes.main.plotter, LEFT, NONE, QPoint(5, 5))
    operator.settle()
    assert_allclose(operator.status.hand.position, start, atol=1e-3)


def test_panes_draw_orbit_and_are_remembered_with_the_theme(start):
    operator = start()
    window = operator.window
    operator.key("4", Qt.KeyboardModifier.AltModifier)
    operator.until(
        lambda: all(pane.frames and not pane.stale for pane in window.panes.panes.values())
    )
    assert [len(colours(pane)) > 15 for pane in window.panes.panes.values()] == [True] * 4
    assert (window.width(), window.height()) == (1366, 768)
    main = window.panes.main
    azimuth = main.view.azimuth
    QTest.mousePress(main.plotter, LEFT, NONE, QPoint(20, 20))
    QTest.mouseMove(main.plotter, QPoint(120, 20))
    QTest.mouseRelease(main.plotter, LEFT, NONE, QPoint(120, 20))
    assert main.view.azimuth == pytest.approx(azimuth - 0.6)

    def is_covered():
        shot = QApplication.primaryScreen().grabWindow(window.winId()).toImage()
        return [shot.pixelColor(*at).name() == "#ff00ff" for at in ((30, 600), (600, 90))]

    cover = QDialog(window, styleSheet="background: #ff00ff;", geometry=window.geometry())
    cover.show()
    operator.until(lambda: all(is_covered()))
    cover.close()
    operator.until(lambda: not any(is_covered()))
    window.commands["Light theme"].trigger()
    window.close()
    again = start().window
    assert (again.theme.name, len(again.panes.shown)) == ("light", 4)


def test_a_mesh_file_is_put_on_the_table_and_a_broken_one_is_explained(operator, tmp_path):
    trimesh.creation.box((60, 40, 90)).export(tmp_path / "carton.stl")
    (tmp_path / "broken.obj").write_text("f 1 2 3")
    items = operator.desk.studio.items

    def open_mesh(name):
        operator.window.commands["Open mesh…"].trigger()
        dialog = next(d for d in operator.window.findChildren(QFileDialog) if d.isVisible())
        dialog.activateWindow()
        operator.until(lambda: QApplication.activeWindow() is dialog)
        QTest.keyClicks(field := dialog.findChild(QLineEdit), str(tmp_path / name))
        if popup := QApplication.activePopupWidget():
            popup.hide()
        QTest.keyClick(field, Qt.Key.Key_Return)
        operator.until(lambda: not operator.desk.jobs.shown())

    open_mesh("broken.obj")
    operator.until(lambda: "broken.obj" in operator.notices)
    assert operator.desk.studio.items is items
    open_mesh("carton.stl")
    assert operator.desk.target.points[:, 2].max() == pytest.approx(0.09, abs=0.004)
    operator.window.commands["Undo"].trigger()
    operator.until(lambda: operator.desk.studio.items == items)


def test_a_killed_compute_process_is_reported_and_restarted(operator):
    psutil.Process(operator.desk.studio.compute.child.process.pid).kill()
    operator.until(lambda: "compute process has died" in operator.notices)
    operator.press("Restart")
    operator.press_primary("Solve")
    operator.until(lambda: operator.window.solving.solution)
    assert "died" not in operator.notices


def test_esc_is_heard_over_a_pane_while_the_window_is_frozen(operator):
    plotter, control = operator.window.panes.main.plotter, operator.desk.studio.control
    QCursor.setPos(plotter.mapToGlobal(plotter.rect().center()))
    operator.qtbot.wait(300)
    with closing(Display()) as display:
        for kind in (X.KeyPress, X.KeyRelease):
            fake_input(display, kind, display.keysym_to_keycode(string_to_keysym("Escape")))
        display.sync()
    # This waits without the event loop. A lost heartbeat would give another reason.
    assert control.wait(Job(), lambda report: report.status.stopped).status.stopped == STOP_PRESSED
