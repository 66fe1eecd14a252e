"""The real SDK, over a pseudo-terminal, against emulated servos."""

import time
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from studio.bench.emulators.bench import Emulator
from studio.bench.emulators.servos import crc
from studio.core.errors import DeviceError
from studio.core.hardware import Device
from studio.devices import dynamixel as dx
from studio.devices.widowx import DRIVER, EFFORT, finger_width
from tests.devices.rigs import enable, keep_reading, open_arm, until
from tests.helpers import real_time

pytestmark = real_time
TURN = np.array([0.2, 0, 0, 0, 0])


@pytest.fixture(scope="module")
def emulator():
    with closing(Emulator("widowx")) as made:
        yield made


@pytest.fixture
def arm(emulator):
    with closing(open_arm(emulator)) as made:
        yield made


def test_only_arming_sets_the_servos_up_and_only_once(emulator, arm):
    assert not any(s.eeprom_writes or s[dx.TORQUE] for s in emulator.do("servos").values())
    assert enable(arm).enabled
    servos = emulator.do("servos")
    assert [s[dx.DRIVE_MODE] & 1 for s in servos.values()] == [0, 0, 1, 1, 1, 0, 0]
    assert (servos[3][dx.SECONDARY_ID], servos[7][dx.OPERATING_MODE]) == (2, 16)
    assert abs(servos[2][dx.POSITION] - servos[3][dx.POSITION]) <= 1
    assert servos[3][dx.GOAL_POSITION] == servos[2][dx.GOAL_POSITION]
    assert servos[3][dx.GOAL_PWM] == EFFORT
    arm.close()
    assert all(s[dx.TORQUE] for s in emulator.do("servos").values())  # Closing never drops it.
    with closing(open_arm(emulator)) as again:
        assert enable(again).enabled
    writes = [[s.eeprom_writes for s in each.values()] for each in (servos, emulator.do("servos"))]
    assert writes[0] == writes[1]


def test_a_cut_link_ends_by_the_watchdog_and_nothing_resumes(emulator, arm):
    arm.servo(enable(arm).joints + TURN / 10, TURN)
    until(lambda: arm.read() and emulator.do("servos")[1][dx.WATCHDOG] > 0)
    emulator.do("cut")
    until(lambda: "cannot be used" in arm.read().fault)
    until(lambda: emulator.do("servos")[1][dx.WATCHDOG] < 0)
    assert emulator.do("servos")[7][dx.WATCHDOG] == 0
    emulator.do("mend")
    there = emulator.do("snapshot").joints
    arm.servo(there + TURN, 0 * TURN)
    keep_reading(arm, 0.8)
    assert not arm.read().enabled
    assert enable(arm).enabled
    keep_reading(arm, 0.2)
    assert_allclose(arm.read().joints, there, atol=0.005)


def test_polling_does_not_hide_a_stalled_control_loop(arm):
    arm.servo(enable(arm).joints, TURN)
    time.sleep(0.6)
    assert "stalled" in arm.read().fault


@pytest.mark.parametrize(("servo", "name"), [(3, "second shoulder"), (7, "gripper")])
def test_a_hardware_error_is_named_and_cleared_by_arming(emulator, arm, servo, name):
    enable(arm)
    emulator.do("overload", servo)
    until(lambda: arm.read().fault)
    assert f"{name} servo shut down from an overload" in arm.read().fault
    assert enable(arm).enabled
    assert not arm.read().fault


def test_the_gripper_is_stopped_at_its_ends(emulator, arm):
    enable(arm)
    arm.squeeze(12)
    until(lambda: arm.read().width < 0.009 and emulator.do("servos")[7][dx.GOAL_PWM] == 0)
    arm.move_fingers(1.0)
    until(lambda: arm.read().width > 0.051 and emulator.do("servos")[7][dx.GOAL_PWM] == 0)


def test_a_missing_port_is_explained(robot, tmp_path):
    with pytest.raises(DeviceError, match="USB cable"):
        DRIVER.open(Device("widowx", str(tmp_path / "none")), robot)


@given(st.binary(max_size=40))
def test_the_emulator_and_the_sdk_agree_on_checksums(data):
    from dynamixel_sdk import PacketHandler

    assert crc(data) == PacketHandler(2.0).updateCRC(0, list(data), len(data))


def test_the_crank_spans_the_makers_travel():
    assert finger_width(-np.pi / 2) < 0.008 < 0.052 < finger_width(np.pi / 2)


def test_a_late_reply_to_another_request_is_not_taken_for_a_position(emulator, monkeypatch):
    with closing(dx.Bus(emulator.setup.arm.address)) as bus:
        true = bus.read([1, 2], dx.POSITION)
        monkeypatch.setattr(bus._port, "clearPort", lambda: None)  # It arrives after the flush.
        bus._packets.syncReadTx(bus._port, dx.TORQUE.address, 35, [1, 2], 2, False)
        bus._port.is_using = False
        assert_allclose(bus.read([1, 2], dx.POSITION), true, atol=3)
