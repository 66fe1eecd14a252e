"""The simulated objects of a take, as a file: for drawing it, and for setting its table again."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from studio.core.mesh import Mesh
from studio.core.pose import Pose
from studio.project.arrays import pack, unpack
from studio.project.damage import reading
from studio.sim.shape import Item, Shape

WORLD = "world.npz"


def world_files(items: Sequence[Item], poses: Sequence[Pose]) -> dict[str, bytes]:
    """With each item at its pose of now."""
    arrays: dict[str, Any] = {}
    for index, (item, pose) in enumerate(zip(items, poses, strict=False)):
        shape = item.shape
        own = {
            "name": np.frombuffer(shape.name.encode(errors="replace"), np.uint8),
            "vertices": np.asarray(shape.mesh.vertices, np.float32),
            "faces": np.asarray(shape.mesh.faces, np.int32),
            "hulls": np.vstack(shape.parts).astype(np.float32),
            "hull_ends": np.cumsum([len(part) for part in shape.parts]),
            "mass": np.array(shape.mass),
            "colour": np.array(item.colour),
            "pose": pose.matrix,
        }
        arrays |= {f"{key}{index}": value for key, value in own.items()}
    return {WORLD: pack(arrays)} if arrays else {}


def read_world(folder: Path) -> tuple[Item, ...]:
    """Nothing, for a take on a real arm."""
    if not (path := folder / WORLD).exists():
        return ()
    items = list[Item]()
    with reading(path):
        arrays = unpack(path)
        while f"pose{(n := len(items))}" in arrays:
            vertices, faces = arrays[f"vertices{n}"].astype(float), arrays[f"faces{n}"]
            if vertices[faces].shape[1:] != (3, 3):
                raise ValueError("a mesh is not made of triangles")
            parts = np.split(arrays[f"hulls{n}"].astype(float), arrays[f"hull_ends{n}"][:-1])
            name, mass = arrays[f"name{n}"].tobytes().decode(), float(arrays[f"mass{n}"])
            red, green, blue = arrays[f"colour{n}"].tolist()
            shape = Shape(name, Mesh(vertices, faces), tuple(parts), mass)
            items.append(Item(shape, Pose(arrays[f"pose{n}"]), (red, green, blue)))
    return tuple(items)
