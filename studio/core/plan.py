"""What the planner hands to the control loop."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from studio.core.arrays import Array, thin
from studio.core.goal import Grasp, Placement
from studio.core.scene import SceneObject


@dataclass(frozen=True, eq=False)
class Move:
    """Joint positions over time, at full speed, from rest to rest."""

    label: str
    times: Array  # (T,), from 0
    joints: Array  # (T, J)
    careful: bool = False  # It may meet something, and stops at a light load.
    give: float = 0.0  # how far the hand may be pushed across its straight way

    @property
    def duration(self) -> float:
        return float(self.times[-1])

    def at(self, time: float) -> Array:
        return np.array([np.interp(time, self.times, column) for column in self.joints.T])


@dataclass(frozen=True)
class Open:
    """Move the fingers to `width`."""

    label: str
    width: float


@dataclass(frozen=True)
class Close:
    """Close the fingers on something and keep squeezing with `force` newtons."""

    label: str
    force: float


Step = Move | Open | Close


@dataclass(frozen=True, eq=False)
class Moment:
    """Where a plan stands at some time."""

    label: str
    joints: Array
    width: float
    grasped: bool  # the object has been picked up by now
    released: bool  # and put down


@dataclass(frozen=True, eq=False)
class Plan:
    """Steps to run in order, and for a pick and place, the pair that they carry out."""

    steps: tuple[Step, ...]
    grasp: Grasp | None = None
    placement: Placement | None = None
    rehearsed: str = ""  # the stamp of the workcell in which it was

    @property
    def moves(self) -> list[Move]:
        return [step for step in self.steps if isinstance(step, Move)]

    @property
    def duration(self) -> float:
        """Seconds of arm motion at full speed."""
        return sum(move.duration for move in self.moves)

    def at(self, time: float, width: float) -> Moment:
        """The state after `time` seconds of arm motion, with the fingers at `width` at first."""
        grasped = released = False
        last = self.moves[-1]
        for step in self.steps:
            if isinstance(step, Close):
                grasped = True
            elif isinstance(step, Open):
                width, released = step.width, grasped
            elif time <= step.duration or step is last:
                return Moment(step.label, step.at(time), width, grasped, released)
            else:
                time -= step.duration
        raise AssertionError("the last move always returns")


@dataclass(frozen=True, eq=False)
class Expected:
    """The points that the cameras may see while a plan runs, besides the arm and the workcell."""

    carried: Array = field(default_factory=lambda: np.zeros((0, 3)))  # in the hand frame
    displaced: Array = field(default_factory=lambda: np.zeros((0, 3)))  # where things will be put
    obstacles: Array = field(default_factory=lambda: np.zeros((0, 3)))

    def among(self, obstacles: Sequence[SceneObject]) -> "Expected":
        points = np.vstack([self.obstacles, *(item.points for item in obstacles)])
        return replace(self, obstacles=thin(points, 0.008))
