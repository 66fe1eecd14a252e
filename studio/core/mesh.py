"""Triangle meshes."""

from dataclasses import dataclass

from studio.core.arrays import Array, Indices


@dataclass(frozen=True, eq=False)
class Mesh:
    """Triangles, wound anticlockwise when seen from outside."""

    vertices: Array  # (V, 3)
    faces: Indices  # (F, 3)
