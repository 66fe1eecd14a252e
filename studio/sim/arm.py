"""The simulated arm, behind the `Arm` protocol."""

import time

import numpy as np

from studio.core.arrays import Array
from studio.devices.arm import ArmState
from studio.motion.bullet import Bullet, BulletArm, pybullet
from studio.motion.robot import Robot
from studio.sim.inaccuracy import Inaccuracy

FINGER_SPEED = 0.04  # each finger's
_GAIN = 0.25


class SimArm:
    """Torque-limited position servos, and two geared fingers that hold by friction."""

    limits = None

    def __init__(self, bullet: Bullet, robot: Robot) -> None:
        self._bullet, self._robot = bullet, robot
        self._arm = BulletArm(bullet, robot, pybullet.URDF_IGNORE_VISUAL_SHAPES)
        self.body = body = self._arm.body
        self.efforts: list[float] = [
            bullet.getJointInfo(body, joint)[10] for joint in self._arm.joints
        ]
        left, right = self._arm.fingers
        gear = bullet.createConstraint(
            body, left, body, right, pybullet.JOINT_GEAR, (1, 0, 0), (0, 0, 0), (0, 0, 0)
        )
        bullet.changeConstraint(gear, gearRatio=-1, erp=0.5, maxForce=500)
        self._time = self._held_at = 0.0
        self._enabled, self._opening = True, False
        self.inaccuracy: Inaccuracy | None = None
        self._width_goal: float | None = None
        self.reset()

    def reset(self, joints: Array | None = None, width: float | None = None) -> None:
        """Set the stage: at home with open fingers, unless told otherwise."""
        joints = self._robot.home if joints is None else joints
        width = self._robot.max_width if width is None else width
        self._arm.set(joints + self._offsets, width)
        self.servo(joints, 0 * joints)
        self.move_fingers(width)

    def read(self) -> ArmState:
        states = self._bullet.getJointStates(self.body, [*self._arm.joints, *self._arm.fingers])
        positions = np.array([state[0] for state in states])
        joints = positions[:-2] - self._offsets
        return ArmState(
            self._time,
            joints,
            float(positions[-2:].sum()),
            self._wrench(joints),
            self._enabled,
            held_at=self._held_at,
        )

    def torques(self) -> Array:
        """What the joints' motors exert."""
        return np.array([s[3] for s in self._bullet.getJointStates(self.body, self._arm.joints)])

    def enable(self) -> None:
        self._enabled = True

    def release(self) -> None:
        """It stays where it is, as if it had brakes."""
        self._enabled = False

    def close(self) -> None:
        self.hold()

    def servo(self, joints: Array, velocities: Array) -> None:
        if self.inaccuracy:
            self.inaccuracy.follow(joints)
        self._bullet.setJointMotorControlArray(
            self.body, self._arm.joints, pybullet.POSITION_CONTROL,
            (joints + self._offsets).tolist(), velocities.tolist(), self.efforts,
            [_GAIN] * len(joints),
        )  # fmt: skip

    def hold(self) -> None:
        joints = self.read().joints
        self.servo(joints, 0 * joints)
        self._held_at = time.monotonic()

    def move_fingers(self, width: float) -> None:
        self._width_goal = width

    def squeeze(self, force: float) -> None:
        self.push_fingers(-FINGER_SPEED, force)

    def push_fingers(self, speed: float, force: float) -> None:
        """With no goal, as a motor under a constant voltage does. Positive opens."""
        self._width_goal, self._opening = None, speed > 0
        self._drive_fingers(speed, force)

    def before_step(self, seconds: float) -> None:
        """The gripper's own servo, and the arm's clock."""
        self._time += seconds
        if self._width_goal is not None:
            width = sum(s[0] for s in self._bullet.getJointStates(self.body, self._arm.fingers))
            speed = max(-FINGER_SPEED, min(FINGER_SPEED, 25 * (self._width_goal - width)))
            self._drive_fingers(speed, min(40, self._robot.max_force))
            self._opening = speed > FINGER_SPEED / 10
        if self._opening:
            self._renew_contacts()

    @property
    def _offsets(self) -> Array | float:
        return self.inaccuracy.offsets if self.inaccuracy else 0.0

    def _renew_contacts(self) -> None:
        """Make Bullet find the fingers' contacts afresh. Collisions stay on.

        Now and then it caches a contact with its normal reversed, which would glue the object to
        an opening finger. Setting a link's collision filter, to what it already is, clears that.
        """
        for finger in self._arm.fingers:
            self._bullet.setCollisionFilterGroupMask(self.body, finger, 1, -1)

    def _drive_fingers(self, speed: float, force: float) -> None:
        self._bullet.setJointMotorControlArray(
            self.body, self._arm.fingers, pybullet.VELOCITY_CONTROL,
            targetVelocities=[speed] * 2, forces=[force] * 2,
        )  # fmt: skip

    def _wrench(self, joints: Array) -> Array:
        """The sum of the contact forces on the arm, as a wrist sensor would feel it."""
        contacts = [c for c in self._bullet.getContactPoints(self.body) if c[9] > 0]
        if not contacts:
            return np.zeros(6)
        directions = np.array([(c[7], c[11], c[13]) for c in contacts])  # normal, two tangents
        sizes = np.array([(c[9], c[10], c[12]) for c in contacts])
        forces = (sizes[:, :, None] * directions).sum(axis=1)
        levers = np.array([c[5] for c in contacts]) - self._robot.hand(joints).position
        return np.concatenate([forces.sum(axis=0), np.cross(levers, forces).sum(axis=0)])
