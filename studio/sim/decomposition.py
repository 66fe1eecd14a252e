"""Convex parts for any mesh, by V-HACD, cached by the mesh's content."""

import hashlib
import io
from zipfile import BadZipFile

import numpy as np
from vhacdx import compute_vhacd

from studio.core.errors import InputError
from studio.core.files import write_atomically
from studio.core.mesh import Mesh
from studio.core.paths import USER
from studio.sim.shape import Shape

# Enough hulls to keep a handle's hole and a cup's inside open.
_SETTINGS = {"maxConvexHulls": 96, "resolution": 500_000, "maxNumVerticesPerCH": 24}


def decompose(name: str, mesh: Mesh) -> Shape:
    """Takes some seconds the first time that a mesh is seen. It need not be watertight."""
    content = mesh.vertices.tobytes() + mesh.faces.tobytes() + repr(_SETTINGS).encode()
    path = USER.user_cache_path / "hulls" / f"{hashlib.sha256(content).hexdigest()}.npz"
    try:
        parts = list(dict(np.load(io.BytesIO(path.read_bytes()), allow_pickle=False)).values())
    except (OSError, ValueError, EOFError, BadZipFile):
        faces = np.c_[np.full(len(mesh.faces), 3), mesh.faces].ravel().astype(np.uint32)
        hulls = [vertices for vertices, _ in compute_vhacd(mesh.vertices, faces, **_SETTINGS)]
        parts = [h for h in hulls if np.linalg.matrix_rank(h - h[0], tol=1e-5) == 3]
        if not parts:
            raise InputError(f"{name} has no volume to simulate.") from None
        np.savez(buffer := io.BytesIO(), *parts)
        write_atomically(path, buffer.getvalue())
    return Shape(name, mesh, tuple(parts))
