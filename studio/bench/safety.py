"""`bench safety`, on the simulator and both emulators. `docs/benchmarks.md` defines the figures."""

import re
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from typing import Any

from studio.bench.commands import fuzz
from studio.bench.emulators.bench import Emulator
from studio.bench.faults import inject
from studio.bench.ui import in_window
from studio.core.hardware import SIMULATOR
from studio.project.setup import Setup

FAULT_SHARES = {SIMULATOR: 1, "widowx": 2, "franka": 2}  # An emulator has twice the kinds of fault.


def _window(setup: Setup, stops: int) -> dict[str, Any]:
    """The window ends by being killed, and its control process then logs when it held the arm."""
    with_rack = setup.changed(fixtures=Setup.shipped().fixtures)  # for the solver's skill
    figures = in_window("measure_safety", with_rack.model_dump_json(), str(stops), killed=True)
    (held,) = re.findall(r"held at ([\d.]+)", figures.pop("log"))
    killed = figures.pop("killed_at")
    return figures | {"killed_hold_ms": round(1000 * (float(held) - killed), 1)}


def bench_safety(
    arms: Sequence[str], stops: int, commands: int, faults: int, seed: int,
    report: Callable[[str], None],
) -> dict[str, Any]:  # fmt: skip
    found: dict[str, dict[str, Any]] = {}
    shares = sum(FAULT_SHARES[arm] for arm in arms)
    for arm in arms:
        with ExitStack() as stack:
            emulator = None if arm == SIMULATOR else stack.enter_context(closing(Emulator(arm)))
            setup = emulator.setup if emulator else Setup.shipped().changed(strict=True)
            report(f"{arm}: faults")
            handled = inject(
                setup, emulator, round(faults * FAULT_SHARES[arm] / shares), seed, report
            )
            report(f"{arm}: the window, while it solves and captures")
            timed = _window(setup, stops)
            report(f"{arm}: random commands")
            found[arm] = timed | {"random_commands": fuzz(setup, commands, seed), "faults": handled}

    def worst(*keys: str) -> float:
        return float(max(each[key] for each in found.values() for key in keys))

    return {
        "stop_p99_ms": worst("stop_p99_ms"),
        "heartbeat_hold_ms": worst("frozen_hold_ms", "killed_hold_ms"),
        "limit_violations": sum(
            sum(f["random_commands"]["violations"].values()) for f in found.values()
        ),
        "loop_hz": min(each["loop_hz"] for each in found.values()),
        "jitter_p99_ms": worst("jitter_p99_ms"),
        "faults_injected": sum(each["faults"]["injected"] for each in found.values()),
        "faults_handled": sum(each["faults"]["handled"] for each in found.values()),
        "arms": found,
    }
