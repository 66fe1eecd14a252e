"""`bench safety`, on the simulator and both emulators. `docs/benchmarks.md` defines the figures."""

import re
from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from typing import Any

from studio.bench.commands import fuzz
from studio.bench.emulators.bench import Emulator
from studio.bench.faults import inject
from studio.bench.windowed import in_window
from studio.core.hardware import SIMULATOR
from studio.project.setup import Setup

FAULT_SHARES = {SIMULATOR: 1, "widowx": 2, "franka": 2}  # An emulator has twice the kinds of fault.


def _window(setup: Setup, stops: int, seed: int) -> dict[str, Any]:
    """The window ends by being killed, and its control process then logs when it held the arm."""
    with_rack = setup.changed(fixtures=Setup.shipped().fixtures)  # for the solver's skill
    arguments = with_rack.model_dump_json(), str(stops), str(seed)
    figures = in_window("measure_safety", *arguments, killed=True, screen="1400x900")
    (held,) = re.findall(r"held at ([\d.]+)", figures.pop("log"))
    killed = figures.pop("killed_at")
    return figures | {"killed_hold_ms": round(1000 * (float(held) - killed), 1)}


def bench_safety(
    arms: Sequence[str], parts: Sequence[str], stops: int, commands: int, faults: int, seed: int,
    report: Callable[[str], None],
) -> dict[str, Any]:  # fmt: skip
    found: dict[str, dict[str, Any]] = {arm: {} for arm in arms}
    shares = sum(FAULT_SHARES[arm] for arm in arms)
    for arm, figures in found.items():
        with ExitStack() as stack:
            emulator = None if arm == SIMULATOR else stack.enter_context(closing(Emulator(arm)))
            setup = emulator.setup if emulator else Setup.shipped().changed(strict=True)
            if "faults" in parts:
                report(f"{arm}: faults")
                count = round(faults * FAULT_SHARES[arm] / shares)
                figures["faults"] = inject(setup, emulator, count, seed, report)
            if "stops" in parts:
                report(f"{arm}: the window, while it solves and captures")
                figures |= _window(setup, stops, seed)
            if "commands" in parts:
                report(f"{arm}: random commands")
                figures["random_commands"] = fuzz(setup, commands, seed)
    return _overall(list(found.values()), parts) | {"arms": found}


def _overall(arms: Sequence[dict[str, Any]], parts: Sequence[str]) -> dict[str, Any]:
    def worst(*keys: str) -> float:
        return float(max(each[key] for each in arms for key in keys))

    figures: dict[str, Any] = {}
    if "stops" in parts:
        figures["stop_p99_ms"] = worst("stop_p99_ms")
        figures["heartbeat_hold_ms"] = worst("frozen_hold_ms", "killed_hold_ms")
        figures["loop_hz"] = min(each["loop_hz"] for each in arms)
        figures["jitter_p99_ms"] = worst("jitter_p99_ms")
    if "commands" in parts:
        counts = (each["random_commands"]["violations"].values() for each in arms)
        figures["limit_violations"] = sum(map(sum, counts))
    if "faults" in parts:
        for key in ("injected", "handled"):
            figures[f"faults_{key}"] = sum(each["faults"][key] for each in arms)
    return figures
