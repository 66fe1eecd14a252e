import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from studio.core.pose import Pose
from studio.perception.grouping import split
from tests.helpers import vectors


def block(low, high):
    ranges = tuple(slice(a, b, 0.003) for a, b in zip(low, high, strict=True))
    return np.mgrid[ranges].T.reshape(-1, 3)


def wall(first, last, x=0.0, radius=0.04, height=0.09):
    """Part of a round vessel's wall, between two angles in degrees."""
    angles, z = np.mgrid[first:last:3, 0.003:height:0.003].reshape(2, -1)
    return np.c_[x + radius * np.cos(np.radians(angles)), radius * np.sin(np.radians(angles)), z]


def count(*parts):
    return len(split(np.vstack(parts)))


def test_a_handle_cut_off_by_its_mug_is_rejoined_but_a_small_neighbour_is_not():
    body = block((0, 0, 0.003), (0.04, 0.04, 0.08))
    beside = block((0.056, 0.01, 0.003), (0.08, 0.025, 0.04))
    assert count(body, beside) == 2
    assert count(body, beside + np.array([0, 0, 0.02])) == 1


def test_a_handle_is_rejoined_though_noise_joins_it_to_the_table():
    handle = block((0.055, -0.005, 0.015), (0.064, 0.005, 0.075))
    assert count(wall(0, 360), handle, [(0.06, 0, 0.006), (0.06, 0.002, 0.009)]) == 1


def test_a_floor_belongs_to_its_mug():
    assert count(wall(0, 360), block((-0.015, -0.015, 0.004), (0.015, 0.015, 0.008))) == 1


@pytest.mark.parametrize("heading", [0, 30, 45])
def test_a_box_beside_a_lying_bottle_stays_a_box_however_the_bottle_lies(heading):
    bottle = block((-0.12, -0.025, 0.003), (0.12, 0.025, 0.05))
    box = block((-0.01, 0.045, 0.003), (0.01, 0.065, 0.02))
    turn = Pose.turn((0, 0, np.radians(heading)))
    assert [len(group) for group in split(turn.apply(np.vstack([bottle, box])))] == [
        len(bottle),
        len(box),
    ]


def test_the_near_and_the_far_wall_of_a_mug_are_one_object():
    handle = block((0.04, -0.005, 0.07), (0.07, 0.005, 0.09))
    assert count(wall(-65, 65), handle, wall(115, 245)) == 1


@pytest.mark.parametrize("arc", [(0, 360), (25, 155)])
def test_two_mugs_of_one_height_are_two_objects(arc):
    assert count(wall(*arc), wall(*arc, x=0.1)) == 2


@pytest.mark.parametrize("apart", [0.03, 0.05, 0.08])
def test_two_upright_cartons_are_no_vessel(apart):
    carton = block((0, 0, 0.003), (0.012, 0.08, 0.1))
    assert count(carton, carton + np.array([apart, 0, 0])) == 2


@given(st.lists(st.tuples(vectors(0.1), vectors(0.04)), min_size=1, max_size=4))
def test_no_point_is_in_two_objects_even_among_sheets_and_rods(boxes):
    points = np.vstack([block(low, low + np.abs(size) + 0.001) for low, size in boxes])
    points = np.unique(points, axis=0)
    found = np.vstack([points[:0], *split(points)])
    assert len(np.unique(found, axis=0)) == len(found) <= len(points)


def test_two_sheets_in_one_plane_are_two_objects():
    sheet = block((0, 0, 0.003), (0.06, 0.001, 0.06))
    assert count(sheet, sheet + np.array([0.1, 0, 0])) == 2
