from types import SimpleNamespace

import numpy as np
import pytest

from studio.core.berths import pegs
from studio.core.plan import Expected
from studio.core.pose import Pose
from studio.motion.ik import postures
from studio.perception.intruders import Lookout


def cube(middle, side):
    return np.mgrid[-1:1:9j, -1:1:9j, -1:1:9j].reshape(3, -1).T * side / 2 + middle


@pytest.mark.parametrize(
    ("offset", "clear"), [((-0.07, 0.03, -0.05), True), ((-0.17, -0.08, 0), False)]
)
def test_a_mug_may_swing_round_its_peg_but_nothing_may_come_beside_that(cell, robot, offset, clear):
    peg = cell.fixtures["rack"].anchor.position
    expected = Expected(cube(0, 0.08), cube(peg + np.array([0.045, 0, 0]), 0.08))
    seen = cube(peg + offset, 0.04)
    hand = Pose.from_axes(peg + offset + (0, 0, 0.03), (1, 0, 0), (0, 0, -1))
    lookout, lately = Lookout(cell, robot, expected), [(robot.home, 0.08)]
    ahead = np.array(postures(robot, hand, robot.home)[:1])
    assert lookout.is_clear([], lately, ahead)
    assert lookout.is_clear([SimpleNamespace(points=lambda: seen)], lately, ahead) == clear


@pytest.mark.parametrize("index", [0, 1])
def test_a_mug_may_slide_down_either_peg(cell, robot, index):
    peg = pegs(cell.fixtures["rack"])[index].anchor
    expected = Expected(cube(0, 0.05), cube(peg.apply((0.04, 0, -0.03)), 0.05))
    seen = cube(peg.apply((-0.075, 0.045, 0.01)), 0.04)
    hand = Pose.from_axes(seen.mean(axis=0) + np.array([0, 0, 0.03]), (1, 0, 0), (0, 0, -1))
    lookout, lately = Lookout(cell, robot, expected), [(robot.home, 0.08)]
    ahead = np.array(postures(robot, hand, robot.home)[:1])
    assert lookout.is_clear([], lately, ahead)
    assert lookout.is_clear([SimpleNamespace(points=lambda: seen)], lately, ahead)
