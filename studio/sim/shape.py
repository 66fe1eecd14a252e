"""Simulated objects and their whereabouts, as plain values that cross between processes."""

from dataclasses import dataclass

import numpy as np

from studio.core.arrays import Array
from studio.core.mesh import Mesh
from studio.core.pose import Pose


@dataclass(frozen=True, eq=False)
class Shape:
    """An object standing on z = 0: its surface for cameras, and convex parts for physics."""

    name: str
    mesh: Mesh
    parts: tuple[Array, ...]  # each the (N, 3) vertices of one convex hull
    mass: float = 0.25

    @property
    def radius(self) -> float:
        """Of the circle about its origin that it stands in."""
        return float(np.linalg.norm(self.mesh.vertices[:, :2], axis=1).max())

    def scaled(self, factor: float) -> "Shape":
        mesh = Mesh(self.mesh.vertices * factor, self.mesh.faces)
        return Shape(self.name, mesh, tuple(part * factor for part in self.parts), self.mass)


@dataclass(frozen=True, eq=False)
class Item:
    """An object as it is first put on the table."""

    shape: Shape
    pose: Pose
    colour: tuple[float, float, float] = (0.25, 0.55, 0.8)
    pinned: bool = False  # held where it is, gently, until both fingers press on it


@dataclass(frozen=True, eq=False)
class Snapshot:
    """Where everything in the simulated world is at one instant."""

    time: float
    joints: Array
    width: float
    poses: tuple[Pose, ...]
