"""Times the Runs workspace in the real window. `bench takes` runs this."""

import json
import time
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QEvent, QObject
from PySide6.QtWidgets import QGraphicsView

from studio.ui.launch import open_window
from studio.ui.measure import p99_ms, spin

if TYPE_CHECKING:
    from studio.ui.window import Window

SEEKS, PLAY_SECONDS = 100, 8


class _Stopwatch(QObject):
    """Notes when the 3D pane, the plot and both cameras have reached the screen after a seek."""

    def __init__(self, window: "Window") -> None:
        super().__init__(window)
        self.shown_at = 0.0
        self._pane, timeline = window.panes.main, window.runs.timeline
        plot = timeline.plot.findChild(QGraphicsView)
        assert plot is not None
        self._parts: set[QObject] = {plot.viewport(), *timeline.cameras}
        self._unpainted: set[QObject] | None = None
        for part in self._parts:
            part.installEventFilter(self)
        window.runs.reviewing.sought.connect(self._expect)
        self._pane.plotter.frameSwapped.connect(self._on_swap)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Paint and self._unpainted:
            self._unpainted.discard(watched)
        return False

    def _expect(self) -> None:
        self._unpainted = set(self._parts)

    def _on_swap(self) -> None:
        if self._unpainted == set() and not self._pane.stale:
            self._unpainted, self.shown_at = None, time.monotonic()


def main(_launched: float, crowded: str, long: str) -> None:
    _, window = open_window(None)
    desk, library, reviewing = window.desk, window.library, window.runs.reviewing
    spin(lambda: desk.target and library.skill and not desk.jobs.running)
    window.commands["Runs workspace"].trigger()
    spin(lambda: reviewing.shown)

    def show(root: str) -> tuple[float, list[float]]:
        began, before = time.monotonic(), reviewing.shown[0].home
        library.open(lambda: Path(root))
        delays = spin(lambda: reviewing.shown[0].home != before) + spin(lambda: True)
        return time.monotonic() - began, delays

    show(long)
    reviewing.select(reviewing.shown[:1])
    spin(lambda: reviewing.instant and not window.panes.main.stale and not desk.jobs.running)
    assert reviewing.playback is not None
    stopwatch, seeks = _Stopwatch(window), list[float]()
    for moment in np.random.default_rng(0).uniform(0, reviewing.playback.seconds, SEEKS).tolist():
        began, stopwatch.shown_at = time.monotonic(), 0.0
        reviewing.seek(moment)
        spin(lambda: stopwatch.shown_at)
        seeks.append(stopwatch.shown_at - began)
    reviewing.seek(0)
    reviewing.play()
    playing = spin(lambda: reviewing.time > PLAY_SECONDS)
    reviewing.play()
    opening, delays = show(crowded)
    figures = {
        "seek_to_screen_ms": {"median": round(1000 * np.median(seeks), 1), "p99": p99_ms(seeks)},
        "stall_p99_ms_while_playing": p99_ms(playing),
        "takes_listed": len(reviewing.shown),
        "open_to_list_ms": round(1000 * opening),
        "longest_stall_ms_while_opening": round(1000 * max(delays)),
    }
    window.close()
    print(json.dumps(figures))
