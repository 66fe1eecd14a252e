"""The JSON files of a project, format version 1. `docs/formats.md` describes them."""

from datetime import datetime
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, StringConstraints, field_validator

from studio.core.pose import Pose

FORMAT = 1
MAX_NAME = 80


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


class Manifest(Record):
    format: int


class PoseRecord(Record):
    position: tuple[float, float, float]
    quaternion_xyzw: tuple[float, float, float, float]

    @field_validator("quaternion_xyzw")
    @classmethod
    def _is_a_rotation(cls, value: tuple[float, ...]) -> tuple[float, ...]:
        if abs(np.linalg.norm(value) - 1) > 0.01:
            raise ValueError("the quaternion's length is not 1")
        return value

    @classmethod
    def of(cls, pose: Pose) -> "PoseRecord":
        return cls(position=pose.position.tolist(), quaternion_xyzw=pose.quaternion_xyzw.tolist())

    def pose(self) -> Pose:
        return Pose.from_xyzw(self.position, self.quaternion_xyzw)


class SkillRecord(Record):
    name: Annotated[
        str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_NAME)
    ]
    fixture: str
    force_n: Annotated[float, Field(gt=0)] = 30.0


class DemoRecord(Record):
    created: datetime
    source: Literal["teleop", "scripted"]
    robot: str
    simulated: bool
    seconds: float
    grasp: PoseRecord
    anchor: PoseRecord
    release: PoseRecord  # the hand when it let go, in the world
    width_m: Annotated[float, Field(ge=0)]
