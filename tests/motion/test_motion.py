from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_allclose

from studio.app.job import Job
from studio.core.errors import PlanError
from studio.core.goal import Goal, Grasp, Placement
from studio.core.pose import Pose
from studio.core.scene import SceneObject
from studio.motion.bullet import Bullet, BulletArm
from studio.motion.collision import CollisionChecker, Obstacle, Surroundings
from studio.motion.ik import postures
from studio.motion.planner import Planner
from studio.motion.timing import time_corners
from tests.helpers import vectors

shares = vectors(0.45, 7).map(lambda values: values + 0.5)


def joints_at(robot, share):
    return robot.lower + share * (robot.upper - robot.lower)


def downwards(x, y, z):
    return Pose.from_axes((x, y, z), (1, 0, 0), (0, 0, -1))


def block(name, low, high):
    axes = [np.arange(a, b + 1e-9, 0.005) for a, b in zip(low, high, strict=True)]
    return SceneObject(name, np.stack(np.meshgrid(*axes), axis=-1).reshape(-1, 3))


@pytest.fixture(scope="module")
def checker(cell):
    made = CollisionChecker(cell)
    yield made
    made.close()


@pytest.fixture
def goal():
    """A block, carried from one side of the table to the other."""
    target = block("the block", (0.48, -0.2, 0.005), (0.52, -0.17, 0.12))
    placement = Placement(Pose.of((0, 0.38, 0.005)), np.array([0, 0, 0.05]))
    return Goal(target, (Grasp(downwards(0.5, -0.185, 0.1), 0.06),), (placement,), 30)


def plan(cell, checker, goal, others=()):
    return Job().drain(
        Planner(cell, checker).pick_and_place(goal, checker.robot.home, 0.08, others)
    )


def test_forward_kinematics_agree_with_pybullet(robot):
    bullet = Bullet()
    arm = BulletArm(bullet, robot, 0)
    for share in np.random.default_rng(0).random((20, 7)):
        joints = joints_at(robot, share)
        arm.set(joints, 0.05)
        for link, frame in list(zip(arm.links, robot.link_frames(joints, 0.05), strict=True))[1:]:
            state = bullet.getLinkState(arm.body, link, computeForwardKinematics=True)
            assert_allclose(Pose.from_xyzw(*state[4:6]).matrix, frame, atol=1e-5)
    bullet.disconnect()


@given(shares, vectors(1e-6, 7))
def test_the_jacobian_is_the_derivative_of_the_hand_pose(robot, share, step):
    joints = joints_at(robot, share)
    twist = robot.hand(joints).twist_to(robot.hand(joints + step))
    assert_allclose(robot.hand_and_jacobian(joints)[1] @ step, twist, atol=1e-10)


@given(vectors(0.12), vectors(0.4))
def test_inverse_kinematics_reach_poses_over_the_table(robot, shift, turn):
    target = downwards(0.48, 0, 0.2).moved(np.r_[shift, turn])
    found = postures(robot, target, robot.home)
    assert found
    for joints in found:
        assert_allclose(robot.hand(joints).matrix, target.matrix, atol=2e-3)
        assert ((joints > robot.lower) & (joints < robot.upper)).all()


@given(shares, shares)
def test_timing_stays_on_the_path_and_within_the_limits(robot, a, b):
    ends = np.array([joints_at(robot, a), joints_at(robot, b)])
    move = time_corners(robot, "", ends)
    assert_allclose(move.joints[[0, -1]], ends, atol=1e-6)
    assert np.linalg.matrix_rank(move.joints - ends[0], tol=1e-6) <= 1
    period = np.diff(move.times)[:, None]
    velocity = np.diff(move.joints, axis=0) / period
    assert (np.abs(velocity) <= robot.velocity).all()
    assert (
        np.abs(np.diff(velocity, axis=0, prepend=0, append=0)) / period[0] <= robot.acceleration
    ).all()


def test_the_checker_names_what_collides(robot, checker):
    def between(pose, around=None):
        gap = checker.gap(postures(robot, pose, robot.home)[0], 0.08, around or Surroundings())
        return gap.between if gap.distance < 0 else ""

    assert between(downwards(0.5, 0, 0.1)) == ""
    assert between(downwards(0.5, 0, 0.0)) == "the arm and the table"
    assert between(downwards(0.52, 0.4, 0.2)) == "the arm and the rack"
    post = Obstacle(block("the post", (0.49, -0.01, 0), (0.51, 0.01, 0.16)))
    assert between(downwards(0.5, 0, 0.1), Surroundings((post,))) == "the arm and the post"
    long_object = Surroundings(held=np.array([[0, 0, 0.12]]))
    assert between(downwards(0.5, 0, 0.1), long_object) == "the object and the table"


def test_the_carried_object_is_taken_round_a_wall_that_the_hand_alone_would_clear(
    cell, checker, goal
):
    wall = block("the wall", (0.4, 0, 0), (0.62, 0.01, 0.14))
    direct, detour = (
        next(move for move in plan(cell, checker, goal, others).moves if move.label == "Carry")
        for others in ((), (wall,))
    )
    empty_hand = Surroundings((Obstacle(wall),))
    carrying = replace(empty_hand, held=goal.grasps[0].pose.inverse().apply(goal.target.points))

    def narrowest(move, around):
        return min(checker.gap(joints, 0.06, around).distance for joints in move.joints)

    assert narrowest(direct, carrying) < 0 < narrowest(direct, empty_hand)
    assert narrowest(detour, carrying) > 0


def test_a_better_grasp_is_passed_over_when_it_cannot_also_be_placed(cell, checker, goal):
    across = Grasp(goal.grasps[0].pose @ Pose.turn((0, 0, np.pi / 2)), 0.07, cost=1)
    pillar = block("the pillar", (0.49, 0.27, 0), (0.51, 0.28, 0.2))  # in the way of the wide palm
    both = replace(goal, grasps=(*goal.grasps, across))
    assert plan(cell, checker, both).grasp is goal.grasps[0]
    assert plan(cell, checker, both, (pillar,)).grasp is across


@pytest.mark.parametrize(
    ("shift", "reason"),
    [
        ((0.9, 0, 0.1), "No placement works: it is out of the arm's reach"),
        ((0, 0.2, -0.03), "the object and the table"),
    ],
)
def test_an_impossible_goal_gives_its_reason(cell, checker, goal, shift, reason):
    impossible = replace(goal, placements=(replace(goal.placements[0], motion=Pose.of(shift)),))
    with pytest.raises(PlanError, match=reason):
        plan(cell, checker, impossible)
