"""`bench ndf`: success on unseen objects. `docs/benchmarks.md` defines the figures."""

import statistics
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy.stats import binomtest

from studio.app.compute import Compute
from studio.app.job import Job
from studio.app.messages import SetTable
from studio.app.studio import Studio
from studio.bench.tasks import Task, Truth
from studio.bench.world import world_of
from studio.control.commands import Grip, Run
from studio.core.errors import InputError, MotionError, StudioError
from studio.core.plan import Close, Plan
from studio.core.pose import Pose
from studio.core.symmetry import GRIPPER_SYMMETRIES
from studio.motion.ik import postures, straight_line
from studio.motion.timing import time_line
from studio.ndf.solution import Solution, placements
from studio.project.folder import Skill
from studio.project.meshes import SUFFIXES
from studio.sim.procedural import generate
from studio.sim.shape import Item, Shape
from studio.sim.staging import resting, upright

PENETRATION = 0.001  # Bullet's own padding of every hull
SCALES = (0.85, 1.15)


@dataclass(frozen=True)
class Outcome:
    """For each figure, the stage at which the trial failed; empty for a success."""

    paper: str
    executed: str
    seconds: float | None = None
    verdict_right: bool | None = None
    reason: str = ""  # what the studio said when it refused or gave up


def _grasp_holds(studio: Studio, item: Item, solution: Solution, force: float) -> bool:
    """Start with the hand at the best grasp, close it, and lift."""
    job, world, robot = Job(), world_of(studio), studio.robot
    for twin in GRIPPER_SYMMETRIES:
        for joints in postures(robot, solution.best("grasp") @ twin, robot.home):
            if (lift := straight_line(robot, joints, np.array([0, 0, 0.1]))) is None:
                continue
            studio.set_table(job, [item])
            world.arm.reset(joints, solution.opening)
            if world.gap(0, "arm") < -2 * PENETRATION:  # The fingers are padded too.
                return False
            studio.control.host.controller.restart()  # type: ignore[attr-defined]
            try:
                studio.run(job, Run(Plan((Close("", force), time_line(robot, "", lift, 0.2)))))
            except MotionError:
                studio.resume(job)
                return False
            studio.pause(job, 1.0)
            return studio.report(job).status.grip is Grip.HOLDING and world.gap(0, "table") > 0.02
    return False


def _paper_failure(
    studio: Studio, task: Task, truth: Truth, item: Item, seen_at: Pose, solution: Solution
) -> str:
    """Judge the solver's first grasp and first anchor, with no planner to choose among them."""
    if not _grasp_holds(studio, item, solution, task.force):
        return "grasp"
    world, fixture = world_of(studio), studio.cell.fixtures[task.fixture]
    placement = min(placements(fixture, solution.best("anchor")), key=lambda option: option.cost)
    studio.control.send(SetTable((replace(item, pose=placement.motion @ seen_at),)))
    if world.gap(0, fixture.name) < -PENETRATION:
        return "penetration"
    studio.pause(Job(), 2.0)
    return "" if truth.is_done(world, fixture) else "placement"


def run_trial(studio: Studio, task: Task, skill: Skill, truth: Truth, item: Item) -> Outcome:
    job, world, fixture = Job(), world_of(studio), studio.cell.fixtures[task.fixture]
    studio.set_table(job, [item])
    scene, seen_at = studio.observe(job), world.poses()[0]
    if not scene.objects:
        return Outcome("perception", "perception")
    target = scene.objects[0]
    try:
        solution = studio.solve(job, skill, target.points)
    except InputError:
        return Outcome("solve", "solve")
    stage, reason, right, steps = "plan", "", None, list[object]()
    try:
        prepared = studio.plan(job, scene, solution.goal(target, fixture, skill.record.force_n))
        studio.execute(Job(steps.append), prepared)
        studio.pause(job, 1.5)
        verdict = studio.verify(job, prepared, fixture)[0]
        stage = "" if truth.is_done(world, fixture) else "final pose"
        right = (verdict.outcome == "worked") == (not stage)
    except StudioError as error:
        reason = str(error)
        stage = next((s.lower() for s in reversed(steps) if s and isinstance(s, str)), stage)
        studio.resume(job)
    paper = _paper_failure(studio, task, truth, item, seen_at, solution)
    return Outcome(paper, stage, solution.seconds, right, reason)


def _shapes(studio: Studio, task: Task, meshes: Path | None, rng: Generator) -> Iterator[Shape]:
    """Procedural objects that training never saw, or a folder's meshes at random scales."""
    if meshes is None:
        while True:
            yield generate(task.kind, int(rng.integers(2**32)))
    folder = meshes / task.kind if (meshes / task.kind).is_dir() else meshes
    paths = sorted(path for path in folder.glob("*") if path.suffix.lower() in SUFFIXES)
    if not paths:
        raise InputError(f"{folder} holds no mesh files ({', '.join(SUFFIXES)}).")
    shapes = [studio.compute.call(Job(), Compute.load_shape, path) for path in paths]
    for index in count():
        yield shapes[index % len(shapes)].scaled(rng.uniform(*SCALES))


def _rate(stages: list[str]) -> tuple[float, list[float], dict[str, int]]:
    wins = stages.count("")
    interval = binomtest(wins, len(stages)).proportion_ci(method="wilson")
    return (
        wins / len(stages),
        [round(float(end), 3) for end in interval],
        dict(Counter(filter(None, stages))),
    )


def bench_ndf(
    task: Task,
    skill: Skill,
    poses: str,
    meshes: Path | None,
    trials: int,
    seed: int,
    report: Callable[[str], None],
) -> dict[str, Any]:
    """Run the trials, and return the figures."""
    rng = np.random.default_rng(seed)
    outcomes: list[Outcome] = []
    excluded: list[str] = []
    with closing(Studio()) as studio:
        for shape in _shapes(studio, task, meshes, rng):
            if len(outcomes) == trials:
                break
            truth = Truth(task, shape, studio.robot.max_width)
            # Past a tenth of all objects, an impossible one counts as a failure.
            if (why := truth.exclusion()) and 9 * (len(excluded) + 1) <= trials:
                excluded.append(f"{shape.name}: {why}")
                continue
            item = (resting if poses == "resting" else upright)(studio.cell, shape, rng)
            outcomes.append(outcome := run_trial(studio, task, skill, truth, item))
            report(
                f"{len(outcomes)}/{trials} {shape.name}: paper metric "
                f"{outcome.paper or 'ok'}, executed {outcome.executed or 'ok'}. {outcome.reason}"
            )
    paper, executed = _rate([o.paper for o in outcomes]), _rate([o.executed for o in outcomes])
    seconds = [o.seconds for o in outcomes if o.seconds is not None]
    verdicts = [o.verdict_right for o in outcomes if o.verdict_right is not None]
    return {
        "task": task.name,
        "poses": poses,
        "demos": len(skill.stored),
        "seed": seed,
        "trials": trials,
        "paper_metric": paper[0],
        "executed": executed[0],
        "interval_95": {"paper_metric": paper[1], "executed": executed[1]},
        "excluded": excluded,
        "failures": {"paper_metric": paper[2], "executed": executed[2]},
        "verdicts_right": f"{sum(verdicts)} of {len(verdicts)}",
        "solve_seconds_median": round(statistics.median(seconds), 3) if seconds else None,
        "solve_seconds_max": round(max(seconds), 3) if seconds else None,
    }
