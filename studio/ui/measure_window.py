"""Times the real window in every workspace. `bench ui` runs this."""

import json
import sys
import time
from typing import TYPE_CHECKING, Any

import numpy as np
import psutil
from PySide6.QtCore import QEvent, QPointF, Qt
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QApplication

from studio.ui.launch import open_window
from studio.ui.measure import p99_ms, spin

if TYPE_CHECKING:
    from studio.ui.window import Window

ORBIT_SECONDS = 3


def orbit(window: "Window") -> float:
    """Frames a second that reach the screen, while the mouse drags the view round."""
    plotter, frames, began = window.panes.main.plotter, list[None](), time.monotonic()
    left, none = Qt.MouseButton.LeftButton, Qt.MouseButton.NoButton

    def mouse(kind: QEvent.Type, button: Qt.MouseButton) -> None:
        at = QPointF(300 + 200 * np.sin(2 * np.pi * (time.monotonic() - began) / ORBIT_SECONDS), 40)
        QApplication.sendEvent(
            plotter, QMouseEvent(kind, at, at, button, left, Qt.KeyboardModifier.NoModifier)
        )

    counting = plotter.frameSwapped.connect(lambda: frames.append(None))
    drawn = window.panes.main.frames
    mouse(QEvent.Type.MouseButtonPress, left)
    spin(
        lambda: time.monotonic() - began > ORBIT_SECONDS, lambda: mouse(QEvent.Type.MouseMove, none)
    )
    mouse(QEvent.Type.MouseButtonRelease, left)
    plotter.disconnect(counting)
    return min(len(frames), window.panes.main.frames - drawn) / (time.monotonic() - began)


def memory_mb() -> int:
    me = psutil.Process()
    return round(sum(each.memory_info().rss for each in [me, *me.children(recursive=True)]) / 1e6)


def main(launched: float, seed: str, *workspaces: str) -> None:
    """`launched` is when this process was started, by the monotonic clock."""
    _, window = open_window(None)
    swaps, memory, fps = list[None](), list[int](), dict[str, float]()
    first = window.panes.main.plotter.frameSwapped.connect(lambda: swaps.append(None))
    spin(lambda: swaps and window.panes.main.frames)
    window.panes.main.plotter.disconnect(first)
    figures: dict[str, Any] = {"first_window_s": round(time.monotonic() - launched, 2)}
    spin(lambda: window.desk.target and window.library.skill and not window.desk.jobs.running)
    figures["ready_s"] = round(time.monotonic() - launched, 2)

    from studio.ui.tour import Tour  # no sooner: a real start loads the window by `open_window`

    def visit(workspace: str, state: str) -> None:
        memory.append(memory_mb())
        if state == ("finished" if workspace == "teach" else "ready"):
            fps[workspace] = round(orbit(window), 1)

    tour = Tour(window, int(seed), visit)
    for workspace in workspaces:
        tour.walk(workspace)
    each = {
        name: {
            "fps": fps[name],
            "stall_p99_ms": p99_ms([delay for part in delays.values() for delay in part]),
            "stall_p99_ms_while": {activity: p99_ms(part) for activity, part in delays.items()},
        }
        for name, delays in tour.delays.items()
    }
    window.close()
    figures |= {
        "fps": min(fps.values()),
        "stall_p99_ms": max(part["stall_p99_ms"] for part in each.values()),  # type: ignore[type-var]
        "rss_mb": max(memory),
        "workspaces": each,
        "torch_in_window": "torch" in sys.modules,
    }
    print(json.dumps(figures))
