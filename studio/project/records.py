"""The JSON files of a project, format version 1. `docs/formats.md` describes them."""

from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Annotated, Literal

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, StringConstraints, field_validator

from studio.core.arrays import frozen
from studio.core.demo import QUERY_SIGMA
from studio.core.piece import Form, Piece, Tabletop
from studio.core.pose import Pose
from studio.core.preference import Corrections, Label, Preference
from studio.core.rect import Rect
from studio.core.site import Site
from studio.core.workcell import ContactKind

FORMAT = 1
MAX_NAME = 80
SIGMAS, MAX_OFFSET = (0.002, 0.1), 0.1  # the limits on query points
Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_NAME)]
Vector = tuple[float, float, float]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False)


def as_json(record: BaseModel, indent: int | None = 2) -> bytes:
    return record.model_dump_json(indent=indent).encode() + b"\n"


class Manifest(Record):
    format: int


class PoseRecord(Record):
    position: Vector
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


Offset = Annotated[float, Field(ge=-MAX_OFFSET, le=MAX_OFFSET)]


class QueriesRecord(Record):
    """Where a pose's query points lie, in its own frame, on an object the size of a large mug."""

    sigma_m: Annotated[float, Field(ge=SIGMAS[0], le=SIGMAS[1])] = QUERY_SIGMA
    offset_m: tuple[Offset, Offset, Offset] = (0.0, 0.0, 0.0)


class SiteRecord(Record):
    """Where on the fixture a demo ended, relative to the fixture's own anchor."""

    contact: ContactKind
    anchor: PoseRecord
    approach: Vector
    solid: Annotated[int, Field(ge=0)]

    @classmethod
    def of(cls, site: Site) -> "SiteRecord":
        anchor, approach = PoseRecord.of(site.anchor), site.approach.tolist()
        return cls(contact=site.contact, anchor=anchor, approach=approach, solid=site.solid)

    def site(self) -> Site:
        return Site(self.contact, self.anchor.pose(), frozen(self.approach), self.solid)


class SkillRecord(Record):
    name: Name
    fixture: str
    force_n: Annotated[float, Field(gt=0)] = 30.0
    # A file in the project's `models` folder; empty for the shipped model.
    model: Annotated[str, Field(pattern=r"^([\w-][\w.-]*)?$")] = ""
    grasp_queries: QueriesRecord = QueriesRecord()
    anchor_queries: QueriesRecord = QueriesRecord()


class DemoRecord(Record):
    created: datetime
    source: Literal["teleop", "scripted", "imported"]
    robot: str
    simulated: bool
    seconds: float
    grasp: PoseRecord
    anchor: PoseRecord
    release: PoseRecord  # the hand when it let go, in the world
    width_m: Annotated[float, Field(ge=0)]
    site: SiteRecord | None = None  # None for the fixture's own anchor
    corrects: str = ""  # the failed run that it took over from


Positive = Annotated[float, Field(gt=0)]
Level = Annotated[int, Field(ge=0, le=255)]


class PieceRecord(Record):
    name: str
    x_m: float
    y_m: float
    yaw_rad: float
    length_m: Positive
    width_m: Positive
    colour: tuple[Level, Level, Level] | None
    colour_name: str
    category: str
    form: Form


class Dated(Record):
    created: datetime = Field(default_factory=lambda: datetime.now(UTC))


class SequenceRecord(Dated):
    name: str
    pictures: Annotated[list[Annotated[str, Field(pattern=r"^[0-9a-f]+$")]], Field(min_length=1)]
    corrections: Corrections


class PreferenceRecord(Dated):
    name: Name
    preference: Preference


class LabelRecord(Dated):
    label: Label


class LayoutRecord(Dated):
    name: str
    table_m: tuple[Positive, Positive]
    gap_m: Annotated[float, Field(ge=0)]
    objects: Annotated[list[PieceRecord], Field(min_length=1)]

    @classmethod
    def of(
        cls, name: str, table: Tabletop, targets: Mapping[str, Rect], gap: float
    ) -> "LayoutRecord":
        objects = [
            PieceRecord(
                name=key, x_m=rect.x, y_m=rect.y, yaw_rad=rect.yaw, length_m=rect.length,
                width_m=rect.width, colour=piece.colour, colour_name=piece.colour_name,
                category=piece.category, form=piece.form,
            )
            for key, rect in targets.items()
            if (piece := table.named(key))
        ]  # fmt: skip
        return cls(
            name=name,
            table_m=table.size.tolist(),
            gap_m=gap,
            objects=objects,
        )

    def pieces(self) -> tuple[Piece, ...]:
        """Each in its place."""
        return tuple(
            Piece(
                o.name, Rect(o.x_m, o.y_m, o.yaw_rad, o.length_m, o.width_m), colour=o.colour,
                category=o.category, form=o.form, colour_name=o.colour_name,
            )
            for o in self.objects
        )  # fmt: skip
