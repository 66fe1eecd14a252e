"""Exact geometry of simulated objects, for demonstrators and scoring. Never for methods."""

from dataclasses import dataclass

import numpy as np
import trimesh
from PIL import Image, ImageDraw
from scipy import ndimage

from studio.core.arrays import Array
from studio.core.mesh import Mesh
from studio.core.pose import Pose
from studio.core.workcell import Fixture

_PIXEL = 0.0005


@dataclass(frozen=True, eq=False)
class Loop:
    """The widest level passage through an upright object: a mug's handle."""

    frame: Pose  # +x through the hole, +z up
    radius: float  # of the thickest peg that passes
    opening: Array  # (N, 3) points that fill the hole


def _hole(mesh: Mesh, heading: float) -> Loop | None:
    """The largest hole in the silhouette seen along a heading."""
    view = Pose.turn((0, 0, heading))
    local = view.inverse().apply(mesh.vertices)
    corner = local[:, 1:].min(axis=0) - 4 * _PIXEL
    pixels = (local[:, 1:] - corner) / _PIXEL
    image = Image.new("1", [int(side) + 5 for side in pixels.max(axis=0)])
    draw = ImageDraw.Draw(image)
    for triangle in pixels[mesh.faces].reshape(-1, 6).round().tolist():
        draw.polygon(triangle, fill=1)
    solid = np.asarray(image).T
    holes = ndimage.binary_fill_holes(solid) & ~solid
    if not holes.any():
        return None
    room = np.asarray(ndimage.distance_transform_edt(holes)) * _PIXEL
    labels = ndimage.label(holes)[0]
    hole = labels == labels.flat[room.argmax()]
    roomy = np.argwhere(hole & (room > 0.93 * room.max()))
    middle = roomy[np.linalg.norm(roomy - roomy.mean(axis=0), axis=1).argmin()] * _PIXEL + corner
    rim = local[np.linalg.norm(local[:, 1:] - middle, axis=1).argsort()[:200]]
    depth = float(np.median(rim[:, 0]))
    opening = view.apply(np.insert(np.argwhere(hole)[::7] * _PIXEL + corner, 0, depth, axis=1))
    return Loop(view @ Pose.of((depth, *middle)), float(room.max()), opening)


def find_loop(mesh: Mesh) -> Loop | None:
    """The handle of an upright object, if it has one."""
    points = trimesh.Trimesh(mesh.vertices, mesh.faces, process=False).convex_hull.vertices[:, :2]
    surface = trimesh.sample.sample_surface(
        trimesh.Trimesh(mesh.vertices, mesh.faces), 4000, seed=0
    )
    offsets = points - np.median(surface[0][:, :2], axis=0)
    lengths = np.linalg.norm(offsets, axis=1)
    outward = offsets[lengths > 0.93 * lengths.max()].mean(axis=0)
    loop = _hole(mesh, float(np.arctan2(outward[1], outward[0]) + np.pi / 2))
    if loop is None or loop.radius < 0.005:  # The farthest part is no handle: look all round.
        loops = [_hole(mesh, heading) for heading in np.radians(range(0, 180, 10))]
        return max(filter(None, [loop, *loops]), key=lambda hole: hole.radius, default=None)
    return loop


def wall_grasp(mesh: Mesh, heading: float, depth: float) -> tuple[Pose, float]:
    """A grasp across an open vessel's wall, `depth` under its rim, and the wall's thickness."""
    solid = trimesh.Trimesh(mesh.vertices, mesh.faces, process=False)
    outward = np.array([np.cos(heading), np.sin(heading), 0])
    heights = solid.bounds[1, 2] - depth + np.array([-0.006, 0.006])
    sides = []
    for start, direction in ((0.0, outward), (0.3, -outward)):
        origins = start * outward + heights[:, None] * [0, 0, 1]
        hits, rays, _ = solid.ray.intersects_location(origins, [direction] * 2, multiple_hits=False)
        sides.append(hits[rays.argsort()])
    low, high = np.mean(sides, axis=0)
    pose = Pose.from_axes((low + high) / 2, np.cross(outward, (0, 0, 1)), low - high)
    return pose, float(np.linalg.norm(sides[1] - sides[0], axis=1).mean())


def is_threaded(loop: Loop, pose: Pose, rack: Fixture) -> bool:
    """Whether the rack's peg passes through the loop of an object at `pose`."""
    to_peg = rack.anchor.inverse()
    opening = (to_peg @ pose).apply(loop.opening)
    along = to_peg.apply(rack.solids[0].mesh.vertices)[:, 0]
    on_peg = opening[(opening[:, 0] > along.min()) & (opening[:, 0] < along.max())]
    return bool((np.linalg.norm(on_peg[:, 1:], axis=1) < 0.003).any())
