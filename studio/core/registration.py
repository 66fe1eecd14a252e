"""Lays one set of points over another."""

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from studio.core.arrays import Array, Mask
from studio.core.pose import Pose


def normals_of(tree: KDTree, points: Array, neighbours: int = 10) -> tuple[Array, Mask]:
    """The surface's normal, of either sign, near each of `points`, and whether it is flat there."""
    around = tree.data[tree.query(points, k=min(neighbours, tree.n))[1]]
    around = around - around.mean(axis=1, keepdims=True)
    spreads, axes = np.linalg.eigh(around.swapaxes(1, 2) @ around)
    return axes[..., 0], spreads[:, 0] < 0.08 * spreads[:, 1]


def register(
    points: Array, onto: KDTree, start: Pose, reach: float, rounds: int = 8
) -> tuple[Pose, float]:
    """The motion that carries `points` onto a surface, and the mean gap that is left.

    Point-to-plane ICP from `start`. Pairs over `reach` apart are ignored, and that narrows as it
    goes. It is damped, so a motion that the surface cannot show, such as a bottle's spin, stays 0.
    """
    motion = start
    for limit in np.geomspace(reach, min(reach, 0.005), rounds):
        moved = motion.apply(points)
        gaps, nearest = map(np.asarray, onto.query(moved))
        middle, partners = moved.mean(axis=0), onto.data[nearest]
        normals, weights = normals_of(onto, partners)[0], 1 / (1 + (2 * gaps / limit) ** 4)
        rows = np.c_[normals, np.cross(moved - middle, normals) / 0.05]
        pulls = ((partners - moved) * normals).sum(axis=1)
        stiffness = rows.T * weights @ rows + 0.003 * (weights.sum() + 1) * np.eye(6)
        shift, turn = np.linalg.solve(stiffness, rows.T * weights @ pulls).reshape(2, 3)
        rotation = Rotation.from_rotvec(turn / 0.05).as_matrix()
        motion = Pose.of(middle + shift - rotation @ middle, rotation) @ motion
    return motion, float(np.mean(np.minimum(gaps, reach)))
