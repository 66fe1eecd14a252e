"""Lays one set of points over another."""

import numpy as np
from scipy.linalg import block_diag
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
    points: Array,
    onto: KDTree,
    start: Pose,
    reach: float,
    rounds: int = 8,
    tether: tuple[Pose, Array] | None = None,
) -> tuple[Pose, float]:
    """The motion that carries `points` onto a surface, and the mean gap that is left.

    Point-to-plane ICP from `start`. Pairs over `reach` apart are ignored, and that narrows as it
    goes. It is damped, so a motion that the surface cannot show, such as a bottle's spin, stays 0.
    A `tether` resists its frame's shift along each of its axes, as that share of the points would.
    """
    motion = start
    frame, resistance = tether or (Pose.of(points.mean(axis=0)), np.zeros(3))
    spring = block_diag(frame.rotation * resistance @ frame.rotation.T, np.zeros((3, 3)))
    for limit in np.geomspace(reach, min(reach, 0.005), rounds):
        moved, pivot = motion.apply(points), motion.apply(frame.position)
        gaps, nearest = map(np.asarray, onto.query(moved))
        partners = onto.data[nearest]
        normals, weights = normals_of(onto, partners)[0], 1 / (1 + (2 * gaps / limit) ** 4)
        rows = np.c_[normals, np.cross(moved - pivot, normals) / 0.05]
        weighted = rows.T * weights / (weights.sum() + 1)
        pull = weighted @ ((partners - moved) * normals).sum(axis=1)
        pull -= spring[:, :3] @ (pivot - frame.position)
        stiffness = weighted @ rows + spring + 0.003 * np.eye(6)
        shift, turn = np.linalg.solve(stiffness, pull).reshape(2, 3)
        rotation = Rotation.from_rotvec(turn / 0.05).as_matrix()
        motion = Pose.of(pivot + shift - rotation @ pivot, rotation) @ motion
    return motion, float(np.mean(np.minimum(gaps, reach)))
