"""Lets a straight move give way to what it brushes, as a handle does the tip of its peg."""

import numpy as np

from studio.core.arrays import Array, unit
from studio.core.plan import Move
from studio.motion.ik import joint_step
from studio.motion.robot import Robot

TOUCH = 5.0  # newtons: more than an arm's own estimate wanders
SPEED = 0.04
CREEP = 0.15  # of the move's own speed, while it touches


def _at_most(vector: Array, length: float) -> Array:
    return vector * (length / max(float(np.linalg.norm(vector)), length))


class Yielding:
    """The hand slides across its way, with the force and by at most the move's `give`."""

    def __init__(self, robot: Robot, move: Move, tare: Array, period: float) -> None:
        start, end = (robot.hand(move.joints[index]).position for index in (0, -1))
        self._robot, self._give, self._tare, self._period = robot, move.give, tare, period
        self._way = unit(end - start)
        self._shift: Array = np.zeros(3)

    def feel(self, wrench: Array) -> bool:
        """Take this tick's load. True if the move should creep."""
        force = (wrench - self._tare)[:3]
        if not self._give or not np.linalg.norm(force) > TOUCH:
            return False
        across = force - (force @ self._way) * self._way
        shift = self._shift + SPEED * self._period * _at_most(across / TOUCH, 1)
        self._shift = _at_most(shift, self._give)
        return True

    def aside(self, joints: Array) -> Array:
        """The planned joints, with the hand shifted as far as it has given way."""
        if not self._shift.any():
            return joints
        jacobian = self._robot.hand_and_jacobian(joints[None])[1][0]
        return joints + joint_step(jacobian, np.r_[self._shift, 0, 0, 0])
