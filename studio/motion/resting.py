"""The ways in which an object can lie on the table, judged from points on its surface."""

import numpy as np
from scipy.spatial import ConvexHull
from scipy.spatial.transform import Rotation

from studio.core.arrays import Array
from studio.core.pose import Pose

_DISTINCT = np.radians(20)  # between two rests
_ROUGH = 0.15  # a slope that it may roll down, as an oval or a one-handled body does
_ROUND = np.radians(range(0, 360, 30))
_TILTS = np.c_[0.1 * np.cos(_ROUND), 0.1 * np.sin(_ROUND), np.full(len(_ROUND), np.sqrt(0.99))]


def rests(points: Array, middle: Array) -> list[Pose]:
    """Motions that lay the points on z = 0 with their centre of mass, `middle`, over the origin.

    Each puts down a face of the hull from which no tilt lowers `middle` much, the lowest first.
    """
    hull = ConvexHull(points - middle)
    corners, downs, heights = (
        hull.points[hull.vertices],
        hull.equations[:, :3],
        -hull.equations[:, 3],
    )
    kept: list[Array] = []
    motions = []
    for face in heights.argsort():
        if any(downs[face] @ other > np.cos(_DISTINCT) for other in kept):
            continue
        turn = Rotation.align_vectors((0, 0, -1), downs[face])[0].as_matrix()
        tilted = (-corners @ turn.T @ _TILTS.T).max(axis=0)
        if tilted.min() > heights[face] * (1 - 0.1 * _ROUGH):
            kept.append(downs[face])
            motions.append(Pose.of((0, 0, heights[face]), turn) @ Pose.of(-middle))
    return motions
