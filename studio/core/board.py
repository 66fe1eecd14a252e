"""The calibration board's measures, and what is kept of a look at it."""

from dataclasses import dataclass

from studio.core.arrays import Array, Indices
from studio.core.frame import Calibration
from studio.core.pose import Pose

SQUARES = 5, 4
SQUARE = 0.04  # as printed at 100%


@dataclass(frozen=True, eq=False)
class Sighting:
    """The board in one frame."""

    hand: Pose
    lens: Calibration
    ids: Indices  # (N,) of its inner corners
    pixels: Array  # (N, 2)


@dataclass(frozen=True, eq=False)
class HandEye:
    """`camera` is in the world, or for a wrist camera, in the hand frame."""

    camera: Calibration
    residuals: tuple[float, ...]  # RMS metres at the board, for each sighting
    doubt: float  # the standard error of the camera's position
