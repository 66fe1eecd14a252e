"""franky, the real client, against franky-sim on loopback."""

from contextlib import closing

import numpy as np
import pytest
from numpy.testing import assert_allclose

from studio.app.job import Job
from studio.app.studio import Studio
from studio.bench.emulators.bench import Emulator
from studio.control.commands import Grip, Nudge, Run
from studio.core.errors import DeviceError, MotionError
from studio.core.plan import Open, Plan
from studio.devices.franka import FrankaLink
from tests.devices.rigs import until
from tests.helpers import real_time

pytestmark = real_time
JOB = Job()
SIDEWAYS = Nudge(np.array([0, 0.1, 0, 0, 0, 0]))


@pytest.fixture(scope="module")
def emulator():
    with closing(Emulator("franka")) as made:
        yield made


def status(studio):
    return studio.report(JOB).status


def test_it_stops_by_itself_when_its_velocities_cease(emulator, robot):
    with closing(FrankaLink(emulator.setup.arm.address, robot)) as link:
        start = link.sense(True).joints
        link.track(start, 0.3 * np.eye(7)[0])
        until(lambda: not link._arm.is_in_control)
        assert 0.01 < link.sense(True).joints[0] - start[0] < 0.08


def test_reflex_link_loss_and_guiding(emulator):
    with closing(Studio(cell=emulator.setup, patience=1e6)) as studio:
        studio.connect(JOB)
        assert studio.robot.name == "FR3"
        assert studio.robot.lower[5] > 0.4  # A Panda's sixth joint goes to -0.02.
        with pytest.raises(MotionError, match="Arm it first"):
            studio.run(JOB, SIDEWAYS)

        for fault, words in (("overload", "reflex"), ("cut", "does not answer")):
            studio.arm(JOB)
            studio.resume(JOB)
            start = status(studio).joints
            studio.move(SIDEWAYS)
            until(lambda start=start: np.abs(status(studio).joints - start).max() > 0.005)
            emulator.do(fault)
            until(lambda: status(studio).fault)
            assert words in status(studio).fault
            assert status(studio).stopped
            assert not status(studio).armed
            assert not status(studio).busy
        with pytest.raises(DeviceError, match="does not answer"):
            studio.arm(JOB)
        emulator.do("mend")
        studio.arm(JOB)
        studio.resume(JOB)

        epoch, led = studio.epoch, status(studio).joints + 0.1
        emulator.do("guide", led.tolist())
        until(lambda: np.abs(status(studio).joints - led).max() < 0.02)
        studio.run(JOB, Run(Plan((Open("", 0.05),))))  # The fingers work while it is guided.
        assert (status(studio).grip, status(studio).fault) == (Grip.OPEN, "")
        assert status(studio).width == pytest.approx(0.05, abs=0.003)
        assert studio.epoch > epoch + 1
        assert_allclose(status(studio).commanded, status(studio).joints, atol=0.01)
