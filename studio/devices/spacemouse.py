"""3Dconnexion SpaceMouse, through pyspacemouse. Hold its first button to move; the second grips."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from studio.core.errors import DeviceError
from studio.core.hardware import Device
from studio.devices.drivers import Driver
from studio.devices.input import InputState

STALE = 0.15  # A deflected cap reports all the time.
_MOST_REPORTS = 256


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
    except (RuntimeError, OSError, AttributeError) as error:
        raise DeviceError(
            f"No SpaceMouse can be opened ({str(error).splitlines()[0]}). It needs the package "
            "libhidapi-dev, and a udev rule that lets you read its hidraw device."
        ) from error


class SpaceMouse:
    def __init__(self, opened: Any) -> None:
        self._mouse, self._stamp, self._heard = opened, -1.0, 0.0

    def poll(self) -> InputState:
        from easyhid import HIDException

        for _ in range(_MOST_REPORTS):  # Each read takes one report.
            try:
                state = self._mouse.read()
            except (HIDException, OSError) as error:
                raise DeviceError("The SpaceMouse was unplugged.") from error
            if state.t == self._stamp:
                break
            self._stamp, self._heard = state.t, time.monotonic()
        axes = np.clip([state.x, state.y, state.z, state.roll, state.pitch, state.yaw], -1, 1)
        allowed, grip = map(bool, [*state.buttons, 0, 0][:2])
        return InputState(axes * (time.monotonic() - self._heard < STALE), allowed, grip)

    def close(self) -> None:
        self._mouse.close()


def _open(device: Device) -> SpaceMouse:
    with _explained():
        import pyspacemouse

        convention = pyspacemouse.AxisConvention.ROS  # The default's turns are inconsistent.
        return SpaceMouse(
            pyspacemouse.open(device=device.address or None, axis_convention=convention)
        )


def _find() -> list[str]:
    with _explained():
        import pyspacemouse

        return list(dict.fromkeys(pyspacemouse.get_connected_devices()))


DRIVER = Driver("SpaceMouse", _open, _find, library="pyspacemouse", extra="spacemouse")
