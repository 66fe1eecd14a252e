"""The arm's and the simulated objects' states, as messages in a take's streams."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.spatial.transform import Rotation

from studio.control.commands import Grip, Status
from studio.core.arrays import Array
from studio.core.pose import Pose

DIGITS = 5


@dataclass(frozen=True, eq=False)
class Tick:
    """What is kept of a `Status`."""

    time: float  # since the take began
    joints: Array
    commanded: Array
    hand: Pose
    width: float
    grip: Grip
    step: str

    @classmethod
    def of(cls, time: float, fields: dict[str, Any]) -> "Tick":
        joints, commanded = np.array([fields["joints"], fields["commanded"]], float)
        hand = Pose.from_xyzw(fields["hand_position"], fields["hand_quaternion_xyzw"])
        grip, step = Grip(fields["grip"]), str(fields.get("step", ""))
        return cls(time, joints, commanded, hand, float(fields["width"]), grip, step)


def arm_fields(state: Status | Tick) -> dict[str, Any]:
    arrays = {
        "joints": state.joints,
        "commanded": state.commanded,
        "hand_position": state.hand.position,
        "hand_quaternion_xyzw": state.hand.quaternion_xyzw,
    }
    rest = {"width": round(state.width, DIGITS), "grip": state.grip.value, "step": state.step}
    return {name: values.round(DIGITS).tolist() for name, values in arrays.items()} | rest


def object_fields(poses: Sequence[Pose]) -> dict[str, Any]:
    frames = np.stack([pose.matrix for pose in poses])
    turns = Rotation.from_matrix(frames[:, :3, :3], assume_valid=True).as_quat()
    return {"poses": np.c_[frames[:, :3, 3], turns].round(DIGITS).tolist()}


def poses_of(fields: dict[str, Any]) -> tuple[Pose, ...]:
    return tuple(Pose.from_xyzw(row[:3], row[3:]) for row in fields["poses"])
