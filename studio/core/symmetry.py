"""Turns of a tool's frame that leave its contact with an object the same."""

import numpy as np

from studio.core.pose import Pose
from studio.core.workcell import ContactKind

HALF_TURN = Pose.turn((0, 0, np.pi))
GRIPPER_SYMMETRIES = (Pose(), HALF_TURN)


def fixture_symmetries(contact: ContactKind, step_degrees: int) -> list[tuple[Pose, float]]:
    """Each turn of the anchor frame, with how far it tips the object from the taught attitude.

    An object may swing about a peg, and take it from either side. It may spin on a surface.
    """
    if contact == "seat":
        return [(Pose(), 0.0)]
    angles = np.radians(np.arange(-180, 180, step_degrees) + 180 % step_degrees)
    if contact == "surface":
        return [(Pose.turn((0, 0, angle)), 0.0) for angle in angles]
    return [
        (Pose.turn((angle, 0, 0)) @ side, abs(float(angle)))
        for angle in angles
        for side in GRIPPER_SYMMETRIES
    ]
