"""Ray casting against a mesh that need not be watertight, or wound one way."""

import numpy as np
import trimesh
from embreex import mesh_construction, rtcore_scene
from numpy.random import Generator

from studio.core.arrays import Array, Indices, Mask, unit
from studio.core.mesh import Mesh

_LIFT = 2e-4  # off a surface, so that a ray does not meet its own start


class Rays:
    """`normals` point outwards. A `sheet` face has no inside: the outside is on both its sides."""

    def __init__(self, mesh: Mesh, rng: Generator) -> None:
        self.solid = solid = trimesh.Trimesh(mesh.vertices, mesh.faces, process=False)
        self._scene = rtcore_scene.EmbreeScene()
        mesh_construction.TriangleMesh(self._scene, np.asarray(solid.triangles, dtype=np.float32))
        self.normals: Array = np.array(solid.face_normals)
        self.sheet: Mask = np.zeros(len(self.normals), bool)
        self._sound = bool(solid.is_volume)
        if not self._sound:  # The side from which more rays escape is the outside.
            front, back = (self._openness(side * self.normals, rng) for side in (1, -1))
            self.normals[back > front] *= -1
            self.sheet = np.minimum(front, back) > 0.2

    def first_hit(self, origins: Array, directions: Array) -> Indices:
        """The face that each ray meets, or -1."""
        hits: Indices = self._scene.run(origins.astype(np.float32), directions.astype(np.float32))
        return hits

    def ranges(self, origin: Array, directions: Array) -> Array:
        """How many times its direction each ray travels to the surface; infinity for a miss."""
        hit = self.first_hit(np.tile(origin, (len(directions), 1)), directions)
        normals, corners = self.normals[hit], self.solid.triangles[hit, 0]
        with np.errstate(divide="ignore", invalid="ignore"):
            along = ((corners - origin) * normals).sum(1) / (directions * normals).sum(1)
        return np.where((hit >= 0) & (along > 0), along, np.inf)

    def sees(self, points: Array, faces: Indices, views: Array) -> Mask:
        """(V, N): whether each point of the surface shows from each direction."""
        facing = views @ self.normals[faces].T
        visible: Mask = np.where(self.sheet[faces], np.abs(facing), facing) > 0.08
        view, point = np.nonzero(visible)
        lift = _LIFT * np.sign(facing[view, point])[:, None] * self.normals[faces[point]]
        visible[view, point] = self.first_hit(points[point] + lift, views[view]) < 0
        return visible

    def contains(self, points: Array, rng: Generator) -> Mask:
        """Most rays from inside meet the back of a face. In a sound mesh, one ray will do."""
        rays = unit(rng.normal(size=(1 if self._sound else 9, len(points), 3)))
        hit = self.first_hit(np.tile(points, (len(rays), 1)), rays.reshape(-1, 3))
        hit = hit.reshape(rays.shape[:2])
        behind = (hit >= 0) & ~self.sheet[hit] & ((self.normals[hit] * rays).sum(-1) > 0)
        return np.asarray(behind.mean(axis=0) > 0.5)

    def _openness(self, normals: Array, rng: Generator, count: int = 16) -> Array:
        """The share of rays that escape from one side of each face."""
        origins = np.tile(self.solid.triangles_center + _LIFT * normals, (count, 1))
        rays = unit(normals + 0.95 * unit(rng.normal(size=(count, *normals.shape))))
        return np.asarray(
            (self.first_hit(origins, rays.reshape(-1, 3)) < 0).reshape(count, -1).mean(0)
        )
