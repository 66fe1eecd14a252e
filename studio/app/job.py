"""How a long use case reports progress and learns that it should end."""

import threading
from collections.abc import Callable, Generator
from contextlib import closing
from typing import Any, TypeVar

from studio.core.errors import CancelledError

T = TypeVar("T")


class Job:
    """Passed to every slow call. `report` gets text, a share from 0 to 1, or a partial result."""

    def __init__(self, report: Callable[[Any], None] = lambda _: None) -> None:
        self.report = report
        self._cancelled = threading.Event()

    def cancel(self) -> None:
        """Safe to call from any thread."""
        self._cancelled.set()

    @property
    def cancelled(self) -> bool:
        return self._cancelled.is_set()

    def quietly(self) -> "Job":
        """For a part of this job: cancelled with it, but reporting nothing."""
        part = Job()
        part._cancelled = self._cancelled
        return part

    def between(self, start: float, end: float) -> "Job":
        """For a part of this job, whose progress runs from one of its shares to another."""
        part = self.quietly()
        part.report = lambda item: self.report(
            start + item * (end - start) if isinstance(item, float) else item
        )
        return part

    def check(self) -> None:
        if self.cancelled:
            raise CancelledError("Cancelled.")

    def drain(self, steps: Generator[Any, None, T]) -> T:
        """Report what a generator yields, and give back what it returns."""
        with closing(steps):  # A cancelled one lets go of what it holds at once.
            while True:
                self.check()
                try:
                    self.report(next(steps))
                except StopIteration as end:
                    result: T = end.value
                    return result
