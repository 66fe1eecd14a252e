"""What every arm and camera must do. A new driver adds itself to the fixtures' parameters."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from studio.core.pose import Pose
from studio.core.rect import Rect, corners
from studio.core.workcell import load_workcell
from studio.motion.ik import postures
from studio.motion.robot import load_robot
from studio.sim.cameras import Mirror, SimCamera
from studio.sim.shape import Snapshot
from studio.sim.world import World

TICK = 1 / 120


@pytest.fixture(params=["panda-table", "wx200-table"])
def cell(request):
    return load_workcell(request.param)


@pytest.fixture
def robot(cell):
    return load_robot(cell.robot)


@pytest.fixture(params=["simulated"])
def rig(cell):
    """An arm, and a function that lets time pass."""
    world = World(cell)
    yield world.arm, world.advance
    world.close()


@pytest.fixture(params=["simulated", "simulated, halved"])
def cameras(request, cell, robot):
    """Cameras that look at a bare table."""
    mirror = Mirror(cell)
    mirror.show(Snapshot(0, robot.home, robot.max_width, ()))
    made = [SimCamera(mirror, calibration) for calibration in {*cell.cameras, cell.overhead}]
    yield [camera.halved() for camera in made] if "halved" in request.param else made
    mirror.close()


def sweep(arm, wait, ticks):
    start, speed = arm.read().joints, np.full_like(arm.read().joints, -0.3)
    for tick in range(ticks):
        arm.servo(start + speed * tick * TICK, speed)
        wait(TICK)
    return start + speed * ticks * TICK


def test_an_arm_does_not_move_unasked_and_its_clock_runs(rig):
    arm, wait = rig
    before = arm.read()
    wait(1.0)
    assert_allclose(arm.read().joints, before.joints, atol=1e-3)
    assert arm.read().time - before.time == pytest.approx(1.0, abs=0.05)
    assert np.abs(arm.read().wrench).max() < 1


def test_an_arm_tracks_its_targets(rig):
    arm, wait = rig
    target = sweep(arm, wait, 60)
    assert_allclose(arm.read().joints, target, atol=0.01)


def test_hold_ends_motion_where_the_arm_is(rig):
    arm, wait = rig
    sweep(arm, wait, 30)
    there = arm.read().joints
    arm.hold()
    wait(0.5)
    assert_allclose(arm.read().joints, there, atol=0.005)


def test_fingers_go_to_a_width_and_close_fully_on_nothing(rig, robot):
    arm, wait = rig
    arm.move_fingers(0.03)
    wait(1.5)
    assert arm.read().width == pytest.approx(0.03, abs=0.001)
    arm.squeeze(20)
    arm.hold()
    wait(1.5)
    assert arm.read().width < robot.min_width + 0.001


def test_depth_and_calibration_put_the_table_at_zero(cell, cameras):
    for camera in cameras:
        frame = camera.capture()
        assert frame.colour.shape == (*frame.depth.shape, 3)
        points = frame.points()
        middle = points[np.linalg.norm(points[:, :2] - cell.work_area.mean(axis=0), axis=1) < 0.08]
        assert len(middle) > 500
        assert np.abs(middle[:, 2]).max() < 3e-4


def test_the_whole_mat_is_in_reach_and_in_view(cell, robot):
    inset = corners(Rect.between((0, 0), cell.mat.size).grown(-0.008))
    for point in cell.mat.to_world(np.vstack([inset, inset]), np.repeat([0.018, 0.06], 4)):
        assert postures(robot, Pose.from_axes(point, (1, 0, 0), (0, 0, -1)), robot.home)
    pixels = cell.overhead.project(cell.mat.to_world(inset, 0.03))
    assert ((pixels > 0) & (pixels < (cell.overhead.width, cell.overhead.height))).all()


def test_the_widowx_has_the_makers_kinematics():
    assert_allclose(
        load_robot("wx200").hand(np.zeros(5)).position, (0.408575, 0, 0.31065), atol=1e-6
    )
