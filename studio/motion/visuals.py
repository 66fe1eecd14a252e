"""The arm's visible surfaces, light enough for software rendering."""

import io
from dataclasses import dataclass
from functools import cache
from zipfile import BadZipFile

import numpy as np
import trimesh

from studio.core.files import write_atomically
from studio.core.mesh import Mesh
from studio.core.paths import USER
from studio.motion.robot import Link, Robot

TRIANGLE_SHARE = 0.12
_SHADES = {False: (0.93, 0.94, 0.95), True: (0.2, 0.21, 0.23)}


@dataclass(frozen=True, eq=False)
class LinkVisual:
    """The surfaces of one colour on one link, in that link's frame."""

    link: int
    mesh: Mesh
    colour: tuple[float, float, float]


def _simplified(link: Link) -> dict[bool, trimesh.Trimesh]:
    """A link's light and dark surfaces, keyed by whether they are the dark ones."""
    groups: dict[bool, list[trimesh.Trimesh]] = {}
    for shape in link.visual:
        for part, dark in shape.surfaces():
            groups.setdefault(dark, []).append(part)
    simplified = {}
    for dark, parts in groups.items():
        whole = trimesh.util.concatenate(parts)
        assert isinstance(whole, trimesh.Trimesh)
        whole.merge_vertices(digits_vertex=5)
        count = max(int(len(whole.faces) * TRIANGLE_SHARE), 400)
        fewer = count < len(whole.faces)
        simplified[dark] = whole.simplify_quadric_decimation(face_count=count) if fewer else whole
    return simplified


@cache
def link_visuals(robot: Robot) -> tuple[LinkVisual, ...]:
    """Simplified on first use, and read from the user's cache after that."""
    path = USER.user_cache_path / f"{robot.name}-visuals-{TRIANGLE_SHARE}.npz"
    try:
        arrays = dict(np.load(path, allow_pickle=False))
    except (OSError, ValueError, EOFError, BadZipFile):
        arrays = {}
        for index, link in enumerate(robot.links):
            for dark, mesh in _simplified(link).items():
                arrays[f"v{index}-{dark:d}"] = np.array(mesh.vertices)
                arrays[f"f{index}-{dark:d}"] = np.array(mesh.faces)
        np.savez(buffer := io.BytesIO(), **arrays)
        write_atomically(path, buffer.getvalue())
    return tuple(
        LinkVisual(index, Mesh(arrays[f"v{key}"], arrays[f"f{key}"]), colour)
        for index in range(len(robot.links))
        for dark, colour in _SHADES.items()
        if f"v{(key := f'{index}-{dark:d}')}" in arrays
    )
