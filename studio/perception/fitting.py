"""Measures the bench: the table's plane from points, and the fingertips from touches."""

from collections.abc import Sequence

import numpy as np

from studio.core.arrays import Array, unit
from studio.core.errors import InputError
from studio.core.pose import Pose

BAND = 0.005
LEAST_SPREAD = 0.02  # as a standard deviation, along the table's narrower direction
LEAST_TILT = np.radians(8)


def fit_plane(points: Array, towards: Array) -> tuple[Pose, float]:
    """The plane with the most points on it, and their RMS distance from it.

    The frame has +z on the side of `towards`, and is otherwise as near to the points' as can be.
    """
    if len(points) < 3:
        raise InputError("A plane needs three points or more.")
    rng = np.random.default_rng(0)
    sample = points[rng.permutation(len(points))[:3000]]
    a, b, c = sample[np.array([rng.choice(len(sample), 3, replace=False) for _ in range(200)]).T]
    normals = unit(np.cross(b - a, c - a))
    votes = np.abs(sample @ normals.T - (a * normals).sum(axis=1)) < BAND
    flat = sample[votes[:, (votes.sum(axis=0) * normals.any(axis=1)).argmax()]]
    for _ in range(2):
        middle, (spreads, axes) = flat.mean(axis=0), np.linalg.eigh(np.cov(flat.T, bias=True))
        flat = sample[np.abs((sample - middle) @ axes[:, 0]) < BAND]
    if spreads[1] < LEAST_SPREAD**2:
        raise InputError("The points lie too nearly on one line. Spread them over the table.")
    up = axes[:, 0] * np.sign((towards - middle) @ axes[:, 0])
    return Pose.from_axes(up * (middle @ up), (1, 0, 0), up), float(np.sqrt(max(spreads[0], 0)))


def fit_pivot(hands: Sequence[Pose]) -> tuple[Array, float]:
    """The point of the hand that stayed in one place through these poses, and the RMS miss."""
    rotations = np.array([hand.rotation for hand in hands]).reshape(-1, 3, 3)
    if len(hands) < 4:
        raise InputError(
            "Touch the same point four times or more, with the hand tilted differently."
        )
    turns = (rotations - rotations.mean(axis=0)).reshape(-1, 3)
    if np.linalg.svd(turns, compute_uv=False)[-1] / np.sqrt(len(hands)) < LEAST_TILT:
        raise InputError(
            "The touches are too alike. Tilt the hand by 20° or more, in two directions."
        )
    positions = np.array([hand.position for hand in hands])
    shifts = (positions.mean(axis=0) - positions).ravel()
    point = np.linalg.lstsq(turns, shifts)[0]
    return point, float(np.linalg.norm(turns @ point - shifts) / np.sqrt(len(hands)))
