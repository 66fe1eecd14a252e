"""Faults at random points of a job. Each must end held, explained and recoverable."""

import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from typing import Any

import numpy as np

from studio.app.heartbeat import beating
from studio.app.job import Job
from studio.app.studio import Studio
from studio.app.workers import ProcessWorker
from studio.bench.emulators.bench import Emulator
from studio.control.commands import SetSpeed
from studio.core.errors import StudioError
from studio.devices import dynamixel
from studio.project.setup import Setup

SWING, LATEST = 0.25, 2.0  # radians to each side; seconds into the job
STILL = 0.004
# For each fault, the words of which its explanation must have one.
_NAMED_BY = {
    "link cut": ("does not answer", "cannot be used"),
    "overload": ("overload", "reflex"),
    "camera unplugged": ("camera",),
    "camera process killed": ("camera process", "cameras"),
    "compute process killed": ("compute process",),
}


def _swing(studio: Studio, angle: float) -> None:
    """A look, a plan, its rehearsal and a watched motion."""
    studio.go(Job(), "Swing", studio.robot.home + angle * np.eye(len(studio.robot.home))[0])


def _injectors(studio: Studio, emulator: Emulator | None) -> dict[str, Callable[[], object]]:
    def kill(worker: object) -> None:
        assert isinstance(worker, ProcessWorker)
        worker.child.process.kill()

    made: dict[str, Callable[[], object]] = {"compute process killed": lambda: kill(studio.compute)}
    if emulator is None:
        return made | {"camera process killed": lambda: kill(studio.sight)}
    return made | {
        "link cut": lambda: emulator.do("cut"),
        "overload": lambda: emulator.do("overload"),
        "camera unplugged": emulator.unplug_camera,
    }


def _trial(studio: Studio, emulator: Emulator | None, kind: str, delay: float) -> list[str]:
    """What was found: "held", "explained" and "recovered", if all went well."""
    job, found, said, struck = Job(), [], "", list[float]()

    def strike() -> None:
        found.extend(["while moving"] * studio.report(job).status.busy)
        _injectors(studio, emulator)[kind]()
        struck.append(time.monotonic())

    def joints() -> Any:
        return emulator.do("snapshot").joints if emulator else studio.report(job).status.joints

    (timer := threading.Timer(delay, strike)).start()
    try:
        while not struck or time.monotonic() - struck[0] < 10:
            _swing(studio, -SWING if studio.report(job).status.joints[0] > 0 else SWING)
    except StudioError as error:
        said = str(error)
    timer.join()
    time.sleep(1.2 if kind == "link cut" else 0.4)  # libfranka takes a second to give a link up.
    there = joints()
    time.sleep(0.25)
    status = studio.report(job).status
    found += ["held"] * bool(said and not status.busy and np.abs(joints() - there).max() < STILL)
    found += ["explained"] * any(words in said + status.fault for words in _NAMED_BY[kind])
    if emulator:
        if kind == "link cut" and studio.setup.arm.driver == "widowx":
            found += ["by the servos' watchdog"] * (
                emulator.do("servos")[1][dynamixel.WATCHDOG] < 0
            )
        emulator.do("mend")
        emulator.unplug_camera(False)
    try:
        studio.restart(job)
        studio.arm(job)
        studio.resume(job)
        studio.control.send(SetSpeed(0.3))
        _swing(studio, float(studio.report(job).status.joints[0]) + 0.03)
    except StudioError as error:
        return [*found, f"not recovered: {error}"]
    return [*found, "recovered"] + [f"said: {said}"] * ("explained" not in found)


def inject(
    setup: Setup, emulator: Emulator | None, count: int, seed: int, report: Callable[[str], None]
) -> dict[str, Any]:
    rng, tally, good = np.random.default_rng(seed), dict[str, Counter[str]](), 0
    with closing(Studio(processes=True, cell=setup)) as studio, beating(studio):
        studio.arm(Job())
        studio.control.send(SetSpeed(0.3))
        _swing(studio, 0)
        kinds = list(_injectors(studio, emulator))
        for number in range(count):
            kind = kinds[number % len(kinds)]
            found = _trial(studio, emulator, kind, rng.uniform(0, LATEST))
            tally.setdefault(kind, Counter()).update(["injected", *found])
            good += {"held", "explained", "recovered"} <= set(found)
            report(f"{number + 1}/{count} {kind}: {', '.join(found)}")
    return {"injected": count, "handled": good, "kinds": {k: dict(v) for k, v in tally.items()}}
