"""The rigid set of query points that turns point descriptors into a pose descriptor."""

import numpy as np
from scipy.special import ndtri

from studio.core.arrays import Array, frozen

SIGMA = 0.018
COUNT = 48


def _gaussian_points() -> Array:
    """A low-discrepancy Gaussian in opposite pairs, so that any even prefix is balanced."""
    steps = 1.2207440846 ** -np.arange(1, 4)  # Roberts' R3 sequence
    half = ndtri((0.5 + np.arange(1, COUNT // 2 + 1)[:, None] * steps) % 1).clip(-2, 2)
    return frozen(SIGMA * np.stack([half, -half], axis=1).reshape(-1, 3))


QUERIES = _gaussian_points()  # around the contact: between the fingertips, or on the peg
