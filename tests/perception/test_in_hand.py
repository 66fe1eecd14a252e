import numpy as np
import pytest

from studio.core.pose import Pose
from studio.core.scene import SceneObject
from studio.perception.in_hand import seen_grasp
from tests.helpers import ROOMY_MUG, seen_from_above

MUG = seen_from_above("mug", ROOMY_MUG)
GRASP = Pose.from_axes((-0.04, 0, 0.08), (0, 1, 0), (0, 0, -1))
HAND = Pose.of((0.5, 0, 0.3)) @ Pose.turn((0, 0, 1)) @ GRASP


def look(grasp, points=MUG):
    noise = np.random.default_rng(0).normal(0, 0.0005, points.shape)
    held = SceneObject("held", (HAND @ grasp.inverse()).apply(points) + noise)
    return seen_grasp(MUG, GRASP, HAND, [SceneObject("other", MUG + 0.3), held])


@pytest.mark.parametrize("slip", [(0.004, 0, -0.005, 0.1, 0, 0), (0, 0, 0, 0, 0.6, 0)])
def test_a_shift_in_the_hand_is_measured(slip):
    true = GRASP @ Pose.of(slip[:3]) @ Pose.turn(slip[3:])
    error = (look(true) @ true.inverse()).apply(MUG) - MUG
    assert np.linalg.norm(error, axis=1).max() < 0.002


def test_nothing_is_changed_without_evidence():
    assert look(GRASP) is None
    assert look(GRASP @ Pose.of((0.01, 0, 0)), MUG[:60]) is None


def test_one_side_of_a_round_mug_is_not_taken_for_a_spin_between_the_fingers():
    true = GRASP @ Pose.turn((0, 0, 0.2))
    side = MUG[MUG[:, 1] > 0.015]
    error = (look(true, side) @ true.inverse()).apply(MUG) - MUG
    assert np.linalg.norm(error, axis=1).max() < 0.002
