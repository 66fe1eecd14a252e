"""Takes a solved object to its fixture: directly, or by first putting it down another way."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from studio.app.compute import Compute
from studio.app.errand import Detour, Errand, regrasp, turn_round
from studio.app.job import Job
from studio.app.skills import fixture_of, recipe_of
from studio.app.studio import Prepared, Studio
from studio.core.arrays import Array
from studio.core.errors import MotionError, PlanError
from studio.core.goal import Goal
from studio.core.plan import Plan
from studio.core.scene import Scene, SceneObject
from studio.ndf.solution import CONFIDENT, Choice, Role, Solution
from studio.perception.verification import Verdict, stayed
from studio.project.folder import Skill

ALL_ROUND = 3  # With fewer views than this, a side of the object is hidden.
STRAYED = 0.12  # the farthest that an object is looked for from where it was put down
STILL, LOOKS = 0.0015, 4  # It has stopped rocking once it moves less than this between two looks.


@dataclass(frozen=True, eq=False)
class Route:
    """After a `detour`, the object is looked at, solved and planned for again."""

    errand: Errand
    prepared: Prepared  # the first move
    confidence: float
    detour: Detour = ""
    then: Plan | None = None  # after a regrasp's first move, as far as it can be foreseen


def errand_of(studio: Studio, skill: Skill) -> Errand:
    cell = studio.cell
    return Errand(recipe_of(cell, skill), fixture_of(cell, skill), skill.record.force_n)


def plan(
    studio: Studio,
    job: Job,
    errand: Errand,
    scene: Scene,
    target: SceneObject,
    solution: Solution,
    choices: Mapping[Role, Choice] | None = None,
) -> Route:
    """Or raise `PlanError`. A detour would void the operator's `choices`, so they rule it out."""
    goal, sure = solution.goal(target, errand.fixture, errand.force, choices), solution.confidence
    chosen = any(choice != Choice() for choice in (choices or {}).values())
    if not chosen and sure < CONFIDENT and len(scene.frames) < ALL_ROUND:
        try:
            return Route(errand, studio.plan(job, scene, turn_round(goal)), sure, "look")
        except PlanError as error:
            raise PlanError(
                f"It matches the demos poorly, and cannot be turned for a second look: "
                f"{error.reason}. Turn it by hand, or pick a grasp to go on as it is.",
                error.reason,
            ) from error
    try:
        return Route(errand, studio.plan(job, scene, goal), sure)
    except PlanError:
        if chosen:
            raise
        status, others = studio.report(job).status, scene.others(target)
        found = studio.compute.call(
            job, regrasp, errand, goal, solution, status.joints, status.width, others
        )
        if found is None:
            raise
    ways, moves, then = found
    # The scene knows its objects by identity, so the goal must not come from another process.
    first = replace(goal, placements=ways)
    prepared = Prepared(studio.rehearsed(job, moves, others), scene, first)
    return Route(errand, prepared, sure, "regrasp", then)


def execute(studio: Studio, job: Job, route: Route, look_in_hand: bool = True) -> Prepared:
    """Returns the move that ended at the fixture. After a detour the job gets its `Route` first.

    That move is made only if its solve is confident, or is a regrasp's and no worse than the one
    that the operator accepted.
    """
    errand, prepared, stops = route.errand, route.prepared, studio.control.stops
    with studio.recorder.run("script"):
        studio.execute(job, prepared, look_in_hand)
        if not route.detour:
            return prepared
        job.report("Look again")
        scene, target = _found_again(studio, job.quietly(), prepared, stops)
        solution = studio.compute.call(
            job.quietly(), Compute.solve, errand.recipe, target.points, True
        )
        enough = min(route.confidence, CONFIDENT) if route.detour == "regrasp" else CONFIDENT
        if solution.confidence < enough:
            raise MotionError("As it now lies, it matches the demos poorly, so it was left there.")
        try:
            goal = solution.goal(target, errand.fixture, errand.force)
            prepared = studio.plan(job.quietly(), scene, goal)
        except PlanError as error:
            raise MotionError(f"As it now lies, it cannot be moved: {error.reason}.") from error
        studio.require_no_stop(stops)
        job.report(Route(errand, prepared, solution.confidence))
        studio.execute(job, prepared, look_in_hand)
    return prepared


def carry_out(studio: Studio, job: Job, route: Route, skill: Skill) -> tuple[Verdict, Scene]:
    """Execute and verify, and record both as one run."""
    with studio.recording_skill(skill, route.confidence) as run:
        verdict, after = studio.verify(job, execute(studio, job, route), route.errand.fixture)
        run.conclude(verdict.outcome, verdict.message, after)
    return verdict, after


def _found_again(studio: Studio, job: Job, done: Prepared, stops: int) -> tuple[Scene, SceneObject]:
    """The object that was just put down, once it lies still."""
    assert isinstance(done.goal, Goal)
    assert done.plan.placement is not None
    last: Array = done.plan.placement.motion.apply(done.goal.target.points).mean(axis=0)
    for look in range(LOOKS):
        scene = studio.look_again(job, stops)
        gaps = {item: np.linalg.norm(item.points.mean(axis=0) - last) for item in scene.objects}
        moved = [o for o in scene.objects if not any(stayed(o, old) for old in done.others)]
        near = [o for o in moved if gaps[o] < STRAYED]
        if not near:
            raise MotionError("The object was not found where it was put down.")
        target = min(near, key=lambda item: gaps[item])
        if look and gaps[target] < STILL:
            break
        last = target.points.mean(axis=0)
    return scene, target
