"""Pointing at the mat in a 3D pane, and arrows over it."""

import numpy as np

from studio.core.arrays import Array, unit
from studio.core.workcell import Mat
from studio.ui.pane import Pane


def mat_point(pane: Pane, pixel: Array, mat: Mat, height: float) -> Array:
    """Under the pointer, at a height over the table."""
    origin, ray = pane.view.ray(pixel, pane.pixels)
    return mat.from_world(origin + ray * (height - origin[2]) / min(ray[2], -1e-3))


def arrow(start: Array, end: Array, arched: bool = True) -> Array:
    """(N, 3) points of one stroke, head included."""
    shares = np.linspace(0, 1, 14)[:, None]
    rise = arched * 0.6 * np.linalg.norm(end - start) * shares * (1 - shares) * (0, 0, 1)
    shaft = start + shares * (end - start) + rise
    back = 0.009 * unit(shaft[-2] - end)
    side = 0.004 * unit(np.cross(back, (0, 0, 1)))
    return np.vstack([shaft, end + back + side, end, end + back - side])
