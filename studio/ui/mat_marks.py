"""Pointing at the mat in a 3D pane, and arrows and badges over it."""

from functools import cache

import numpy as np
import pyvista
from vtkmodules.vtkRenderingFreeType import vtkVectorText

from studio.core.arrays import Array, unit
from studio.core.convex import Convex
from studio.core.pose import Pose
from studio.core.workcell import Mat
from studio.ui.pane import Pane
from studio.ui.stage import Prop, Stage, surface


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


@cache
def _lettering(text: str) -> pyvista.PolyData:
    """Flat, centred and one unit tall, to be read from the front of the table."""
    source = vtkVectorText()
    source.SetText(text)
    source.Update()
    data = pyvista.PolyData(source.GetOutput(), deep=True)
    x, y, _ = (data.points - data.center).T
    data.points = np.c_[-y, x, 0 * x + 0.12]
    return data


@cache
def _disc() -> pyvista.PolyData:
    return surface(Convex.rod((0, 0, 0), (0, 0, 0.01), 0.9).mesh)


def put_badge(stage: Stage, prefix: str, text: str, point: Array, size: float) -> None:
    """A character or two of this `size` on a dark disc, over everything."""
    matrix = Pose.of(point).matrix @ np.diag([size, size, size, 1])
    stage.put(f"{prefix}/badge/{text}", Prop(_disc(), "#20242a", "handles", matrix=matrix))
    stage.put(
        f"{prefix}/number/{text}", Prop(_lettering(text), "#ffffff", "handles", matrix=matrix)
    )
