"""Steers the hand straight at a teleop goal, within the acceleration limits."""

import numpy as np

from studio.core.arrays import Array
from studio.core.errors import MotionError
from studio.core.pose import Pose, twist_between
from studio.motion.ik import joint_step
from studio.motion.robot import Robot

SPEED, TURN, GAIN = 0.2, 1.0, 14.0
LEAST_AGILITY = 0.04  # the Jacobian's smallest singular value


class Steering:
    """One pursuit, from rest."""

    def __init__(self, robot: Robot, period: float) -> None:
        self._robot, self._period = robot, period
        self._velocity: Array = 0 * robot.home
        self._agility = 0.0

    def step(self, joints: Array, goal: Pose, share: float) -> Array | None:
        """The next joint target at this share of full speed, or None once it is there."""
        robot, period = self._robot, self._period
        hand, jacobian = robot.hand_and_jacobian(joints)
        error = twist_between(hand, goal.matrix)
        if len(joints) < 6:  # One turn is beyond it: give that up, and never the position.
            spare = np.linalg.svd(jacobian[:3])[2][3:].T
            moving = np.linalg.pinv(jacobian[:3]) @ error[:3]
            turning = np.linalg.lstsq(jacobian[3:] @ spare, error[3:] - jacobian[3:] @ moving)[0]
            error = jacobian @ (moving + spare @ turning)
        shift, turn = np.linalg.norm(error.reshape(2, 3), axis=1)
        if shift < 5e-5 and turn < 5e-4:
            return None
        wanted = joint_step(
            jacobian, error / max(shift / SPEED / share, turn / TURN / share, 1 / GAIN)
        )
        # Stopping short of a singularity keeps the way back open.
        was, self._agility = self._agility, float(np.linalg.svd(jacobian, compute_uv=False)[-1])
        if self._agility < min(LEAST_AGILITY, was):
            raise MotionError("That is at the edge of the arm's reach.")
        wanted /= max(1, np.abs(wanted / (0.5 * robot.velocity)).max())
        change = wanted - self._velocity
        change /= max(1, np.abs(change / (0.8 * robot.acceleration * period)).max())
        self._velocity = self._velocity + change
        return joints + self._velocity * period
