"""The parts of a URDF file that the studio reads."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING
from xml.etree.ElementTree import Element

import numpy as np
from scipy.spatial.transform import Rotation

from studio.core.arrays import Array
from studio.core.pose import Pose

if TYPE_CHECKING:
    from trimesh import Trimesh


def numbers(element: Element | None, key: str) -> Array:
    return np.array((element.get(key, "0 0 0") if element is not None else "0 0 0").split(), float)


def origin(element: Element) -> Pose:
    found = element.find("origin")
    rotation = Rotation.from_euler("xyz", numbers(found, "rpy")).as_matrix()
    return Pose.of(numbers(found, "xyz"), rotation)


@dataclass(frozen=True, eq=False)
class Geometry:
    """A `visual` or `collision` element: a mesh file, a box or a cylinder."""

    element: Element
    folder: Path

    def surfaces(self, materials: bool = True) -> "list[tuple[Trimesh, bool]]":
        """Each surface in the link's frame, and whether it is a dark one."""
        import trimesh  # Slow to load, and the window needs only the kinematics.

        shape = self.element.findall("geometry/*")[0]
        dark = self.element.find("material[@name='dark']") is not None
        if shape.tag == "box":
            parts = [trimesh.creation.box(numbers(shape, "size"))]
        elif shape.tag == "cylinder":
            radius, length = (float(shape.attrib[key]) for key in ("radius", "length"))
            parts = [trimesh.creation.cylinder(radius, length)]
        else:
            path = self.folder / shape.attrib["filename"].removeprefix("package://")
            parts = list(trimesh.load_scene(path, skip_materials=not materials).geometry.values())
        found = []
        for part in parts:
            paint = getattr(part.visual, "material", None) if materials else None
            painted_dark = paint is not None and paint.image and paint.main_color[1] < 99
            bare = trimesh.Trimesh(origin(self.element).apply(part.vertices), part.faces)
            found.append((bare, dark or bool(painted_dark)))
        return found
