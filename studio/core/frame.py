"""Camera calibration and images."""

from dataclasses import dataclass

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

    def points(self) -> Array:
        """Every depth reading, as (N, 3) world points."""
        rows, columns = np.nonzero(np.isfinite(self.depth) & (self.depth > 0))
        return self.calibration.unproject(np.c_[columns, rows], self.depth[rows, columns])
