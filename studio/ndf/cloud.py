"""Checks a cloud and reduces it to what the network reads. No step depends on the pose."""

import fpsample
import numpy as np
from scipy.spatial import KDTree

from studio.core.arrays import Array
from studio.core.errors import InputError
from studio.core.seeds import SEEDS

MIN_POINTS = 50
SMALLEST, LARGEST = 0.015, 1.0  # an object's width, in metres
POOL = 8000  # Larger clouds are sampled down to this first, so their size costs little.


def _at_most(points: Array, count: int) -> Array:
    if len(points) <= count:
        return points
    return points[np.random.default_rng(SEEDS["search"]).choice(len(points), count, replace=False)]


def checked(cloud: Array) -> Array:
    """The finite points of one object in metres, or an error that says why it is not that."""
    if cloud.size == 0:
        raise InputError("The cloud is empty: it has no points.")
    if cloud.ndim != 2 or cloud.shape[1] != 3:
        raise InputError(f"A cloud is N×3 coordinates, but this one has the shape {cloud.shape}.")
    finite = np.isfinite(cloud[:, 0] + cloud[:, 1] + cloud[:, 2])
    points = np.asarray(cloud if finite.all() else cloud[finite], dtype=np.float64)
    if len(points) < MIN_POINTS <= len(cloud):
        raise InputError(
            f"{len(cloud) - len(points)} of the cloud's {len(cloud)} points are NaN or infinite, "
            f"which leaves fewer than the {MIN_POINTS} needed."
        )
    if len(points) < MIN_POINTS:
        raise InputError(f"The cloud has too few points: {len(points)}. It needs {MIN_POINTS}.")
    # Depth libraries write (0, 0, 0) where a pixel has no reading.
    read = (points[:, 0] != 0) | (points[:, 1] != 0) | (points[:, 2] != 0)
    if MIN_POINTS <= read.sum() < len(points):
        points = points[read]
    some = _at_most(points, 2000)
    width = 2 * np.quantile(np.linalg.norm(some - np.median(some, axis=0), axis=1), 0.9)
    if width > LARGEST:
        unit = "millimetres" if width > 30 else "centimetres" if width > 3 else None
        cause = f"it seems to be in {unit}" if unit else "it seems to hold more than one object"
        raise InputError(
            f"The cloud is {width:.1f} units across, so {cause}. Give one object, in metres."
        )
    if width < SMALLEST:
        raise InputError(
            f"The cloud is only {1000 * width:.2g} mm across, too tiny to grasp. "
            "Check that it is in metres."
        )
    if np.linalg.eigvalsh(np.cov(some.T))[0] < 2e-4**2:
        raise InputError("The cloud is flat: its points lie on one plane or line.")
    return points


def without_strays(points: Array, most: int) -> Array:
    """Up to `most` of the points, leaving out those that are lonely or far away."""
    points = _at_most(points, most)
    spacing = np.asarray(KDTree(points, balanced_tree=False).query(points, k=[6])[0])[:, 0]
    radii = np.linalg.norm(points - points.mean(axis=0), axis=1)
    crowded = spacing <= max(3 * np.median(spacing), 0.006)
    return np.asarray(points[crowded & (radii < 3 * np.quantile(radii, 0.75))])


def even_sample(points: Array, count: int) -> Array:
    """`count` points in farthest-point order: any prefix is evenly spread."""
    points = _at_most(points, 5 * count)
    order = fpsample.fps_sampling(
        points - points.mean(axis=0), min(count, len(points)), start_idx=0
    )
    return np.asarray(points[np.resize(order, count)])
