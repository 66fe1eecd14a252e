"""Learns where the hand really goes from where objects land, and aims off to match.

A low-cost arm repeats well but is off by several millimetres. That error is taken to vary linearly
over the mat, and is estimated by a Kalman filter. Closing fingers centre an object, so only the
part of the error at the pick that lies along the pads is carried to the place:

    landed - meant = e(place) - t_place (t_pick · e(pick))
"""

import numpy as np

from studio.core.arrays import Array
from studio.core.rect import Rect, axes, turn_between

OFFSET, SLOPE, TURN = 0.006, 0.02, 0.03  # expected beforehand: metres, metres a metre, radians
NOISE, TURN_NOISE = 0.0012, 0.015
MISHAP, TURN_MISHAP = 0.02, 0.12  # An object further off than this slipped or was knocked.


class Aim:
    """For one arm and one camera. Rectangles lie in the mat's plane."""

    def __init__(self, size: Array) -> None:
        self._middle = size / 2
        self._mean = np.zeros(7)  # the offset and slopes of x, those of y, and the turn
        self._covariance = np.diag([OFFSET, SLOPE, SLOPE] * 2 + [TURN]) ** 2

    @property
    def doubt(self) -> float:
        """How far off the hand may still be."""
        return 1.5 * float(np.sqrt(self._covariance[0, 0] + self._covariance[3, 3]))

    def error(self, point: Array) -> Array:
        offset: Array = self._field(point) @ self._mean
        return offset

    def commanded(self, rect: Rect) -> Rect:
        """Where to send the hand, for it to arrive at `rect`."""
        return rect.at(rect.centre - self.error(rect.centre), rect.yaw - self._mean[6])

    def learn(self, start: Rect, meant: Rect, landed: Rect, axis: int) -> None:
        """From a pick and place that was aimed with this estimate, gripped along `axis`."""
        missed = np.r_[landed.centre - meant.centre, turn_between(meant.yaw, landed.yaw)]
        if np.linalg.norm(missed[:2]) > MISHAP or abs(missed[2]) > TURN_MISHAP:
            return
        carried = np.outer(axes(meant)[1 - axis], axes(start)[1 - axis])
        sees = np.vstack(
            [self._field(meant.centre) - carried @ self._field(start.centre), np.eye(7)[6]]
        )
        spread = sees @ self._covariance @ sees.T + np.diag([NOISE, NOISE, TURN_NOISE]) ** 2
        gain = np.linalg.solve(spread, sees @ self._covariance).T
        self._mean = self._mean + gain @ missed
        self._covariance = self._covariance - gain @ sees @ self._covariance

    def _field(self, point: Array) -> Array:
        """(2, 7): from the estimate to the error at a point."""
        return np.column_stack([np.kron(np.eye(2), np.r_[1, point - self._middle]), np.zeros(2)])
