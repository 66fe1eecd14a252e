"""What is recorded of an execution, and what can be made of a failed one."""

import hashlib
from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from studio.app import amends
from studio.app.job import Job
from studio.app.playback import Playback, setup_of
from studio.app.recovery import recover
from studio.app.studio import Prepared
from studio.app.trials import Series, attempt
from studio.control.commands import Grip, Run
from studio.core.errors import InputError, MotionError
from studio.core.paths import NDF_MODEL
from studio.core.plan import Plan
from studio.core.scene import Scene
from studio.project.folder import Project
from tests.helpers import ROOMY_MUG, standing
from tests.takes import version_1

JOB = Job()


@pytest.fixture
def project(tmp_path, studio):
    with closing(Project(version_1(tmp_path), writable=True)) as opened:
        studio.recorder.project = opened
        yield opened


def test_a_stopped_run_is_recorded_whole_and_becomes_a_demo_that_survives_a_crash(studio, project):
    skill, seen = project.skill("Mugs"), []
    studio.set_table(JOB, [standing("mug", ROOMY_MUG)])
    studio.control.listeners.append(seen.append)
    run = attempt(studio, Job(lambda step: step == "Place" and studio.control.stop()), skill, "s1")
    record = run.record
    assert (record.outcome, record.series, record.simulated) == ("stopped", "s1", True)
    assert record.demos == (skill.demos[0].id,)
    assert record.models == {NDF_MODEL.name: hashlib.sha256(NDF_MODEL.read_bytes()).hexdigest()}
    assert setup_of(run) == studio.setup

    with closing(Playback(run)) as playback:
        reports, (stage,) = seen[-playback.ticks :], playback.stages
        for number in (0, 333, playback.ticks - 1):
            live = reports[number]
            now = playback.at(live.status.time - reports[0].status.time)
            assert_allclose(now.tick.joints, live.status.joints, atol=1e-5)
            assert_allclose(now.tick.commanded, live.status.commanded, atol=1e-5)
            assert_allclose(now.poses[0].matrix, live.poses[0].matrix, atol=1e-4)
        truly = reports[-1].poses[0] @ reports[0].poses[0].inverse()
        assert_allclose(
            now.motion.apply(stage.target.points), truly.apply(stage.target.points), atol=0.01
        )
        assert (
            np.abs(now.pictures["front left"].mean() - playback.at(0).pictures["front left"].mean())
            > 0.1
        )
        assert {"Grasp", "Carry", "Held: Stop was pressed."} <= {
            text for _, text in playback.events
        }
        assert stage.goal.grasps
        assert not studio.is_current(stage.scene)

        there = studio.report(JOB).status.joints
        take = amends.take_over(studio, JOB, skill, playback, playback.seconds)
    studio.resume(JOB)
    studio.pause(JOB, 0.2)
    assert_allclose(studio.report(JOB).status.joints, there, atol=0.005)
    assert take.carry.holding
    labels = [step.label for step in stage.plan.steps]
    studio.guard((), None)
    studio.run(JOB, Run(Plan(stage.plan.steps[labels.index("Place") : labels.index("Park")])))
    kept = take.files("teleop").record
    assert_allclose(kept.grasp.position, stage.plan.grasp.pose.position, atol=0.004)

    studio.recorder.close()  # and never saved
    project.close()
    with closing(Project(project.root, writable=True)) as reopened:
        recover(reopened, reopened.interrupted()[0])
        demo = reopened.skill("Mugs").stored[-1]
    assert (demo.record.corrects, demo.record.seconds > record.seconds) == (run.folder.name, True)
    assert_allclose(demo.demo.anchor.matrix, kept.anchor.pose().matrix, atol=1e-3)


def test_an_old_run_is_solved_again_without_motion_and_replayed_for_a_take_over(studio, project):
    skill, (run,) = project.skill("Mugs"), project.runs()
    with closing(Playback(run)) as playback:
        retry = amends.solve_again(studio, JOB, skill, playback)
        assert (retry.plan.steps[-1].label, studio.epoch) == ("Park", 0)
        points = playback.stages[0].target.points
        assert np.linalg.norm(points - retry.plan.grasp.pose.position, axis=1).min() < 0.02

        assert amends.steps_before(playback, 0).steps == ()
        take = amends.take_over(studio, JOB, skill, playback, playback.seconds)
        carrying = next(tick for tick in playback.samples.values() if tick.step == "Carry")
    status = studio.report(JOB).status
    assert (status.grip, take.carry.holding) == (Grip.HOLDING, True)
    assert_allclose(status.joints, carrying.joints, atol=0.02)


def test_a_trial_with_no_plan_is_a_failed_run_and_a_refusal_is_no_run(studio, project, robot):
    skill, (old,) = project.skill("Mugs"), project.runs()
    studio.set_table(JOB, [standing("mug", ROOMY_MUG, 0.86, -0.45, np.pi)])
    run = attempt(studio, JOB, skill, "")
    with closing(Playback(run)) as playback:
        assert (run.outcome, playback.stages[0].plan) == ("failed", None)
        assert_allclose(playback.tick(playback.seconds).joints, robot.home, atol=1e-3)

    with closing(Playback(old)) as playback:
        (stage,) = playback.stages
    stored = Prepared(stage.plan, stage.scene, stage.goal)
    with pytest.raises(MotionError, match="Look again"):
        studio.execute(JOB, stored)
    studio.control.stop()
    with pytest.raises(MotionError, match="Resume"):
        studio.execute(JOB, replace(stored, scene=Scene((), (), True, studio.epoch)))
    assert (len(project.runs()), len(Project(project.root).interrupted())) == (2, 1)

    studio.set_table(JOB, [])
    with pytest.raises(InputError, match="one object"):
        attempt(studio, JOB, skill, "")


def test_a_series_ends_when_it_is_complete_or_after_failures_in_a_row():
    series = Series("", 6, give_up=2, outcomes=["failed", "worked", "failed"])
    assert not series.ending
    series.outcomes.append("failed")
    assert "2 failures in a row" in series.ending
    assert "complete" in Series("", 1, outcomes=["worked"]).ending
