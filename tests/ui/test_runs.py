import errno
import os
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from studio.app.skill_exchange import skill_package
from studio.control.commands import Grip
from studio.project.folder import Project
from studio.project.skill_file import skill_bytes
from studio.ui.exporting import DatasetDialog
from studio.ui.gizmo import handle_points
from studio.ui.trialling import SeriesDialog
from tests.helpers import ROOMY_MUG, standing
from tests.takes import version_1
from tests.ui.operator import LEFT, NONE

CONTROL, SHIFT = Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.ShiftModifier


def pick(operator, result):
    runs = operator.window.runs
    operator.until(lambda: any(entry.result == result for entry in runs.reviewing.shown))
    table, row = runs.list.table, [entry.result for entry in runs.reviewing.shown].index(result)
    operator.click(table.viewport(), table.visualRect(table.model().index(row, 1)).center())
    operator.until(lambda: runs.reviewing.instant and not operator.desk.jobs.busy("seek"))


def type_into(operator, field, text):
    operator.click(field)
    QTest.keyClicks(field, text)
    QTest.keyClick(field, Qt.Key.Key_Return)


def choose(box, text):
    box.setCurrentText(text)
    box.activated.emit(box.currentIndex())


def accept(operator, dialog):
    QTest.keyClick(dialog, Qt.Key.Key_Return)
    operator.window.activateWindow()


def test_takes_are_reviewed_corrected_exported_and_tried_again(start, tmp_path, monkeypatch):
    operator = start(root := version_1(tmp_path))
    window, runs, stage = operator.window, operator.window.runs, operator.window.stage
    reviewing, track, home = runs.reviewing, runs.timeline.track, operator.status.joints
    operator.workspace("Runs")
    operator.press("Recover")
    operator.until(lambda: [e.result for e in reviewing.shown] == ["interrupted", "failed", "demo"])

    # One timeline moves the 3D pane, the cameras and the plot. The live arm stays where it is.
    pick(operator, "failed")
    lifted, picture = stage.props["review/item/0"].matrix[2, 3], runs.timeline.cameras[0].image
    operator.click(track, QPoint(round(track.x_of(1.0)), 10))
    operator.until(lambda: abs(reviewing.instant.time - 1) < 0.05)
    assert lifted - stage.props["review/item/0"].matrix[2, 3] > 0.03
    assert runs.timeline.cameras[0].image != picture
    assert runs.timeline.clock.text().startswith(f"{reviewing.time:.2f}")
    assert (stage.shows("review/item/0"), stage.shows("item/0")) == (True, False)
    operator.key("[")
    type_into(operator, runs.details.mark, "<b>was here")  # Its letters are keys too.
    type_into(operator, runs.details.note, "a [note]")
    operator.key("w", SHIFT)
    operator.key(Qt.Key.Key_Space)
    operator.until(lambda: not reviewing.playing and reviewing.time == 4)
    operator.until(lambda: runs.list.rates.topLevelItem(0).text(1).startswith("100%"))
    review = next(run for run in Project(root).runs() if run.review.label == "slow").review
    assert (review.verdict, review.note, review.marks[-1].text) == (
        "worked",
        "a [note]",
        "<b>was here",
    )
    assert review.trim_s == (pytest.approx(1, abs=0.05), 4)

    window.commands["Export a LeRobot dataset…"].trigger()
    (dialog := window.findChild(DatasetDialog)).video.setChecked(False)
    accept(operator, dialog)
    operator.name_file(tmp_path / "set")

    # A demo's grasp is moved with the gizmo, and the skill follows. Undo takes it back.
    pick(operator, "demo")
    recorded = window.library.skill.demos[0].grasp.position
    operator.press("Grasp")
    plotter, grip = window.panes.main.plotter, runs.view.gizmo.frame.apply(handle_points(2)[-5])
    QTest.mousePress(plotter, LEFT, NONE, operator.pixel(grip))
    QTest.mouseMove(plotter, end := operator.pixel(grip + np.array([0, 0, 0.01])))
    QTest.mouseRelease(plotter, LEFT, NONE, end)
    operator.until(lambda: window.library.skill.stored[0].review.grasp)
    assert_allclose(
        window.library.skill.demos[0].grasp.position - recorded, (0, 0, 0.01), atol=2e-3
    )
    operator.key("z", CONTROL)
    operator.until(lambda: (window.library.skill.demos[0].grasp.position == recorded).all())
    operator.until(lambda: "Exported 2 episodes" in operator.notices)
    assert (tmp_path / "set/meta/info.json").exists()
    operator.press("Dismiss")

    operator.key(Qt.Key.Key_Delete)
    operator.until(lambda: not window.library.skill.stored)
    choose(runs.list.kinds, "Deleted")
    runs.list.table.selectAll()
    operator.press("Restore")
    operator.until(lambda: len(window.library.skill.stored) == 2)
    choose(runs.list.kinds, "All takes")

    # A colleague's skill has a rack of another shape, which must be put on this table.
    package, (rack, _) = skill_package(window.library.skill), operator.desk.studio.setup.fixtures
    theirs = package.about.model_copy(
        update={"fixture": rack.model_copy(update={"solids": rack.solids[:2]})}
    )
    (tmp_path / "theirs.skill").write_bytes(skill_bytes(replace(package, about=theirs)))
    window.commands["Import a skill…"].trigger()
    operator.name_file(tmp_path / "theirs.skill")
    operator.press("Locate")
    operator.until(
        lambda: "rack (2)" in operator.desk.studio.cell.fixtures and window.setup.gizmo.pose
    )
    assert (window.library.skill.record.name, "needs its" in operator.notices) == (
        "Mugs (2)",
        False,
    )
    for _ in range(2):
        operator.until(window.commands["Undo"].isEnabled)
        operator.key("z", CONTROL)
    operator.until(lambda: len(window.library.skills) == 1)
    operator.workspace("Runs")

    # A series waits for each confirmation, and takes the operator's verdict over its own.
    operator.until(window.commands["Trial series…"].isEnabled)
    operator.press("Trial series…")
    (dialog := window.findChild(SeriesDialog)).trials.setValue(1)
    accept(operator, dialog)
    operator.press_primary("New mug")
    operator.offered("Run trial 1 of 1")
    operator.set_table(standing("mug", ROOMY_MUG, 0.86, -0.45, np.pi))  # out of reach
    operator.press_primary("Run trial 1 of 1")
    operator.offered("Agree: it failed")
    operator.press("It worked")
    assert "1 of 1 trial worked" in operator.notices
    operator.until(
        lambda: (newest := reviewing.shown[0]).take.record.series and newest.result == "worked"
    )
    assert_allclose(operator.status.joints, home, atol=1e-3)

    # Taking over replays the old run up to where it ended. A full disk does not end the take.
    type_into(operator, runs.list.search, "was here")
    pick(operator, "worked")
    operator.click(track)
    operator.key(Qt.Key.Key_End)
    operator.press("Take over")
    operator.until(lambda: window.teaching.take)
    assert (operator.status.grip, window.teleop.active) == (Grip.HOLDING, True)
    assert (stage.shows("item/0"), "let go" in window.inspector.hint.text()) == (True, True)

    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", full)
        operator.until(lambda: "No space left" in operator.notices)
    operator.until(lambda: "No space left" not in operator.notices)
    window.close()
    assert [take.record.job for take in Project(root).interrupted()] == ["teach"]
