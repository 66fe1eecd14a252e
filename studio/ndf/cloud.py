"""Checks a cloud and reduces it to what the network reads. No step depends on the pose."""

import fpsample
import numpy as np
from scipy.spatial import KDTree

from studio.core.arrays import Array
from studio.core.errors import InputError

MIN_POINTS = 50
SMALLEST, LARGEST = 0.015, 1.0  # an object's width, in metres
_POOL = 6000


def checked(cloud: Array) -> Array:
    """The finite points of one object in metres, or an error that says why it is not that."""
    if cloud.size == 0:
        raise InputError("The cloud is empty: it has no points.")
    if cloud.ndim != 2 or cloud.shape[1] != 3:
        raise InputError(f"A cloud is N×3 coordinates, but this one has the shape {cloud.shape}.")
    points = np.asarray(cloud[np.isfinite(cloud).all(axis=1)], dtype=np.float64)
    if len(points) < MIN_POINTS <= len(cloud):
        raise InputError(
            f"{len(cloud) - len(points)} of the cloud's {len(cloud)} points are NaN or infinite, "
            f"which leaves fewer than the {MIN_POINTS} needed."
        )
    if len(points) < MIN_POINTS:
        raise InputError(f"The cloud has too few points: {len(points)}. It needs {MIN_POINTS}.")
    # Depth libraries write (0, 0, 0) where a pixel has no reading.
    if (read := points.any(axis=1)).sum() >= MIN_POINTS:
        points = points[read]
    width = 2 * np.quantile(np.linalg.norm(points - np.median(points, axis=0), axis=1), 0.9)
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
    if np.linalg.eigvalsh(np.cov(points.T))[0] < 2e-4**2:
        raise InputError("The cloud is flat: its points lie on one plane or line.")
    return points


def even_sample(points: Array, count: int) -> Array:
    """`count` points without strays, in farthest-point order: any prefix is evenly spread."""
    if len(points) > _POOL:
        points = points[np.random.default_rng(0).choice(len(points), _POOL, replace=False)]
    centre = np.median(points, axis=0)
    spacing = np.asarray(KDTree(points).query(points, k=8)[0])[:, -1]
    radii = np.linalg.norm(points - points.mean(axis=0), axis=1)
    crowded = spacing <= max(3 * np.median(spacing), 0.006)
    points = points[crowded & (radii < 3 * np.quantile(radii, 0.75))]
    order = fpsample.fps_sampling(points - centre, min(count, len(points)), start_idx=0)
    return np.asarray(points[np.resize(order, count)])
