"""The teacher: the one layout that belongs to an order and a row width.

Sizes here are (..., N, 2), along and across the rows, and include the gap.
"""

import numpy as np

from studio.core.arrays import Array


def pack(sizes: Array, limit: Array | float) -> Array:
    """Each object's near corner. A row ends when the next object would pass `limit`."""
    near = np.empty_like(sizes)
    right, row, frontier = np.zeros((3, *sizes.shape[:-2]))
    for index in range(sizes.shape[-2]):
        along = sizes[..., index, 0]
        fits = right + along <= limit
        near[..., index, 0] = left = right * fits
        near[..., index, 1] = row = np.where(fits, row, frontier)
        right, frontier = left + along, np.maximum(frontier, row + sizes[..., index, 1])
    return near


def square_limit(sizes: Array) -> Array:
    """A row width that makes the layout roughly square, from the sizes alone."""
    side = 1.2 * np.sqrt(sizes.prod(axis=-1).sum(axis=-1))
    limit: Array = np.maximum(side, 1.05 * sizes[..., 0].max(axis=-1))
    return limit


def clear_limit(sizes: Array, limit: float) -> float:
    """The row width that gives the same (N, 2) layout as `limit`, by the widest margin."""
    left = pack(sizes, limit)[:, 0]
    right = left + sizes[:, 0]
    refused = (right[:-1] + sizes[1:, 0])[left[1:] == 0]
    return float(right.max() + min(refused.min(initial=np.inf), 1.2 * right.max())) / 2
