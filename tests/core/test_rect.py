import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from studio.core.rect import Rect, corners, gaps, passage, turn_between

place, side, turn = st.floats(-50, 50), st.floats(5, 60), st.floats(-4, 4)
rects = st.builds(Rect, place, place, turn, side, side)


@given(rects, st.integers(0, 3), st.booleans())
def test_a_fit_does_not_care_which_corner_is_first(rect, shift, backwards):
    fitted = Rect.fit(np.roll(corners(rect), shift, axis=0)[:: -1 if backwards else 1])
    assert fitted.length >= fitted.width
    assert np.linalg.norm(corners(fitted)[:, None] - corners(rect), axis=2).min(axis=1).max() < 1e-6


@given(rects, rects)
def test_a_gap_is_negative_exactly_for_an_overlap(a, b):
    shared = cv2.intersectConvexConvex(*corners([a, b]).astype(np.float32))[0]
    assert gaps(a, b) == pytest.approx(gaps(b, a))
    assert abs(gaps(a, b)) < 0.1 or (gaps(a, b) < 0) == (shared > 0)


@given(rects, rects, turn)
def test_a_passage_begins_and_ends_in_touch(a, b, heading):
    direction = np.array([np.cos(heading), np.sin(heading)])
    a = a.at(b.centre - 200 * direction)
    for way in passage(a, b, direction):
        assert gaps(a.at(a.centre + way * direction), b) == pytest.approx(0, abs=1e-6)
    assert np.isinf(passage(a, b, -direction)).all()


@given(rects)
def test_a_mat_puts_a_rectangle_where_its_corners_are(cell, rect):
    posed = cell.mat.pose(rect).apply(np.c_[corners(rect.at((0, 0), 0)), np.zeros(4)])
    assert_allclose(cell.mat.from_world(posed)[::-1], corners(rect), atol=1e-9)
    assert abs(turn_between(rect.yaw, rect.yaw + np.pi + 0.1) - 0.1) < 1e-9
