"""Where a pane looks from, and the geometry between its pixels and the world."""

from dataclasses import dataclass

import numpy as np

from studio.core.arrays import Array, unit
from studio.core.frame import Calibration
from studio.core.pose import Pose
from studio.core.workcell import Mat


@dataclass
class Viewpoint:
    """An eye that circles `focus`. `height` is how much of the world the pane spans there."""

    focus: Array
    azimuth: float
    elevation: float
    height: float
    angle: float | None = np.radians(32)  # the vertical field of view; None for a parallel view
    fixed: Pose | None = None  # a real camera's pose, which cannot be moved

    @classmethod
    def preset(cls, name: str, mat: Mat | None = None) -> "Viewpoint":
        """Of the table or its `mat`. All face the arm from the front, as the teleop keys do."""
        if mat:
            angles = {"top": (0, np.pi / 2), "side": (0, 0)}.get(name, (0, np.radians(50)))
            lens = None if name in ("top", "side") else np.radians(32)
            return cls(
                mat.to_world(mat.size / 2 - (0, 0.04), 0.03),
                *angles,
                1.3 * float(mat.size.max()),
                lens,
            )
        if name == "top":
            return cls(np.array([0.45, -0.02, 0.1]), 0, np.pi / 2, 0.52, None)
        if name == "side":
            return cls(np.array([0.5, 0.1, 0.27]), 0, 0, 0.6, None)
        return cls(np.array([0.44, 0.07, 0.28]), np.radians(-18), np.radians(22), 0.86)

    @classmethod
    def of_camera(cls, camera: Calibration, size: Array) -> "Viewpoint":
        """Wide enough for the whole image in a pane of `size`."""
        span = float(max(camera.height, camera.width * size[1] / size[0]) / camera.focal[1])
        return cls(camera.pose.apply((0, 0, 1)), 0, 0, span, 2 * np.arctan(span / 2), camera.pose)

    @property
    def distance(self) -> float:
        return 2.0 if self.angle is None else float(self.height / 2 / np.tan(self.angle / 2))

    @property
    def pose(self) -> Pose:
        """+x right, +y down, +z forward."""
        if self.fixed:
            return self.fixed
        level = np.array([np.cos(self.azimuth), np.sin(self.azimuth), 0])
        back = level * np.cos(self.elevation) + [0, 0, np.sin(self.elevation)]
        return Pose.from_axes(self.focus + self.distance * back, (-level[1], level[0], 0), -back)

    def project(self, points: Array, size: Array) -> Array:
        """(..., 3) world points -> (..., 2) pixels, in a pane of `size` (width, height)."""
        local = self.pose.inverse().apply(points)
        shrink = 1.0 if self.angle is None else self.distance / np.maximum(local[..., 2:], 1e-3)
        pixels: Array = local[..., :2] * shrink * size[1] / self.height + size / 2
        return pixels

    def ray(self, pixel: Array, size: Array) -> tuple[Array, Array]:
        """The origin and direction of the line of sight through a pixel."""
        pose, offset = self.pose, (pixel - size / 2) * self.height / size[1]
        if self.angle is None:
            return pose.apply((*offset, 0)), pose.rotation[:, 2]
        return pose.position, unit(pose.rotation @ (*offset, self.distance))

    def orbit(self, pixels: Array) -> None:
        self.azimuth -= 0.006 * pixels[0]
        self.elevation = float(np.clip(self.elevation + 0.006 * pixels[1], -0.1, np.pi / 2))

    def pan(self, pixels: Array, size: Array) -> None:
        self.focus = self.focus - self.pose.rotation[:, :2] @ pixels * self.height / size[1]

    def zoom(self, factor: float, pixel: Array, size: Array) -> None:
        """Keep what is under `pixel` there."""
        factor = float(np.clip(self.height * factor, 0.08, 3)) / self.height
        self.pan((size / 2 - pixel) * (1 - factor), size)
        self.height *= factor
