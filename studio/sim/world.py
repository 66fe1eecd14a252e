"""The simulated table's physics. Objects move by contact alone."""

import tempfile
from collections.abc import Sequence
from pathlib import Path
from uuid import uuid4

import numpy as np

from studio.core.arrays import Array
from studio.core.convex import Convex
from studio.core.pose import Pose
from studio.core.workcell import Workcell
from studio.motion.bullet import Bullet, pybullet
from studio.motion.robot import load_robot
from studio.sim.arm import SimArm
from studio.sim.shape import Item

TIME_STEP = 1 / 240
PADDING = (
    0.0005  # Bullet rounds a hull off by this, so the hull of a plain object is shrunk to match.
)
PIN_FORCE = 6.0  # enough to carry an object, and little enough for the fingers to centre it
FRICTION = 1.0  # Bullet multiplies the two bodies' values; the fingers' is 1 as well.


def _as_obj(hulls: Sequence[Convex], centre: Array) -> str:
    """An OBJ file with one group for each hull is Bullet's only way to so large a compound."""
    lines, first = [], 1
    for number, hull in enumerate(hulls):
        used, faces = np.unique(hull.mesh.faces, return_inverse=True)
        lines.append(f"o part{number}")
        lines += [f"v {x:.6f} {y:.6f} {z:.6f}" for x, y, z in hull.mesh.vertices[used] - centre]
        lines += [f"f {a} {b} {c}" for a, b, c in faces.reshape(-1, 3) + first]
        first += len(used)
    return "\n".join(lines)


class World:
    """A workcell, its arm and some objects."""

    def __init__(self, cell: Workcell) -> None:
        self._bullet = bullet = Bullet()
        bullet.setGravity(0, 0, -9.81)
        bullet.setPhysicsEngineParameter(
            fixedTimeStep=TIME_STEP, numSolverIterations=80, enableFileCaching=0,
            deterministicOverlappingPairs=1,
        )  # fmt: skip
        self._fixed: dict[str, list[int]] = {}
        self.refit(cell)
        self.arm = SimArm(bullet, load_robot(cell.robot))
        self._bodies: list[tuple[int, Array]] = []  # each with its origin, from its centre of mass
        self._pins: dict[int, int] = {}  # bodies and their constraints

    def refit(self, cell: Workcell) -> None:
        """With this workcell's table and fixtures, in place of the old ones."""
        for body in (body for bodies in self._fixed.values() for body in bodies):
            self._bullet.removeBody(body)
        self.cell, self._fixed = cell, {"table": [self._bullet.add_fixed(cell.table)]}
        for name, fixture in cell.fixtures.items():
            self._fixed[name] = [self._bullet.add_fixed(solid) for solid in fixture.solids]

    def reset(self, items: Sequence[Item]) -> None:
        """Start afresh: the arm at home, and these objects in place of the old ones."""
        while self._pins:
            self._bullet.removeConstraint(self._pins.popitem()[1])
        for body, _ in self._bodies:
            self._bullet.removeBody(body)
        self.arm.reset()
        self._bodies = [self._add(item) for item in items]

    def advance(self, seconds: float) -> None:
        for _ in range(round(seconds / TIME_STEP)):
            self.arm.before_step(TIME_STEP)
            self._bullet.stepSimulation()
            for body in list(self._pins):
                contacts = self._bullet.getContactPoints(self.arm.body, body)
                if len({contact[3] for contact in contacts if contact[9] > 1}) > 1:
                    self._bullet.removeConstraint(self._pins.pop(body))

    @property
    def has_pins(self) -> bool:
        return bool(self._pins)

    def poses(self) -> tuple[Pose, ...]:
        """Where the objects truly are: for drawing, rendering and scoring only."""
        states = [self._bullet.getBasePositionAndOrientation(body) for body, _ in self._bodies]
        frames = np.tile(np.eye(4), (len(states), 1, 1))
        for frame, (position, turn) in zip(frames, states, strict=True):
            frame[:3, :3].flat, frame[:3, 3] = pybullet.getMatrixFromQuaternion(turn), position
        return tuple(
            Pose(frame @ back) for frame, (_, back) in zip(frames, self._bodies, strict=True)
        )

    def gap(self, index: int, name: str) -> float:
        """From an object to "table", "arm" or a fixture: up to 0.05, negative for an overlap."""
        body = self._bodies[index][0]
        others = [self.arm.body] if name == "arm" else self._fixed[name]
        points = [p for other in others for p in self._bullet.getClosestPoints(body, other, 0.05)]
        return float(min((point[8] for point in points), default=0.05))

    def close(self) -> None:
        self._bullet.disconnect()

    def _add(self, item: Item) -> tuple[int, Array]:
        hulls = [Convex(part) for part in item.shape.parts]
        middles = [hull.mesh.vertices.mean(axis=0) for hull in hulls]
        centre: Array = np.average(middles, axis=0, weights=[hull.volume for hull in hulls])
        pose = item.pose @ Pose.of(centre)
        with tempfile.TemporaryDirectory() as folder:
            if len(hulls) > 1:
                (path := Path(folder) / f"{uuid4().hex}.obj").write_text(_as_obj(hulls, centre))
                source: dict[str, object] = {"fileName": str(path)}
            else:
                shrink = 1 - 2 * PADDING / (hulls[0].high - hulls[0].low)
                source = {"vertices": ((hulls[0].mesh.vertices - centre) * shrink).tolist()}
            shape = self._bullet.createCollisionShape(pybullet.GEOM_MESH, **source)
            body = self._bullet.createMultiBody(
                item.shape.mass, shape, -1, pose.position, pose.quaternion_xyzw
            )
        if len(hulls) == 1:
            # The solver spins a few grams out of a firm grip unless they resist turning more.
            inertia = 10 * np.array(self._bullet.getDynamicsInfo(body, -1)[2])
            self._bullet.changeDynamics(
                body, -1, collisionMargin=PADDING, localInertiaDiagonal=inertia
            )
        self._bullet.changeDynamics(body, -1, lateralFriction=FRICTION, angularDamping=0.3)
        if item.pinned:
            self._pins[body] = pin = self._bullet.createConstraint(
                body, -1, -1, -1, pybullet.JOINT_FIXED, (0, 0, 0), (0, 0, 0), pose.position,
                childFrameOrientation=pose.quaternion_xyzw,
            )  # fmt: skip
            self._bullet.changeConstraint(pin, maxForce=PIN_FORCE)
        return body, Pose.of(-centre).matrix
