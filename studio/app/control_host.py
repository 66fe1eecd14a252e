"""The control loop over an arm, simulated or real, and the process that runs it in real time."""

import gc
import logging
import queue
import sys
import threading
import time
from contextlib import suppress
from ctypes import c_double
from multiprocessing.connection import Connection
from typing import Any

from studio.app.messages import (
    HEARTBEAT_TIMEOUT,
    SILENT,
    SIMULATION_TIMEOUT,
    STOP_PRESSED,
    Envelope,
    HearEscape,
    Report,
    SetTable,
    Stops,
    UseCell,
)
from studio.control.commands import BackOut, Enable, LetGo, Resume
from studio.control.controller import PERIOD, STALE, Controller
from studio.control.governor import Governor
from studio.core.errors import DeviceError
from studio.core.hardware import SIMULATOR
from studio.core.workcell import Workcell
from studio.devices.arm import Arm
from studio.devices.drivers import driver
from studio.devices.stop_key import StopKey
from studio.motion.collision import CollisionChecker
from studio.motion.robot import load_robot
from studio.sim.world import World


class ControlHost:
    """The controller, and the arm that it acts on. A simulated one has a `world`."""

    def __init__(self, cell: Workcell, truth: Workcell) -> None:
        self._checker, self.cell = CollisionChecker(cell), cell
        self.world = World(truth) if cell.arm.driver == SIMULATOR else None
        self.arm: Arm = (
            self.world.arm
            if self.world
            else driver("arms", cell.arm.driver).open(cell.arm, load_robot(cell.robot))
        )
        if self.world and cell.live:
            self.arm.release()
        self.controller = Controller(self.arm, Governor(cell, self._checker, PERIOD))
        self._ticket = self._stops = 0

    def note_stops(self, count: int) -> None:
        """Latch if Stop has been pressed since last time."""
        if count > self._stops:
            self._stops = count
            self.controller.stop(STOP_PRESSED)

    def receive(self, envelope: Envelope) -> None:
        self._ticket, command = envelope.ticket, envelope.command
        # Stop overtakes the queue. What was sent before it must not undo it, nor get past it.
        overtaken = envelope.stops < self._stops
        if isinstance(command, UseCell):
            self._use(command.cell, command.truth)
        elif isinstance(command, SetTable):
            if self.world:
                self.world.reset(command.items)
                self.controller.restart()
        elif not (overtaken and isinstance(command, Resume | Enable | BackOut | LetGo)):
            self.controller.submit(command)

    def tick(self) -> Report:
        began, status = time.monotonic(), self.controller.tick()
        report = Report(
            status, self.world.poses() if self.world else (), self._ticket, began, self.arm.limits
        )
        if self.world:
            self.world.advance(PERIOD)
        return report

    def close(self) -> None:
        self.arm.close()
        if self.world:
            self.world.close()
        self._checker.close()

    def _use(self, cell: Workcell, truth: Workcell) -> None:
        if self.controller.busy:
            self.controller.stop("The setup was changed while the arm moved.")
        self._checker.close()
        self._checker, guard = CollisionChecker(cell), self.controller.governor.guarded
        self.controller.governor = Governor(cell, self._checker, PERIOD)
        self.controller.governor.guard(guard)
        if self.world:
            self.world.refit(truth)
            if cell.live != self.cell.live:
                (self.arm.release if cell.live else self.arm.enable)()
        self.cell = cell


def run_control(
    connection: "Connection[Any, Any]",
    cell: Workcell,
    truth: Workcell,
    stops: Stops,
    heartbeat: c_double,
    patience: float | None,
) -> None:
    """Tick until the client goes. Threads do the talking, so the loop never waits on a pipe."""
    try:
        host = ControlHost(cell, truth)
    except DeviceError as error:
        connection.send(error)
        return
    host.controller.stale = patience or STALE
    gc.freeze()
    sys.setswitchinterval(0.0005)  # The driver's thread must not keep a tick waiting.
    inbox, outbox = queue.SimpleQueue[Envelope](), queue.Queue[Report](maxsize=round(60 / PERIOD))

    def on_escape() -> None:
        stops.by_control += 1

    def listen() -> None:
        key = None
        with suppress(EOFError, OSError):
            while (message := connection.recv()) is not None:
                if isinstance(message, HearEscape):
                    (key := key or StopKey(on_escape)).add(message.window)
                else:
                    inbox.put(message)

    def speak() -> None:
        with suppress(OSError):
            while True:
                connection.send(outbox.get())

    listener = threading.Thread(target=listen, daemon=True)
    listener.start()
    threading.Thread(target=speak, daemon=True).start()
    due = time.monotonic()
    try:
        while listener.is_alive():
            while not inbox.empty():
                envelope = inbox.get()
                host.note_stops(stops.count)
                host.receive(envelope)
            host.note_stops(stops.count)
            usual = HEARTBEAT_TIMEOUT if host.cell.live else SIMULATION_TIMEOUT
            if host.controller.busy and time.monotonic() - heartbeat.value > (patience or usual):
                host.controller.stop(SILENT)
            report = host.tick()
            with suppress(queue.Full):
                outbox.put_nowait(report)
            # The simulation makes up for lost time. A real arm must not be hurried.
            due = max(due + PERIOD, time.monotonic() - (5 if host.world else 0.5) * PERIOD)
            time.sleep(max(due - time.monotonic(), 0))
    finally:
        last = host.controller.tick()
        host.controller.stop("The program that commands the arm has ended.")
        host.arm.close()
        if last.busy or last.stopped == SILENT:
            when = host.arm.read().held_at if last.busy else last.held_at
            logging.warning("The arm's client went while it moved. It was held at %.4f s.", when)
