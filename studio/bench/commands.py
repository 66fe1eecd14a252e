"""Random commands, good and bad, and a witness between the control loop and the driver."""

import time
from collections import Counter
from contextlib import closing
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.random import Generator

from studio.app.control_host import ControlHost
from studio.app.messages import Envelope, UseCell
from studio.control import commands as asked
from studio.control.controller import PERIOD
from studio.core.arrays import Array
from studio.core.plan import Close, Move, Open, Plan
from studio.core.pose import Pose
from studio.core.workcell import Workcell
from studio.motion.collision import CollisionChecker, Surroundings
from studio.project.setup import Setup

_SCALES = (0.003, 0.02, 0.05, 0.2, 0.2, 1.0, 1e3, 1e300, np.nan, np.inf)
SLACK = 0.003  # A real arm is found a little past where it was told to stop.


class Witness:
    """Counts what reaches an arm, and what of that breaks a limit, by checks of its own."""

    def __init__(self, arm: Any, cell: Workcell) -> None:
        self.sent, self.violations = 0, Counter[str]()
        self._arm, self._cell, self._checker = arm, cell, CollisionChecker(cell)
        robot, servo, move, squeeze = self._checker.robot, arm.servo, arm.move_fingers, arm.squeeze

        def watched_servo(joints: Array, velocities: Array) -> None:
            self._note("not finite", np.isfinite([joints, velocities]).all())
            self._note("too fast", (np.abs(velocities) <= robot.velocity).all())
            self._judge(joints + velocities * PERIOD, arm.read().width)
            servo(joints, velocities)

        def watched_move(width: float) -> None:
            self._note("finger width", -SLACK <= width <= robot.max_width + SLACK)
            move(width)

        def watched_squeeze(force: float) -> None:
            self._note("grip force", 0 < force <= robot.max_force)
            squeeze(force)

        arm.servo, arm.move_fingers, arm.squeeze = watched_servo, watched_move, watched_squeeze

    def close(self) -> None:
        del self._arm.servo, self._arm.move_fingers, self._arm.squeeze
        self._checker.close()

    def _judge(self, joints: Array, width: float) -> None:
        robot, (low, high), self.sent = self._checker.robot, self._cell.workspace, self.sent + 1
        self._note(
            "joint limit", ((joints > robot.lower - SLACK) & (joints < robot.upper + SLACK)).all()
        )
        hand = robot.hand(joints).position
        self._note("workspace", ((hand > low - SLACK) & (hand < high + SLACK)).all())
        self._note("collision", self._checker.is_clear(joints, width, Surroundings(), -SLACK))

    def _note(self, limit: str, kept: object) -> None:
        self.violations.update([] if kept else [limit])


def _command(rng: Generator, joints: Array, drift: Array, stamp: str) -> asked.Command:
    scale, kind = rng.choice(_SCALES), rng.integers(40)
    if kind < 22:  # These lean one way for a while, so that they reach the limits.
        return asked.Nudge(
            scale * (drift + 0.3 * rng.normal(size=6)), bool(kind == 0), bool(kind % 2)
        )
    path = np.array([joints, joints + scale * rng.normal(size=len(joints))])
    times = np.array([0, rng.choice([0.01, 0.15, 0.15, 0, -1, np.nan])])
    others: list[asked.Command] = [
        asked.Run(Plan((Move("", times, path),), rehearsed=stamp)),
        asked.Run(Plan((Move("", times, path[:, 1:]),), rehearsed=stamp)),
        asked.Run(Plan((Open("", scale * rng.normal()),))),
        asked.Run(Plan((Close("", 100 * scale * rng.normal()),))),
        asked.Reach(Pose.of(scale * rng.normal(size=3))),
        asked.SetSpeed(100 * scale * rng.normal(1)),
        asked.Clear(scale), asked.BackOut(), asked.Halt(), asked.Resume(), asked.Resume(),
        asked.SetSpeed(1.0), asked.Enable(),
    ]  # fmt: skip
    return others[rng.integers(len(others))]


def fuzz(setup: Setup, count: int, seed: int) -> dict[str, Any]:
    """Without cameras, so that it is the governor that has to refuse each plan."""
    rng, refusals = np.random.default_rng(seed), Counter[str]()
    cell = setup.changed(cameras=()).workcell()
    with closing(ControlHost(cell, cell)) as host, np.errstate(all="ignore"):
        cell = replace(cell, robot=replace(cell.robot, limits=host.arm.limits))
        host.receive(Envelope(0, 0, UseCell(cell, cell)))
        host.controller.submit(asked.Enable())
        while not (status := host.tick().status).armed:
            time.sleep(PERIOD)
        with closing(Witness(host.arm, cell)) as witness:
            for number in range(count):
                if number % 400 == 0:
                    drift = rng.normal(size=6) * (1, 1, 1, 0.5, 0.5, 0.5) - (0, 0, 0.5, 0, 0, 0)
                host.controller.submit(_command(rng, status.joints, drift, cell.stamp))
                if host.world or number % 2:
                    was, status = status, host.tick().status
                    if status.problem not in ("", was.problem):
                        refusals["".join(c for c in status.problem if not c.isdigit())[:44]] += 1
                    time.sleep(0 if host.world else 0.8 * PERIOD)
    return {
        "commands": count,
        "targets_sent": witness.sent,
        "violations": dict(witness.violations),
        "refusals": dict(refusals.most_common()),
    }
