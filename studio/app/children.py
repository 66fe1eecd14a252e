"""Starting and ending child processes."""

import multiprocessing
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any

SPAWN = multiprocessing.get_context("spawn")


def _enter(main: Callable[..., None], niceness: int, *arguments: Any) -> None:
    signal.signal(
        signal.SIGINT, signal.SIG_IGN
    )  # Ctrl-C is for the parent, which ends us in order.
    with suppress(PermissionError):  # Not every user may raise a priority.
        os.nice(niceness)
    os.dup2(sys.stderr.fileno(), 1)  # PyBullet prints to standard output.
    with suppress(EOFError, ConnectionError):  # The parent has gone.
        main(*arguments)
    os._exit(0)  # Nothing is left to save, and OMPL's bindings complain in a normal exit.


class Child:
    """A process that will run `main(connection, *arguments)`."""

    def __init__(
        self, name: str, main: Callable[..., None], niceness: int, *arguments: Any
    ) -> None:
        self.connection: Connection[Any, Any]
        self.connection, self._theirs = SPAWN.Pipe()
        self.process = SPAWN.Process(
            target=_enter, args=(main, niceness, self._theirs, *arguments), name=name, daemon=True
        )

    def start(self) -> None:
        """Until then, what is sent to it waits. Only the first call counts."""
        if not self._theirs.closed:
            self.process.start()
            self._theirs.close()

    def end(self, patience: float = 0.0) -> None:
        self._theirs.close()
        if self.process.pid is not None:
            self.process.join(patience)
            self.process.kill()
            self.process.join()
