"""Runs use cases on worker threads, and brings their results back as signals."""

import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from studio.app.job import Job
from studio.app.memory import REST, give_back
from studio.core.errors import CancelledError, StudioError

T = TypeVar("T")
TABLE = "table"  # the kind of every job that looks at the table or changes it


@dataclass(eq=False)
class Running:
    """A job under way. One without a `label` is not shown."""

    label: str
    job: Job = field(default_factory=Job)
    detail: str = ""
    progress: float | None = None
    thread: threading.Thread | None = None


class Jobs(QObject):
    """At most one job of each kind: a newer one cancels the older, and waits for it to end."""

    changed = Signal()  # a job began or ended
    progressed = Signal()
    failed = Signal(str)
    crashed = Signal(object)  # an exception that is no `StudioError`, from the job's thread
    _posted = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.running: dict[str, Running] = {}
        self._closed = False
        self._posted.connect(self._run_posted, Qt.ConnectionType.QueuedConnection)
        self._rest = QTimer(self, singleShot=True, interval=round(1000 * REST))
        self._rest.timeout.connect(lambda: self.start("memory", "", lambda _: give_back()))
        self.changed.connect(lambda: self._rest.stop() if self.shown() else self._rest.start())

    def post(self, action: Callable[[], object]) -> None:
        """Run `action` on the window's thread. Safe to call from any thread."""
        self._posted.emit(action)

    def start(
        self,
        kind: str,
        label: str,
        work: Callable[[Job], T],
        done: Callable[[T], object] = lambda _: None,
        partial: Callable[[Any], object] = lambda _: None,
        failed: Callable[[str], object] | None = None,
    ) -> None:
        """Run `work` on a thread. The callbacks run on the window's, unless it was cancelled."""
        if self._closed:  # A timer may still fire.
            return
        older, running = self.running.get(kind), Running(label)
        self.running[kind] = running
        if older:
            older.job.cancel()

        def on_item(item: object) -> None:
            if running.job.cancelled:
                return
            if isinstance(item, str):
                running.detail = item
            elif isinstance(item, float):
                running.progress = item
            else:
                partial(item)
            if label:
                self.progressed.emit()

        def finish(callback: Callable[[Any], object], value: object) -> None:
            if self.running.get(kind) is running:
                del self.running[kind]
            if not running.job.cancelled:
                callback(value)
            if label:
                self.changed.emit()

        def run() -> None:
            if older and older.thread:
                older.thread.join()
            callback: Callable[[Any], object] = failed or self.failed.emit
            value: object
            try:
                running.job.check()
                value, callback = work(running.job), done
            except CancelledError:
                value = None
                running.job.cancel()
            except StudioError as error:
                value = str(error)
            except Exception as error:
                self.crashed.emit(error)
                value = f"{label or 'A job'} failed unexpectedly."
            self.post(lambda: finish(callback, value))

        running.job.report = lambda item: self.post(lambda: on_item(item))
        running.thread = threading.Thread(target=run, name=f"{kind} job", daemon=True)
        running.thread.start()
        if label:
            self.changed.emit()

    def busy(self, *kinds: str) -> bool:
        return any(kind in self.running for kind in kinds)

    def shown(self) -> Running | None:
        return next((job for job in reversed(self.running.values()) if job.label), None)

    def cancel(self, *kinds: str) -> None:
        for kind in kinds:
            if running := self.running.get(kind):
                running.job.cancel()

    def close(self) -> None:
        """Cancel everything, and wait for the threads."""
        self._closed = True
        self.cancel(*self.running)
        for running in self.running.values():
            if running.thread:
                running.thread.join(5)

    def _run_posted(self, action: Callable[[], object]) -> None:
        if not self._closed:
            action()
