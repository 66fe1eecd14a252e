"""`bench soak`: random operator actions in the real window, among files that are made for it."""

import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import trimesh

from studio.bench.samples import write_pictures, write_sizes
from studio.bench.windowed import in_window

MOST_GROWTH = 10  # per cent


def _furnish(sandbox: Path) -> None:
    """Something good and something damaged for each file dialog, and folders for projects."""
    for name in ("files", "folders/project a", "folders/project b"):
        (sandbox / name).mkdir(parents=True)
    files = sandbox / "files"
    trimesh.creation.box((0.04, 0.05, 0.06)).export(files / "block.stl")
    write_sizes(files / "sizes.csv", 6)
    for suffix in ("obj", "csv", "png", "skill", "safetensors"):
        (files / f"damaged.{suffix}").write_bytes(b"\x00 not what it says")
    write_pictures(pictures := sandbox / "folders" / "pictures", 5)
    shutil.copy(pictures / "0.png", files / "photo.png")


def bench_soak(
    minutes: float, seed: int, pace: float, report: Callable[[str], None]
) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as sandbox:
        _furnish(Path(sandbox))
        arguments = sandbox, str(minutes), str(seed), str(pace)
        figures = in_window("soak", *arguments, screen="1400x900", report=report)
    faults = figures.pop("faults")
    counts = {
        "crashes": max(len(faults["crash"]), figures["log"].count("Traceback (most recent")),
        "hangs": len(faults["hang"]),
        "unasked_motions": len(faults["unasked"]),
        "orphans": figures.pop("orphans"),
    }
    growth, log = figures["memory"]["growth_percent"], figures.pop("log")
    passed = not any(counts.values()) and growth <= MOST_GROWTH
    found = [fault for each in faults.values() for fault in each]
    details = {"faults": found, "log": log[-6000:]} if any(counts.values()) else {}
    return {"passed": passed, **counts, "memory_growth_percent": growth} | figures | details
