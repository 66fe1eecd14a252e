"""What the 3D panes draw: named props, shared by all of them."""

from dataclasses import dataclass, field
from functools import lru_cache
from itertools import pairwise
from typing import Any, Literal

import numpy as np
import pyvista
from PySide6.QtCore import QObject, Signal

from studio.core.arrays import Array, Image
from studio.core.mesh import Mesh
from studio.core.plan import Plan
from studio.motion.robot import Robot

# "world" is solid things, which the camera pane shows by their image instead. "marks" are drawn
# among them, and "handles" over everything.
Layer = Literal["world", "marks", "handles"]
_SMALL = 3000  # triangles


@dataclass(eq=False)
class Prop:
    """Something drawn. `colour` is a theme key or a literal, and gives way to per-point colours."""

    data: pyvista.PolyData
    colour: str = "text"
    layer: Layer = "marks"
    opacity: float = 1.0
    size: float = 2.0  # of points and lines, in pixels
    matrix: Array = field(default_factory=lambda: np.eye(4))
    visible: bool = True
    overhead: bool = False  # would hide the table from above, so the top pane sees through it
    version: int = 0


class Stage(QObject):
    """Props are made once and then changed; the newest change wins."""

    changed = Signal(str)  # the layer that was touched

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.props: dict[str, Prop] = {}
        self._clock = 0
        self._muted: tuple[str, ...] = ()
        self._soloed: tuple[str, ...] = ()

    def put(self, name: str, prop: Prop) -> None:
        self.props[name] = prop
        self._touch(prop)

    def update(self, name: str, **changes: Any) -> None:
        if (prop := self.props.get(name)) is None:
            return
        different, was_shown = False, self.shows(name)
        for key, value in changes.items():
            old = getattr(prop, key)
            if np.abs(old - value).max() > 2e-4 if key == "matrix" else old != value:
                setattr(prop, key, value)
                different = True
        if different and (was_shown or self.shows(name)):
            self._touch(prop)

    def hide(self, prefix: str) -> None:
        """Hide every prop whose name starts with `prefix`."""
        for name in self.props:
            if name.startswith(prefix):
                self.update(name, visible=False)

    def mute(self, *prefixes: str) -> None:
        """Keep props with these prefixes, and no others, out of sight whatever their owners do."""
        touched, self._muted = tuple(set(self._muted) ^ set(prefixes)), prefixes
        for name, prop in self.props.items():
            if name.startswith(touched):
                self._touch(prop)

    def solo(self, *prefixes: str) -> None:
        """Keep every prop out of sight but those with these prefixes. With none, show all again."""
        if prefixes != self._soloed:
            self._soloed = prefixes
            for prop in self.props.values():
                self._touch(prop)

    def shows(self, name: str) -> bool:
        wanted = name.startswith(self._soloed or "") and not name.startswith(self._muted)
        return wanted and name in self.props and self.props[name].visible

    def clear(self) -> None:
        """Forget every prop. Panes keep the actors, hidden, for the next ones of the same names."""
        self.props = {}
        self.changed.emit("marks")

    def _touch(self, prop: Prop) -> None:
        self._clock += 1
        prop.version = self._clock
        self.changed.emit(prop.layer)


def surface(mesh: Mesh) -> pyvista.PolyData:
    """Smooth where the mesh is, with its creases kept sharp. It may be shared: do not change it."""
    shade = _shaded if len(mesh.faces) < _SMALL else _shaded.__wrapped__
    return shade(np.asarray(mesh.vertices, float).tobytes(), np.asarray(mesh.faces, int).tobytes())


@lru_cache(maxsize=100)  # Each replay draws the arm, the table and the fixtures again.
def _shaded(vertices: bytes, faces: bytes) -> pyvista.PolyData:
    data = pyvista.PolyData.from_regular_faces(
        np.frombuffer(vertices).reshape(-1, 3), np.frombuffer(faces, int).reshape(-1, 3), deep=True
    )
    shaded: pyvista.PolyData = data.compute_normals(
        cell_normals=False, split_vertices=True, feature_angle=42, consistent_normals=False
    )
    return shaded


def dots(points: Array, colours: Image | None = None) -> pyvista.PolyData:
    data = pyvista.PolyData(np.array(points))
    if colours is not None:
        data.point_data["colours"] = colours
    return data


def hand_path(robot: Robot, plan: Plan) -> pyvista.PolyData:
    return lines(robot.hand_path(plan)[None])


def lines(strokes: Array) -> pyvista.PolyData:
    """(S, N, 3): S polylines of N points each."""
    count, length = strokes.shape[:2]
    pairs = np.array(list(pairwise(range(length)))) + length * np.arange(count)[:, None, None]
    cells = np.insert(pairs.reshape(-1, 2), 0, 2, axis=1)
    return pyvista.PolyData(np.array(strokes).reshape(-1, 3), lines=cells.ravel())
