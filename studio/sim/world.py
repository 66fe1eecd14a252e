"""The simulated table's physics. Objects move by contact alone."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from uuid import uuid4

import numpy as np
import pybullet

from studio.core.arrays import Array
from studio.core.convex import Convex
from studio.core.pose import Pose
from studio.core.workcell import Workcell
from studio.motion.bullet import Bullet
from studio.motion.robot import load_robot
from studio.sim.arm import SimArm
from studio.sim.shape import Item

TIME_STEP = 1 / 240
MASS = 0.25
FRICTION = 1.0  # Bullet multiplies the two bodies' values; the fingers' is 1 as well.


class World:
    """A workcell, its arm and some objects."""

    def __init__(self, cell: Workcell) -> None:
        self.cell = cell
        self._bullet = bullet = Bullet()
        bullet.setGravity(0, 0, -9.81)
        bullet.setPhysicsEngineParameter(
            fixedTimeStep=TIME_STEP, numSolverIterations=80, enableFileCaching=0,
            deterministicOverlappingPairs=1,
        )  # fmt: skip
        self._fixed = {"table": [bullet.add_fixed(cell.table)]}
        for name, fixture in cell.fixtures.items():
            self._fixed[name] = [bullet.add_fixed(solid) for solid in fixture.solids]
        self.arm = SimArm(bullet, load_robot(cell.robot))
        self._bodies: list[tuple[int, Pose]] = []  # each with its centre of mass

    def reset(self, items: Sequence[Item]) -> None:
        """Start afresh: the arm at home, and these objects in place of the old ones."""
        for body, _ in self._bodies:
            self._bullet.removeBody(body)
        self.arm.reset()
        self._bodies = [self._add(item) for item in items]

    def advance(self, seconds: float) -> None:
        for _ in range(round(seconds / TIME_STEP)):
            self.arm.before_step(TIME_STEP)
            self._bullet.stepSimulation()

    def poses(self) -> tuple[Pose, ...]:
        """Where the objects truly are: for drawing, rendering and scoring only."""
        return tuple(
            Pose.from_xyzw(*self._bullet.getBasePositionAndOrientation(body)) @ centre.inverse()
            for body, centre in self._bodies
        )

    def gap(self, index: int, name: str) -> float:
        """From an object to "table", "arm" or a fixture: up to 0.05, negative for an overlap."""
        body = self._bodies[index][0]
        others = [self.arm.body] if name == "arm" else self._fixed[name]
        points = [p for other in others for p in self._bullet.getClosestPoints(body, other, 0.05)]
        return float(min((point[8] for point in points), default=0.05))

    def close(self) -> None:
        self._bullet.disconnect()

    def _add(self, item: Item) -> tuple[int, Pose]:
        hulls = [Convex(part) for part in item.shape.parts]
        middles = [hull.mesh.vertices.mean(axis=0) for hull in hulls]
        centre: Array = np.average(middles, axis=0, weights=[hull.volume for hull in hulls])
        # An OBJ file with one group for each hull is Bullet's only way to so large a compound.
        lines, first = [], 1
        for number, hull in enumerate(hulls):
            used, faces = np.unique(hull.mesh.faces, return_inverse=True)
            lines.append(f"o part{number}")
            lines += [f"v {x:.6f} {y:.6f} {z:.6f}" for x, y, z in hull.mesh.vertices[used] - centre]
            lines += [f"f {a} {b} {c}" for a, b, c in faces.reshape(-1, 3) + first]
            first += len(used)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / f"{uuid4().hex}.obj"
            path.write_text("\n".join(lines))
            shape = self._bullet.createCollisionShape(pybullet.GEOM_MESH, fileName=str(path))
            pose = item.pose @ Pose.of(centre)
            body = self._bullet.createMultiBody(
                MASS, shape, -1, pose.position, pose.quaternion_xyzw
            )
        self._bullet.changeDynamics(body, -1, lateralFriction=FRICTION, angularDamping=0.3)
        return body, Pose.of(centre)
