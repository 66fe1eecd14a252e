"""Simulated depth cameras. They render a mirror of the world, so Control never waits on them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from cachetools import LRUCache

from studio.core.arrays import Array, Image
from studio.core.frame import Calibration, Frame
from studio.core.mesh import Mesh
from studio.core.pose import Pose
from studio.core.workcell import Workcell
from studio.motion.bullet import Bullet, pybullet
from studio.motion.robot import load_robot
from studio.motion.visuals import link_visuals
from studio.sim.rendering import NEAR, add_surface, render
from studio.sim.shape import Item, Snapshot

FACETED = 200  # A mesh with fewer triangles than this is meant to have flat faces.
BACKDROPS = 12
_Body = tuple[int, Array]  # with the corners of its bounding box


def _add(bullet: Bullet, mesh: Mesh, colour: Sequence[float], flat: bool = False) -> _Body:
    corners = np.array(list(product(*zip(mesh.vertices.min(0), mesh.vertices.max(0), strict=True))))
    return add_surface(bullet, mesh, colour, Pose(), flat or len(mesh.faces) < FACETED), corners


def _lit(bullet: Bullet, camera: Calibration) -> tuple[Image, Array]:
    image, depth, _ = render(
        bullet, camera, lightDirection=(0.4, -0.3, 1), flags=pybullet.ER_NO_SEGMENTATION_MASK
    )
    image[depth == 0] = 58, 62, 70
    return image, depth


def _window(camera: Calibration, boxes: Array) -> tuple[slice, slice]:
    """The rows and columns that hold what the camera sees of these (N, 8, 3) boxes."""
    size = np.array([camera.width, camera.height])
    ahead = camera.pose.inverse().apply(boxes.reshape(-1, 3))[:, 2].reshape(-1, 8) > NEAR / 2
    if (ahead.any(axis=1) & ~ahead.all(axis=1)).any():
        return np.s_[0 : size[1], 0 : size[0]]
    pixels = camera.project(boxes[ahead.all(axis=1)].reshape(-1, 3)).reshape(-1, 8, 2)
    lows, highs = (pixels.min(axis=1) - 2).clip(0, size), (pixels.max(axis=1) + 3).clip(0, size)
    seen = (highs > lows).all(axis=1)
    low = lows[seen].min(axis=0, initial=size.max()).astype(int).clip(0, size - 1)
    high = np.maximum(highs[seen].max(axis=0, initial=0).astype(int), low + 1)
    return np.s_[low[1] : high[1], low[0] : high[0]]


class Mirror:
    """The world's surfaces without its physics.

    Most of a picture is the table and the fixtures. Those are rendered once for each viewpoint,
    and the arm and the objects are laid over them by depth.
    """

    def __init__(self, cell: Workcell) -> None:
        self._still, self._moving = Bullet(), Bullet()
        self._robot = load_robot(cell.robot)
        self._links = [
            (part.link, _add(self._moving, part.mesh, part.colour))
            for part in link_visuals(self._robot)
        ]
        _add(self._still, cell.table.mesh, (0.72, 0.68, 0.62), flat=True)
        for fixture in cell.fixtures.values():
            for solid in fixture.solids:
                _add(self._still, solid.mesh, (0.62, 0.45, 0.28), flat=True)
        self._objects: list[_Body] = []
        self._backdrops = LRUCache[object, tuple[Image, Array]](BACKDROPS)
        self._time, self.hand, self._boxes = 0.0, Pose(), np.zeros((0, 8, 3))

    def stock(self, items: Sequence[Item]) -> None:
        for body, _ in self._objects:
            self._moving.removeBody(body)
        self._objects = [_add(self._moving, item.shape.mesh, item.colour) for item in items]

    def show(self, snapshot: Snapshot) -> None:
        frames = self._robot.link_frames(snapshot.joints, snapshot.width)
        placed = [(body, Pose(frames[link])) for link, body in self._links]
        placed += zip(self._objects, snapshot.poses, strict=False)
        for (body, _), pose in placed:
            self._moving.resetBasePositionAndOrientation(body, pose.position, pose.quaternion_xyzw)
        self._boxes = np.array([pose.apply(corners) for (_, corners), pose in placed])
        self._time, self.hand = snapshot.time, Pose(self._robot.hand_frames(frames))

    def render(self, camera: Calibration) -> Frame:
        backdrop, depth = self._backdrop(camera)
        image, depth = backdrop.copy(), depth.copy()
        rows, columns = window = _window(camera, self._boxes)
        part = replace(
            camera, width=int(columns.stop - columns.start), height=int(rows.stop - rows.start),
            centre=(camera.centre[0] - columns.start, camera.centre[1] - rows.start),
        )  # fmt: skip
        colours, near = _lit(self._moving, part)
        front = (near > 0) & ((near < depth[window]) | (depth[window] == 0))
        image[window][front], depth[window][front] = colours[front], near[front]
        return Frame(camera, self._time, image, depth)

    def close(self) -> None:
        self._still.disconnect()
        self._moving.disconnect()

    def _backdrop(self, camera: Calibration) -> tuple[Image, Array]:
        key = camera.pose.matrix.tobytes(), camera.width, camera.height, camera.focal, camera.centre
        if key not in self._backdrops:
            self._backdrops[key] = _lit(self._still, camera)
        return self._backdrops[key]


@dataclass(frozen=True)
class SimCamera:
    """One view of the mirror, behind the `Camera` protocol."""

    mirror: Mirror
    calibration: Calibration
    recorded = False

    def capture(self) -> Frame:
        return self.mirror.render(self.calibration.at(self.mirror.hand))

    def close(self) -> None:
        """The mirror is its owner's to close."""

    def halved(self) -> "SimCamera":
        """The same view at half the resolution, for a live feed."""
        full = self.calibration
        (fx, fy), (cx, cy) = full.focal, full.centre
        small = replace(
            full, width=full.width // 2, height=full.height // 2,
            focal=(fx / 2, fy / 2), centre=((cx - 0.5) / 2, (cy - 0.5) / 2),
        )  # fmt: skip
        return SimCamera(self.mirror, small)
