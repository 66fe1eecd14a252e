"""Array aliases, and the helpers that many layers need."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[np.floating[Any]]
Indices = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Image = NDArray[np.uint8]


def frozen(values: ArrayLike) -> Array:
    """A read-only float64 copy, for the fields of frozen types."""
    array = np.array(values, dtype=np.float64)
    array.flags.writeable = False
    return array


def unit(vectors: ArrayLike) -> Array:
    """The vectors along the last axis, scaled to length one."""
    array = np.asarray(vectors, dtype=np.float64)
    scaled: Array = array / np.maximum(np.linalg.norm(array, axis=-1, keepdims=True), 1e-12)
    return scaled


def thin(points: Array, voxel: float) -> Array:
    """One of the points from each occupied cube of side `voxel`."""
    if len(points) == 0:
        return points
    cells = np.floor((points - points.min(axis=0)) / voxel).astype(np.int64)
    keys = np.ravel_multi_index(tuple(cells.T), tuple(cells.max(axis=0) + 1))
    return points[np.unique(keys, return_index=True)[1]]
