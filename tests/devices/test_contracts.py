"""What every arm and camera must do. A new driver adds itself to the fixtures' parameters."""

import time
from contextlib import closing
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose

from studio.bench.emulators.bench import Emulator
from studio.core.hardware import Device
from studio.core.pose import Pose
from studio.core.rect import Rect, corners
from studio.core.workcell import load_workcell
from studio.devices.drivers import drivers
from studio.motion.ik import postures
from studio.motion.robot import load_robot
from studio.sim.cameras import Mirror, SimCamera
from studio.sim.shape import Snapshot
from studio.sim.world import World
from tests.devices.rigs import enable, keep_reading, open_arm, record
from tests.helpers import real_time

pytestmark = real_time
TICK = 1 / 120


@pytest.fixture(params=["panda-table", "wx200-table"])
def cell(request):
    return load_workcell(request.param)


@pytest.fixture
def robot(cell):
    return load_robot(cell.robot)


@pytest.fixture(scope="module", params=["panda-table", "wx200-table", "franka", "widowx"])
def connected(request):
    """An arm, its description, and a function that lets time pass."""
    if request.param in drivers("arms"):
        with closing(Emulator(request.param)) as emulator, closing(open_arm(emulator)) as arm:
            yield arm, load_robot(emulator.setup.workcell().robot), partial(keep_reading, arm)
    else:
        with closing(World(cell := load_workcell(request.param))) as world:
            yield world.arm, load_robot(cell.robot), world.advance


@pytest.fixture
def rig(connected):
    assert enable(connected[0]).enabled
    return connected


def comes_about(wait, condition):
    """An emulator on a busy machine is slower than real time."""
    for _ in range(400):
        if condition():
            return True
        wait(0.05)
    return False


def sweep(arm, wait, ticks):
    start = arm.read().joints
    speed = 0.2 * np.where(start > 0, -1, 1)
    for tick in range(ticks):
        arm.servo(start + speed * tick * TICK, speed)
        wait(TICK)
    return start + speed * ticks * TICK


def test_connecting_and_enabling_move_nothing_and_the_clock_runs(connected):
    arm, _, wait = connected
    before = arm.read()
    wait(0.3)
    assert enable(arm).enabled
    wait(0.5)
    assert_allclose(arm.read().joints, before.joints, atol=4e-3)
    assert arm.read().width == pytest.approx(before.width, abs=5e-4)
    assert arm.read().time - before.time > 0.79
    assert not arm.read().fault


def test_an_arm_tracks_its_targets(rig):
    arm, _, wait = rig
    arm.servo(target := sweep(arm, wait, 60), 0 * target)
    assert comes_about(wait, lambda: np.abs(arm.read().joints - target).max() < 0.005)


def test_hold_ends_motion_where_the_arm_is(rig):
    arm, _, wait = rig
    sweep(arm, wait, 30)
    there, began = arm.read().joints, time.monotonic()
    arm.hold()
    wait(0.5)
    assert_allclose(arm.read().joints, there, atol=0.025)
    assert arm.read().held_at > began


def test_fingers_go_to_a_width_and_a_hold_does_not_end_a_squeeze(rig):
    arm, robot, wait = rig
    arm.move_fingers(0.03)
    assert comes_about(
        wait, lambda: abs(arm.read().width - 0.03) < 0.002 and not arm.read().fingers_busy
    )
    arm.squeeze(10)
    wait(0.05)
    arm.hold()
    assert comes_about(wait, lambda: arm.read().width < robot.min_width + 0.001)


def test_a_released_arm_is_not_enabled(rig):
    arm, _, wait = rig
    arm.release()
    assert comes_about(wait, lambda: not arm.read().changing)
    assert not arm.read().enabled


@pytest.fixture(params=["simulated", "simulated, halved", "RealSense"])
def cameras(request, cell, robot, tmp_path):
    """Cameras that look at a bare table, each with its pose."""
    mirror = Mirror(cell)
    mirror.show(Snapshot(0, robot.home, robot.max_width, ()))
    made = [SimCamera(mirror, calibration) for calibration in {*cell.cameras, cell.overhead}]
    poses = [camera.calibration.pose for camera in made]
    if request.param == "RealSense":
        record(path := tmp_path / "table.db3", made[0].capture(), units=0.0001)
        made = [drivers("cameras")["realsense"].open(Device("realsense", str(path)))]
    yield zip([c.halved() if "halved" in request.param else c for c in made], poses, strict=False)
    for each in (*made, mirror):
        each.close()


def test_depth_and_calibration_put_the_table_at_zero(cell, cameras):
    for camera, pose in cameras:
        frame = camera.capture()
        assert frame.colour.shape == (*frame.depth.shape, 3)
        points = replace(frame, calibration=replace(frame.calibration, pose=pose)).points()
        middle = points[np.linalg.norm(points[:, :2] - cell.work_area.mean(axis=0), axis=1) < 0.08]
        assert len(middle) > 500
        assert np.abs(middle[:, 2]).max() < (2e-3 if camera.recorded else 3e-4)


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
