"""The rigid set of query points that turns point descriptors into a pose descriptor.

The network reads an object in units of its own radius, so the set grows with the object.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from studio.core.arrays import Array, frozen
from studio.core.demo import QUERY_SIGMA

NOMINAL_RADIUS = 0.06  # The lengths here are those on an object of this RMS radius: a large mug.
COUNT = 32


def gaussian_points(count: int, dimensions: int = 3) -> Array:
    """A low-discrepancy unit Gaussian in opposite pairs, so that any even prefix is balanced."""
    root = 2.0
    for _ in range(40):  # Roberts' sequence steps by the powers of this root of xᵈ⁺¹ = x + 1.
        root = (1 + root) ** (1 / (dimensions + 1))
    steps = root ** -np.arange(1, dimensions + 1)
    half = ndtri((0.5 + np.arange(1, count // 2 + 1)[:, None] * steps) % 1).clip(-2, 2)
    return frozen(np.stack([half, -half], axis=1).reshape(-1, dimensions))


_UNIT = gaussian_points(COUNT)


@dataclass(frozen=True)
class Queries:
    """By default they surround the contact: between the fingertips, or on the peg."""

    sigma: float = QUERY_SIGMA
    offset: tuple[float, float, float] = (0.0, 0.0, 0.0)  # in the hand's or the anchor's frame

    def points(self, radius: float) -> Array:
        """(COUNT, 3), for an object of this RMS radius."""
        return np.asarray((self.sigma * _UNIT + self.offset) * radius / NOMINAL_RADIUS)


AROUND_CONTACT = Queries()
