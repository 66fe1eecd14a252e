"""Convex solids: what tables, fixtures and arm links are made of."""

from itertools import product

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial import ConvexHull

from studio.core.arrays import Array, frozen, unit
from studio.core.mesh import Mesh
from studio.core.pose import Pose


class Convex:
    """The convex hull of some points."""

    def __init__(self, points: ArrayLike) -> None:
        vertices = frozen(points)
        hull = ConvexHull(vertices)
        a, b, c = vertices[hull.simplices].swapaxes(0, 1)
        outward = (np.cross(b - a, c - a) * hull.equations[:, :3]).sum(axis=1) > 0
        faces = np.where(outward[:, None], hull.simplices, hull.simplices[:, ::-1])
        self.mesh = Mesh(vertices, faces)
        self.volume = float(hull.volume)
        self.low: Array = vertices.min(axis=0)
        self.high: Array = vertices.max(axis=0)
        self._planes = np.unique(hull.equations.round(7), axis=0)

    @classmethod
    def box(cls, size: ArrayLike, centre: ArrayLike) -> "Convex":
        corners = np.array(list(product((-0.5, 0.5), repeat=3)))
        return cls(corners * np.asarray(size) + np.asarray(centre))

    @classmethod
    def rod(cls, start: ArrayLike, end: ArrayLike, radius: float) -> "Convex":
        """A cylinder between two points."""
        axis = np.subtract(end, start)
        frame = Pose.from_axes(start, np.eye(3)[np.abs(unit(axis)).argmin()], axis)
        angles = np.linspace(0, 2 * np.pi, 24, endpoint=False)
        ring = frame.apply(radius * np.c_[np.cos(angles), np.sin(angles), 0 * angles])
        return cls(np.vstack([ring, ring + axis]))

    def distance(self, points: Array, reach: float) -> Array:
        """Each point's signed distance, capped at `reach`.

        Exact inside and opposite a face; an underestimate, and so safe, opposite an edge.
        """
        distances = np.full(len(points), reach)
        low, high = self.low - reach, self.high + reach
        near = np.flatnonzero((points[:, 2] > low[2]) & (points[:, 2] < high[2]))
        for axis in (1, 0):
            along = points[near, axis]
            near = near[(along > low[axis]) & (along < high[axis])]
        for start in range(0, len(near), 512):  # few enough at once to stay in the cache
            some = near[start : start + 512]
            heights = self._planes[:, :3] @ points[some].T + self._planes[:, 3:]
            distances[some] = np.minimum(heights.max(axis=0), reach)
        return distances


def patches(points: Array, size: float) -> list[Convex]:
    """A hull for the points in each cube of this size, so that hollows stay open."""
    cells = np.unique((points // size).astype(int), axis=0, return_inverse=True)[1]
    grain = 1e-4 * np.vstack([np.eye(3), -np.eye(3)])  # A flat patch has no hull.
    groups = (points[cells == index] for index in range(cells.max() + 1))
    return [Convex(np.vstack([group, group[0] + grain])) for group in groups]
