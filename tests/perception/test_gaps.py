import numpy as np
from numpy.testing import assert_allclose
from scipy.spatial import KDTree

from studio.app.job import Job
from studio.app.sight import Sight
from studio.core.frame import Calibration
from studio.core.pose import Pose
from studio.perception.gaps import edge_points, find_gaps
from studio.sim.procedural import generate
from studio.sim.shape import Item
from studio.sim.truth import find_loop
from tests.helpers import ROOMY_MUG, standing

TABLE, BLUE = (180, 170, 160), (40, 90, 200)
BODY, HOLE = np.s_[40:80, 40:80], np.s_[55:62, 70:77]


def gaps_in(body_colour, trim=None):
    """A square thing with a small hole, which the depth does not show."""
    colour, over = np.full((120, 120, 3), TABLE, np.uint8), np.zeros((120, 120), bool)
    colour[BODY], over[BODY] = body_colour, True
    if trim:
        colour[50:67, 65:80] = trim
    colour[HOLE] = TABLE
    return find_gaps(colour, ~over, over)[0]


def test_the_table_shows_through_a_hole_that_the_depth_has_bridged():
    gaps = gaps_in(BLUE)
    assert gaps[HOLE].all()
    assert gaps.sum() == gaps[HOLE].size


def test_a_bar_beside_a_gap_that_gave_no_depth_is_filled_in():
    colour, depth = np.full((120, 120, 3), TABLE, np.uint8), np.zeros((120, 120))
    colour[BODY], depth[BODY] = BLUE, 0.7
    colour[HOLE], table = TABLE, depth == 0
    depth[55:62, 77:80] = 0
    lens = Calibration("", Pose(), 120, 120, (500, 500), (60, 60))
    points = edge_points(find_gaps(colour, table, depth > 0)[1], depth, lens)
    assert_allclose(points[:, 2], 0.7)
    assert set(lens.project(points)[:, 0].round()) == {77, 78}


def test_a_thing_of_the_tables_own_colour_stays_whole_even_where_it_is_patterned():
    assert not gaps_in(TABLE).any()
    assert not gaps_in(TABLE, trim=BLUE).any()


def test_stereo_cameras_leave_a_small_handle_open(studio):
    shape = generate("mug", ROOMY_MUG)
    shape = shape.scaled(0.007 / find_loop(shape.mesh).radius)
    item, hole = (
        Item(shape, standing("mug", ROOMY_MUG, heading=0.8).pose),
        find_loop(shape.mesh).frame.position,
    )
    studio.set_table(Job(), [item])
    try:
        for seed in range(3):
            studio.sight.call(Job(), Sight.use_stereo, seed)
            seen = KDTree(studio.observe(Job()).objects[0].points)
            assert seen.query(item.pose.apply(hole))[0] > 0.005
    finally:
        studio.sight.call(Job(), Sight.use_stereo, None)
