"""The Tidy workspace, by mouse and keys."""

import numpy as np
import pytest
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from studio.core.rect import Rect, bounds, corners, gaps
from studio.ui.board import Board
from studio.ui.layout_strip import LayoutStrip, SavedLayouts
from studio.ui.tidy_controls import Source, Style
from tests.helpers import DRAWN, boxes_on, drawing
from tests.ui.operator import LEFT, NONE

CONTROL, SHIFT = Qt.KeyboardModifier.ControlModifier, Qt.KeyboardModifier.ShiftModifier
MESS = (
    Rect(0.22, 0.15, 0.5, 0.04, 0.025),
    Rect(0.03, 0.04, -1.0, 0.03, 0.02),
    Rect(0.25, 0.05, 1.2, 0.045, 0.03),
)


def targets(operator):
    operator.until(lambda: operator.window.tidying.preview.ready)
    return operator.window.tidying.preview.layout.targets


def drag(operator, start, end):
    canvas = operator.window.findChild(Board).canvas
    a, b = (canvas.lens.pixel(np.asarray(point)).toPoint() for point in (start, end))
    QTest.mousePress(canvas, LEFT, NONE, a)
    QTest.mouseMove(canvas, b)
    QTest.mouseRelease(canvas, LEFT, NONE, b)


def test_from_a_messy_table_to_a_tidy_one(operator):
    window, desk = operator.window, operator.desk
    operator.workspace("Tidy")
    operator.offered("New messy table")  # The mug is no small object.
    QTest.keyClick(window.findChild(Source).arm, Qt.Key.Key_Down)
    operator.offered("Tidy")
    assert "WidowX" in window.top.badge.text()
    assert not window.commands["Teach workspace"].isEnabled()
    operator.set_table(*boxes_on(desk.studio.cell.mat, *MESS))
    operator.until(lambda: len(window.tidying.draft.table.pieces) == 3)
    operator.offered("Tidy")
    assert window.findChild(Style).gap.minimum() == 17

    operator.click(window.findChild(LayoutStrip).thumbnails[1])
    name, first = next(iter(targets(operator).items()))
    assert window.tidying.preview.index == 1
    plotter, mat = window.panes.main.plotter, desk.studio.cell.mat
    start, end = (
        operator.pixel(mat.to_world(np.array(p), 0.012)) for p in (first.centre, (0.16, 0.18))
    )
    QTest.mousePress(plotter, LEFT, NONE, start)
    QTest.mouseMove(plotter, end)
    QTest.mouseRelease(plotter, LEFT, NONE, end)
    chosen = targets(operator)
    assert chosen[name].centre == pytest.approx((0.16, 0.18), abs=0.003)
    operator.press("Save")
    operator.offered("Tidy")
    operator.until(lambda: window.stage.shows("tidy/number/3"))
    assert np.abs(operator.status.joints - desk.studio.robot.home).max() < 0.005

    operator.press_primary("Tidy")
    operator.until(lambda: "3 of 3 objects are in place" in operator.notices)
    places = mat.from_world(np.array([pose.position for pose in desk.report.poses]))
    for target in chosen.values():
        assert np.linalg.norm(places - target.centre, axis=1).min() < 0.003

    operator.offered("New messy table")
    operator.key("b")
    operator.offered("Tidy")
    saved = window.findChild(SavedLayouts)
    operator.click(saved.viewport(), saved.visualItemRect(saved.item(0)).center())
    operator.press("Use")
    assert window.tidying.draft.wishes.pinned.keys() == chosen.keys()
    assert all(np.allclose(targets(operator)[key], rect) for key, rect in chosen.items())


def test_a_photo_is_corrected_arranged_and_exported_with_no_arm(operator, tmp_path):
    window, draft = operator.window, operator.window.tidying.draft
    Image.fromarray(drawing()).save(tmp_path / "desk.png")
    (tmp_path / "broken.png").write_text("no picture")
    operator.workspace("Tidy")
    operator.offered("New messy table")
    operator.press("Open photo")
    operator.name_file(tmp_path / "broken.png")
    operator.until(lambda: "broken.png is not a readable image" in operator.notices)
    operator.press("Open photo")
    operator.name_file(tmp_path / "desk.png")
    operator.offered("Export…")
    assert len(targets(operator)) == len(DRAWN)
    assert not window.commands["Tidy the table"].isEnabled()

    piece = draft.table.pieces[0]
    drag(operator, piece.rect.centre, piece.rect.centre)
    drag(operator, corners(piece.rect)[0], corners(piece.rect.grown(0.008))[0])
    assert draft.piece.rect.length == pytest.approx(piece.rect.length + 0.008, abs=0.0015)
    drag(operator, (0.33, 0.25), (0.37, 0.28))
    assert len(targets(operator)) == len(DRAWN) + 1
    operator.key(Qt.Key.Key_Delete)
    assert len(targets(operator)) == len(DRAWN)

    operator.click(window.findChild(LayoutStrip).thumbnails[0])
    before = targets(operator)
    drag(operator, before["A"].centre, before["A"].centre)
    operator.key("t", SHIFT)
    assert targets(operator)["A"].yaw != before["A"].yaw
    operator.key("x", SHIFT)
    assert "A" not in targets(operator)
    drag(operator, (0, 0), (0.2, 0.1))
    assert bounds(list(targets(operator).values())).min(axis=(0, 1)) == pytest.approx(
        (0.2, 0.1), abs=0.002
    )
    QTest.keyClick(window.findChild(Style).gap, Qt.Key.Key_PageUp)
    assert gaps(*list(targets(operator).values())[:2]) == pytest.approx(0.025 + 0.006)
    for _ in range(4):
        operator.key("z", CONTROL)
    assert targets(operator) == before

    operator.press_primary("Export…")
    operator.name_file(tmp_path / "mine.svg")
    operator.until(lambda: "exported" in operator.notices)
    assert (tmp_path / "mine.svg").read_text().count("<polygon") == len(DRAWN)
