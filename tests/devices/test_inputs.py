"""The real libraries: raw HID reports into pyspacemouse, and SDL's virtual joystick."""

import ctypes
import struct
import time
from collections import deque
from contextlib import closing
from pathlib import Path

import numpy as np
import psutil
import pytest
from hypothesis import given
from numpy.testing import assert_allclose

from studio.core.errors import DeviceError
from studio.core.hardware import Device
from studio.devices import gamepad, spacemouse
from studio.devices.drivers import Driver, driver, drivers
from studio.devices.input import DEAD_ZONE, InputState
from tests.helpers import real_time, vectors


class Hid:
    """What a SpaceMouse Compact sends."""

    def __init__(self):
        self.reports, self.plugged = deque(), True

    def read(self, _):
        from easyhid import HIDException

        if not self.plugged:
            raise HIDException("Failed to read from HID device: -1")
        return self.reports.popleft() if self.reports else b""

    def push(self, x=0, y=0, z=0, buttons=0):
        self.reports += [struct.pack("<Bhhh", 1, x, y, z), bytes([3, buttons, 0])]

    def close(self):
        self.plugged = False


def fake_mouse():
    import pyspacemouse
    from pyspacemouse.config_helpers import apply_axis_convention

    hid, spec = Hid(), pyspacemouse.get_device_specs()["SpaceMouseCompact"]
    spec = apply_axis_convention(spec, pyspacemouse.AxisConvention.ROS)
    return hid, spacemouse.SpaceMouse(pyspacemouse.SpaceMouseDevice(spec, hid))


@given(vectors(3, 6))
def test_nothing_moves_without_the_button_or_within_the_dead_zone(axes):
    assert not InputState(axes, False, False).direction.any()
    direction = InputState(axes, True, False).direction
    assert not direction[np.abs(axes) <= DEAD_ZONE].any()
    assert (np.abs(direction) <= 1).all()
    assert (direction * axes >= 0).all()


@real_time
def test_a_spacemouse_is_drained_clamped_and_expires():
    hid, mouse = fake_mouse()
    hid.push(z=100)
    hid.push(y=-700, buttons=1)  # pushed away, harder than its scale
    assert_allclose(mouse.poll().direction, [1, 0, 0, 0, 0, 0])
    time.sleep(spacemouse.STALE + 0.02)
    assert not mouse.poll().direction.any()
    hid.plugged = False
    with pytest.raises(DeviceError, match="unplugged"):
        mouse.poll()


def test_a_gamepad_moves_while_its_bumper_is_held_and_notices_its_unplugging():
    gamepad.DRIVER.find()
    paths = (each.path for each in psutil.Process().memory_maps())
    sdl = ctypes.CDLL(next(p for p in paths if Path(p).name.startswith("libSDL2-2")))
    sdl.SDL_JoystickOpen.restype = ctypes.c_void_p
    index = sdl.SDL_JoystickAttachVirtual(1, 6, 15, 0)
    stick = ctypes.c_void_p(sdl.SDL_JoystickOpen(index))
    with closing(gamepad.DRIVER.open(Device("gamepad", gamepad.DRIVER.find()[-1]))) as pad:
        for axis, value in ((1, -32768), (4, -32768), (5, -32768)):  # stick up, triggers at rest
            sdl.SDL_JoystickSetVirtualAxis(stick, axis, value)
        assert not pad.poll().direction.any()
        sdl.SDL_JoystickSetVirtualButton(stick, 9, 1)
        assert_allclose(pad.poll().direction, [1, 0, 0, 0, 0, 0], atol=1e-3)
        sdl.SDL_JoystickSetVirtualButton(stick, 0, 1)
        assert pad.poll().grip
        sdl.SDL_JoystickDetachVirtual(index)
        with pytest.raises(DeviceError, match="unplugged"):
            pad.poll()


def test_another_package_adds_a_driver_and_a_missing_library_is_explained(tmp_path, monkeypatch):
    (info := tmp_path / "acme-1.dist-info").mkdir()
    (info / "METADATA").write_text("Name: acme\nVersion: 1\n")
    (info / "entry_points.txt").write_text(
        "[tabletop_studio.arms]\nacme = acme_arm:D\nbad = none:D\n"
    )
    (tmp_path / "acme_arm.py").write_text(
        "from studio.devices.drivers import Driver\n"
        "D = Driver('Acme', print, library='acme_sdk', extra='acme')"
    )
    monkeypatch.syspath_prepend(tmp_path)
    drivers.cache_clear()
    try:
        assert isinstance(drivers("arms")["acme"], Driver)
        assert "bad" not in drivers("arms")
        with pytest.raises(DeviceError, match="Acme driver is not installed"):
            driver("arms", "acme")
    finally:
        drivers.cache_clear()
