"""The Trossen WidowX 200. Without torque it falls, so it is stopped by holding its position."""

import time
from itertools import count

import numpy as np

from studio.core.arrays import Array
from studio.core.errors import DeviceError
from studio.core.hardware import Device
from studio.devices import dynamixel as dx
from studio.devices.arm import ArmState
from studio.devices.drivers import Driver
from studio.devices.threaded import ThreadedArm
from studio.motion.robot import Robot

SERVOS = {
    1: "waist", 2: "shoulder", 3: "second shoulder", 4: "elbow", 5: "wrist", 6: "wrist roll",
    7: "gripper",
}  # fmt: skip
IDS = tuple(SERVOS)
JOINTS, SHOULDER, SHADOW, GRIPPER = (1, 2, 4, 5, 6), 2, 3, 7
REVERSED = {3, 4, 5}
MODELS = (1020,) * 5 + (1060,) * 2  # XM430-W350 and XL430-W250
NEWTON_METRES = np.array([0.00269 * 1.78] * 5 + [0.0014] * 2)  # for each unit of current or load
TICK = 2 * np.pi / 4096
POSITION_MODE, PWM_MODE, TIME_BASED = 3, 16, 4
EFFORT = 620  # of 885: the PWM that a joint may use
PROFILE_MS, LEAD = 24, 0.025  # Each goal is reached over the profile, so it is sent ahead.
LEAP = 0.6  # radians. A hold's goal passes no governor, so it must agree with the last reading.
WATCHDOG_MS = 200
GENTLE, FIRM = 150, 350  # the gripper's PWM
FINGERS = 0.022  # from the carriages' spacing to the bare fingers'
_ERRORS = {
    0: "a wrong voltage",
    2: "overheating",
    3: "an encoder fault",
    4: "an electrical fault",
    5: "an overload",
}


def angle(ticks: Array) -> Array:
    return (ticks - 2048) * TICK


def finger_width(horn: float) -> float:
    """From the angle of the gripper's servo, through its crank."""
    half = 0.014 * np.sin(horn) + np.sqrt(0.024**2 - (0.014 * np.cos(horn)) ** 2)
    return float(2 * half - FINGERS)


class WidowXLink:
    limits = None

    def __init__(self, path: str, robot: Robot) -> None:
        self._bus, self._robot, self._cycles = dx.Bus(path), robot, count()
        try:
            if tuple(model for (model,) in self._bus.read(IDS, dx.MODEL)) != MODELS:
                raise DeviceError(f"The servos on {path} are not those of a WidowX 200.")
            self._pwm = self._bus.read([GRIPPER], dx.GOAL_PWM)[0][0]
        except DeviceError:
            self._bus.close()
            raise
        self._watched = False
        self._width_goal: float | None = None
        self._width, self._joints = 0.0, robot.home

    def sense(self, enabled: bool) -> ArmState:
        if next(self._cycles) % 4 == 0 and enabled:
            self._check()  # A sync read hides the alert bit, so the errors have to be asked for.
        loads, ticks = np.array(self._bus.read(IDS, dx.CURRENT, dx.POSITION)).T
        torques, rows = loads * NEWTON_METRES, np.subtract(JOINTS, 1)
        torques[SHOULDER - 1] += torques[SHADOW - 1]
        joints, self._width = angle(ticks[rows]), finger_width(float(angle(ticks[-1])))
        self._joints = joints
        if enabled:
            self._steer_fingers()
        # The force at the hand that best explains the torques. The arm's own weight is in it.
        levers = self._robot.hand_and_jacobian(joints)[1][:3]
        force = -np.linalg.solve(levers @ levers.T + 0.03**2 * np.eye(3), levers @ torques[rows])
        wrench, busy = np.r_[force, 0, 0, 0], self._width_goal is not None
        gripping = self._pwm < 0 and not busy
        return ArmState(0.0, joints, self._width, wrench, fingers_busy=busy, gripping=gripping)

    def track(self, joints: Array, velocities: Array) -> bool:
        self._watch(bool(velocities.any()))
        ahead = np.clip(joints + LEAD * velocities, self._robot.lower, self._robot.upper)
        ticks = np.round(ahead / TICK + 2048).astype(int).clip(0, 4095).tolist()
        self._bus.send(dx.GOAL_POSITION, dict(zip(JOINTS, ticks, strict=True)))
        return self._watched

    def hold(self) -> None:
        self._stay()
        if self._width_goal is not None:
            self._width_goal = None
            self._drive_fingers(0)

    def enable(self) -> None:
        bus = self._bus
        states = dict(zip(IDS, bus.read(IDS, dx.TORQUE, dx.HARDWARE_ERROR), strict=True))
        if broken := [servo for servo, (_, error) in states.items() if error]:
            for servo in broken:  # They have dropped their torque already.
                bus.reboot(servo)
            time.sleep(0.5)
        self._configure(powered=any(on for servo, (on, _) in states.items() if servo != GRIPPER))
        arm = [servo for servo in IDS if servo != GRIPPER]
        bus.send(dx.WATCHDOG, dict.fromkeys(IDS, 0))
        bus.send(dx.GOAL_PWM, dict.fromkeys(arm, EFFORT))
        bus.send(dx.PROFILE_ACCELERATION, dict.fromkeys(arm, PROFILE_MS // 3))
        bus.send(dx.PROFILE_VELOCITY, dict.fromkeys(arm, PROFILE_MS))
        self._stay()
        if not states[GRIPPER][0]:
            self._drive_fingers(0)
        bus.send(dx.TORQUE, dict.fromkeys(IDS, 1))
        self._check()

    def release(self) -> None:
        self._drive_fingers(0)
        self._bus.send(dx.TORQUE, dict.fromkeys(IDS, 0))

    def move_fingers(self, width: float) -> None:
        self._width_goal = float(np.clip(width, self._robot.min_width, self._robot.max_width))
        self._drive_fingers(int(np.copysign(GENTLE, self._width_goal - self._width)))

    def squeeze(self, force: float) -> None:
        self._width_goal = None
        self._drive_fingers(-round(np.clip(FIRM * force / self._robot.max_force, GENTLE, FIRM)))

    def close(self) -> None:
        self._bus.close()

    def _stay(self) -> None:
        self._watched = False
        self._bus.send(dx.WATCHDOG, dict.fromkeys(JOINTS, 0))  # An expired one refuses goals.
        here = [at for _, at in self._bus.read(JOINTS, dx.CURRENT, dx.POSITION)]
        if np.abs(angle(np.array(here)) - self._joints).max() > LEAP:
            raise DeviceError("Two readings of the joints disagree, so the last goal was kept.")
        self._bus.send(dx.GOAL_POSITION, dict(zip(JOINTS, here, strict=True)))

    def _watch(self, moving: bool) -> None:
        """The gripper gets no watchdog, since that would let go of what it holds."""
        if moving != self._watched:
            self._check()
            self._bus.send(dx.WATCHDOG, dict.fromkeys(JOINTS, moving * WATCHDOG_MS // 20))
            self._watched = moving

    def _check(self) -> None:
        rows = self._bus.read(IDS, dx.TORQUE, dx.HARDWARE_ERROR, dx.WATCHDOG)
        for name, (on, error, watchdog) in zip(SERVOS.values(), rows, strict=True):
            if error:
                causes = " and ".join(text for bit, text in _ERRORS.items() if error >> bit & 1)
                raise DeviceError(f"The {name} servo shut down from {causes}. Support the arm.")
            if not on:
                raise DeviceError(f"The {name} servo has lost its torque. Support the arm.")
            if watchdog < 0:
                raise DeviceError(f"The {name} servo's watchdog stopped it: no orders came.")

    def _configure(self, powered: bool) -> None:
        """The maker's settings. They are in EEPROM, which only a limp arm can have written."""
        bus, registers = self._bus, (dx.DRIVE_MODE, dx.OPERATING_MODE, dx.SECONDARY_ID)
        for servo, found in zip(IDS, bus.read(IDS, *registers), strict=True):
            wanted = (
                (found[0] & TIME_BASED if servo == GRIPPER else TIME_BASED) | (servo in REVERSED),
                PWM_MODE if servo == GRIPPER else POSITION_MODE,
                SHOULDER if servo == SHADOW else -1,
            )
            for register, old, new in zip(registers, found, wanted, strict=True):
                if old != new and powered:
                    raise DeviceError(
                        f"The {SERVOS[servo]} servo is not set up as its maker does it. Rest the "
                        "arm, switch its power off and on, and arm it again."
                    )
                if old != new:
                    bus.write(servo, register, new)
        if not powered and abs(self._shoulders_apart()) > 2:
            bus.write(SHADOW, dx.HOMING_OFFSET, 0)
            bus.write(SHADOW, dx.HOMING_OFFSET, apart := self._shoulders_apart())
            if abs(self._shoulders_apart()) > abs(
                apart
            ):  # A reversed servo may count it backwards.
                bus.write(SHADOW, dx.HOMING_OFFSET, -apart)
        if abs(self._shoulders_apart()) > 12:
            raise DeviceError("The two shoulder servos disagree, and would fight each other.")

    def _shoulders_apart(self) -> int:
        (first,), (second,) = self._bus.read((SHOULDER, SHADOW), dx.POSITION)
        return first - second

    def _steer_fingers(self) -> None:
        """In PWM mode the servo knows no limits: the host must stop it, at the ends too."""
        shut = self._robot.min_width + 0.0003
        goal = max(shut if self._width_goal is None else self._width_goal, shut)
        if self._pwm and np.sign(self._pwm) * (goal - self._width) < 0.0002:
            self._width_goal = None
            self._drive_fingers(0)

    def _drive_fingers(self, pwm: int) -> None:
        self._bus.send(dx.GOAL_PWM, {GRIPPER: pwm})
        self._pwm = pwm


def _open(device: Device, robot: Robot) -> ThreadedArm:
    if not device.address:
        raise DeviceError("Give the WidowX's port, such as /dev/ttyUSB0.")
    return ThreadedArm(lambda: WidowXLink(device.address, robot))


def _find() -> list[str]:
    """The ports of U2D2 adapters, by their USB ids. Nothing is sent to them."""
    from serial.tools.list_ports import comports

    return [port.device for port in comports() if (port.vid, port.pid) == (0x0403, 0x6014)]


DRIVER = Driver(
    "WidowX 200", _open, _find, "wx200-table", "Its port, such as /dev/ttyUSB0",
    "dynamixel_sdk", "widowx",
)  # fmt: skip
