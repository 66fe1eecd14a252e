"""A SpaceMouse or a gamepad, which drives teleop as held keys do."""

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtWidgets import QWidget

from studio.core.errors import DeviceError
from studio.core.hardware import Device
from studio.devices.drivers import driver
from studio.devices.input import Input, InputState
from studio.ui.desk import Desk
from studio.ui.jobs import TABLE
from studio.ui.keyboard import REPEAT_MS, Keyboard

_FACING = np.array([-1, -1, 1, -1, -1, 1])  # The operator stands in front of the table.


class Joystick(QObject):
    """After anything has interrupted it, the hold-to-move button must be pressed anew."""

    changed = Signal()

    def __init__(self, window: QWidget, desk: Desk, keyboard: Keyboard) -> None:
        super().__init__(desk)
        self._window, self._desk, self._keyboard = window, desk, keyboard
        self.caption = ""  # of the one in use
        self.state: InputState | None = None
        self._input: Input | None = None
        self._moving, self._barred = False, True
        self._timer = QTimer(self, interval=REPEAT_MS)
        self._timer.timeout.connect(self._poll)

    def open(self, name: str) -> None:
        def opened(device: Input) -> None:
            self._input, self.caption, self._barred = device, driver("inputs", name).caption, True
            self._timer.start()
            self.changed.emit()

        self._desk.notices.say("")
        self._desk.jobs.start(
            "input", "Opening", lambda _: driver("inputs", name).open(Device(name)), opened
        )
        self.close()

    def close(self) -> None:
        self._timer.stop()
        self._rest()
        if self._input:
            self._input.close()
        self._input, self.state, self.caption = None, None, ""
        self.changed.emit()

    def _rest(self) -> None:
        if self._moving:
            self._moving = False
            self._keyboard.abandoned.emit()

    def _poll(self) -> None:
        assert self._input is not None
        desk, before = self._desk, self.state
        try:
            self.state = state = self._input.poll()
        except DeviceError as error:
            self.close()
            desk.notices.say(f"{error} Teleop has stopped.", "warn")
            return
        free = self._keyboard.listeners and self._window.isActiveWindow()
        hindered = not free or bool(desk.immobile) or desk.jobs.busy(TABLE)
        self._barred = hindered or (self._barred and state.allowed)
        if self._barred or not state.direction.any():
            self._rest()
        else:
            self._moving = True
            self._keyboard.stepped.emit(_FACING * state.direction, True)
        if state.grip and before and not before.grip and not hindered:
            self._keyboard.gripped.emit()
