"""Whether a frame shows what the model says, and what an earlier frame showed."""

from collections.abc import Iterator
from functools import cache

import cv2
import numpy as np
import trimesh

from studio.core.arrays import Array
from studio.core.frame import Frame
from studio.core.mesh import Mesh
from studio.core.workcell import Workcell
from studio.motion.robot import Robot
from studio.motion.visuals import link_visuals

SEEN_THROUGH = 0.25  # of a solid's surface, for it not to be there
THINNEST = 0.02  # Depth cameras lose anything thinner.
CHANGED_AREA = 1.5e-4  # square metres


def _tolerance(depth: Array) -> Array:
    """Stereo depth is good to about half a percent."""
    return 0.003 + 0.005 * depth


def _surface(mesh: Mesh, count: int) -> Array:
    solid = trimesh.Trimesh(mesh.vertices, mesh.faces, process=False)
    return np.asarray(trimesh.sample.sample_surface(solid, count, seed=0)[0])


@cache
def _link_points(robot: Robot) -> list[tuple[int, Array]]:
    return [(part.link, _surface(part.mesh, 120)) for part in link_visuals(robot)]


def _is_absent(frame: Frame, points: Array) -> bool:
    """Whether the camera sees past too many of a solid's points. What is hidden says nothing."""
    camera = frame.calibration
    depths = camera.pose.inverse().apply(points)[:, 2]
    x, y = camera.project(points[depths > 0.05]).round().astype(int).T
    inside = (x >= 0) & (x < camera.width) & (y >= 0) & (y < camera.height)
    nearest = cv2.erode(frame.depth, np.ones((3, 3), np.uint8))[y[inside], x[inside]]
    depths = depths[depths > 0.05][inside]
    return bool(inside.sum() > 60 and (nearest > depths + _tolerance(depths)).mean() > SEEN_THROUGH)


def _table_error(frame: Frame, cell: Workcell) -> float:
    """How far the mat is seen from z = 0, beyond the tolerance. Objects can only raise it."""
    coarse, eye = frame.thinned(4), frame.calibration.pose.position
    points = coarse.points()
    points = points[points[:, 2] < eye[2] - 0.05]
    aimed = eye + (points - eye) * (eye[2] / (eye[2] - points[:, 2:]))  # where each ray meets z = 0
    shares = cell.mat.from_world(aimed) / cell.mat.size
    if (on_mat := ((shares > 0) & (shares < 1)).all(axis=1)).sum() < 200:
        return 0.0
    heights, quarter = points[on_mat, 2], (shares[on_mat] > 0.5) @ (1, 2)
    lowest = min(np.quantile(heights[quarter == each], 0.3) for each in np.unique(quarter))
    worst = float(max(-lowest, np.quantile(heights, 0.2)))
    return worst * bool(worst > _tolerance(np.median(np.linalg.norm(aimed[on_mat] - eye, axis=1))))


def disagreements(
    frame: Frame, cell: Workcell, robot: Robot, joints: Array, width: float
) -> Iterator[str]:
    """Clauses, each of which follows "the camera sees"."""
    if (frame.depth > 0).mean() < 0.1:
        yield "almost no depth"
    if error := _table_error(frame, cell):
        yield f"the table {1000 * error:.0f} mm from where it should be"
    links = robot.link_frames(joints, width)
    arm = [
        points @ links[link, :3, :3].T + links[link, :3, 3] for link, points in _link_points(robot)
    ]
    if _is_absent(frame, np.vstack(arm)):
        yield "no arm where the arm should be"
    for fixture in cell.fixtures.values():
        surfaces = (_surface(solid.mesh, 300) for solid in fixture.solids)
        stout = (s for s in surfaces if 8 * np.linalg.eigvalsh(np.cov(s.T))[1] > THINNEST**2)
        if any(_is_absent(frame, points) for points in stout):
            yield f"no {fixture.name} where it should be"


def has_changed(before: Frame, now: Frame, cell: Workcell) -> bool:
    """Whether something in the workspace has come, gone or moved, seen from the same place."""
    nearer, camera = np.minimum(before.depth, now.depth), now.calibration
    differs = (nearer > 0) & (np.abs(before.depth - now.depth) > _tolerance(nearer))
    rows, columns = np.nonzero(
        cv2.morphologyEx(differs.view(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3), np.uint8))
    )
    points = camera.unproject(np.c_[columns, rows], depths := nearer[rows, columns])
    inside = ((points > cell.workspace[0]) & (points < cell.workspace[1])).all(axis=1)
    return bool(
        np.square(depths[inside & (points[:, 2] > 0.005)]).sum() / np.prod(camera.focal)
        > CHANGED_AREA
    )
