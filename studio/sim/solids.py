"""Revolved and swept solids, each built together with its exact convex parts."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from manifold3d import CrossSection, Manifold

from studio.core.arrays import Array, unit
from studio.core.mesh import Mesh
from studio.sim.shape import Shape

SEGMENTS = 48
SECTORS = 16


@dataclass(frozen=True)
class Section:
    """A superelliptic cross-section: |x|^n + |y / aspect|^n = r^n. The default is a circle."""

    exponent: float = 2.0
    aspect: float = 1.0
    sides: int = 0  # flat facets, if any; a divisor of `SEGMENTS`

    def warp(self, points: Array) -> Array:
        """Carry points of a round solid onto this section."""
        direction = np.abs(unit(points[:, :2]))
        norm = np.maximum((direction**self.exponent).sum(axis=1) ** (1 / self.exponent), 1e-9)
        if self.sides:
            half = np.pi / self.sides
            off_middle = np.arctan2(points[:, 1], points[:, 0]) % (2 * half) - half
            norm = norm * np.cos(off_middle) / np.cos(half)
        warped: Array = points * np.c_[1 / norm, self.aspect / norm, np.ones(len(norm))]
        return warped

    def revolve(self, outline: Array) -> Manifold:
        """The solid of a closed (radius, height) outline."""
        polygon = CrossSection([outline])
        return Manifold.revolve(polygon, SEGMENTS).warp_batch(self.warp)

    def arc(self, profile: Array, start: float = 0.0, turns: float = 1.0, steps: int = 25) -> Array:
        """The points that (radius, height) pairs pass through in part of a turn."""
        angles = 2 * np.pi * (start + np.linspace(0, turns, steps))[:, None]
        radius, height = profile.T
        rings = np.broadcast_arrays(radius * np.cos(angles), radius * np.sin(angles), height)
        return self.warp(np.stack(rings, axis=-1).reshape(-1, 3))


@dataclass(frozen=True)
class Solid:
    """A watertight body, and convex parts that fill it."""

    body: Manifold
    parts: tuple[Array, ...]

    def __add__(self, other: "Solid") -> "Solid":
        return Solid(self.body + other.body, self.parts + other.parts)

    def warped(self, warp: Callable[[Array], Array]) -> "Solid":
        """With every point moved by a gentle `warp`, which leaves the parts nearly convex."""
        return Solid(self.body.warp_batch(warp), tuple(map(warp, self.parts)))

    def shape(self, name: str) -> Shape:
        mesh = self.body.to_mesh64()
        vertices = np.array(mesh.vert_properties[:, :3])
        return Shape(name, Mesh(vertices, np.array(mesh.tri_verts, dtype=np.int64)), self.parts)


def _to_axis(profile: Array) -> Array:
    return np.vstack([[0, profile[0, 1]], profile, [0, profile[-1, 1]]])


def turned(profile: Array, section: Section) -> Solid:
    """A full solid of revolution, from a profile that rises from base to top."""
    slices = [pair for pair in map(np.array, pairwise(profile)) if np.ptp(pair[:, 1]) > 1e-3]
    return Solid(section.revolve(_to_axis(profile)), tuple(section.arc(s) for s in slices))


def hoop(outline: Array, section: Section) -> Solid:
    """A ring with a convex, anticlockwise (radius, height) outline: a lip, a flange or a skirt."""
    parts = tuple(section.arc(outline, k / SECTORS, 1 / SECTORS, 3) for k in range(SECTORS))
    return Solid(section.revolve(outline), parts)


def vessel(
    outer: Array, wall: float, floor: float, section: Section, handles: tuple[Solid, ...] = ()
) -> Solid:
    """An open container with the given outer profile, and handles trimmed to its inside."""
    tangent = unit(np.gradient(outer, axis=0))
    inner = outer - wall * np.c_[tangent[:, 1], -tangent[:, 0]]
    inner[:, 0] = np.maximum(inner[:, 0], 0.002)
    inner[:, 1] = np.maximum.accumulate(np.maximum(inner[:, 1], outer[0, 1] + floor))
    cavity = section.revolve(_to_axis(inner * [1.01, 1]))
    body = section.revolve(np.vstack([[0, outer[0, 1]], outer, inner[::-1], [0, inner[0, 1]]]))
    parts = [section.arc(np.array([outer[0], inner[0], [outer[0, 0], inner[0, 1]]]))]
    for low, high in pairwise(np.linspace(0, len(outer) - 1, 5).astype(int)):
        rows = [low, (low + high) // 2, high]
        band = np.vstack([outer[rows], inner[rows]])
        parts += [section.arc(band, k / SECTORS, 1 / SECTORS, 3) for k in range(SECTORS)]
    solid = Solid(body, tuple(parts))
    for handle in handles:
        solid += Solid(handle.body - cavity, handle.parts)
    return solid


def swept(path: Array, thickness: float, width: float, exponent: float = 2.0) -> Solid:
    """A bar along a path of (x, z) points, `thickness` across in that plane and `width` in y."""
    tangent = unit(np.gradient(path, axis=0))
    across = np.c_[-tangent[:, 1], np.zeros(len(path)), tangent[:, 0]]
    loop = Section(exponent).arc(np.array([[0.5, 0.0]]), turns=0.9, steps=10)
    rings = (
        np.insert(path, 1, 0.0, axis=1)[:, None]
        + thickness * loop[None, :, :1] * across[:, None]
        + width * loop[None, :, 1:2] * [0, 1, 0]
    )  # (path, 10, 3)
    # Each piece reaches a little into the next, so that their union has no inner faces.
    ahead = rings + 2e-4 * np.insert(tangent, 1, 0.0, axis=1)[:, None]
    parts = tuple(np.vstack(pair) for pair in zip(rings[:-1], ahead[1:], strict=True))
    return Solid(sum((Manifold.hull_points(part) for part in parts), Manifold()), parts)


def block(size: Array, centre: Array) -> Solid:
    """An upright box."""
    body = Manifold.cube(tuple(size), center=True).translate(tuple(centre))
    return Solid(body, (np.array(body.to_mesh64().vert_properties[:, :3]),))
