"""The Prefer workspace, by mouse and keys."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from studio.core.pose import Pose
from studio.core.rect import Rect
from studio.sim.props import set_scene
from studio.ui.endpoint_dialog import EndpointDialog
from studio.ui.fates import Fates
from studio.ui.filmstrip import Filmstrip, Odds
from studio.ui.prefer_canvas import PreferCanvas
from studio.ui.prefer_controls import MoveEditor, Verdict
from studio.ui.prefer_workspace import Sources
from tests.helpers import ROOMY_MUG, standing
from tests.vpi.drawings import BY_COLOUR, pictures_of

CONTROL = Qt.KeyboardModifier.ControlModifier
CUBES = [(0.05, 0.15), (0.12, 0.04), (0.2, 0.26), (0.3, 0.05), (0.06, 0.26)]


def click(operator, point, in_3d=False):
    window = operator.window
    if in_3d:
        operator.click(
            window.panes.main.plotter,
            operator.pixel(operator.desk.studio.cell.mat.to_world(np.array(point))),
        )
    else:
        canvas = window.findChild(PreferCanvas)
        operator.click(canvas, canvas.lens.pixel(np.array(point)).toPoint())


def test_three_clicked_moves_give_a_preference_and_the_arm_finishes(operator):
    window, desk, preferring = operator.window, operator.desk, operator.window.preferring
    mat, story = desk.studio.cell.mat, preferring.story
    operator.workspace("Prefer")
    operator.offered("New scene")
    cubes = set_scene("block", mat, np.random.default_rng(0))
    operator.set_table(
        *(
            replace(c, pose=Pose.of((0, 0, 0.001)) @ mat.pose(Rect(*at, 0, 0, 0)))
            for c, at in zip(cubes, CUBES, strict=False)
        ),
        standing("bottle", 1, 0.33, 0.3),
        standing("mug", ROOMY_MUG, 0.22, -0.27),
    )
    fates = window.findChild(Fates)
    operator.until(lambda: len(fates.choices) == 2 and not desk.jobs.shown())
    skills = {choice.currentText().split()[0]: name for name, choice in fates.choices.items()}
    assert skills.keys() == {"mug-on-rack", "bottle-on-shelf"}
    QTest.keyClick(fates.choices[skills["mug-on-rack"]], Qt.Key.Key_Down)
    operator.until(lambda: len(preferring.leaving) == 1 and story.ready and not desk.jobs.running)
    assert window.stage.shows(f"prefer/ware/{skills['bottle-on-shelf']}")
    assert not window.stage.shows(f"prefer/ware/{skills['mug-on-rack']}")

    for index, x in ((1, 0.11), (2, 0.17), (3, 0.29), (4, 0.23)):
        click(operator, CUBES[index], in_3d=index == 1)
        click(operator, (x, 0.15), in_3d=index == 1)
    assert len(preferring.moves.queue) == 3
    operator.press("Unqueue")
    operator.until(lambda: len(story.pictures) == 4)
    operator.offered("Finish for me")
    assert "Horizontal line" in window.findChild(Verdict).choice.currentText()
    assert np.argmax(window.findChild(Odds).bars.opts["width"]) == 3
    assert "to the right of the red" in window.findChild(Filmstrip).item(1).text()

    operator.key("z", CONTROL)
    operator.offered("Move it back")
    assert (len(story.pictures), operator.status.busy) == (3, False)
    operator.key("y", CONTROL)
    operator.offered("Finish for me")
    name = window.findChild(Verdict).name
    QTest.keyClicks(name, "My row")
    QTest.keyClick(name, Qt.Key.Key_Return)

    operator.press_primary("Finish for me")
    operator.until(lambda: "finished" in operator.notices or "by hand" in operator.notices)
    *places, bottle, mug = (pose.position for pose in desk.report.poses)
    assert np.abs(mat.from_world(np.array(places))[:, 1] - 0.15).max() < 0.008, operator.notices
    assert (bottle[2], *mug) == pytest.approx((0.14, 0.22, -0.27, 0), abs=0.004)
    assert "7 of 7" in operator.notices
    assert fates.topLevelItemCount() == 7
    shelf = window.library.shelf
    assert [len(stored.record.pictures) for stored in shelf.sequences] == [4]
    assert [(s.record.name, s.record.preference) for s in shelf.preferences] == [
        ("My row", "horizontal_line")
    ]


def test_a_folder_is_read_corrected_asked_about_and_there_after_a_restart(server, start, tmp_path):
    (folder := tmp_path / "shown").mkdir()
    for index, picture in enumerate(pictures_of(BY_COLOUR)):
        Image.fromarray(picture.colour).save(folder / f"{index}.png")
    operator = start()
    window, story = operator.window, operator.window.preferring.story
    operator.workspace("Prefer")
    operator.offered("New scene")
    window.commands["Open a folder of pictures…"].trigger()
    operator.name_file(folder)
    operator.until(lambda: story.preference == "same_color")

    strip, verdict = window.findChild(Filmstrip), window.findChild(Verdict)
    for row in (3, 2):
        operator.click(strip.viewport(), strip.visualItemRect(strip.item(row)).center())
        QTest.keyClick(window.findChild(MoveEditor).ignored, Qt.Key.Key_Space)
        operator.until(lambda row=row: strip.item(row).text().startswith("Ignored"))
    story.describe(1, "colour", "mauve")
    operator.until(lambda: all(answer.isVisible() for answer in verdict.answers))
    assert "unclear" in verdict.choice.currentText()
    second = list(window.preferring.layouts)[1]
    operator.click(verdict.answers[1])
    assert story.preference == second

    assert server.requests == []
    server.faults = ["cut"]
    QTest.keyClick(window.findChild(Sources).reasoner, Qt.Key.Key_Down)
    dialog = window.findChild(EndpointDialog)
    QTest.keyClicks(dialog.url, server.url)
    QTest.keyClicks(dialog.model, "tiny")
    QTest.keyClick(dialog.model, Qt.Key.Key_Return)
    operator.until(lambda: "cut its reply off" in operator.notices)
    operator.press("Ask again")
    operator.until(lambda: story.reading.tokens == 500)
    window.close()

    operator = start()
    window, story = operator.window, operator.window.preferring.story
    operator.workspace("Prefer")
    operator.offered("New scene")
    QTest.keyClick(window.findChild(Sources).source, Qt.Key.Key_End)
    operator.until(lambda: story.ready and len(story.pictures) == 4)
    assert (story.preference, story.endpoint) == (second, None)
    assert [move.ignored for move in story.reading.seen.residuals] == [False, True, True]
