"""Reads meshes that users bring."""

from pathlib import Path

import numpy as np
import trimesh

from studio.core.errors import InputError
from studio.core.mesh import Mesh
from studio.project.checks import check_file

SUFFIXES = [".obj", ".stl", ".ply", ".glb"]
MAX_BYTES, MAX_FILES = 300_000_000, 10_000
MAX_FACES = 20_000  # Finer meshes are simplified to this.
# An object's longest side is 2 to 40 cm. In each unit those lengths have a range of their own,
# apart from 20 to 40, where a 3 cm trinket in millimetres is as likely as a bottle in centimetres.
_UNITS = [(0.02, 0.4, 1.0), (2.0, 20.0, 0.01), (40.0, 400.0, 0.001)]


def mesh_paths(folder: Path) -> list[Path]:
    """The mesh files in a folder and its subfolders, but for hidden ones."""
    if not folder.is_dir():
        raise InputError(f"There is no folder {folder}.")
    paths = []
    for count, path in enumerate(folder.rglob("*")):
        hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
        if path.suffix.lower() in SUFFIXES and not hidden:
            paths.append(path)
        if len(paths) > MAX_FILES or count > 20 * MAX_FILES:
            raise InputError(f"{folder} holds too many files. The limit is {MAX_FILES} meshes.")
    if not paths:
        raise InputError(f"{folder} holds no mesh files ({', '.join(SUFFIXES)}).")
    return sorted(paths)


def read_mesh(path: Path, any_unit: bool = False) -> Mesh:
    """The object in metres, z up, centred over the origin and standing on z = 0.

    With `any_unit`, one whose unit is unclear is made 15 cm long instead of being refused.
    """
    check_file(path, SUFFIXES, MAX_BYTES)
    try:
        kind = path.suffix.lower()[1:]
        loaded = trimesh.load_mesh(path, file_type=kind, skip_materials=True)
        mesh = trimesh.Trimesh(loaded.vertices, loaded.faces, validate=True)
    except Exception as error:  # The parsers raise whatever the damage happens to cause.
        raise InputError(f"{path.name} is broken and could not be read: {error}") from error
    mesh.remove_unreferenced_vertices()
    if len(mesh.faces) < 4:
        raise InputError(f"{path.name} has no surface: it is broken, or holds only points.")
    if kind == "glb":  # glTF has y up.
        mesh.vertices = mesh.vertices[:, [0, 2, 1]] * [1, -1, 1]
    size = float(mesh.extents.max())
    scale = next((scale for low, high, scale in _UNITS if low <= size <= high), None)
    if scale is None and any_unit and 0 < size < np.inf:
        scale = 0.15 / size
    if scale is None:
        raise InputError(
            f"{path.name} is {size:.3g} units long, which leaves its unit unclear. "
            "Export it in metres, between 0.02 and 0.4 long."
        )
    mesh.apply_scale(scale)
    if np.linalg.eigvalsh(np.cov(mesh.vertices.T))[0] < 1e-4**2:
        raise InputError(f"{path.name} is flat: it has no volume to simulate.")
    if len(mesh.faces) > MAX_FACES:
        mesh = mesh.simplify_quadric_decimation(face_count=MAX_FACES)
    low, high = mesh.bounds
    base = np.r_[(low[:2] + high[:2]) / 2, low[2]]
    return Mesh(np.array(mesh.vertices - base), np.array(mesh.faces))
