"""A client's end of the control loop: in this process at full speed, or in a child in real time."""

import threading
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from ctypes import c_double
from typing import Any

from studio.app.children import SPAWN, Child
from studio.app.job import Job
from studio.app.messages import Envelope, HearEscape, Report, SetTable, Stops, UseCell
from studio.control.commands import Command, Status
from studio.core.errors import DeviceError, WorkerError
from studio.core.workcell import Workcell


class ControlLink(ABC):
    """`listeners` get every report, on whichever thread receives it."""

    def __init__(self) -> None:
        self.latest: Report | None = None
        self.recent = deque[Status](maxlen=240)
        self.failure = ""  # why no connection to the arm could be made
        self.listeners: list[Callable[[Report], None]] = []
        self._stops = SPAWN.RawValue(Stops)  # Stop's own channel: shared memory, behind no queue
        self._heartbeat = SPAWN.RawValue(c_double, time.monotonic())
        self._ticket, self._sending = 0, threading.Lock()

    @property
    def alive(self) -> bool:
        return True

    def stop(self) -> None:
        """Hold the arm now, and latch. Never blocks."""
        self._stops.by_client += 1

    @property
    def stops(self) -> int:
        """How often Stop has been pressed."""
        return self._stops.count

    def beat(self) -> None:
        """Say that the client is still watching. A moving arm is held when this ceases."""
        self._heartbeat.value = time.monotonic()

    def hear_escape(self, window: int) -> None:  # noqa: B027
        """Have Esc in this X window stop the arm, however busy the window's process is."""

    def send(self, command: Command | SetTable | UseCell) -> int:
        """Returns a ticket; reports carry the last one that the loop has taken."""
        with self._sending:
            self._ticket += 1
            self._deliver(Envelope(self._ticket, self.stops, command))
            return self._ticket

    def wait(self, job: Job, until: Callable[[Report], bool]) -> Report:
        """The first report that satisfies `until`, the latest one included."""
        while (report := self.latest) is None or not until(report):
            job.check()
            self._await_report()
        return report

    def _publish(self, report: Report) -> None:
        for listener in tuple(self.listeners):
            listener(report)
        self.recent.append(report.status)
        self.latest = report

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _deliver(self, envelope: Envelope) -> None: ...

    @abstractmethod
    def _await_report(self) -> None: ...


class LocalControl(ControlLink):
    """Simulated time passes only while the client waits, and as fast as it can."""

    def __init__(self, cell: Workcell, truth: Workcell) -> None:
        from studio.app.control_host import ControlHost

        super().__init__()
        self.host = ControlHost(cell, truth)

    def close(self) -> None:
        self.host.close()

    def _deliver(self, envelope: Envelope) -> None:
        self.host.note_stops(self.stops)
        self.host.receive(envelope)

    def _await_report(self) -> None:
        self.host.note_stops(self.stops)
        self._publish(self.host.tick())


def _run_control(*arguments: Any) -> None:
    from studio.app.control_host import run_control  # PyBullet is loaded in the child alone.

    run_control(*arguments)


class ProcessControl(ControlLink):
    """The loop runs in a child process, and a thread here receives its reports."""

    def __init__(
        self, cell: Workcell, truth: Workcell, patience: float | None, started: bool
    ) -> None:
        super().__init__()
        self.child = Child(
            "control", _run_control, -10, cell, truth, self._stops, self._heartbeat, patience
        )
        self._reader = threading.Thread(target=self._read, name="control reader", daemon=True)
        self._reader.start()
        if started:
            self.child.start()

    @property
    def alive(self) -> bool:
        return self._reader.is_alive()

    def hear_escape(self, window: int) -> None:
        with self._sending, suppress(OSError):
            self.child.connection.send(HearEscape(window))

    def close(self) -> None:
        self.stop()
        with self._sending, suppress(OSError):
            self.child.connection.send(None)
        self.child.end(patience=2.0 if self.latest else 0.0)
        self._reader.join()
        self.child.connection.close()

    def _deliver(self, envelope: Envelope) -> None:
        with suppress(OSError):  # A death is noticed by whoever waits or watches.
            self.child.connection.send(envelope)

    def _await_report(self) -> None:
        if not self.alive:
            raise (
                DeviceError(self.failure)
                if self.failure
                else WorkerError("The control process has died.")
            )
        time.sleep(0.01)

    def _read(self) -> None:
        with suppress(EOFError, OSError):
            while isinstance(message := self.child.connection.recv(), Report):
                self._publish(message)
            self.failure = str(message)
