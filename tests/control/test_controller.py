import numpy as np
import pytest
from numpy.testing import assert_allclose

from studio.app.job import Job
from studio.app.messages import Envelope
from studio.control.commands import Grip, Nudge, Reach, Resume, Run, SetSpeed
from studio.control.controller import PERIOD
from studio.core.errors import MotionError
from studio.core.plan import Close, Move, Open, Plan
from studio.core.pose import Pose
from studio.motion.timing import time_corners
from studio.sim.truth import wall_grasp
from tests.helpers import ROOMY_MUG, standing

JOB = Job()


def status(studio):
    return studio.report(JOB).status


def nudge(*twist, **options):
    return Nudge(np.array([*twist, 0, 0, 0, 0, 0][:6], float), **options)


def swing(robot):
    return Run(
        Plan((time_corners(robot, "Swing", np.array([robot.home, robot.home + np.eye(7)[0]])),))
    )


def go(studio, x, y, z):
    studio.run(JOB, Reach(Pose.of((x, y, z), status(studio).hand.rotation)))


def test_taps_add_up_in_the_world_and_the_tool_frame(studio):
    start = status(studio).hand
    for _ in range(4):
        studio.move(nudge(0, 0, 0.01))
    studio.run(JOB, nudge(0, 0, 0.01, tool_frame=True))  # The hand points down.
    assert_allclose(status(studio).hand.position - start.position, (0, 0, 0.03), atol=3e-4)


def test_repeats_do_not_pile_up_behind_a_held_key(studio):
    start = status(studio).hand
    for _ in range(50):
        studio.move(nudge(0.01, repeat=True))
    studio.pause(JOB, 2)
    assert status(studio).hand.position[0] - start.position[0] == pytest.approx(0.01, abs=3e-4)


def test_stop_holds_at_once_and_stays_latched_until_resumed(studio, robot):
    studio.move(swing(robot))
    studio.pause(JOB, 0.5)
    there = status(studio).joints
    studio.control.stop()
    studio.pause(JOB, 1)
    with pytest.raises(MotionError, match="Resume"):
        studio.run(JOB, nudge(0.01))
    studio.resume(JOB)
    studio.pause(JOB, 1)
    assert there[0] > 0.1
    assert_allclose(status(studio).joints, there, atol=0.015)
    studio.run(JOB, nudge(0, 0, 0.05))
    assert np.abs(status(studio).joints - there).max() > 0.03


def test_a_resume_sent_before_a_stop_does_not_undo_it(studio):
    studio.control.stop()
    studio.pause(JOB, 0.1)
    studio.control.host.receive(Envelope(1, 0, Resume()))
    studio.pause(JOB, 0.1)
    assert status(studio).stopped


def test_the_speed_setting_slows_a_plan(studio, robot):
    studio.control.send(SetSpeed(0.25))
    studio.pause(JOB, 1)
    began, run = status(studio).time, swing(robot)
    studio.run(JOB, run)
    assert status(studio).time - began == pytest.approx(4 * run.plan.duration, rel=0.02)


def test_a_key_does_not_disturb_a_running_plan(studio, robot):
    studio.move(swing(robot))
    studio.pause(JOB, 0.3)
    studio.move(nudge(0, 0, -0.01))
    studio.pause(JOB, 3)
    assert_allclose(status(studio).joints, robot.home + np.eye(7)[0], atol=1e-3)


def test_teleop_stops_short_of_the_table_and_can_leave(studio):
    with pytest.raises(MotionError, match="the arm and the table"):
        go(studio, 0.45, 0, -0.005)
    assert 0.01 < status(studio).hand.position[2] < 0.02
    go(studio, 0.45, 0, 0.1)


def test_teleop_may_touch_its_fixture_without_forcing_it_and_can_back_out(studio, cell):
    go(studio, 0.46, -0.38, 0.25)
    with pytest.raises(MotionError, match="the arm and the shelf"):
        go(studio, 0.46, -0.38, 0.1)
    studio.guard((), cell.fixtures["shelf"])
    with pytest.raises(MotionError, match="pressing"):
        go(studio, 0.46, -0.38, 0.1)
    assert status(studio).hand.position[2] == pytest.approx(0.149, abs=0.003)
    go(studio, 0.46, -0.38, 0.25)


def test_teleop_cannot_leave_the_arms_reach(studio):
    with pytest.raises(MotionError, match=r"reach|limit"):
        go(studio, 0.91, 0.3, 0.6)
    go(studio, 0.5, 0, 0.4)


def test_closing_on_nothing_ends_the_plan_with_its_reason(studio, robot):
    with pytest.raises(MotionError, match="closed on nothing"):
        studio.run(JOB, Run(Plan((Close("", 30), *swing(robot).plan.steps))))
    assert_allclose(status(studio).joints, robot.home, atol=1e-3)


@pytest.mark.parametrize("force", [40, 0.3])
def test_friction_alone_holds_a_mug_so_a_feeble_grip_loses_it(studio, force):
    item = standing("mug", ROOMY_MUG)
    studio.set_table(JOB, [item])
    x, y, z = (item.pose @ wall_grasp(item.shape.mesh, np.pi / 2, 0.018)[0]).position
    studio.run(JOB, Run(Plan((Open("", 0.04),))))
    go(studio, x, y, 0.2)
    go(studio, x, y, z)
    studio.run(JOB, Run(Plan((Close("", force),))))
    studio.move(nudge(0, 0, 0.15))
    studio.pause(JOB, 3)
    studio.control.stop()
    studio.pause(JOB, 1)
    height = studio.report(JOB).poses[0].position[2]
    if force > 1:
        assert status(studio).grip is Grip.HOLDING
        assert height > 0.14
    else:
        assert status(studio).grip is Grip.LOST
        assert "slipped" in status(studio).problem
        assert height < 0.05


def test_no_bad_command_reaches_the_arm(studio, robot, monkeypatch):
    arm, sent, rng = studio.control.host.world.arm, [], np.random.default_rng(0)
    servo = arm.servo
    monkeypatch.setattr(arm, "servo", lambda *target: (sent.append(target), servo(*target)))
    for _ in range(150):
        scale = rng.choice([0.02, 1, 100, np.nan, np.inf])
        start = status(studio).commanded
        path = np.array([start, start + rng.normal(size=7) * scale])
        commands = [
            Run(Plan((Move("", np.array([0, rng.choice([0.01, 0.3])]), path),))),
            Nudge(rng.normal(size=6) * scale),
            Run(Plan((Open("", scale),))),
            SetSpeed(scale),
        ]
        studio.control.send(commands[rng.integers(4)])
        studio.pause(JOB, 10 * PERIOD)
        studio.resume(JOB)
    joints, velocities = np.array(sent).swapaxes(0, 1)
    assert np.abs(velocities).max() > 0.1
    assert ((joints >= robot.lower - 1e-3) & (joints <= robot.upper + 1e-3)).all()
    assert (np.abs(velocities) <= robot.velocity).all()
