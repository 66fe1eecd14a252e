import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from studio.ui.candidates import Candidates
from studio.ui.field_panel import FieldPanel
from studio.ui.teach_workspace import DemoList
from tests.helpers import ROOMY_MUG, standing


def test_the_operator_looks_into_the_field_and_follows_a_moving_mug(operator):
    window, item = operator.window, standing("mug", ROOMY_MUG, heading=1.57)
    stage, solving, tabs = window.stage, window.solving, window.findChild(Candidates).tabs

    def drawn(name):
        operator.until(lambda: stage.shows(name))
        return np.array(stage.props[name].data.points)

    operator.set_table(item)
    operator.press_primary("Solve")
    operator.offered("Execute")
    operator.click(tabs, tabs.tabRect(2).center())
    spread, before = drawn("field/queries").std(axis=0).mean(), solving.solution
    box = window.findChild(FieldPanel).size_mm
    box.selectAll()
    QTest.keyClicks(box, "27")
    QTest.keyClick(box, Qt.Key.Key_Return)
    operator.until(lambda: solving.solution not in (None, before))
    assert window.library.skill.record.grasp_queries.sigma_m == 0.027
    assert drawn("field/queries").std(axis=0).mean() > 1.3 * spread

    operator.press("Surface")
    mug = item.pose.apply(item.shape.mesh.vertices)
    assert np.abs(np.ptp(drawn("field/surface"), axis=0) - np.ptp(mug, axis=0)).max() < 0.015
    operator.press("Match")
    operator.click(window.panes.main.plotter, operator.pixel(mug[mug[:, 2].argmax()]))
    source, found = drawn("field/match/ends")
    assert found[2] > drawn("field/match/0")[:, 2].max() - 0.02  # A rim matches a rim.
    assert np.linalg.norm(found - source) > 0.05

    operator.press("Follow")
    first, joints = drawn("solve/anchor").mean(axis=0), operator.status.joints
    operator.press("Nudge")
    operator.until(lambda: np.linalg.norm(drawn("solve/anchor").mean(axis=0) - first) > 0.004)
    operator.press_primary("Stop following")
    operator.offered("Solve")
    assert np.abs(operator.status.joints - joints).max() < 0.01

    operator.workspace("Teach")
    operator.until(lambda: window.findChild(DemoList).list.item(0).text().endswith(" mm"))
