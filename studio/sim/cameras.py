"""Simulated depth cameras. They render a mirror of the world, so Control never waits on them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from studio.core.frame import Calibration, Frame
from studio.core.mesh import Mesh
from studio.core.pose import Pose
from studio.core.workcell import Workcell
from studio.motion.bullet import Bullet, pybullet
from studio.motion.robot import load_robot
from studio.motion.visuals import link_visuals
from studio.sim.rendering import add_surface, render
from studio.sim.shape import Item, Snapshot

FACETED = 200  # A mesh with fewer triangles than this is meant to have flat faces.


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
        self._time, self.hand = 0.0, Pose()

    def stock(self, items: Sequence[Item]) -> None:
        for body in self._objects:
            self._bullet.removeBody(body)
        self._objects = [self._add(item.shape.mesh, item.colour) for item in items]

    def show(self, snapshot: Snapshot) -> None:
        frames = self._robot.link_frames(snapshot.joints, snapshot.width)
        placed = [(body, Pose(frames[link])) for link, body in self._links]
        for body, pose in [*placed, *zip(self._objects, snapshot.poses, strict=False)]:
            self._bullet.resetBasePositionAndOrientation(body, pose.position, pose.quaternion_xyzw)
        self._time, self.hand = snapshot.time, Pose(self._robot.hand_frames(frames))

    def render(self, camera: Calibration) -> Frame:
        image, depth, _ = render(
            self._bullet, camera, lightDirection=(0.4, -0.3, 1),
            flags=pybullet.ER_NO_SEGMENTATION_MASK,
        )  # fmt: skip
        image[depth == 0] = 58, 62, 70
        return Frame(camera, self._time, image, depth)

    def close(self) -> None:
        self._bullet.disconnect()

    def _add(self, mesh: Mesh, colour: Sequence[float], flat: bool = False) -> int:
        return add_surface(self._bullet, mesh, colour, Pose(), flat or len(mesh.faces) < FACETED)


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
