"""Times Stop, the heartbeat and the control loop in the real window. `bench safety` runs this."""

import json
import os
import signal
import sys
import time
from collections.abc import Callable
from typing import Any

import numpy as np

from studio.app.children import Child
from studio.app.job import Job
from studio.control.commands import Nudge, Status
from studio.control.controller import PERIOD
from studio.project.setup import Setup, save_setup
from studio.ui.finger import press_escape
from studio.ui.launch import open_window
from studio.ui.measure import p99_ms, spin
from studio.ui.rig import use_arm

FREEZES = 5


def main(_: float, setup_json: str, stops: str, seed: str) -> None:
    save_setup(setup := Setup.model_validate_json(setup_json))
    window, rng = open_window(None)[1], np.random.default_rng(int(seed))
    desk, finger = window.desk, Child("finger", press_escape, -10)
    finger.start()

    def idle() -> bool:
        return desk.report is not None and not desk.jobs.running

    spin(lambda: idle() and window.library.skill)
    use_arm(desk, setup.table, setup.arm)
    spin(idle)
    window.activateWindow()
    spin(window.isActiveWindow)
    studio, skill, ticks, holds = desk.studio, window.library.skill, list[float](), set[float]()
    assert skill is not None

    def status() -> Status:
        return studio.report(Job()).status

    def again_and_again(kind: str, work: Callable[[Job], object]) -> None:
        desk.jobs.start(kind, "", work, lambda _: again_and_again(kind, work))

    def nudged() -> bool:
        """Sideways, towards the middle."""
        calm = time.monotonic() + 0.06  # The heartbeat must be back first.
        spin(lambda: time.monotonic() > calm)
        desk.resume()
        side = np.copysign(0.1, -status().hand.position[1])
        ticket = studio.move(Nudge(np.array([0, side, 0, 0, 0, 0])))
        spin(lambda: studio.report(Job()).ticket >= ticket)
        return status().busy

    def move() -> None:
        if not any(nudged() for _ in range(20)):
            sys.exit(f"The arm would not move. {status().fault or status().problem}")

    def hold_after(began: float) -> float:
        """Until the first hold: the window passes the same key on again, later."""
        spin(lambda: status().stopped and status().held_at > began)
        return min(held for held in holds.copy() if held > began) - began

    desk.jobs.start("arm", "", studio.arm)
    spin(lambda: idle() and desk.armed)
    desk.set_speed(0.3)
    desk.park()  # A WidowX is found lying at its limits.
    spin(idle)
    again_and_again("solving", lambda job: studio.solve(job, skill, skill.demos[0].cloud))
    again_and_again("capturing", studio.observe)
    studio.control.listeners.append(lambda report: ticks.append(report.began))
    studio.control.listeners.append(lambda report: holds.add(report.status.held_at))
    delays, frozen = list[float](), list[float]()
    for _ in range(int(stops)):
        move()
        finger.connection.send(rng.uniform(0.05, 0.2))
        spin(finger.connection.poll)
        delays.append(hold_after(finger.connection.recv()))
    for _ in range(FREEZES):
        move()
        began = time.monotonic()
        time.sleep(0.5)
        frozen.append(hold_after(began))
    periods = np.diff(ticks)
    figures: dict[str, Any] = {
        "stop_p99_ms": p99_ms(delays),
        "stop_median_ms": round(1000 * float(np.median(delays)), 1),
        "stop_worst_ms": round(1000 * max(delays), 1),
        "frozen_hold_ms": round(1000 * max(frozen), 1),
        "loop_hz": round(1 / float(periods.mean()), 1),
        "jitter_p99_ms": p99_ms(np.abs(periods - PERIOD).tolist()),
    }
    move()
    print(json.dumps(figures | {"killed_at": time.monotonic()}), flush=True)
    os.kill(os.getpid(), signal.SIGKILL)
