"""A 6-DoF handle: three arrows and three rings, dragged with the mouse."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pyvista
from PySide6.QtCore import QObject, Signal

from studio.core.arrays import Array
from studio.core.mesh import Mesh
from studio.core.pose import Pose
from studio.ui.pane import Pane
from studio.ui.stage import Prop, Stage, surface

ARROW, RING = 0.115, 0.062
GRAB_PIXELS = 9
_ANGLES = np.linspace(0, 2 * np.pi, 49)


def handle_points(handle: int) -> Array:
    """Points along a handle, in the gizmo's frame: 0 to 2 are arrows, and 3 to 5 rings."""
    axes = np.roll(np.eye(3), -handle, axis=0)
    if handle < 3:
        return np.outer(np.linspace(0.018, ARROW, 40), axes[0])
    points: Array = RING * (np.cos(_ANGLES)[:, None] * axes[1] + np.sin(_ANGLES)[:, None] * axes[2])
    return points


@cache
def _about_x(ring: bool) -> Mesh:
    points = np.array(handle_points(3 * ring), float)
    if not ring:
        shape = pyvista.Arrow(
            start=points[0], direction=points[-1], tip_length=0.22, tip_radius=0.09,
            tip_resolution=12, shaft_radius=0.028, shaft_resolution=9, scale=ARROW - 0.018,
        )  # fmt: skip
    else:
        shape = pyvista.lines_from_points(points).tube(radius=0.002, n_sides=9)
    shape = shape.triangulate()
    return Mesh(shape.points, shape.regular_faces)


def _handle_surface(handle: int) -> pyvista.PolyData:
    mesh = _about_x(ring=handle >= 3)
    return surface(Mesh(np.roll(mesh.vertices, handle, axis=1), mesh.faces))


@dataclass
class _Drag:
    handle: int
    start: Pose
    axis: Array
    pixel: Array  # where it began
    per_unit: Array  # pixels that the grabbed point moves for a metre, or a radian
    amount: float = 0.0

    def amount_at(self, pane: Pane, pixel: Array) -> float:
        """How far the handle has been pulled: metres along an arrow, radians round a ring."""
        rays = [pane.view.ray(at, pane.pixels) for at in (self.pixel, pixel)]
        if self.handle < 3 and all(abs(sight @ self.axis) < 0.94 for _, sight in rays):
            before, now = (self._nearest_on_axis(*ray) for ray in rays)
            return now - before
        # A handle that points at the eye must not turn one pixel into a leap.
        face_on = pane.pixels[1] / pane.view.height * (1 if self.handle < 3 else RING)
        length = max(float(np.linalg.norm(self.per_unit)), 0.35 * face_on)
        return float((pixel - self.pixel) @ self.per_unit / length**2)

    def _nearest_on_axis(self, eye: Array, sight: Array) -> float:
        across = self.axis - sight * (sight @ self.axis)
        return float((eye - self.start.position) @ across / (across @ across))


class Gizmo(QObject):
    """Sits on a pose. A drag proposes another; `dropped` follows if it proposed anything."""

    dragged = Signal(object)  # Pose
    dropped = Signal(object)  # Pose

    def __init__(self, parent: QObject, stage: Stage) -> None:
        super().__init__(parent)
        self._stage = stage
        self.pose: Pose | None = None
        self.tool_frame, self.gain = False, 1.0
        self._drag: _Drag | None = None

    @property
    def dragging(self) -> bool:
        return self._drag is not None

    @property
    def frame(self) -> Pose:
        """Where the handles are."""
        assert self.pose is not None
        return self.pose if self.tool_frame else Pose.of(self.pose.position)

    def place(self, pose: Pose | None) -> None:
        """Show the gizmo at a pose. None hides it, and abandons a drag."""
        self.pose = pose
        if pose is None:
            self._drag = None
            self._stage.hide("gizmo/")
            return
        for handle in range(6):
            name = f"gizmo/{handle}"
            if name not in self._stage.props:
                self._stage.put(name, Prop(_handle_surface(handle), "xyz"[handle % 3], "handles"))
            self._stage.update(name, matrix=self.frame.matrix, visible=True)

    def hover(self, pane: Pane, pixel: Array) -> None:
        found = self._under(pane, pixel)
        self._light(found[0] if found else None)

    def _light(self, lit: int | None) -> None:
        for handle in range(6):
            colour = "warn" if handle == lit else "xyz"[handle % 3]
            self._stage.update(f"gizmo/{handle}", colour=colour)

    def press(self, pane: Pane, pixel: Array) -> bool:
        if self.pose is None or (found := self._under(pane, pixel)) is None:
            return False
        handle, point = found
        axis = self.frame.rotation[:, handle % 3]
        along = axis if handle < 3 else np.cross(axis, point - self.pose.position)
        per_unit = (pane.project(point + 1e-3 * along) - pane.project(point)) / 1e-3
        self._drag = _Drag(handle, self.pose, axis, pixel, per_unit)
        return True

    def drag(self, pane: Pane, pixel: Array) -> None:
        if (drag := self._drag) is None:
            return
        drag.amount = self.gain * drag.amount_at(pane, pixel)
        twist = np.zeros((2, 3))
        twist[drag.handle // 3] = drag.amount * drag.axis
        self.place(drag.start.moved(twist))
        self.dragged.emit(self.pose)

    def release(self) -> None:
        drag, self._drag = self._drag, None
        self._light(None)
        if drag and drag.amount:
            self.dropped.emit(self.pose)

    def _under(self, pane: Pane, pixel: Array) -> tuple[int, Array] | None:
        """The handle nearest the pointer, and the point on it. Arrows win over rings."""
        if self.pose is None:
            return None
        found = []
        for handle in range(6):
            points = self.frame.apply(handle_points(handle))
            distances = np.linalg.norm(pane.project(points) - pixel, axis=1)
            if distances.min() < GRAB_PIXELS:
                found.append(
                    (distances.min() + 4 * (handle >= 3), handle, points[distances.argmin()])
                )
        return min(found, key=lambda hit: hit[0])[1:] if found else None
