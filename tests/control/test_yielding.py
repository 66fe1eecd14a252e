from dataclasses import replace

import numpy as np
import pytest

from studio.app.job import Job
from studio.bench.tasks import TASKS, Truth
from studio.bench.world import world_of
from studio.control.yielding import Yielding
from studio.core.errors import MotionError
from studio.core.goal import Goal, Grasp
from studio.core.pose import Pose
from studio.core.symmetry import GRIPPER_SYMMETRIES
from studio.motion.ik import straight_line
from studio.motion.timing import time_line
from studio.ndf.solution import placements
from studio.sim.truth import find_loop
from tests.helpers import ROOMY_MUG, standing

JOB = Job()


def hang(studio, overlap, **changes):
    """With the peg aimed so far out that it overlaps the handle, or far inwards."""
    item, rack = standing("mug", ROOMY_MUG), studio.cell.fixtures["rack"]
    studio.set_table(JOB, [item])
    scene, truth = studio.observe(JOB), Truth(TASKS["mug-on-rack"], item.shape, 0.08)
    grasp, _, anchor = truth.demonstration()
    aside = find_loop(item.shape.mesh).radius - 0.005 + overlap
    aimed = item.pose @ Pose.of((aside, 0, 0)) @ anchor
    points = scene.objects[0].points
    goal = Goal(
        scene.objects[0],
        tuple(Grasp(item.pose @ grasp @ twin, 0.03) for twin in GRIPPER_SYMMETRIES),
        tuple(replace(each, **changes) for each in placements(rack, aimed)),
        40,
        body=points[np.linalg.norm(aimed.inverse().apply(points)[:, 1:], axis=1) > 0.012],
    )
    studio.execute(JOB, studio.plan(JOB, scene, goal), look_in_hand=False)
    studio.pause(JOB, 1.5)
    return truth.is_done(world_of(studio), rack)


def test_a_handle_that_brushes_the_peg_gives_way_and_goes_on(studio):
    assert hang(studio, 0.002)


@pytest.mark.parametrize(("overlap", "changes"), [(0.002, {"give": 0}), (-0.04, {})])
def test_a_load_that_it_cannot_give_way_to_stops_the_arm(studio, overlap, changes):
    with pytest.raises(MotionError, match="unexpected load"):
        hang(studio, overlap, **changes)


@pytest.mark.parametrize(("force", "shift"), [((9, 0, 9), 0.004), ((3, 0, 0), 0), ((0, 0, 30), 0)])
def test_the_hand_goes_only_across_its_way_and_no_farther_than_the_give(robot, force, shift):
    down = time_line(robot, "", straight_line(robot, robot.home, np.array([0, 0, -0.05])), 0.1)
    yielding = Yielding(robot, replace(down, give=0.004), np.zeros(6), 1 / 120)
    for _ in range(500):
        yielding.feel(np.r_[force, 0, 0, 0])
    moved = robot.hand(yielding.aside(robot.home)).position - robot.hand(robot.home).position
    assert moved == pytest.approx([shift, 0, 0], abs=0.0005)
