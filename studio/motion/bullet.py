"""A private PyBullet world holding a workcell and its arm."""

import os
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from typing import Any

from studio.core.arrays import Array
from studio.core.convex import Convex
from studio.motion.robot import Robot


def _load() -> Any:
    """PyBullet's C code writes its build time to standard error as it is loaded."""
    usual = os.dup(2)
    try:
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        return import_module("pybullet")
    finally:
        os.dup2(usual, 2)
        os.close(usual)


pybullet = _load()


class Bullet:
    """One owner's connection. Any PyBullet function can be called on it."""

    def __init__(self) -> None:
        self._id = pybullet.connect(pybullet.DIRECT)

    def __getattr__(self, name: str) -> Any:
        function = partial(getattr(pybullet, name), physicsClientId=self._id)
        setattr(self, name, function)
        return function

    def add_fixed(self, solid: Convex) -> int:
        """An immovable body. Bullet pads hulls by 1 mm unless told otherwise."""
        shape = self.createCollisionShape(pybullet.GEOM_MESH, vertices=solid.mesh.vertices.tolist())
        body: int = self.createMultiBody(0, shape)
        self.changeDynamics(body, -1, collisionMargin=1e-4)
        return body


class BulletArm:
    """A robot's body in a `Bullet` world."""

    def __init__(self, bullet: Bullet, robot: Robot, flags: int) -> None:
        self._bullet = bullet
        self.body: int = bullet.loadURDF(
            str(robot.urdf),
            robot.base.position,
            robot.base.quaternion_xyzw,
            useFixedBase=True,
            flags=flags,
        )
        count = bullet.getNumJoints(self.body)
        by_name = {bullet.getJointInfo(self.body, i)[12].decode(): i for i in range(count)}
        self.links: list[int] = [by_name.get(link.name, -1) for link in robot.links]
        self.joints: Sequence[int] = [self.links[i] for i in robot.revolute]
        self.fingers: Sequence[int] = [self.links[i] for i in robot.fingers]

    def set(self, joints: Array, width: float) -> None:
        """Put the arm in a posture at once, with no physics."""
        values = [[angle] for angle in joints.tolist()] + [[width / 2]] * len(self.fingers)
        self._bullet.resetJointStatesMultiDof(self.body, [*self.joints, *self.fingers], values)
