"""The parts of a URDF file that the studio reads."""

from collections.abc import Sequence
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from typing import TYPE_CHECKING
from xml.etree.ElementTree import Element, parse, tostring

import numpy as np
from scipy.spatial.transform import Rotation

from studio.core.arrays import Array
from studio.core.files import write_atomically
from studio.core.paths import USER
from studio.core.pose import Pose

if TYPE_CHECKING:
    from trimesh import Trimesh


def numbers(element: Element | None, key: str) -> Array:
    return np.array((element.get(key, "0 0 0") if element is not None else "0 0 0").split(), float)


def origin(element: Element) -> Pose:
    found = element.find("origin")
    rotation = Rotation.from_euler("xyz", numbers(found, "rpy")).as_matrix()
    return Pose.of(numbers(found, "xyz"), rotation)


def with_fingers_moved(urdf: Path, shift: Sequence[float]) -> Path:
    """A copy in the cache, so that longer or bent fingers count in collisions too."""
    root = parse(urdf).getroot()
    for mesh in root.iter("mesh"):
        mesh.set("filename", str(urdf.parent / mesh.attrib["filename"].removeprefix("package://")))
    for place in root.findall("joint[@type='prismatic']/origin"):
        place.set("xyz", " ".join(map(str, numbers(place, "xyz") + shift)))
    path = USER.user_cache_path / "robots" / f"{sha256(text := tostring(root)).hexdigest()}.urdf"
    write_atomically(path, text)
    return path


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
