"""One trial of `bench ndf`. `docs/benchmarks.md` defines the figures."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal

import numpy as np

from studio.app import placing
from studio.app.compute import Compute
from studio.app.errand import Errand
from studio.app.job import Job
from studio.app.messages import SetTable
from studio.app.sight import Sight
from studio.app.studio import Studio
from studio.bench.rigs import rig
from studio.bench.tasks import Task, Truth
from studio.bench.world import world_of
from studio.control.commands import Grip, Run
from studio.core.arrays import Array
from studio.core.errors import InputError, MotionError, StudioError
from studio.core.plan import Close, Plan
from studio.core.pose import Pose
from studio.core.scene import Scene, SceneObject
from studio.core.symmetry import GRIPPER_SYMMETRIES
from studio.motion.collision import CollisionChecker, Obstacle, Surroundings
from studio.motion.ik import postures, straight_line
from studio.motion.timing import time_line
from studio.ndf.recipe import Recipe
from studio.ndf.solution import Solution, placements
from studio.sim.shape import Item

PENETRATION = 0.001  # Bullet's own padding of every hull
_LIFT = np.array([0, 0, 0.1])


@dataclass(frozen=True)
class Conditions:
    """What is the same in all of a run's trials."""

    poses: Literal["upright", "resting", "floating"] = "upright"
    sensor: Literal["clean", "stereo"] = "clean"
    cameras: Literal["four", "one", "wrist"] = "four"
    clutter: int = 0  # other objects on the table
    execute: bool = True
    look_in_hand: bool = True


@dataclass(frozen=True, eq=False)
class Case:
    """A table to work on. The first item is the one to move."""

    items: tuple[Item, ...]
    truth: Truth | None  # None for an object of the wrong kind, which is only solved
    seed: int


@dataclass(frozen=True)
class Outcome:
    """For each figure, the stage at which the trial failed; empty for a success."""

    paper: str
    executed: str
    confidence: float = 0.0
    evidence: dict[str, float] = field(default_factory=dict)
    seconds: float | None = None
    restaged: bool = False  # whether a floating object had to be brought within the arm's reach
    detour: str = ""  # why the object was first put down again, if it was
    verdict_right: bool | None = None
    reason: str = ""  # what the studio said when it refused or gave up


class Trials:
    """Called with a case, it gives an outcome for each recipe. Only the first is executed."""

    def __init__(
        self, task: Task, recipes: Mapping[str, Recipe], force: float, conditions: Conditions
    ) -> None:
        self._task, self._recipes, self._force, self._conditions = task, recipes, force, conditions

    @cached_property
    def _studio(self) -> Studio:
        return Studio(cell=rig(self._conditions.cameras))

    @cached_property
    def _checker(self) -> CollisionChecker:
        return CollisionChecker(self._studio.cell)

    def close(self) -> None:
        for part in ("_studio", "_checker"):
            if part in vars(self):
                vars(self).pop(part).close()

    def __call__(self, case: Case) -> dict[str, Outcome]:
        studio, job = self._studio, Job()
        studio.set_table(job, case.items)
        self._let_it_settle()
        noisy = self._conditions.sensor == "stereo"
        studio.sight.call(job, Sight.use_stereo, case.seed if noisy else None)
        try:
            scene = studio.observe(job, around=True)
        except StudioError as error:
            studio.resume(job)
            return dict.fromkeys(
                self._recipes, Outcome("perception", "perception", reason=str(error))
            )
        item = replace(case.items[0], pose=world_of(studio).poses()[0])
        if (target := _clicked(scene, item)) is None:
            return dict.fromkeys(self._recipes, Outcome("perception", "perception"))
        outcomes: dict[str, Outcome] = {}
        for name, recipe in self._recipes.items():
            try:
                solution = studio.compute.call(job, Compute.solve, recipe, target.points, True)
            except InputError:
                outcomes[name] = Outcome("solve", "solve")
                continue
            outcome = Outcome(
                "wrong object",
                "not tried",
                solution.confidence,
                solution.evidence,
                solution.seconds,
            )
            if case.truth and self._conditions.execute and not outcomes:
                outcome = self._executed(outcome, case.truth, scene, target, recipe, solution)
            if case.truth:
                outcome = self._paper(outcome, case.truth, item, solution)
            outcomes[name] = outcome
        return outcomes

    def _let_it_settle(self) -> None:
        """A tossed object may roll for a while."""
        world = world_of(self._studio)
        for _ in range(40 if self._conditions.poses == "resting" else 0):
            before = world.poses()[0]
            self._studio.pause(Job(), 0.25)
            if np.abs(before.matrix - world.poses()[0].matrix).max() < 0.002:
                return

    def _executed(
        self,
        outcome: Outcome,
        truth: Truth,
        scene: Scene,
        target: SceneObject,
        recipe: Recipe,
        solution: Solution,
    ) -> Outcome:
        studio, job, steps = self._studio, Job(), list[object]()
        fixture = studio.cell.fixtures[self._task.fixture]
        try:
            errand = Errand(recipe, fixture, self._force)
            route = placing.plan(studio, job, errand, scene, target, solution)
            outcome = replace(outcome, detour=route.detour)
            prepared = placing.execute(
                studio, Job(steps.append), route, self._conditions.look_in_hand
            )
            studio.pause(job, 1.5)
            verdict = studio.verify(job, prepared, fixture)[0]
        except StudioError as error:
            studio.resume(job)
            stage = next((s.lower() for s in reversed(steps) if s and isinstance(s, str)), "plan")
            return replace(outcome, executed=stage, reason=str(error))
        done = truth.is_done(world_of(studio), fixture)
        right = (verdict.outcome == "worked") == done
        return replace(outcome, executed="" if done else "final pose", verdict_right=right)

    def _paper(self, outcome: Outcome, truth: Truth, item: Item, solution: Solution) -> Outcome:
        """Judge the solver's first grasp and first anchor, with no planner to choose among them."""
        studio, world = self._studio, world_of(self._studio)
        start = next(self._starts(item, solution), None)
        if start is None:
            return replace(outcome, paper="reach")
        outcome = replace(outcome, restaged=start[0] is not item)
        if not self._holds(*start, solution.opening):
            return replace(outcome, paper="grasp")
        fixture, anchor = studio.cell.fixtures[self._task.fixture], solution.candidates["anchor"][0]
        options = placements(fixture, anchor.pose, room=anchor.room)
        motion = min(options, key=lambda option: option.cost).motion
        studio.control.send(SetTable((replace(item, pose=motion @ item.pose, pinned=False),)))
        if world.gap(0, fixture.name) < -PENETRATION:
            return replace(outcome, paper="penetration")
        studio.pause(Job(), 2.0)
        return replace(outcome, paper="" if truth.is_done(world, fixture) else "placement")

    def _starts(self, item: Item, solution: Solution) -> Iterator[tuple[Item, Array]]:
        """The object, and joint paths that lift it from the grasp.

        The figure is the solver's, not the arm's. So a floating object that the arm cannot reach is
        shifted and turned about the vertical, with its grasp, which changes nothing for gravity.
        """
        robot, grasp = self._studio.robot, solution.best("grasp")
        moves = [Pose()] + [
            Pose.of((0.45, 0, height)) @ Pose.turn((0, 0, turn)) @ Pose.of(-grasp.position)
            for height in (0.35, 0.6)
            for turn in np.radians(range(0, 360, 45))
            if item.pinned
        ]
        for move in moves:
            moved = item if move is moves[0] else replace(item, pose=move @ item.pose)
            seen = Surroundings((Obstacle(SceneObject("it", move.apply(solution.body))),))
            for twin in GRIPPER_SYMMETRIES:
                for joints in postures(robot, move @ grasp @ twin, robot.home):
                    if not self._checker.is_clear(joints, solution.opening, seen, -0.003):
                        continue
                    lift = straight_line(robot, joints, _LIFT)
                    if lift is not None and all(
                        self._checker.is_clear(q, solution.opening, Surroundings(), 0.0)
                        for q in lift[::5]
                    ):
                        yield moved, lift

    def _holds(self, item: Item, lift: Array, opening: float) -> bool:
        """Start with the hand at the grasp, close it, and lift."""
        studio, job, world = self._studio, Job(), world_of(self._studio)
        studio.guard((), None)
        studio.control.send(SetTable((item,)))
        world.arm.reset(lift[0], opening)
        if world.gap(0, "arm") < -2 * PENETRATION:  # The fingers are padded too.
            return False
        studio.control.host.controller.restart()  # type: ignore[attr-defined]
        plan = Plan((Close("", self._force), time_line(studio.robot, "", lift, 0.2)))
        try:
            studio.run(job, Run(plan))
        except MotionError:
            studio.resume(job)
            return False
        studio.pause(job, 1.0)
        holding = studio.report(job).status.grip is Grip.HOLDING
        return holding and not world.has_pins and world.gap(0, "table") > 0.02


def _clicked(scene: Scene, item: Item) -> SceneObject | None:
    """The object that an operator who wants `item` moved would click."""
    vertices = item.pose.apply(item.shape.mesh.vertices)
    low, high = vertices.min(axis=0), vertices.max(axis=0)

    def overlap(seen: SceneObject) -> int:
        return int(((seen.points > low) & (seen.points < high)).all(axis=1).sum())

    return max(filter(overlap, scene.objects), key=overlap, default=None)
