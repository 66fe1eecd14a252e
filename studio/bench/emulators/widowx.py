"""A WidowX 200 on a pseudo-terminal: the servos of `servos.py` drive the PyBullet arm."""

import os
import select
import time
import tty
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from studio.bench.emulators.servos import Chain, Servo
from studio.core.arrays import Array
from studio.core.workcell import load_workcell
from studio.devices import dynamixel as dx
from studio.devices.widowx import (
    FIRM,
    GRIPPER,
    IDS,
    JOINTS,
    MODELS,
    NEWTON_METRES,
    SHADOW,
    SHOULDER,
    TICK,
    angle,
    finger_width,
)  # fmt: skip
from studio.motion.robot import load_robot
from studio.sim.arm import FINGER_SPEED
from studio.sim.shape import Item, Snapshot
from studio.sim.world import TIME_STEP, World

SHADOW_ERROR = 9  # ticks: how its second shoulder servo was assembled
FRICTION = 0.15  # of a servo's stall torque, without power
_HORNS = np.linspace(-np.pi / 2, np.pi / 2, 200)
_WIDTHS = [finger_width(horn) for horn in _HORNS]


class EmulatedWidowX:
    """It starts as it comes from the factory: not set up, without torque, and lying at its rest."""

    def __init__(self, folder: Path) -> None:
        self.address, cell = str(folder / "port"), load_workcell("wx200-table")
        self._world, self._robot = World(cell), load_robot(cell.robot)
        self._arm, self._stall = self._world.arm, np.array(self._world.arm.efforts)
        self._servos = {each: Servo(model) for each, model in zip(IDS, MODELS, strict=True)}
        self._chain, self._due = Chain(self._servos), time.monotonic()
        self._arm.reset(self._robot.rest)
        self._targets: Array = self._arm.read().joints
        self._cradled, self._pwm = True, 0
        self._port: tuple[int, int] | None = None
        self.mend()

    def step(self) -> None:
        wait = max(self._due - time.monotonic(), 0)
        for ready in select.select(self._port[:1] if self._port else [], [], [], wait)[0]:
            os.write(ready, self._chain.hear(os.read(ready, 4096), time.monotonic()))
        if (now := time.monotonic()) >= self._due:
            self._due = max(self._due + TIME_STEP, now - 0.05)
            self._drive(now)
            self._world.advance(TIME_STEP)
            self._measure()

    def snapshot(self) -> Snapshot:
        state = self._arm.read()
        return Snapshot(time.monotonic(), state.joints, state.width, self._world.poses())

    def set_table(self, items: Sequence[Item]) -> None:
        state = self._arm.read()
        self._world.reset(items)
        self._arm.reset(state.joints, state.width)

    def cut(self) -> None:
        """Pull the USB cable."""
        for end in self._port or ():
            os.close(end)
        self._port = None
        Path(self.address).unlink(missing_ok=True)

    def mend(self) -> None:
        if not self._port:
            self._port = os.openpty()
            tty.setraw(self._port[1])
            Path(self.address).symlink_to(os.ttyname(self._port[1]))

    def overload(self, servo: int = 6) -> None:
        self._servos[servo][dx.HARDWARE_ERROR], self._servos[servo][dx.TORQUE] = 1 << 5, 0

    def servos(self) -> dict[int, Servo]:
        return self._servos

    def _drive(self, now: float) -> None:
        joints, efforts = self._arm.read().joints, self._stall.copy()
        self._cradled &= not self._servos[SHOULDER][dx.TORQUE]
        for servo in self._servos.values():
            if servo[dx.TORQUE] and 0 < 0.02 * servo[dx.WATCHDOG] < now - servo.heard:
                servo[dx.WATCHDOG], servo[dx.GOAL_POSITION] = -1, servo[dx.POSITION]
        for index, servo in enumerate(self._servos[each] for each in JOINTS):
            if servo[dx.TORQUE]:
                away = angle(np.array(servo[dx.GOAL_POSITION])) - self._targets[index]
                self._targets[index] += away * min(
                    2000 * TIME_STEP / max(servo[dx.PROFILE_VELOCITY], 1), 1
                )
                efforts[index] *= servo[dx.GOAL_PWM] / 885
            elif not self._cradled:
                self._targets[index] = joints[index]
                efforts[index] *= FRICTION
        self._arm.efforts = efforts.tolist()
        self._arm.servo(self._targets, 0 * joints)
        gripper = self._servos[GRIPPER]
        share = gripper[dx.GOAL_PWM] * gripper[dx.TORQUE] / FIRM
        self._arm.push_fingers(
            FINGER_SPEED * share, self._robot.max_force * (abs(share) or FRICTION)
        )

    def _measure(self) -> None:
        state, torques = self._arm.read(), self._arm.torques()
        torques[1] /= 2
        angles = dict(zip(JOINTS, state.joints, strict=True))
        angles |= {
            SHADOW: angles[SHOULDER] + SHADOW_ERROR * TICK,
            GRIPPER: np.interp(state.width, _WIDTHS, _HORNS),
        }
        loads = dict(zip(JOINTS, torques, strict=True)) | {SHADOW: torques[1], GRIPPER: 0}
        for each, servo in self._servos.items():
            servo[dx.POSITION] = round(angles[each] / TICK) + 2048 + servo[dx.HOMING_OFFSET]
            servo[dx.CURRENT] = round(loads[each] / NEWTON_METRES[each - 1])
