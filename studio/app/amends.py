"""What can be done about a failed run: solve its scene again, or take over where it failed."""

from dataclasses import dataclass

import numpy as np

from studio.app.compute import Compute
from studio.app.job import Job
from studio.app.playback import Playback
from studio.app.recovery import retrace
from studio.app.skills import declared_fixture, fixture_of
from studio.app.studio import Studio
from studio.app.take import Take
from studio.control.commands import Grip, Run
from studio.control.controller import START_TOLERANCE
from studio.core.errors import InputError, PlanError
from studio.core.plan import Close, Open, Plan
from studio.core.scene import SceneObject
from studio.ndf.solution import Solution
from studio.project.folder import Skill
from studio.project.takes import StoredRun


@dataclass(frozen=True, eq=False)
class Retry:
    """For looking at only: its scene is a stored one, so it cannot be executed."""

    solution: Solution
    plan: Plan | None
    refusal: str = ""


def _target(playback: Playback) -> SceneObject:
    if (target := playback.stages[0].target) is None:
        raise InputError("That run has no stored scene.")
    return target


def solve_again(studio: Studio, job: Job, skill: Skill, playback: Playback) -> Retry:
    """With the skill's demos, the arm and the fixture of today. Nothing moves."""
    target, robot = _target(playback), studio.robot
    solution = studio.solve(job, skill, target.points)
    goal = solution.goal(target, fixture_of(studio.cell, skill), skill.record.force_n)
    others = playback.stages[0].scene.others(target)
    try:
        plan = studio.compute.call(job, Compute.plan, goal, robot.home, robot.max_width, others)
    except PlanError as error:
        return Retry(solution, None, str(error))
    return Retry(solution, plan)


def can_restage(studio: Studio, playback: Playback) -> bool:
    return studio.simulated and bool(playback.items) and playback.robot is studio.robot


def stands_there(studio: Studio, playback: Playback) -> bool:
    """Whether the arm is still where the run ended, with the object held or not yet picked up."""
    grips = [tick.grip for tick in playback.samples.values()]
    report = studio.control.latest
    return (
        studio.recorder.standing == (playback.take.folder.name, studio.epoch)
        and report is not None
        and (report.status.grip is Grip.HOLDING or Grip.HOLDING not in grips)
    )


def steps_before(playback: Playback, time: float) -> Plan:
    """The plan's steps before the one that was running at `time`, and before any letting go."""
    steps = plan.steps if (plan := playback.stages[0].plan) else ()
    ticks = [tick for tick in playback.samples.values() if tick.time <= time and tick.step]
    count, grasped = 0, False
    for step in steps if ticks else ():
        if step.label == ticks[-1].step or (grasped and isinstance(step, Open)):
            break
        count, grasped = count + 1, grasped or isinstance(step, Close)
    return Plan(steps[:count])


def take_over(studio: Studio, job: Job, skill: Skill, playback: Playback, time: float) -> Take:
    """Begin a take that goes on from a run. Drive the arm in any way, then call `end_take`.

    If the arm still stands where the run ended, it goes on from there and nothing moves. Else the
    simulation is set up as it was, and the run's plan is replayed up to the step at `time`.
    """
    run, target, fixture = playback.take, _target(playback), declared_fixture(studio.cell, skill)
    assert isinstance(run, StoredRun)
    replayable = can_restage(studio, playback)
    if stands_there(studio, playback) and (time >= playback.seconds or not replayable):
        take = retrace(playback, fixture)
        studio.record_take(take, skill, run.folder.name, playback.stream)
        return take
    if not replayable:
        raise InputError(
            "The table is no longer as that run left it. Put the object back, and record a demo."
        )
    stops = studio.control.stops
    studio.set_table(job, playback.items)
    scene, middle = studio.observe(job), target.points.mean(axis=0)
    if not scene.objects:
        raise InputError("The cameras no longer find that run's object.")
    target = min(scene.objects, key=lambda each: np.linalg.norm(each.points.mean(axis=0) - middle))
    plan = steps_before(playback, time)
    take = studio.begin_take(skill, scene, target, corrects=run.folder.name)
    try:
        studio.require_no_stop(stops)
        if (
            plan.moves
            and np.abs(plan.moves[0].joints[0] - studio.robot.home).max() < START_TOLERANCE
        ):
            studio.run(job, Run(plan))
    except BaseException:
        assert take.recording is not None
        studio.recorder.abandon(take.recording)
        raise
    return take
