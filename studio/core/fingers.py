"""A gripper's fingertips, and the room that they need among small objects."""

from dataclasses import dataclass
from math import ceil

TIP_HEIGHT = 0.003  # over the table, while gripping
RELEASE = 0.001  # between each finger and the object, when letting go
MARGIN = 0.0018  # between a finger and anything else
TOLERANCE, TURN_TOLERANCE = 0.002, 0.05  # An object this near its target is in place.


@dataclass(frozen=True)
class Fingers:
    """Measured from an arm's description, over the part that goes between objects."""

    thickness: float  # of one finger, along the closing direction
    breadth: float
    min_width: float
    max_width: float
    tip: float  # how far they reach past the hand frame
    length: float  # from the tip to the palm

    @property
    def least_gap(self) -> float:
        """Between laid-out objects, in whole millimetres."""
        return ceil(1000 * (self.thickness + RELEASE + MARGIN + TOLERANCE) + 0.3) / 1000

    @property
    def tallest(self) -> float:
        return self.length + TIP_HEIGHT - 2 * MARGIN
