"""Works the fingers, and tells from their width what they hold."""

from collections import deque
from collections.abc import Callable, Iterator

from studio.control.commands import Grip
from studio.core.errors import MotionError
from studio.core.plan import Close, Open
from studio.devices.arm import Arm, ArmState
from studio.motion.robot import Robot

EMPTY = 0.001  # Fingers this near to closed hold nothing.
LET_GO = 0.002
STILL, PATIENCE = 0.2, 5.0  # seconds


class Fingers:
    def __init__(self, arm: Arm, robot: Robot, period: float) -> None:
        self._arm, self._robot, self._period, self._moving = arm, robot, period, False
        state = arm.read()
        self.grip = Grip.HOLDING if state.gripping and not self._empty(state) else Grip.OPEN

    def slipped(self, state: ArmState) -> bool:
        """True once, when what they held has gone."""
        if lost := self.grip is Grip.HOLDING and self._empty(state):
            self.grip = Grip.LOST
        return lost

    def halt(self, state: ArmState) -> None:
        """End a motion of theirs. A grip that has been made is kept."""
        if self._moving:
            self._arm.move_fingers(state.width)
            self.grip, self._moving = Grip.OPEN, False

    def work(self, step: Open | Close, state: Callable[[], ArmState]) -> Iterator[None]:
        if isinstance(step, Open):
            # An object that is wider than it looked must still be let go of.
            least = state().width + LET_GO if self.grip is Grip.HOLDING else 0.0
            self._arm.move_fingers(min(max(step.width, least), self._robot.max_width))
            self.grip = Grip.OPEN
        else:
            self._arm.squeeze(step.force)
            self.grip = Grip.CLOSING
        self._moving, size = True, round(STILL / self._period)
        widths = deque[float](maxlen=size)
        for _ in range(round(PATIENCE / self._period)):
            widths.append(state().width)
            if (
                len(widths) == size
                and max(widths) - min(widths) < 3e-4
                and not state().fingers_busy
            ):
                break
            yield
        else:
            if state().fingers_busy:
                raise MotionError("The fingers did not get there: something is in their way.")
        self._moving = False
        if isinstance(step, Close):
            self.grip = Grip.MISSED if self._empty(state()) else Grip.HOLDING
            if self.grip is Grip.MISSED:
                raise MotionError("The grasp missed: the fingers closed on nothing.")

    def _empty(self, state: ArmState) -> bool:
        return state.width < self._robot.min_width + EMPTY
