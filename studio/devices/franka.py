"""Franka FR3 and Panda, through franky.

The joints get velocities that each last 100 ms, so the arm stops by itself if they cease. At rest
no motion is open, which leaves the arm's own guiding buttons free to use.
"""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any
from xml.etree import ElementTree

import numpy as np

from studio.core.arrays import Array
from studio.core.errors import DeviceError, LinkError
from studio.core.hardware import Device, Limits
from studio.devices.arm import ArmState
from studio.devices.drivers import Driver
from studio.devices.threaded import ThreadedArm
from studio.motion.robot import Robot

DEAD_MAN_MS = 100
GAIN = 12.0  # per second, on the position error
ACCELERATION = 10.0  # an FR3's limit; franky starts from a Panda's
ARRIVED = 3e-4
TORQUES = (25.0, 25.0, 22.0, 22.0, 14.0, 12.0, 10.0)  # Nm, at which the arm's own reflex stops it
FORCES = (35.0, 35.0, 35.0, 20.0, 20.0, 20.0)
FINGER_SPEED = 0.08


@contextmanager
def _explained(host: str) -> Iterator[None]:
    import franky

    try:
        yield
    except franky.IncompatibleVersionException as error:
        raise LinkError(
            f"The Franka at {host} speaks another protocol version. The default franky wheel is "
            "for FR3 systems from 5.9 on; a Panda needs the one for its libfranka version, which "
            "franky's installation page lists."
        ) from error
    except franky.RealtimeException as error:
        raise LinkError(
            "A Franka needs a PREEMPT_RT kernel and real-time priority rights for this user."
        ) from error
    except (franky.ControlException, franky.CommandException) as error:
        cause = str(error).splitlines()[0].removeprefix("libfranka: ").rstrip(".")
        raise DeviceError(f"The Franka stopped: {cause}.") from error
    except (franky.NetworkException, RuntimeError) as error:
        raise LinkError(
            f"The Franka at {host} does not answer. Check the cable, and that its brakes are "
            "released and FCI is on."
        ) from error


def _limits(arm: Any) -> Limits | None:
    """From the arm's own description, which older systems do not send."""
    if not arm.model_urdf:
        return None
    root = ElementTree.fromstring(arm.model_urdf)
    joints = root.findall("joint[@type='revolute']/limit")[:7]
    lower, upper, speed = (
        [float(j.attrib[k]) for j in joints] for k in ("lower", "upper", "velocity")
    )
    name = root.get("name", "")
    return Limits(
        "Panda" if name in ("fer", "panda") else name.upper(), tuple(lower), tuple(upper),
        tuple(np.minimum(speed, arm.joint_velocity_limit.max).tolist()),
        tuple((0.6 * arm.joint_acceleration_limit.get()).tolist()),  # The rest corrects errors.
    )  # fmt: skip


class _Hand:
    """The Franka Hand, on a thread of its own: it answers slowly, and must not delay a hold."""

    def __init__(self, gripper: Any) -> None:
        self._gripper, self.state = gripper, gripper.state
        self._orders: list[Callable[[Any], Any]] = []
        self._running: Any = None
        self._closed = False
        self.error: Exception | None = None
        self._thread = threading.Thread(target=self._serve, name="gripper", daemon=True)
        self._thread.start()

    @property
    def busy(self) -> bool:
        return bool(self._orders) or self._running is not None

    def order(self, start: Callable[[Any], Any]) -> None:
        self._orders.append(start)

    def close(self) -> None:
        self._closed = True
        self._thread.join(0.3)

    def _serve(self) -> None:
        while not self._closed:
            try:
                if count := len(self._orders):
                    if self._running:
                        self._gripper.stop()
                    self._running = self._orders[count - 1](self._gripper)
                    del self._orders[:count]
                done = self._running and self._running.wait(0)
                self.state = self._gripper.state
                if done:
                    ended, self._running = self._running, None
                    ended.get()
            except Exception as error:  # The arm's thread raises it again.
                self.error, self._running, self._orders = error, None, []
            time.sleep(0.01)


class FrankaLink:
    def __init__(self, host: str, robot: Robot) -> None:
        import franky

        # Only an emulator can be on loopback, and it needs no real-time kernel.
        timing = (
            franky.RealtimeConfig.Ignore
            if host.startswith("127.")
            else franky.RealtimeConfig.Enforce
        )
        self._franky, self._host, self._robot = franky, host, robot
        with _explained(host):
            self._arm = franky.Robot(host, realtime_config=timing)
            most = np.minimum(self._arm.joint_acceleration_limit.max, ACCELERATION)
            self._arm.joint_acceleration_limit.set(most)
            self.limits, self._state = _limits(self._arm), self._arm.state
            self._hand = _Hand(franky.Gripper(host))
        self._gently = franky.RelativeDynamicsFactor(0.7, 0.85, 0.3)
        self._fastest = 0.69 * self._arm.joint_velocity_limit.max

    def sense(self, enabled: bool) -> ArmState:
        mode = self._franky.RobotMode
        with _explained(self._host):
            if error := self._hand.error:
                self._hand.error = None
                raise error
            self._arm.poll_motion()  # raises what ended the last motion
            self._state = state = self._arm.state
        if enabled and state.robot_mode == mode.Reflex:
            raise DeviceError(f"The Franka stopped in a reflex: {state.current_errors}.")
        # Franka gives what the arm exerts, about the base's origin.
        force, torque = -np.reshape(state.O_F_ext_hat_K, (2, 3)) @ self._robot.base.rotation.T
        lever = self._robot.hand(joints := np.array(state.q)).position - self._robot.base.position
        return ArmState(
            0.0, joints, self._hand.state.width, np.r_[force, torque - np.cross(lever, force)],
            fingers_busy=self._hand.busy, gripping=self._hand.state.is_grasped,
            guided=state.robot_mode in (mode.Guiding, mode.UserStopped),
        )  # fmt: skip

    def track(self, joints: Array, velocities: Array) -> bool:
        error = joints - self._state.q_d
        if not velocities.any() and np.abs(error).max() < ARRIVED:
            self.hold()
            return False
        wanted = np.clip(velocities + GAIN * error, -self._fastest, self._fastest)
        duration = self._franky.Duration(DEAD_MAN_MS)
        with _explained(self._host):
            self._arm.move(self._franky.JointVelocityMotion(wanted, duration, self._gently), True)
        return True

    def hold(self) -> None:
        with _explained(self._host):
            if self._arm.is_in_control:
                self._arm.move(self._franky.JointVelocityStopMotion(self._gently), True)

    def enable(self) -> None:
        with _explained(self._host):
            self._arm.join_motion(1.0)
            if self._arm.state.robot_mode == self._franky.RobotMode.Reflex:
                self._arm.recover_from_errors()
            self._arm.set_collision_behavior(TORQUES, FORCES)

    def release(self) -> None:
        """Its motors stay on: only Desk can close the brakes."""
        self.hold()

    def move_fingers(self, width: float) -> None:
        self._hand.order(lambda hand: hand.move_async(width, FINGER_SPEED))

    def squeeze(self, force: float) -> None:
        """Whatever width it ends at counts as a grasp, or it would let go again."""
        anywhere = self._robot.max_width
        self._hand.order(lambda hand: hand.grasp_async(0, FINGER_SPEED, force, anywhere, anywhere))

    def close(self) -> None:
        self._hand.close()
        try:
            self._arm.join_motion(1.0)
        finally:
            del self._arm, self._hand  # franky has no other way to hang up.


def _open(device: Device, robot: Robot) -> ThreadedArm:
    if not device.address:
        raise DeviceError("Give the Franka's address, such as 172.16.0.2.")
    return ThreadedArm(lambda: FrankaLink(device.address, robot))


DRIVER = Driver(
    "Franka FR3 or Panda", _open, table="panda-table", address="Its address, such as 172.16.0.2",
    library="franky", extra="franka",
)  # fmt: skip
