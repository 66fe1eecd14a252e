"""Simulated depth cameras. They render a mirror of the world, so Control never waits on them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pybullet
import trimesh

from studio.core.arrays import unit
from studio.core.frame import Calibration, Frame
from studio.core.mesh import Mesh
from studio.core.pose import Pose
from studio.core.workcell import Workcell
from studio.motion.bullet import Bullet
from studio.motion.robot import load_robot
from studio.motion.visuals import link_visuals
from studio.sim.shape import Item, Snapshot

NEAR, FAR = 0.1, 3.0


class Mirror:
    """The world's surfaces without its physics."""

    def __init__(self, cell: Workcell) -> None:
        self._bullet = Bullet()
        self._robot = load_robot(cell.robot)
        self._links = [
            (part.link, self._add(part.mesh, part.colour)) for part in link_visuals(self._robot)
        ]
        self._add(cell.table.mesh, (0.72, 0.68, 0.62), flat=True)
        for fixture in cell.fixtures.values():
            for solid in fixture.solids:
                self._add(solid.mesh, (0.62, 0.45, 0.28), flat=True)
        self._objects: list[int] = []
        self._time = 0.0

    def stock(self, items: Sequence[Item]) -> None:
        for body in self._objects:
            self._bullet.removeBody(body)
        self._objects = [self._add(item.shape.mesh, item.colour) for item in items]

    def show(self, snapshot: Snapshot) -> None:
        frames = self._robot.link_frames(snapshot.joints, snapshot.width)
        placed = [(body, Pose(frames[link])) for link, body in self._links]
        for body, pose in [*placed, *zip(self._objects, snapshot.poses, strict=False)]:
            self._bullet.resetBasePositionAndOrientation(body, pose.position, pose.quaternion_xyzw)
        self._time = snapshot.time

    def render(self, camera: Calibration) -> Frame:
        width, height, (fx, fy), (cx, cy) = camera.width, camera.height, camera.focal, camera.centre
        view = np.diag([1, -1, -1, 1]) @ camera.pose.inverse().matrix
        # The software renderer samples each pixel at its lower left corner.
        projection = np.array([
            [2 * fx / width, 0, 1 - 2 * cx / width, 0],
            [0, 2 * fy / height, 2 * (cy + 1) / height - 1, 0],
            [0, 0, (FAR + NEAR) / (NEAR - FAR), 2 * FAR * NEAR / (NEAR - FAR)],
            [0, 0, -1, 0],
        ])  # fmt: skip
        _, _, colour, buffer, _ = self._bullet.getCameraImage(
            width, height, view.T.ravel().tolist(), projection.T.ravel().tolist(),
            lightDirection=(0.4, -0.3, 1), flags=pybullet.ER_NO_SEGMENTATION_MASK,
        )  # fmt: skip
        buffer = np.asarray(buffer, dtype=np.float32).reshape(height, width)
        image = np.asarray(colour, dtype=np.uint8).reshape(height, width, 4)[..., :3].copy()
        depth = FAR * NEAR / (FAR - (FAR - NEAR) * buffer)
        empty = buffer > 0.9999
        depth[empty], image[empty] = 0, (58, 62, 70)
        return Frame(camera, self._time, image, depth)

    def close(self) -> None:
        self._bullet.disconnect()

    def _add(self, mesh: Mesh, colour: Sequence[float], flat: bool = False) -> int:
        surface = trimesh.Trimesh(mesh.vertices, mesh.faces, process=False)
        if flat:
            surface.unmerge_vertices()
        normals = unit(surface.faces_sparse @ surface.triangles_cross)  # weighted by area
        shape = self._bullet.createVisualShape(
            pybullet.GEOM_MESH, vertices=surface.vertices.tolist(),
            indices=surface.faces.ravel().tolist(), normals=normals.tolist(),
            uvs=np.zeros((len(surface.vertices), 2)).tolist(), rgbaColor=(*colour, 1),
        )  # fmt: skip
        body: int = self._bullet.createMultiBody(0, -1, shape)
        self._bullet.changeVisualShape(body, -1, flags=pybullet.VISUAL_SHAPE_DOUBLE_SIDED)
        return body


@dataclass(frozen=True)
class SimCamera:
    """One view of the mirror, behind the `Camera` protocol."""

    mirror: Mirror
    calibration: Calibration

    def capture(self) -> Frame:
        return self.mirror.render(self.calibration)

    def halved(self) -> "SimCamera":
        """The same view at half the resolution, for a live feed."""
        full = self.calibration
        (fx, fy), (cx, cy) = full.focal, full.centre
        small = replace(
            full, width=full.width // 2, height=full.height // 2,
            focal=(fx / 2, fy / 2), centre=((cx - 0.5) / 2, (cy - 0.5) / 2),
        )  # fmt: skip
        return SimCamera(self.mirror, small)
