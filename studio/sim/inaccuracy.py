"""The positioning error of a low-cost arm, which its own encoders do not show."""

import numpy as np
from numpy.random import Generator

from studio.core.arrays import Array
from studio.motion.robot import Robot

PLAY = 0.002  # radians in each joint: about 1 mm at the hand
TILT, TURN = np.radians(0.4), np.radians(1.0)


class Inaccuracy:
    """Joint offsets that put the hand `metres` off sideways at `posture`, and by other amounts
    elsewhere, in height too. Play in the gears adds a part that changes as the joints move."""

    def __init__(self, robot: Robot, posture: Array, metres: float, rng: Generator) -> None:
        heading, self._rng = rng.uniform(0, 2 * np.pi), rng
        shift = metres * np.array([np.cos(heading), np.sin(heading), 0])
        twist = np.r_[shift, rng.normal(size=3) * (TILT, TILT, TURN)]
        weights = np.array([100.0] * 3 + [1] * 3)
        jacobian = robot.hand_and_jacobian(posture)[1]
        self._bias = np.linalg.lstsq(weights[:, None] * jacobian, weights * twist)[0]
        self._play, self._last = np.zeros(len(posture)), posture

    @property
    def offsets(self) -> Array:
        """From what the encoders read to where the joints are."""
        total: Array = self._bias + self._play
        return total

    def follow(self, joints: Array) -> None:
        kept = np.exp(-np.abs(joints - self._last) / 0.3)
        fresh = PLAY * np.sqrt(1 - kept**2) * self._rng.normal(size=len(joints))
        self._play, self._last = kept * self._play + fresh, joints
