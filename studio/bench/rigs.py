"""The camera arrangements that `bench ndf` can use."""

import numpy as np

from studio.core.hardware import SIMULATOR, Device
from studio.core.pose import Pose
from studio.core.workcell import simulated_cameras
from studio.motion.ik import postures
from studio.motion.robot import load_robot
from studio.project.setup import CalibrationRecord, CameraRecord, Setup

# Where a wrist camera looks from, all towards the middle of the work area.
_EYES = ((0.46, -0.3, 0.45), (0.64, 0.0, 0.46), (0.46, 0.26, 0.48))
_LOOKED_AT = np.array([0.5, 0.0, 0.08])


def rig(cameras: str) -> Setup:
    """The Panda's table with "four" fixed cameras, "one" of those, or a "wrist" camera alone."""
    setup = Setup.shipped()
    if cameras != "wrist":
        return setup.changed(cameras=setup.cameras[:1]) if cameras == "one" else setup
    lens, robot = simulated_cameras(setup.table)["wrist"], load_robot(setup.workcell().robot)
    hands = [Pose.from_axes(eye, (1, 0, 0), _LOOKED_AT - eye) for eye in _EYES]
    looks = [
        postures(robot, hand @ Pose.of(-lens.pose.position), robot.home)[0].tolist()
        for hand in hands
    ]
    camera = CameraRecord(
        name=lens.name, device=Device(SIMULATOR, lens.name), on_wrist=True,
        calibration=CalibrationRecord.of(lens),
    )  # fmt: skip
    return setup.changed(cameras=[camera], looks=looks)
