"""Follows an object through every grasp and release, from the arm's state alone."""

from dataclasses import dataclass, field, replace

import numpy as np

from studio.app.ticks import Tick
from studio.control.commands import Grip, Status
from studio.core.arrays import Array
from studio.core.pose import Pose

NEAR_OBJECT = 0.04  # A grasp farther than this from the object's points caught something else.


@dataclass(frozen=True, eq=False)
class Carry:
    """The object is taken to be rigid in the hand, and to stay where it is let go."""

    points: Array  # as the cameras saw them
    motion: Pose = field(default_factory=Pose)  # of the object, since then
    grasp: Pose | None = None  # the last successful one, in the frame of `points`
    width: float = 0.0
    holding: bool = False
    release: Pose | None = None  # the hand when it let go, unless it has grasped again
    slipped: bool = False

    def after(self, state: Status | Tick) -> "Carry":
        """Itself, if nothing has happened to the object."""
        holding = state.grip is Grip.HOLDING
        if holding and not self.holding:
            grasp = self.motion.inverse() @ state.hand
            if np.linalg.norm(self.points - grasp.position, axis=1).min() > NEAR_OBJECT:
                return self
            return replace(self, grasp=grasp, width=state.width, holding=True, release=None)
        if holding and self.grasp:
            return replace(self, motion=state.hand @ self.grasp.inverse())
        if self.holding and state.grip is Grip.LOST:
            return replace(self, holding=False, slipped=True)
        return replace(self, holding=False, release=state.hand) if self.holding else self
