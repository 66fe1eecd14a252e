"""One arm's control loop, a tick at a time. It never waits for anything."""

from collections import deque
from collections.abc import Iterator

import numpy as np

from studio.control.commands import (
    Command,
    Grip,
    Guard,
    Halt,
    Motion,
    Nudge,
    Reach,
    Resume,
    Run,
    SetSpeed,
    Status,
)  # fmt: skip
from studio.control.governor import Governor
from studio.core.arrays import Array
from studio.core.errors import MotionError
from studio.core.plan import Close, Move, Open, Plan
from studio.core.pose import Pose, twist_between
from studio.devices.arm import Arm
from studio.motion.ik import joint_step
from studio.motion.robot import Robot

PERIOD = 1 / 120
EMPTY = 0.001  # Fingers this near to closed hold nothing.
LET_GO = 0.002
START_TOLERANCE = 0.02
TELEOP_SPEED, TELEOP_TURN, TELEOP_GAIN = 0.2, 1.0, 14.0
LEAST_AGILITY = 0.04  # the Jacobian's smallest singular value
SLOWEST = 0.05


class Controller:
    """Runs one activity at a time: a plan, or the pursuit of a teleop goal."""

    def __init__(self, arm: Arm, robot: Robot, governor: Governor) -> None:
        self._arm, self._robot, self._governor = arm, robot, governor
        self._speed = self._rate = 1.0  # as asked for, and as ramped so far
        self._stopped, self._empty_width = "", robot.min_width + EMPTY
        self.restart()

    def restart(self) -> None:
        """Take the arm as it is found, with nothing under way. The latch stays as it is."""
        self._state = self._arm.read()
        self._commanded = self._state.joints
        self._activity: Iterator[None] | None = None
        self._goal: Pose | None = None  # set during teleop only
        self._grip, self._fingers_moving = Grip.OPEN, False
        self._step, self._progress, self._problem = "", 0.0, ""

    @property
    def busy(self) -> bool:
        return self._activity is not None

    def stop(self, reason: str) -> None:
        """Hold at once, and refuse all motion until `Resume`."""
        self._stopped = self._stopped or reason
        self._end(self._stopped if self.busy else self._problem)

    def submit(self, command: Command) -> None:
        match command:
            case Halt():
                self._end("The motion was cancelled." if self.busy and not self._goal else "")
            case Resume():
                self._stopped = self._problem = ""
            case SetSpeed(share):
                self._speed = float(np.clip(np.nan_to_num(share), SLOWEST, 1))
            case Guard():
                self._governor.guard(command)
            case _:
                self._begin(command)

    def tick(self) -> Status:
        self._state = state = self._arm.read()
        self._rate += float(np.clip(self._speed - self._rate, -2 * PERIOD, 2 * PERIOD))
        if self._grip is Grip.HOLDING and state.width < self._empty_width:
            self._grip = Grip.LOST
            self._end("The grip was lost: the object slipped out of the fingers.")
        if self._activity is not None:
            try:
                next(self._activity)
            except StopIteration:
                self._arm.servo(self._commanded, 0 * self._commanded)
                self._activity, self._goal, self._step = None, None, ""
            except MotionError as error:
                self._end(str(error))
        return Status(
            state.time, state.joints, self._commanded, self._robot.hand(state.joints), state.width,
            self._grip, self.busy, self._step, self._progress, self._problem, self._stopped,
        )  # fmt: skip

    def _end(self, problem: str) -> None:
        self._arm.hold()
        self._state = self._arm.read()
        if self._fingers_moving:
            self._arm.move_fingers(self._state.width)
            self._grip, self._fingers_moving = Grip.OPEN, False
        self._commanded = self._state.joints
        self._activity, self._goal, self._step, self._problem = None, None, "", problem

    def _begin(self, command: Motion) -> None:
        if self._stopped:
            self._problem = f"{self._stopped} Press Resume first."
            return
        if self.busy and self._goal is None:
            return  # A running plan is never disturbed by a key.
        self._problem = ""
        if isinstance(command, Run):
            self._arm.servo(self._commanded, 0 * self._commanded)
            self._activity, self._goal = self._run(command.plan), None
            return
        goal = command.pose if isinstance(command, Reach) else self._nudged(command)
        if goal is None or not np.isfinite(goal.matrix).all():
            self._end("The teleop target is not a set of finite numbers.")
            return
        self._activity, self._goal = self._activity or self._pursue(), goal

    def _nudged(self, nudge: Nudge) -> Pose | None:
        if not np.isfinite(nudge.twist).all():
            return None
        start = self._goal if self._goal and not nudge.repeat else self._robot.hand(self._commanded)
        twist = nudge.twist.reshape(2, 3)
        return start.moved(twist @ start.rotation.T if nudge.tool_frame else twist)

    def _send(self, target: Array) -> None:
        self._governor.check(self._state, self._commanded, target, teleop=self._goal is not None)
        self._arm.servo(self._commanded, (target - self._commanded) / PERIOD)
        self._commanded = target

    def _pursue(self) -> Iterator[None]:
        """Steer the hand straight at the teleop goal, within the acceleration limits."""
        robot, velocity, agility = self._robot, 0 * self._commanded, 0.0
        self._step = "Teleop"
        while self._goal is not None:
            hand, jacobian = robot.hand_and_jacobian(self._commanded)
            error = twist_between(hand, self._goal.matrix)
            shift, turn = np.linalg.norm(error.reshape(2, 3), axis=1)
            if shift < 5e-5 and turn < 5e-4:
                return
            seconds = max(shift / TELEOP_SPEED, turn / TELEOP_TURN) / self._rate
            twist = error / max(seconds, 1 / TELEOP_GAIN)
            wanted = joint_step(jacobian, twist)
            # Stopping short of a singularity keeps the way back open.
            was, agility = agility, float(np.linalg.svd(jacobian, compute_uv=False)[-1])
            if agility < min(LEAST_AGILITY, was):
                raise MotionError("That is at the edge of the arm's reach.")
            wanted /= max(1, np.abs(wanted / (0.5 * robot.velocity)).max())
            change = wanted - velocity
            velocity += change / max(1, np.abs(change / (0.8 * robot.acceleration * PERIOD)).max())
            self._send(self._commanded + velocity * PERIOD)
            yield

    def _run(self, plan: Plan) -> Iterator[None]:
        self._progress = elapsed = 0.0
        if plan.moves and np.abs(plan.moves[0].joints[0] - self._commanded).max() > START_TOLERANCE:
            raise MotionError("The arm has moved since this plan was made. Plan again.")
        for step in plan.steps:
            self._step = step.label
            if isinstance(step, Move):
                for time in self._follow(step):
                    self._progress = (elapsed + time) / plan.duration
                    yield
                elapsed += step.duration
            else:
                yield from self._work_fingers(step)

    def _follow(self, move: Move) -> Iterator[float]:
        time, offset = 0.0, self._commanded - move.joints[0]
        while time < move.duration:
            time = min(time + self._rate * PERIOD, move.duration)
            try:
                self._send(move.at(time) + offset * (1 - time / move.duration))
            except MotionError as error:
                self._stopped = str(error)  # A checked plan went wrong: a person should look.
                raise
            yield time
        self._arm.servo(self._commanded, 0 * self._commanded)

    def _work_fingers(self, step: Open | Close) -> Iterator[None]:
        if isinstance(step, Open):
            self._governor.check_fingers(width=step.width)
            # An object that is wider than it looked must still be let go of.
            least = self._state.width + LET_GO if self._grip is Grip.HOLDING else 0.0
            self._arm.move_fingers(min(max(step.width, least), self._robot.max_width))
            self._grip = Grip.OPEN
        else:
            self._governor.check_fingers(force=step.force)
            self._arm.squeeze(step.force)
            self._grip = Grip.CLOSING
        self._fingers_moving = True
        widths = deque[float](maxlen=round(0.2 / PERIOD))
        for _ in range(round(3 / PERIOD)):
            widths.append(self._state.width)
            if len(widths) == widths.maxlen and max(widths) - min(widths) < 3e-4:
                break
            yield
        self._fingers_moving = False
        if isinstance(step, Close):
            self._grip = Grip.HOLDING if self._state.width >= self._empty_width else Grip.MISSED
            if self._grip is Grip.MISSED:
                raise MotionError("The grasp missed: the fingers closed on nothing.")
