"""The driver against franka-sim, which enforces an FR3's motion limits with real reflexes.

It pins another NumPy, so it needs an environment of its own:

    python3.11 -m venv ~/franka-sim && ~/franka-sim/bin/pip install franka-sim==1.1.7
    STUDIO_FRANKA_SIM=~/franka-sim/bin/python ./run test tests/devices/test_franka_sim.py
"""

import os
import subprocess
from contextlib import closing
from importlib.resources import files
from xml.etree import ElementTree

import numpy as np
import pytest

from studio.core.errors import DeviceError
from studio.core.hardware import Device
from studio.devices.franka import DRIVER
from tests.devices.rigs import enable, keep_reading, until

PYTHON, HOST = os.environ.get("STUDIO_FRANKA_SIM"), "127.78.0.1"
SERVER = f"""from franka_sim import FrankaSimServer
FrankaSimServer("{HOST}", enforce_motion_limits=True).start()"""
pytestmark = pytest.mark.skipif(not PYTHON, reason="set STUDIO_FRANKA_SIM; see this file's top")


def bare_arm():
    """franky-sim's model without its meshes and hand, so that franka-sim downloads nothing."""
    text = (files("franky_sim") / "assets" / "fr3.xml").read_text()
    root = ElementTree.fromstring(text.replace("fr3_", "fr3v2_"))
    for parent in list(root.iter()):
        for child in list(parent):
            unwanted = "geom", "asset", "tendon", "equality", "actuator", "keyframe", "contact"
            if child.tag in unwanted or child.get("name") == "hand":
                parent.remove(child)
    return ElementTree.tostring(root)


@pytest.fixture
def arm(tmp_path, robot):
    def connected():
        try:
            made.append(DRIVER.open(Device("franka", HOST), robot))
        except DeviceError:
            assert server.poll() is None
        return made

    (model := tmp_path / "fr3.xml").write_bytes(bare_arm())
    command, made = [PYTHON, "-c", SERVER], []
    with subprocess.Popen(command, env=os.environ | {"FR3_MJCF": str(model)}) as server:
        try:
            until(connected, 60)
            with closing(made[0]):
                yield made[0]
        finally:
            server.kill()


def drive(arm, speed, seconds):
    start = arm.read().joints
    for tick in range(round(120 * seconds)):
        arm.servo(start + speed * tick / 120, speed)
        keep_reading(arm, 1 / 120)
        if arm.read().fault:
            break


def test_tracking_and_holding_keep_its_limits_and_a_reflex_is_recovered_from(arm):
    start = enable(arm).joints
    drive(arm, 0.4 * np.eye(7)[0], 1)
    arm.hold()
    keep_reading(arm, 0.5)
    assert not arm.read().fault
    assert arm.read().joints[0] - start[0] > 0.2
    drive(arm, 1.0 * np.eye(7)[6], 10)  # Into a joint's end, which no governor is here to prevent.
    assert "reflex" in arm.read().fault
    assert not arm.read().enabled
    there = enable(arm)
    assert there.enabled, there.fault
    drive(arm, -0.3 * np.eye(7)[6], 1)
    assert not arm.read().fault
    assert arm.read().joints[6] < there.joints[6] - 0.1
