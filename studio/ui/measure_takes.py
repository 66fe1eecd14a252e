"""Times the Runs workspace in the real window. `bench takes` runs this."""

import json
import time
from pathlib import Path

import numpy as np

from studio.ui.launch import open_window
from studio.ui.measure import p99_ms, spin

SEEKS, PLAY_SECONDS = 100, 8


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
    pane, swaps, seeks = window.panes.main, list[tuple[int, float]](), []
    pane.plotter.frameSwapped.connect(lambda: swaps.append((pane.frames, time.monotonic())))
    for moment in np.random.default_rng(0).uniform(0, reviewing.playback.seconds, SEEKS).tolist():
        began = time.monotonic()
        reviewing.seek(moment)
        spin(lambda: not desk.jobs.busy("seek") and not pane.stale)
        spin(lambda: swaps and swaps[-1][0] == pane.frames)
        seeks.append(max(swaps[-1][1] - began, 0) or time.monotonic() - began)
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
