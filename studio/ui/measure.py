"""What the scripts that drive the real window share: running its event loop, and timing that."""

import time
from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QEventLoop, Qt, QTimer

from studio.core.errors import StudioError

PROBE = 0.005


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


def p99_ms(delays: list[float]) -> float:
    return round(1000 * float(np.quantile(delays, 0.99)), 1)
