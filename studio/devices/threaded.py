"""Makes an `Arm`, which never blocks, out of a connection that does."""

import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from math import inf
from typing import Protocol

from studio.core.arrays import Array
from studio.core.errors import DeviceError, LinkError
from studio.core.hardware import Limits
from studio.devices.arm import ArmState

CYCLE = 0.012  # between readings, when no order comes
NEGLECTED = 0.15  # A moving arm is held when the control loop has not read it for this long.
RETRY = 0.5
PATIENCE = 6.0  # for `enable`, after which it must not take effect any more


class Link(Protocol):
    """The calls of one connection. Each raises `LinkError` if it is cut, or else `DeviceError`."""

    @property
    def limits(self) -> Limits | None: ...

    def sense(self, enabled: bool) -> ArmState:
        """If `enabled`, anything that would keep the arm from moving is an error."""

    def track(self, joints: Array, velocities: Array) -> bool:
        """Called again and again with the newest target, until it returns False."""

    def hold(self) -> None: ...
    def enable(self) -> None: ...
    def release(self) -> None: ...
    def move_fingers(self, width: float) -> None: ...
    def squeeze(self, force: float) -> None: ...
    def close(self) -> None: ...


class ThreadedArm:
    """Any error holds and disables the arm. A cut link is reopened, but only to be read."""

    def __init__(self, connect: Callable[[], Link]) -> None:
        self._connect, link = connect, connect()
        self._link: Link | None = link
        self.limits, self._state = link.limits, link.sense(False)
        self._orders = deque[tuple[str, Callable[[Link], object]]]()
        self._target: tuple[Array, Array] | None = None
        self._reached: object = None  # the target that needs no more tracking
        self._enabled = self._holding = self._closing = False
        self._fault, self._held_at, self._read_at = "", 0.0, time.monotonic()
        self._enable_by = inf
        self._wake = threading.Event()
        self._thread = threading.Thread(target=self._serve, name="arm", daemon=True)
        self._thread.start()

    def read(self) -> ArmState:
        if self._enable_by < time.monotonic():  # The thread is stuck in the vendor's library.
            self._enable_by, self._fault = inf, "The arm does not answer."
            self._orders = deque()
        self._read_at, waiting = time.monotonic(), {kind for kind, _ in self._orders.copy()}
        return replace(
            self._state, time=self._read_at, enabled=self._enabled, fault=self._fault,
            changing="power" in waiting, held_at=self._held_at,
            fingers_busy=self._state.fingers_busy or "fingers" in waiting,
        )  # fmt: skip

    def enable(self) -> None:
        self._enable_by = time.monotonic() + PATIENCE
        self._order("power", self._enable)

    def release(self) -> None:
        self._enabled = False
        self._order("power", lambda link: link.release())

    def servo(self, joints: Array, velocities: Array) -> None:
        self._target = joints, velocities
        self._wake.set()

    def hold(self) -> None:
        self._target, self._holding = None, True  # It overtakes every order.
        self._wake.set()

    def move_fingers(self, width: float) -> None:
        self._order("fingers", lambda link: link.move_fingers(width) if self._enabled else None)

    def squeeze(self, force: float) -> None:
        self._order("fingers", lambda link: link.squeeze(force) if self._enabled else None)

    def close(self) -> None:
        self.hold()
        self._closing = True
        self._wake.set()
        self._thread.join(1.5)

    def _order(self, kind: str, act: Callable[[Link], object]) -> None:
        self._orders.append((kind, act))
        self._wake.set()

    def _enable(self, link: Link) -> None:
        if not self._enabled:
            self._target = None
            link.enable()
            self._state = link.sense(True)
            if self._enable_by < inf:
                self._enabled, self._fault = True, ""
        self._enable_by = inf

    def _serve(self) -> None:
        while True:
            self._wake.wait(CYCLE if self._link else RETRY)
            self._wake.clear()
            closing, asked = self._closing, self._enable_by < inf
            try:
                self._link = self._link or self._connect()
                self._exchange(self._link)
            except Exception as error:  # Whatever went wrong, the arm must end held.
                self._fail(error, asked)
            if closing:
                return self._disconnect()

    def _exchange(self, link: Link) -> None:
        if self._holding:
            self._holding = False
            if self._enabled:
                link.hold()
            self._held_at = time.monotonic()
        if (target := self._target) and target is not self._reached and self._enabled:
            if target[1].any() and time.monotonic() - self._read_at > NEGLECTED:
                raise DeviceError("The control loop stalled.")
            self._reached = None if link.track(*target) else target
        if orders := self._orders:
            orders[0][1](link)
            self._state = link.sense(self._enabled)
            orders.popleft()  # Only now, so that it counts as waiting until it shows.
        else:
            self._state = link.sense(self._enabled)

    def _fail(self, error: Exception, asked: bool) -> None:
        """`asked` is whether `enable` had been called before this attempt began."""
        if not asked and self._link is None:
            return  # It was only tried in case the link is back.
        was_enabled, self._enabled, self._target = self._enabled, False, None
        if asked or not self._fault:
            known = isinstance(error, DeviceError)
            self._fault = str(error) if known else f"The arm's driver failed: {error!r}."
        self._orders, self._enable_by = deque(), inf
        if self._link and was_enabled:
            with suppress(Exception):
                self._link.hold()
                self._held_at = time.monotonic()
        if isinstance(error, LinkError):
            self._disconnect()

    def _disconnect(self) -> None:
        link, self._link = self._link, None
        if link:
            with suppress(Exception):
                link.close()
