"""Turns a goal into a plan, choosing grasp and placement together by reach and collision."""

from collections import Counter
from collections.abc import Generator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from studio.core.arrays import Array, unit
from studio.core.errors import PlanError
from studio.core.goal import Goal, Grasp, Placement, Push
from studio.core.plan import Close, Open, Plan, Step
from studio.core.pose import Pose
from studio.core.scene import SceneObject
from studio.core.symmetry import GRIPPER_SYMMETRIES
from studio.core.workcell import Workcell
from studio.motion.collision import CollisionChecker, Obstacle, Surroundings
from studio.motion.ik import straight_line
from studio.motion.stretches import FREE_MARGIN, NEAR_MARGIN, Stretches
from studio.motion.timing import time_line

APPROACHES = (0.08, 0.04)  # The later ones are for the edge of the arm's reach.
LIFTS = ((0, 0.1), (0.03, 0.04))  # towards the base, and up
NEAR_SPEED = 0.12
PUSH_SPEED = 0.06
MAX_PAIRS = 150
TRIES_PER_GRASP = 8
MAX_SEARCHES = 4


@dataclass(frozen=True, eq=False)
class _Pick:
    """Joint paths that both start at the grasp."""

    back: Array
    lift: Array


class Planner:
    """Plans for one workcell. Its methods yield progress and return the plan."""

    def __init__(self, cell: Workcell, checker: CollisionChecker) -> None:
        self._checker, self._robot = checker, checker.robot
        self._supports = frozenset({"table", *cell.fixtures})
        self._way = Stretches(checker, cell.workspace)

    def park(self, joints: Array, width: float, objects: Sequence[SceneObject]) -> Plan:
        """A path to the home posture, where the arm is clear of the cameras."""
        return self.go("Park", self._robot.home, joints, width, objects)

    def go(
        self,
        label: str,
        goal: Array | Pose,
        joints: Array,
        width: float,
        objects: Sequence[SceneObject],
    ) -> Plan:
        """A path to a posture, or to a pose of the hand."""
        around = Surroundings(tuple(map(Obstacle, objects)))
        self._require_clear_start(joints, width, around)
        try:
            end = self._way.postures(goal, joints)[0] if isinstance(goal, Pose) else goal
            return Plan((self._way.free(label, joints, end, width, around),))
        except PlanError as error:
            raise PlanError(f"The arm cannot go there: {error}.", str(error)) from error

    def reaches(self, grasp: Pose, width: float) -> bool:
        """Whether the hand, either way round, can be there and lift, in the empty workcell."""
        for twin in GRIPPER_SYMMETRIES:
            with suppress(PlanError):
                joints = self._way.postures(grasp @ twin, self._robot.home)[0]
                self._way.line(joints, np.array([0, 0, LIFTS[0][1]]), width, Surroundings())
                return True
        return False

    def pick_and_place(
        self,
        goal: Goal,
        joints: Array,
        width: float,
        others: Sequence[SceneObject],
        odd: bool = False,
    ) -> Generator[str, None, Plan]:
        """The cheapest pair that the arm can carry out, ending at home.

        Raises `PlanError` with the commonest obstacle when there is none. If no grasp can be
        reached as usual, `odd` postures are tried.
        """
        if not goal.grasps or not goal.placements:
            missing = "placement" if goal.grasps else "grasp"
            raise PlanError(f"No {missing} is left to try. Lift a veto, or solve again.")
        target, rest = _target(goal), tuple(map(Obstacle, others))
        self._require_clear_start(joints, width, Surroundings((target, *rest)))
        pairs = self._ranked(goal.grasps, goal.placements)
        picks: dict[Grasp, _Pick | None] = {}
        pick_reasons, place_reasons = Counter[str](), Counter[str]()
        tried = searches = 0
        for grasp, placement in pairs:
            if grasp not in picks:
                yield f"Trying grasp {grasp.source + 1}"
                try:
                    picks[grasp] = self._pick(grasp, joints, target, rest, goal.clearance, odd)
                except PlanError as error:
                    picks[grasp] = None
                    pick_reasons[str(error)] += 1
            if (pick := picks[grasp]) is None:
                continue
            if tried >= MAX_PAIRS or searches >= MAX_SEARCHES:
                break
            tried += 1
            yield f"Trying grasp {grasp.source + 1} with placement {placement.source + 1}"
            try:
                place = self._place(grasp, placement, pick.lift[-1], target, rest, goal.clearance)
                searches += 1
                return self._join(goal, grasp, placement, joints, pick, place, target, rest)
            except PlanError as error:
                place_reasons[str(error)] += 1
        if not (tried or odd or goal.clearance):
            with suppress(PlanError):
                return (yield from self.pick_and_place(goal, joints, width, others, odd=True))
        what, reasons = ("placement", place_reasons) if tried else ("grasp", pick_reasons)
        reason = reasons.most_common(1)[0][0]
        raise PlanError(f"No {what} works: {reason}. The arm has not moved.", reason)

    def place_held(
        self, goal: Goal, grasp: Grasp, joints: Array, others: Sequence[SceneObject]
    ) -> Generator[str, None, Plan]:
        """From `joints`, with the target in the hand at `grasp`, to a placement and then home."""
        target, rest, reasons = _target(goal), tuple(map(Obstacle, others)), Counter[str]()
        for _, placement in self._ranked([grasp], goal.placements)[:MAX_PAIRS]:
            yield "Correcting the placement"
            try:
                place = self._place(grasp, placement, joints, target, rest, goal.clearance)
                steps = self._put_down(goal, grasp, placement, joints, place, target, rest)
                return Plan(steps, grasp, placement)
            except PlanError as error:
                reasons[str(error)] += 1
        reason = reasons.most_common(1)[0][0]
        raise PlanError(f"No placement works as the object lies in the hand: {reason}.", reason)

    def push(self, push: Push, joints: Array, width: float, others: Sequence[SceneObject]) -> Plan:
        """A stroke of the closed fingers that meets only what it is to push. Ends at home."""
        robot, closed, up = self._robot, self._robot.min_width, np.array([0, 0, push.clearance])
        rest = Surroundings(tuple(map(Obstacle, others)))
        everything = Surroundings((*rest.obstacles, *map(Obstacle, push.touched)))
        self._require_clear_start(joints, width, everything)
        for hand in push.hands:
            try:
                start = self._way.postures(hand, joints)[0]
                down = self._way.line(start, up, closed, everything)[::-1]
                stroke = self._way.line(start, push.shift, closed, rest)
                back = self._way.line(stroke[-1], -0.003 * unit(push.shift), closed, rest)
                rise = self._way.line(back[-1], up, closed, rest)
                return Plan((
                    Open("Close", closed),
                    self._way.free("Reach", joints, down[0], closed, everything, direct=True),
                    time_line(robot, "Approach", down, NEAR_SPEED, careful=True),
                    time_line(robot, "Push", stroke, PUSH_SPEED, careful=True),
                    time_line(robot, "Back off", back, PUSH_SPEED),
                    time_line(robot, "Retreat", rise, NEAR_SPEED),
                    self._way.free("Park", rise[-1], robot.home, closed, everything),
                ))  # fmt: skip
            except PlanError as error:
                reason = str(error)
        raise PlanError(f"The push cannot be made: {reason}. The arm has not moved.", reason)

    def withdraw(self, joints: Array, width: float, objects: Sequence[SceneObject]) -> Plan:
        """After a failed grip from above: straight up until clear of the objects, and then home."""
        around = Surroundings(tuple(map(Obstacle, objects)))
        for height in (0.02, 0.04, 0.06, 0.1):
            rise = straight_line(self._robot, joints, np.array([0, 0, height]))
            if rise is not None and self._checker.is_clear(rise[-1], width, around, FREE_MARGIN):
                home = self._way.free("Park", rise[-1], self._robot.home, width, around)
                return Plan(
                    (
                        Open("Let go", width),
                        time_line(self._robot, "Retreat", rise, NEAR_SPEED),
                        home,
                    )
                )
        return self.park(joints, width, objects)

    def _ranked(
        self, grasps: Sequence[Grasp], placements: Sequence[Placement]
    ) -> list[tuple[Grasp, Placement]]:
        """The pairs by cost, but last those that are unlikely to work, which is quick to tell."""
        pairs = list(product(grasps, placements))
        hands = np.array(
            [placement.motion.matrix @ grasp.pose.matrix for grasp, placement in pairs]
        )
        approach, outward = hands[:, :3, 2], unit(hands[:, :3, 3] * [1, 1, 0])
        backward = np.maximum(-(approach * outward).sum(axis=1) - 0.5, 0)
        awkward = backward + np.maximum(approach[:, 2], 0)  # An arm reaches outwards and down.
        costs = np.array([grasp.cost + placement.cost for grasp, placement in pairs])
        costs = (costs + 2 * awkward + 100 * self._checker.hits_the_cell(hands)).reshape(
            len(grasps), -1
        )
        # No one grasp may use up all the tries.
        costs += 10 * (costs.argsort(axis=1).argsort(axis=1) >= TRIES_PER_GRASP)
        return [pairs[index] for index in costs.ravel().argsort(kind="stable")]

    def _require_clear_start(self, joints: Array, width: float, around: Surroundings) -> None:
        gap = self._checker.gap(joints, width, around)
        if gap.distance < NEAR_MARGIN:
            raise PlanError(f"There is contact between {gap.between}. Back out by teleop first.")

    def _pick(
        self,
        grasp: Grasp,
        near: Array,
        target: Obstacle,
        rest: tuple[Obstacle, ...],
        clearance: float | None,
        odd: bool,
    ) -> _Pick:
        reaching = Surroundings((target, *rest))
        # Going straight up, a low object slides off the neighbours that it touches.
        beside = {
            obstacle.name
            for obstacle in rest
            if clearance and obstacle.top < target.top + clearance / 2
        }
        lifting = replace(_carrying(grasp, target, rest), resting_on=self._supports | beside)
        inward = -unit(grasp.pose.position * [1, 1, 0])
        lifts = [a * inward + [0, 0, b] for a, b in ([(0, clearance)] if clearance else LIFTS)]
        for joints in self._way.postures(grasp.pose, near, odd):
            try:
                return _Pick(
                    self._way.any_line(
                        joints, _back(grasp.pose, clearance), grasp.opening, reaching
                    ),
                    self._way.any_line(joints, lifts, grasp.opening, lifting),
                )
            except PlanError as error:
                failure = error
        raise failure

    def _place(
        self,
        grasp: Grasp,
        placement: Placement,
        near: Array,
        target: Obstacle,
        rest: tuple[Obstacle, ...],
        clearance: float | None,
    ) -> tuple[Array, Array]:
        """Two paths from the release: back the way the object came in, and the hand's retreat."""
        carrying = _carrying(grasp, target, rest)
        hand, width = placement.motion @ grasp.pose, placement.opening or grasp.opening
        for joints in self._way.postures(hand, near):
            try:
                if placement.slack:
                    self._way.line(
                        joints, -placement.slack * unit(placement.approach), width, carrying
                    )
                return (
                    self._way.line(joints, placement.approach, width, carrying),
                    self._way.any_line(joints, _back(hand, clearance), width, Surroundings(rest)),
                )
            except PlanError as error:
                failure = error
        raise failure

    def _join(
        self,
        goal: Goal,
        grasp: Grasp,
        placement: Placement,
        joints: Array,
        pick: _Pick,
        place: tuple[Array, Array],
        target: Obstacle,
        rest: tuple[Obstacle, ...],
    ) -> Plan:
        robot, width, direct = self._robot, grasp.opening, goal.clearance is not None
        steps = (
            Open("Open", width),
            self._way.free(
                "Reach", joints, pick.back[-1], width, Surroundings((target, *rest)), direct
            ),
            time_line(robot, "Approach", pick.back[::-1], NEAR_SPEED, careful=True),
            Close("Grasp", goal.force),
            time_line(robot, "Lift", pick.lift, 2 * NEAR_SPEED),
            *self._put_down(goal, grasp, placement, pick.lift[-1], place, target, rest),
        )
        return Plan(steps, grasp, placement)

    def _put_down(
        self,
        goal: Goal,
        grasp: Grasp,
        placement: Placement,
        joints: Array,
        place: tuple[Array, Array],
        target: Obstacle,
        rest: tuple[Obstacle, ...],
    ) -> tuple[Step, ...]:
        robot, width, (entry, retreat) = self._robot, grasp.opening, place
        placed = Obstacle(SceneObject(target.name, placement.motion.apply(target.points)))
        release, direct = placement.opening or width, goal.clearance is not None
        place_it = time_line(robot, "Place", entry[::-1], NEAR_SPEED, careful=True)
        return (
            self._way.free(
                "Carry", joints, entry[-1], width, _carrying(grasp, target, rest), direct
            ),
            replace(place_it, give=placement.give),
            Open("Release", release),
            time_line(robot, "Retreat", retreat, NEAR_SPEED),
            self._way.free("Park", retreat[-1], robot.home, release, Surroundings((placed, *rest))),
        )


def _back(hand: Pose, clearance: float | None) -> list[Array]:
    return [-length * hand.rotation[:, 2] for length in ([clearance] if clearance else APPROACHES)]


def _target(goal: Goal) -> Obstacle:
    return Obstacle(goal.target if goal.body is None else SceneObject(goal.target.name, goal.body))


def _carrying(grasp: Grasp, target: Obstacle, rest: tuple[Obstacle, ...]) -> Surroundings:
    return Surroundings(rest, grasp.pose.inverse().apply(target.points))
