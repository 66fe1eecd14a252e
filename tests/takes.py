"""The stored project of format 1, and takes whose every value is known."""

import shutil
from pathlib import Path

import numpy as np

from studio.app.messages import Report
from studio.app.tape import Tape
from studio.control.commands import Grip, Status
from studio.core.frame import Frame
from studio.core.hardware import Device
from studio.motion.robot import load_robot
from studio.project.records import as_json
from studio.project.setup import Setup
from studio.project.takes import RUN, SETUP, RunRecord

VERSION_1 = Path(__file__).parent / "project" / "version-1"
ADDRESS = "bench-7.invalid"


def version_1(folder):
    """A copy that a test may change."""
    return Path(shutil.copytree(VERSION_1, folder / "project"))


def level(time):
    """How bright `ramp`'s pictures are."""
    return 20 + 80 * time


def ramp(project, seconds=2.0, outcome="worked", blind_after=np.inf, skill="ramp"):
    """A real run whose joints and pictures tell the time. Its commands lead by 0.001 rad."""
    robot, shipped = load_robot("panda"), Setup.shipped()
    cameras = [dict(c) | {"device": Device("realsense", ADDRESS)} for c in shipped.cameras[:2]]
    setup = shipped.changed(arm=Device("franka", ADDRESS), cameras=cameras)
    record = RunRecord(job="solve", robot=robot.name, simulated=False, skill=skill)
    tape = Tape(project.record(lambda: {RUN: as_json(record), SETUP: as_json(setup)}), record)
    eyes = setup.workcell().cameras
    for number in range(round(120 * seconds) + 1):
        time = number / 120
        joints, grip = robot.home + 0.1 * time, Grip.OPEN if time < 1 else Grip.HOLDING
        state = joints, joints + 0.001, robot.hand(joints), 0.03, grip
        tape.on_report(Report(Status(500 + time, *state, True, "", 0.0, "", ""), (), 0))
        if number % 6 == 0 and time < blind_after:
            picture = np.full((48, 64, 3), round(level(time)) % 256, np.uint8)
            for camera in eyes:
                tape.on_frame(Frame(camera, 500 + time, picture, np.zeros((0, 0))))
    ended = record.model_copy(update={"seconds": tape.seconds, "outcome": outcome})
    return project.add_run(tape.recording, ended)
