"""The control loop over the simulated arm, and the process that runs it in real time."""

import queue
import threading
import time
from contextlib import suppress
from ctypes import c_double, c_long
from multiprocessing.connection import Connection
from typing import Any

from studio.app.messages import HEARTBEAT_TIMEOUT, STOP_PRESSED, Envelope, Report, SetTable
from studio.control.commands import Resume
from studio.control.controller import PERIOD, Controller
from studio.control.governor import Governor
from studio.core.workcell import Workcell
from studio.motion.collision import CollisionChecker
from studio.sim.world import World


class ControlHost:
    """The controller, and the world that it acts on."""

    def __init__(self, cell: Workcell) -> None:
        self.world = World(cell)
        self._checker = CollisionChecker(cell)
        governor = Governor(cell, self._checker, PERIOD)
        self.controller = Controller(self.world.arm, self._checker.robot, governor)
        self._ticket = self._stops = 0

    def note_stops(self, count: int) -> None:
        """Latch if Stop has been pressed since last time."""
        if count > self._stops:
            self._stops = count
            self.controller.stop(STOP_PRESSED)

    def receive(self, envelope: Envelope) -> None:
        self._ticket, command = envelope.ticket, envelope.command
        if isinstance(command, SetTable):
            self.world.reset(command.items)
            self.controller.restart()
        # Stop overtakes the queue. A Resume that was sent before it must not undo it.
        elif not isinstance(command, Resume) or envelope.stops >= self._stops:
            self.controller.submit(command)

    def tick(self) -> Report:
        report = Report(self.controller.tick(), self.world.poses(), self._ticket)
        self.world.advance(PERIOD)
        return report

    def close(self) -> None:
        self.world.close()
        self._checker.close()


def run_control(
    connection: "Connection[Any, Any]", cell: Workcell, stops: c_long, heartbeat: c_double
) -> None:
    """Tick until the client goes. Threads do the talking, so the loop never waits on a pipe."""
    host = ControlHost(cell)
    inbox, outbox = queue.SimpleQueue[Envelope](), queue.Queue[Report](maxsize=round(60 / PERIOD))

    def listen() -> None:
        with suppress(EOFError, OSError):
            while (envelope := connection.recv()) is not None:
                inbox.put(envelope)

    def speak() -> None:
        with suppress(OSError):
            while True:
                connection.send(outbox.get())

    listener = threading.Thread(target=listen, daemon=True)
    listener.start()
    threading.Thread(target=speak, daemon=True).start()
    due = time.monotonic()
    while listener.is_alive():
        while not inbox.empty():
            envelope = inbox.get()
            host.note_stops(stops.value)
            host.receive(envelope)
        host.note_stops(stops.value)
        if host.controller.busy and time.monotonic() - heartbeat.value > HEARTBEAT_TIMEOUT:
            host.controller.stop("The program that commands the arm stopped responding.")
        report = host.tick()
        with suppress(queue.Full):
            outbox.put_nowait(report)
        due = max(due + PERIOD, time.monotonic() - 5 * PERIOD)
        time.sleep(max(due - time.monotonic(), 0))
    host.controller.stop("The program that commands the arm has ended.")
