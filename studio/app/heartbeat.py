"""A script's heartbeat. The window beats from its event loop instead."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from studio.app.station import Station


@contextmanager
def beating(station: Station) -> Iterator[None]:
    """If the script dies or is frozen, the beats cease, and the control loop holds the arm."""
    done = threading.Event()

    def beat() -> None:
        while not done.wait(0.02):
            station.control.beat()

    (thread := threading.Thread(target=beat, name="heartbeat", daemon=True)).start()
    try:
        yield
    finally:
        done.set()
        thread.join()
