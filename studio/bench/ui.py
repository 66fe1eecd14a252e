"""`bench ui` and `bench screens`: first starts of the window, each in user folders of its own."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from studio.bench.windowed import in_window


def bench_ui(parts: Sequence[str], seed: int) -> dict[str, Any]:
    """`parts` are workspaces, and "large" for a project and a table of ten times the usual size."""
    workspaces = [part for part in parts if part != "large"]
    figures = in_window("measure_window", str(seed), *workspaces) if workspaces else {}
    return figures | ({"large": in_window("measure_large", str(seed))} if "large" in parts else {})


def screenshots(folder: Path, wanted: Sequence[str], scale: int) -> list[str]:
    """The files that were written: of the `wanted` workspaces, or the README's picture."""
    folder.mkdir(parents=True, exist_ok=True)
    screen = "2732x1536" if scale > 1 else "1920x1080"
    made = in_window("screens", str(folder.resolve()), *wanted, screen=screen, scale=scale)
    return list(made["saved"])
