"""Cleans a stereo camera's depth, and takes out some of its calibration error."""

from collections.abc import Sequence

import cv2
import numpy as np

from studio.core.arrays import Array
from studio.core.convex import Convex
from studio.core.pose import Pose

_NEAR, _LEAST_POINTS, _STEP = 0.007, 100, 1e-4


def denoised(depth: Array, noise: float) -> Array:
    """Without flying pixels, and smoothed within surfaces. `noise` is the depth's, in metres."""
    depth = np.nan_to_num(depth, posinf=0).astype(np.float32)
    # A flying pixel has hardly a neighbour at its own depth. One on a thin handle has several.
    padded, (height, width) = np.pad(depth, 1), depth.shape
    company = sum(
        np.abs(padded[row : row + height, column : column + width] - depth) < 0.003 + 2 * noise
        for row in range(3)
        for column in range(3)
    )
    depth[np.asarray(company) < 5] = 0
    smooth = cv2.bilateralFilter(depth, 5, 0.002 + 2 * noise, 3)
    return np.where(depth > 0, smooth, 0).astype(np.float32)


def alignment(points: Array, solids: Sequence[Convex]) -> Pose:
    """The slide and turn on the table that fits one view's points to the fixtures' `solids`."""

    def gaps(spots: Array) -> Array:
        return np.asarray(np.min([solid.distance(spots, 2 * _NEAR) for solid in solids], axis=0))

    def levers(spots: Array) -> Array:  # (N, 3, 3): how each moves with x, y and a turn
        turn = np.cross((0, 0, 2), spots - middle)
        return np.stack(np.broadcast_arrays(np.eye(3)[0], np.eye(3)[1], turn), axis=-1)

    sample = points[::3]
    if not solids or len(sample := sample[np.abs(gaps(sample)) < _NEAR]) < _LEAST_POINTS:
        return Pose()
    middle, change = sample.mean(axis=0), np.zeros(3)
    for _ in range(4):
        moved = sample + levers(sample) @ change
        off = gaps(moved)
        normals = np.stack([gaps(moved + _STEP * axis) - off for axis in np.eye(3)], -1) / _STEP
        rows, weights = (
            np.einsum("ni,nij->nj", normals, levers(sample)),
            1 / (1 + (off / 0.002) ** 2),
        )
        prior = np.diag([10, 10, 30])  # as many points' worth of trust in the calibration
        change -= np.linalg.solve(
            rows.T * weights @ rows + prior, rows.T * weights @ off + prior @ change
        )
    x, y, turn = change
    return Pose.of(middle + np.array([x, y, 0])) @ Pose.turn((0, 0, 2 * turn)) @ Pose.of(-middle)
