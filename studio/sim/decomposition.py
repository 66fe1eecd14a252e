"""Convex parts for any mesh, by V-HACD, cached by the mesh's content."""

import hashlib
import io
from collections.abc import Callable
from zipfile import BadZipFile

import numpy as np
import trimesh
from scipy.spatial import KDTree
from vhacdx import compute_vhacd

from studio.core.arrays import Array
from studio.core.convex import Convex
from studio.core.errors import InputError
from studio.core.files import write_atomically
from studio.core.mesh import Mesh
from studio.core.paths import USER
from studio.sim.shape import Shape

# Enough hulls to keep a handle's hole and a cup's inside open.
_SETTINGS = {"maxConvexHulls": 96, "resolution": 500_000, "maxNumVerticesPerCH": 24}
_DIRECTIONS = trimesh.creation.icosphere(1).vertices  # A refitted hull has a corner in each.
BULGE, MAX_SPLITS = 0.0012, 60


def _cached(key: bytes, make: Callable[[], list[Array]]) -> list[Array]:
    path = USER.user_cache_path / "hulls" / f"{hashlib.sha256(key).hexdigest()}.npz"
    try:
        return list(dict(np.load(io.BytesIO(path.read_bytes()), allow_pickle=False)).values())
    except (OSError, ValueError, EOFError, BadZipFile):
        np.savez(buffer := io.BytesIO(), *(parts := make()))
        write_atomically(path, buffer.getvalue())
        return parts


def _has_volume(points: Array) -> bool:
    return len(points) > 3 and bool(np.linalg.matrix_rank(points - points[0], tol=1e-5) == 3)


def _tightened(mesh: Mesh, parts: list[Array]) -> list[Array]:
    """V-HACD's hulls cut the corners of small holes. Halve and refit those that bulge most."""
    solid = trimesh.Trimesh(mesh.vertices, mesh.faces, process=False)
    tree = KDTree(surface := trimesh.sample.sample_surface(solid, 150_000, seed=0)[0])
    first, spacing = [Convex(part) for part in parts], np.sqrt(solid.area / tree.n)

    def bulge(hull: Convex) -> float:
        """How far its exposed faces are from the mesh, weighted towards small parts."""
        skin = trimesh.Trimesh(hull.mesh.vertices, hull.mesh.faces, process=False)
        spots, faces = trimesh.sample.sample_surface(skin, 150, seed=0)[:2]
        gaps = np.asarray(tree.query(spots, distance_upper_bound=0.006)[0]) - spacing
        far = np.isfinite(gaps) & (gaps > BULGE)
        gaps, beyond = gaps[far], (spots + 0.0025 * skin.face_normals[faces])[far]
        for other in first:
            if len(gaps):
                exposed = other.distance(beyond, 0.001) > 0
                gaps, beyond = gaps[exposed], beyond[exposed]
        return float(gaps.max(initial=0) / skin.area**0.5)

    bulges = {hull: bulge(hull) for hull in first}
    for _ in range(MAX_SPLITS):
        if not bulges[worst := max(bulges, key=bulges.__getitem__)]:
            break
        points = surface[worst.distance(surface, 0.001) < 0.0005]
        bulges[worst] = 0
        if len(points) > 40:
            along = (points - points.mean(axis=0)) @ np.linalg.eigh(np.cov(points.T))[1][:, -1]
            halves = points[along < spacing], points[along > -spacing]
            corners = [half[np.unique((half @ _DIRECTIONS.T).argmax(axis=0))] for half in halves]
            if all(map(_has_volume, corners)):
                del bulges[worst]
                bulges |= {hull: bulge(hull) for hull in map(Convex, corners)}
    return [hull.mesh.vertices for hull in bulges]


def decompose(name: str, mesh: Mesh) -> Shape:
    """Takes some seconds the first time that a mesh is seen. It need not be watertight."""

    def hulls() -> list[Array]:
        faces = np.c_[np.full(len(mesh.faces), 3), mesh.faces].ravel().astype(np.uint32)
        found = [vertices for vertices, _ in compute_vhacd(mesh.vertices, faces, **_SETTINGS)]
        if not (parts := list(filter(_has_volume, found))):
            raise InputError(f"{name} has no volume to simulate.")
        return parts

    key = mesh.vertices.tobytes() + mesh.faces.tobytes() + repr(_SETTINGS).encode()
    tight = key + repr((BULGE, MAX_SPLITS)).encode()
    return Shape(name, mesh, tuple(_cached(tight, lambda: _tightened(mesh, _cached(key, hulls)))))
