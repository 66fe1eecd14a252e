"""Camera calibration and images."""

from dataclasses import dataclass, replace

import numpy as np

from studio.core.arrays import Array, Image
from studio.core.pose import Pose


@dataclass(frozen=True, eq=False)
class Calibration:
    """A pinhole camera: +x right, +y down, +z forward, with whole numbers at pixel centres."""

    name: str
    pose: Pose
    width: int
    height: int
    focal: tuple[float, float]
    centre: tuple[float, float]
    on_wrist: bool = False  # Then `pose` is in the hand frame, until `at` has placed it.

    def at(self, hand: Pose) -> "Calibration":
        """In the world, when the hand is there."""
        return replace(self, pose=hand @ self.pose, on_wrist=False) if self.on_wrist else self

    def thinned(self, step: int) -> "Calibration":
        """For an image of every `step`th pixel."""
        (fx, fy), (cx, cy) = np.divide(self.focal, step), np.divide(self.centre, step)
        width, height = -(-self.width // step), -(-self.height // step)
        return replace(self, width=width, height=height, focal=(fx, fy), centre=(cx, cy))

    def resized(self, width: int, height: int) -> "Calibration":
        """For the same view, scaled to another number of pixels."""
        scale = np.divide((width, height), (self.width, self.height))
        focal, centre = scale * self.focal, scale * np.add(self.centre, 0.5) - 0.5
        lens = {"focal": tuple(focal.tolist()), "centre": tuple(centre.tolist())}
        return replace(self, width=width, height=height, **lens)  # type: ignore[arg-type]

    def project(self, points: Array) -> Array:
        """(N, 3) world points -> (N, 2) pixels."""
        local = self.pose.inverse().apply(points)
        pixels: Array = local[:, :2] / local[:, 2:] * self.focal + self.centre
        return pixels

    def unproject(self, pixels: Array, depth: Array) -> Array:
        """(N, 2) pixels at (N,) depths along the optical axis -> (N, 3) world points."""
        sideways = (pixels - self.centre) / self.focal * depth[:, None]
        return self.pose.apply(np.c_[sideways, depth])


@dataclass(frozen=True, eq=False)
class Frame:
    """One exposure of one camera."""

    calibration: Calibration
    time: float
    colour: Image  # (H, W, 3)
    depth: Array  # (H, W); 0 where there is no reading

    def thinned(self, step: int) -> "Frame":
        colour, depth = (image[::step, ::step].copy() for image in (self.colour, self.depth))
        return Frame(self.calibration.thinned(step), self.time, colour, depth)  # type: ignore[arg-type]

    def points(self) -> Array:
        """Every depth reading, as (N, 3) world points."""
        rows, columns = np.nonzero(np.isfinite(self.depth) & (self.depth > 0))
        return self.calibration.unproject(np.c_[columns, rows], self.depth[rows, columns])
