"""A skill's work on one object, and the detours that the compute service plans for it."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import Literal

import numpy as np

from studio.app.compute import Compute
from studio.core.arrays import Array, unit
from studio.core.errors import PlanError
from studio.core.goal import Goal, Placement
from studio.core.plan import Plan
from studio.core.pose import Pose
from studio.core.scene import SceneObject
from studio.core.workcell import Fixture
from studio.ndf.recipe import Recipe
from studio.ndf.solution import Solution

Detour = Literal["", "regrasp", "look"]
DROP = 0.007  # from which it is let go over the table
ROOM = 0.04  # left round an object that may roll a little
TRIES = 3
_ABOVE = np.array([0, 0, 0.04])


@dataclass(frozen=True, eq=False)
class Errand:
    """What it takes to solve for an object, wherever it lies."""

    recipe: Recipe
    fixture: Fixture
    force: float


def turn_round(goal: Goal) -> Goal:
    """A quarter turn on the spot, which shows the cameras another side."""
    middle = Pose.of(goal.target.points.mean(axis=0))
    turns = [Pose.of((0, 0, DROP)) @ Pose.turn((0, 0, side * np.pi / 2)) for side in (1, -1)]
    ways = tuple(Placement(middle @ turn @ middle.inverse(), _ABOVE) for turn in turns)
    return replace(goal, placements=ways)


def regrasp(
    compute: Compute,
    errand: Errand,
    goal: Goal,
    solution: Solution,
    joints: Array,
    width: float,
    others: Sequence[SceneObject],
) -> Generator[str, None, tuple[tuple[Placement, ...], Plan, Plan] | None]:
    """Places on the table from which the errand may be done, the plan to one, and the next."""
    planner, ways = compute.planner, _set_downs(compute, solution, others)
    skill = yield from compute.encoded(errand.recipe)
    for _ in range(TRIES):
        yield "Looking for a way to regrasp"
        first = replace(goal, placements=tuple(ways))
        try:
            plan = yield from planner.pick_and_place(first, joints, width, others)
        except PlanError:
            return None
        assert plan.grasp is not None
        assert plan.placement is not None
        lying = SceneObject(
            goal.target.name, plan.placement.motion.apply(solution.body) - [0, 0, DROP]
        )
        second = skill.solved(lying.points, on_table=True).goal(lying, errand.fixture, errand.force)
        try:
            home, opening = compute.robot.home, plan.grasp.opening
            then = yield from planner.pick_and_place(second, home, opening, others)
            return first.placements, plan, then
        except PlanError:
            ways = [way for way in ways if way.source != plan.placement.source]
    return None


def _set_downs(
    compute: Compute, solution: Solution, others: Sequence[SceneObject]
) -> list[Placement]:
    """On any side, such that the taught grasp then comes from above or from the arm's base."""
    from studio.motion.resting import rests

    middle, taught = solution.middle, min(solution.candidates["grasp"], key=lambda c: c.loss).pose
    reach = np.linalg.norm(solution.body - middle, axis=1).max() + ROOM
    spots = [
        spot
        for spot in (compute.cell.work_area.mean(axis=0), middle[:2])
        if all(np.linalg.norm(o.points[:, :2] - spot, axis=1).min() > reach for o in others)
    ]
    ways = []
    for (number, rest), spot, heading in product(
        enumerate(rests(solution.body, middle)), spots[:1], np.radians(range(0, 360, 30))
    ):
        motion = Pose.of((*spot, DROP)) @ Pose.turn((0, 0, heading)) @ rest
        approach = motion.rotation @ taught.rotation[:, 2]
        outward = float(approach[:2] @ unit(spot))
        if outward > -0.35 and approach[2] < 0.4:
            ways.append(Placement(motion, _ABOVE, approach[2] - outward / 2, number))
    return ways
