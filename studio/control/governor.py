"""The safety governor: every joint target passes here on its way to the arm."""

import numpy as np

from studio.control.commands import Guard
from studio.core.arrays import Array
from studio.core.errors import MotionError
from studio.core.plan import Close, Move, Open, Plan
from studio.core.workcell import Workcell
from studio.devices.arm import ArmState
from studio.motion.collision import REACH, CollisionChecker, Obstacle, Surroundings

MARGIN = 0.001
TELEOP_MARGIN = 0.003
TELEOP_FORCE = 15.0  # newtons; beyond it teleop can only back out
PLAN_FORCE = 80.0
MOST_GIVE = 0.005
_TICKS_OVER_FORCE = 8


class Governor:
    """Raises `MotionError` for a step that breaks a joint, speed, workspace or collision limit.

    A step that makes an existing violation smaller is allowed, so there is always a way out.
    """

    def __init__(self, cell: Workcell, checker: CollisionChecker, period: float) -> None:
        self.cell, self._checker, self._period = cell, checker, period
        self.robot = checker.robot
        self.watched = cell.live and bool(cell.cameras)  # Plans need the cameras' consent.
        self._ticks_pressing, self._most_force = 0, PLAN_FORCE
        self._tare: Array = np.zeros(3)
        self.guard(Guard())

    def guard(self, guard: Guard) -> None:
        self.guarded, obstacles = guard, tuple(map(Obstacle, guard.obstacles))
        self._planned = Surroundings(obstacles)
        touchable = frozenset([guard.fixture] if guard.fixture else [])
        self._teleop = Surroundings(obstacles, touchable=touchable)

    def check_plan(self, plan: Plan) -> None:
        """What can be told before it starts. Its every joint target is still checked."""
        robot = self.robot
        for step in plan.steps:
            if isinstance(step, Open) and not 0 <= step.width <= robot.max_width:
                raise MotionError(f"The fingers open from 0 to {1000 * robot.max_width:.0f} mm.")
            if isinstance(step, Close) and not 0 < step.force <= robot.max_force:
                raise MotionError(f"The grip force must be up to {robot.max_force:.0f} N.")
            if isinstance(step, Move) and not (
                step.joints.shape == (len(step.times), len(robot.home))
                and len(step.times) > 1
                and np.isfinite(np.c_[step.times, step.joints]).all()
                and step.duration > 0
            ):
                raise MotionError("The plan is not a set of finite joint angles over time.")
            if isinstance(step, Move) and not 0 <= step.give <= MOST_GIVE:
                raise MotionError(f"A move may give way by up to {1000 * MOST_GIVE:.0f} mm.")
        if self.cell.live and plan.moves and plan.rehearsed != self.cell.stamp:
            raise MotionError("This plan was not rehearsed with the present setup. Plan again.")

    def begin(self, state: ArmState, careful: bool) -> None:
        """A planned move. The load that is there already, such as a held object's, is expected."""
        self._ticks_pressing, self._tare = 0, state.wrench[:3]
        self._most_force = self.robot.careful_force if careful else PLAN_FORCE

    def check(self, state: ArmState, current: Array, target: Array, teleop: bool) -> None:
        """Check the step from the `current` command to `target`."""
        robot = self.robot
        if target.shape != current.shape or not np.isfinite(target).all():
            raise MotionError("The joint target is not a set of finite numbers.")
        beyond = ((target < robot.lower) & (target < current)) | (
            (target > robot.upper) & (target > current)
        )
        if beyond.any():
            raise MotionError(f"Joint {beyond.argmax() + 1} is at its limit.")
        too_fast = np.abs(target - current) > robot.velocity * self._period
        if too_fast.any():
            raise MotionError(f"Joint {too_fast.argmax() + 1} would move too fast.")
        lag = np.abs(target - state.joints)
        if lag.max() > max(robot.tracking_limit, np.abs(current - state.joints).max()):
            raise MotionError(
                f"Joint {lag.argmax() + 1} is not following: something is in the way."
            )
        before, after = robot.hand(current), robot.hand(target)
        low, high = self.cell.workspace
        was_out, is_out = (
            np.linalg.norm(hand.position - np.clip(hand.position, low, high))
            for hand in (before, after)
        )
        if is_out > was_out:
            raise MotionError("The hand is at the edge of the workspace.")
        self._check_gaps(state.width, current, target, teleop)
        force = float(np.linalg.norm(state.wrench[:3] - (0 if teleop else self._tare)))
        if not teleop:
            self._ticks_pressing = self._ticks_pressing + 1 if force > self._most_force else 0
            if self._ticks_pressing > _TICKS_OVER_FORCE:
                self._ticks_pressing = 0
                raise MotionError(f"The arm met an unexpected load of {force:.0f} N.")
        elif force > TELEOP_FORCE:
            twist = before.twist_to(after)
            travel = np.linalg.norm(twist[:3]) + 0.1 * np.linalg.norm(twist[3:])
            if state.wrench @ twist < -TELEOP_FORCE * 0.5 * travel:
                raise MotionError("The hand is pressing on something. Back out.")

    def _check_gaps(self, width: float, current: Array, target: Array, teleop: bool) -> None:
        around, margin = (self._teleop, TELEOP_MARGIN) if teleop else (self._planned, MARGIN)
        tight = [gap for gap in self._checker.gaps(target, width, around) if gap.distance < margin]
        if not tight:
            return
        before: dict[str, float] = {}
        for gap in self._checker.gaps(current, width, around):
            before[gap.between] = min(gap.distance, before.get(gap.between, REACH))
        for gap in tight:
            if gap.distance < before.get(gap.between, REACH) - 2e-6:
                raise MotionError(f"Blocked: it would be a collision between {gap.between}.")
