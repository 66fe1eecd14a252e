"""One arm's control loop, a tick at a time. It never waits for anything."""

from collections import deque
from collections.abc import Iterator

import numpy as np

from studio.control import commands as asked
from studio.control.commands import Command, Nudge, Reach, Run, Status
from studio.control.fingers import Fingers
from studio.control.governor import Governor
from studio.control.steering import Steering
from studio.control.yielding import CREEP, Yielding
from studio.core.arrays import Array, unit
from studio.core.errors import MotionError
from studio.core.plan import Move, Open, Plan
from studio.core.pose import Pose
from studio.devices.arm import Arm
from studio.motion.robot import Robot

PERIOD = 1 / 120
START_TOLERANCE = 0.02
SLOWEST, FIRST_SPEED = 0.05, 0.1
BACK_OUT = 0.02
HANDLED = 0.06  # radians: an idle arm this far from its last target was moved from outside
SETTLING = 0.5  # after a hold, while a real arm slows down
STALE = 1.0  # since the cameras last found a running plan's way clear
BLIND = "The cameras have given no fresh picture for a second."
STILL = 5e-4
AT_REST = 0.15


class Controller:
    """Runs one activity at a time: a plan, or the pursuit of a teleop goal."""

    def __init__(self, arm: Arm, governor: Governor) -> None:
        self._arm, self.governor = arm, governor
        self._speed = self._rate = 1.0  # as asked for, and as ramped so far
        self._stopped = self._fault = ""
        self._paused = self._stepping = False
        self._handled, self.stale = 0, STALE
        self.restart()

    def restart(self) -> None:
        """Take the arm as it is found, with nothing under way. The latch stays as it is."""
        self._state = self._arm.read()
        self._commanded, self._fingers = self._state.joints, Fingers(self._arm, self._robot, PERIOD)
        self._activity: Iterator[None] | None = None
        self._goal: Pose | None = None  # set during teleop only
        self._heading: Array = np.zeros(3)  # of the hand's last motion
        self._step, self._number, self._progress, self._problem = "", 0, 0.0, ""
        self._settled_at, self._cleared_at, self._following = 0.0, -np.inf, False

    @property
    def busy(self) -> bool:
        return self._activity is not None

    def stop(self, reason: str) -> None:
        """Hold at once, and refuse all motion until `Resume`."""
        self._stopped, self._paused, self._stepping = self._stopped or reason, False, False
        self._end(self._stopped if self.busy else self._problem)

    def submit(self, command: Command) -> None:
        match command:
            case asked.Halt():
                self._end("The motion was cancelled." if self.busy and not self._goal else "")
            case asked.Alarm(reason):
                self.stop(reason)
            case asked.Resume():
                self._stopped = self._problem = ""
            case asked.SetSpeed(share):
                self._speed = float(np.clip(np.nan_to_num(share), SLOWEST, 1))
            case asked.Guard():
                self.governor.guard(command)
            case asked.Clear(time):
                self._cleared_at = time if time <= self._state.time else -np.inf
            case asked.Pause(paused, one_step):
                self._paused, self._stepping = paused, one_step
            case asked.Enable():
                if not self._state.enabled:
                    self._speed = self._rate = FIRST_SPEED
                    self._problem = ""
                    self._arm.enable()
            case asked.Release():
                self._release()
            case asked.BackOut() | asked.LetGo():
                self._relieve(command)
            case _:
                self._begin(command)

    def tick(self) -> Status:
        self._state = state = self._arm.read()
        self._rate += float(np.clip(self._speed - self._rate, -2 * PERIOD, 2 * PERIOD))
        if state.fault not in ("", self._fault):
            self.stop(state.fault)
        self._fault = state.fault
        if self._fingers.slipped(state):
            self._end("The grip was lost: the object slipped out of the fingers.")
        if self._activity is None or state.guided:
            self._follow_the_arm()
        if self._activity is not None:
            try:
                next(self._activity)
            except StopIteration:
                self._activity, self._goal, self._step = None, None, ""
            except MotionError as error:
                self._end(str(error))
        return Status(
            state.time, state.joints, self._commanded, self._robot.hand(state.joints), state.width,
            self._fingers.grip, self.busy, self._step, self._progress, self._problem, self._stopped,
            state.enabled, state.changing, state.fault, self._paused, self._speed, self._number,
            self._handled, float(np.linalg.norm(state.wrench[:3])), state.held_at,
        )  # fmt: skip

    @property
    def _robot(self) -> Robot:
        return self.governor.robot

    def _follow_the_arm(self) -> None:
        """Wherever something else has taken the arm, the next motion starts from there."""
        state = self._state
        if state.time < self._settled_at:
            self._commanded = state.joints
            return
        free = state.guided or not state.enabled
        moved = np.abs(state.joints - self._commanded).max() > (0.005 if free else HANDLED)
        if moved:
            self._handled += not self._following
            self._commanded, self._following = state.joints, True
        self._following &= free

    def _end(self, problem: str) -> None:
        self._arm.hold()
        self._state = self._arm.read()
        self._fingers.halt(self._state)
        self._commanded, self._settled_at = self._state.joints, self._state.time + SETTLING
        self._activity, self._goal, self._step, self._problem = None, None, "", problem

    def _release(self) -> None:
        rest = self._robot.rest
        if self.busy:
            return
        if rest is not None and np.abs(self._state.joints - rest)[1:].max() > AT_REST:
            self._problem = "Without torque the arm would fall. Take it to its rest first."
        else:
            self._problem = ""
            self._arm.release()

    def _relieve(self, command: asked.BackOut | asked.LetGo) -> None:
        """The two motions that a latched stop allows. It stays latched."""
        if self.busy:
            return
        self._problem = "" if self._state.enabled else "The arm is not armed."
        if self._problem:
            return
        if isinstance(command, asked.LetGo):
            self._activity = self._run(Plan((Open("Let go", self._robot.max_width),)))
        else:
            self._goal = Pose.of(-BACK_OUT * self._heading) @ self._robot.hand(self._commanded)
            self._activity = self._pursue(backing_out=True)

    def _begin(self, command: Run | Nudge | Reach) -> None:
        if self._stopped or not self._state.enabled:
            why = f"{self._stopped} Press Resume first." if self._stopped else "Arm it first."
            self._problem = why
            return
        if self.busy and self._goal is None:
            return  # A running plan is never disturbed by a key.
        self._problem = ""
        if isinstance(command, Run):
            if self._goal:
                self._arm.servo(self._commanded, 0 * self._commanded)
            self._activity, self._goal = self._run(command.plan), None
            return
        goal = command.pose if isinstance(command, Reach) else self._nudged(command)
        if goal is None or not np.isfinite(goal.matrix).all():
            self._end("The teleop target is not a set of finite numbers.")
            return
        self._activity, self._goal = self._activity or self._pursue(), goal

    def _nudged(self, nudge: Nudge) -> Pose | None:
        if nudge.twist.shape != (6,) or not np.isfinite(nudge.twist).all():
            return None
        start = self._goal if self._goal and not nudge.repeat else self._robot.hand(self._commanded)
        twist = nudge.twist.reshape(2, 3).clip(-1e3, 1e3)
        return start.moved(twist @ start.rotation.T if nudge.tool_frame else twist)

    def _send(self, target: Array, backing_out: bool = False) -> None:
        self.governor.check(self._state, self._commanded, target, teleop=self._goal is not None)
        self._arm.servo(self._commanded, (target - self._commanded) / PERIOD)
        shift = self._robot.hand(target).position - self._robot.hand(self._commanded).position
        if not backing_out and shift @ shift > 1e-12:
            self._heading = unit(shift)
        self._commanded = target

    def _pursue(self, backing_out: bool = False) -> Iterator[None]:
        steering, self._step = (
            Steering(self._robot, PERIOD),
            "Back out" if backing_out else "Teleop",
        )
        while self._goal is not None:
            share = FIRST_SPEED if backing_out else self._rate
            if (target := steering.step(self._commanded, self._goal, share)) is None:
                break
            self._send(target, backing_out)
            yield
        self._arm.servo(self._commanded, 0 * self._commanded)

    def _run(self, plan: Plan) -> Iterator[None]:
        self._progress = elapsed = 0.0
        self.governor.check_plan(plan)
        if (
            plan.moves
            and np.abs(plan.moves[0].joints[0] - self._state.joints).max() > START_TOLERANCE
        ):
            raise MotionError("The arm has moved since this plan was made. Plan again.")
        for number, step in enumerate(plan.steps):
            self._number, self._step = number, step.label
            while self._paused and plan.moves:
                yield
            if isinstance(step, Move):
                for time in self._follow(step):
                    self._progress = (elapsed + time) / plan.duration
                    yield
                elapsed += step.duration
            else:
                yield from self._fingers.work(step, lambda: self._state)
            self._paused |= self._stepping

    def _follow(self, move: Move) -> Iterator[float]:
        time, flow, offset = 0.0, 1.0, self._commanded - move.joints[0]
        self.governor.begin(self._state, move.careful)
        yielding = Yielding(self._robot, move, self._state.wrench, PERIOD)
        while time < move.duration:
            flow = float(np.clip(flow + (-3 if self._paused else 3) * PERIOD, 0, 1))
            if flow and yielding.feel(self._state.wrench):
                flow = min(flow, max(flow / 2, CREEP))
            time = min(time + flow * self._rate * PERIOD, move.duration)
            try:
                if self.governor.watched and not self._state.time - self._cleared_at < self.stale:
                    raise MotionError(BLIND)
                self._send(yielding.aside(move.at(time)) + offset * (1 - time / move.duration))
            except MotionError as error:
                self._stopped = str(error)  # A checked plan went wrong: a person should look.
                raise
            yield time
        self._arm.servo(self._commanded, 0 * self._commanded)
        recent = deque[Array](maxlen=10)
        for _ in range(round(1 / PERIOD) * self.governor.cell.live):  # A real arm arrives late.
            recent.append(self._state.joints)
            if len(recent) == recent.maxlen and np.ptp(recent, axis=0).max() < STILL:
                break
            yield time
