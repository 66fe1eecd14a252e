"""The rules for a live arm, with the simulation held to them."""

from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from studio.app.job import Job
from studio.app.studio import Studio
from studio.bench.tasks import TASKS, Truth
from studio.control.commands import BackOut, Grip, LetGo, Nudge, Pause, Reach, Run, SetSpeed
from studio.core.errors import DeviceError, MotionError, PlanError, StoppedError
from studio.core.goal import Goal, Grasp
from studio.core.plan import Plan
from studio.core.pose import Pose
from studio.core.rect import Rect
from studio.core.symmetry import GRIPPER_SYMMETRIES
from studio.core.workcell import simulated_cameras
from studio.motion.timing import time_corners
from studio.ndf.solution import placements
from studio.project.records import PoseRecord
from studio.project.setup import Setup
from studio.sim.sundries import Sundry
from tests.helpers import ROOMY_MUG, standing

JOB = Job()
LOW = Pose.from_axes((0.55, -0.1, 0.12), (1, 0, 0), (0, 0, -1))


@pytest.fixture
def live():
    shipped = Setup.shipped()
    with closing(Studio(cell=shipped.changed(strict=True, cameras=shipped.cameras[:1]))) as made:
        made.arm(JOB)
        made.control.send(SetSpeed(1.0))
        yield made


def status(studio):
    return studio.report(JOB).status


def swing(robot, angle=0.6):
    path = np.array([robot.home, robot.home + angle * np.eye(7)[0]])
    return Plan((time_corners(robot, "Out", path), time_corners(robot, "Back", path[::-1])))


def hanging(studio, mug=ROOMY_MUG):
    """The plan that a scripted demonstrator would make."""
    studio.set_table(JOB, [item := standing("mug", mug, heading=1.0)])
    scene, (grasp, width, anchor) = (
        studio.observe(JOB),
        Truth(TASKS["mug-on-rack"], item.shape, 0.08).demonstration(),
    )
    grasps = tuple(Grasp(item.pose @ grasp @ twin, width + 0.028) for twin in GRIPPER_SYMMETRIES)
    ways = tuple(placements(studio.cell.fixtures["rack"], item.pose @ anchor))
    return studio.plan(JOB, scene, Goal(scene.objects[0], grasps, ways, 40))


def with_rack_at(setup, shift):
    rack = setup.fixtures[0]
    moved = rack.model_copy(update={"pose": PoseRecord.of(Pose.of(shift) @ rack.pose.pose())})
    return setup.with_fixture(moved)


def when(studio, condition, act):
    def listener(report):
        if condition(report.status):
            studio.control.listeners.remove(listener)
            act()

    studio.control.listeners.append(listener)


def test_it_must_be_armed_and_then_starts_at_a_tenth(live):
    live.torque_off(JOB)
    with pytest.raises(MotionError, match="Arm it first"):
        live.run(JOB, Nudge(np.array([0.01, 0, 0, 0, 0, 0])))
    live.arm(JOB)
    began = status(live).time
    live.run(JOB, Nudge(np.array([0.02, 0, 0, 0, 0, 0])))
    assert status(live).speed == 0.1
    assert status(live).time - began > 0.9


def test_the_control_loop_takes_only_plans_rehearsed_with_this_setup(live):
    rehearsed = live.rehearsed(JOB, swing(live.robot), ())
    live.configure(JOB, live.setup.changed(fingertip=(0, 0, 0.002)))
    for plan in (swing(live.robot), rehearsed):
        live.move(Run(plan))
        live.pause(JOB, 0.1)
        assert "not rehearsed" in status(live).problem
    live.move(Run(live.rehearsed(JOB, swing(live.robot), ())))  # But no camera has vouched for it.
    live.pause(JOB, 0.1)
    assert "no fresh picture" in status(live).stopped
    assert_allclose(status(live).joints, live.robot.home, atol=1e-3)


def test_a_rehearsal_refuses_what_the_connected_model_cannot_do(live):
    with pytest.raises(PlanError, match=r"rehearsal failed at 'Out'.*(limit|workspace)"):
        live.run(JOB, Run(swing(live.robot, 3.1)))
    assert_allclose(status(live).joints, live.robot.home, atol=1e-3)


def test_a_whole_job_raises_no_false_alarm(live):
    live.execute(JOB, hanging(live))
    assert live.report(JOB).poses[0].position[2] > 0.1


def test_a_plan_is_refused_once_the_scene_a_fixture_or_the_camera_has_moved(live):
    prepared, world = hanging(live), live.control.host.world
    world.reset([standing("mug", ROOMY_MUG, y=0.012, heading=1.0)])
    live.pause(JOB, 0.1)
    with pytest.raises(MotionError, match="table has changed"):
        live.execute(JOB, prepared)
    camera = simulated_cameras("panda-table")["front left"]
    bumped = replace(camera, pose=camera.pose @ Pose.turn((0.02, 0, 0)))
    for truth, words in (
        (replace(live.truth, cameras=(bumped,)), "sees the table"),
        (with_rack_at(live.setup, (0.01, -0.01, 0)).workcell(), "no rack"),
    ):
        live.configure(JOB, live.setup, truth)
        with pytest.raises(MotionError, match=words):
            live.go(JOB, "Down", LOW)
    assert_allclose(status(live).joints, live.robot.home, atol=1e-3)


@pytest.mark.parametrize(("place", "stops"), [((0.07, 0.18), True), ((0.33, 0.29), False)])
def test_something_new_near_the_rest_of_the_path_holds_the_arm(live, place, stops):
    post = Sundry("box", Rect(*place, 0, 0.04, 0.04), 0.16).item(live.cell.mat, (1, 0, 0))

    def intrude():
        live.control.host.world._bodies.append(live.control.host.world._add(post))
        live.sight._service.cameras.stock([post])

    when(live, lambda now: now.progress > 0.05, intrude)
    if stops:
        with pytest.raises(StoppedError, match="near the arm's path"):
            live.go(JOB, "Down", LOW)
        assert status(live).hand.position[2] > 0.25
    else:
        live.go(JOB, "Down", LOW)
    assert bool(status(live).stopped) == stops


def test_a_failed_camera_holds_the_arm_and_its_grip(live, monkeypatch):
    def unplugged(*_):
        raise DeviceError("The camera is unplugged.")

    prepared = hanging(live)
    when(
        live,
        lambda now: now.step == "Carry",
        lambda: monkeypatch.setattr(live.sight._service.cameras, "capture", unplugged),
    )
    with pytest.raises(StoppedError, match="unplugged"):
        live.execute(JOB, prepared)
    there = status(live).joints
    live.pause(JOB, 1)
    assert_allclose(status(live).joints, there, atol=0.01)
    assert status(live).grip is Grip.HOLDING
    assert live.recorder.last.ending[0] == "stopped"
    live.run(JOB, LetGo())
    assert status(live).grip is Grip.OPEN
    assert status(live).stopped


def test_a_rack_that_is_10_mm_off_stops_the_insertion_and_the_hand_can_back_out(studio):
    prepared = hanging(studio, mug=1)  # Its handle leaves the peg 5 mm of play.
    studio.control.host.world.refit(with_rack_at(studio.setup, (0.01, 0, 0)).workcell())
    loads = []
    studio.control.listeners.append(lambda report: loads.append(report.status.load))
    with pytest.raises(MotionError, match="unexpected load"):
        studio.execute(JOB, prepared)
    assert status(studio).grip is Grip.HOLDING
    assert studio.recorder.last.ending[0] == "failed"
    assert np.quantile(loads[-9:], 0.5) < 60
    there = status(studio).hand.position
    studio.run(JOB, BackOut())
    assert np.linalg.norm(status(studio).hand.position - there) == pytest.approx(0.02, abs=0.002)
    assert status(studio).load < 10
    assert status(studio).stopped


def test_pause_stays_on_the_path_and_a_step_runs_one_move(studio, robot):
    studio.move(Run(swing(robot)))
    studio.pause(JOB, 0.3)
    studio.control.send(Pause())
    studio.pause(JOB, 0.6)
    there = status(studio).joints
    studio.pause(JOB, 1)
    assert_allclose(status(studio).joints, there, atol=1e-4)
    assert 0.05 < there[0] < 0.55
    studio.control.send(Pause(False, one_step=True))
    studio.pause(JOB, 3)
    assert (status(studio).step, status(studio).paused) == ("Back", True)
    assert status(studio).joints[0] == pytest.approx(0.6, abs=1e-3)


def test_a_keep_out_box_binds_plans_and_teleop(studio):
    box = {"low": (0.45, -0.2, 0), "high": (0.65, 0, 0.2)}
    studio.configure(JOB, studio.setup.changed(keep_out=[box], cameras=()))
    with pytest.raises(PlanError, match="keep-out box 1"):
        studio.go(JOB, "Down", LOW)
    with pytest.raises(MotionError, match="keep-out box 1"):
        studio.run(JOB, Reach(LOW))


def test_a_wrist_camera_looks_round_only_when_asked_and_its_views_are_fused():
    lens, shipped = simulated_cameras("panda-table")["wrist"], Setup.shipped()
    record = type(shipped.cameras[0].calibration).of(lens)
    camera = {
        "name": "wrist",
        "device": {"address": "wrist"},
        "on_wrist": True,
        "calibration": record,
    }
    with closing(Studio(cell=shipped.changed(cameras=[camera]))) as studio:
        looks = [
            studio.robot.home + np.array([side, 0, 0, 0, -side, 0.3, 0]) for side in (-0.5, 0.5)
        ]
        studio.configure(JOB, studio.setup.changed(looks=[each.tolist() for each in looks]))
        studio.set_table(JOB, [standing("mug", ROOMY_MUG)])
        epoch, (alone,) = studio.epoch, studio.observe(JOB).objects
        assert studio.epoch == epoch
        scene = studio.observe(JOB, around=True)
        assert len(scene.frames) == 3
        assert len(scene.objects[0].points) > 1.3 * len(alone.points)
        assert studio.is_current(scene)
