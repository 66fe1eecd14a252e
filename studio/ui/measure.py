"""Drives the real window through one job after another and times it. `bench ui` runs this."""

import json
import sys
import time
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
import psutil
from PySide6.QtCore import QEvent, QEventLoop, QPointF, Qt, QTimer
from PySide6.QtGui import QMouseEvent
from PySide6.QtWidgets import QApplication

from studio.core.errors import StudioError
from studio.ui.launch import open_window

if TYPE_CHECKING:
    from studio.ui.window import Window

PROBE = 0.005
ORBIT_SECONDS = 4
ROUNDS = 3


def spin(until: Callable[[], object], each: Callable[[], object] = lambda: None) -> list[float]:
    """Run the event loop. Returns how long an event arriving each `PROBE` would have waited."""
    loop, timer, served = (
        QEventLoop(),
        QTimer(timerType=Qt.TimerType.PreciseTimer),
        [time.monotonic()],
    )

    def tick() -> None:
        served.append(time.monotonic())
        each()
        if (met := bool(until())) or served[-1] - served[0] > 120:
            loop.exit(0 if met else 1)

    timer.timeout.connect(tick)
    timer.start(round(1000 * PROBE))
    gave_up = loop.exec()
    timer.stop()
    if gave_up:
        raise StudioError("The window did not get on with the benchmark's job.")
    arrivals = np.arange(served[0], served[-1], PROBE)
    return list(np.array(served)[np.searchsorted(served, arrivals)] - arrivals)


def _orbit(window: "Window") -> float:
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


def p99_ms(delays: list[float]) -> float:
    return round(1000 * float(np.quantile(delays, 0.99)), 1)


def _memory_mb() -> float:
    me = psutil.Process()
    return sum(process.memory_info().rss for process in [me, *me.children(recursive=True)]) / 1e6


def _jobs(window: "Window", first_seed: int) -> tuple[dict[str, float], float, float]:
    """The p99 delay while capturing, solving and executing; the frame rate; the peak memory."""
    desk, solving, memory, fps = window.desk, window.solving, 0.0, 0.0
    delays: dict[str, list[float]] = {"capturing": [], "solving": [], "executing": []}

    def idle() -> bool:
        return desk.jobs.shown() is None

    for seed in range(first_seed, first_seed + ROUNDS):
        desk.new_object("mug", seed=seed)
        delays["capturing"] += spin(idle)
        solving.solve()
        delays["solving"] += spin(idle)
        fps = fps or _orbit(window)  # with the cloud, both ghosts and the path in view
        solving.execute()
        delays["executing"] += spin(idle)
        memory = max(memory, _memory_mb())
    return {k: p99_ms(v) for k, v in delays.items()}, fps, memory


def _tidy(window: "Window") -> dict[str, Any]:
    """The time from an edit to its layouts, and the p99 delay while editing and tidying."""
    desk, tidying, seconds, editing = window.desk, window.tidying, [], list[float]()

    def offered() -> bool:
        return tidying.next().act == tidying.run

    window.commands["One pane"].trigger()
    window.commands["Tidy workspace"].trigger()
    spin(lambda: tidying.current)
    desk.rng = np.random.default_rng(0)
    desk.new_mess(10)
    spin(offered)
    for step in range(1, 12):
        began = time.monotonic()
        tidying.draft.wish("variety", variety=step / 12)
        editing += spin(lambda: not desk.jobs.busy("layout"))
        seconds.append(time.monotonic() - began)
        editing += spin(offered)
    fps = _orbit(window)
    tidying.run()
    moving = spin(lambda: not tidying.running or (tidying.step and tidying.step.number > 3))
    return {
        "preview_ms": round(1000 * float(np.median(seconds)), 1),
        "fps": round(fps, 1),
        "stall_p99_ms_while": {"editing": p99_ms(editing), "tidying": p99_ms(moving)},
    }


def measure(launched: float) -> dict[str, Any]:
    """`launched` is when this process was started, by the monotonic clock."""
    _, window = open_window(None)
    swaps: list[float] = []
    first = window.panes.main.plotter.frameSwapped.connect(lambda: swaps.append(time.monotonic()))
    spin(lambda: swaps and window.panes.main.frames)
    window.panes.main.plotter.disconnect(first)
    figures: dict[str, Any] = {"first_window_s": round(time.monotonic() - launched, 2)}
    spin(lambda: window.desk.target and window.library.skill and not window.desk.jobs.running)
    figures["ready_s"] = round(time.monotonic() - launched, 2)
    stalls, fps, memory = _jobs(window, 0)
    window.commands["Four panes"].trigger()
    spin(lambda: all(pane.frames for pane in window.panes.panes.values()))
    spin(lambda: True)
    four_stalls, four_fps, four_memory = _jobs(window, ROUNDS)
    tidy, tidy_memory = _tidy(window), _memory_mb()
    window.close()
    return figures | {
        "fps": round(fps, 1),
        "stall_p99_ms": max(stalls.values()),
        "stall_p99_ms_while": stalls,
        "rss_mb": round(max(memory, four_memory, tidy_memory)),
        "four_panes": {"fps": round(four_fps, 1), "stall_p99_ms_while": four_stalls},
        "tidy": tidy,
        "torch_in_window": "torch" in sys.modules,
    }


def main(launched: float) -> None:
    print(json.dumps(measure(launched)))
