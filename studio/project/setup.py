"""A setup: one arm on one table, with its cameras, calibration, fixtures and limits."""

import hashlib
from datetime import datetime
from pathlib import Path
from typing import Annotated, Self

import numpy as np
from pydantic import Field, ValidationError, model_validator
from scipy.spatial import QhullError

from studio.core.arrays import Array, frozen
from studio.core.convex import Convex
from studio.core.errors import InputError, ProjectError
from studio.core.files import write_atomically
from studio.core.frame import Calibration
from studio.core.hardware import SIMULATOR, Device, Limits, Mount
from studio.core.paths import USER
from studio.core.pose import Pose
from studio.core.workcell import ContactKind, Fixture, Mat, Workcell, load_workcell
from studio.project.damage import cause_of
from studio.project.records import Name, PoseRecord, Positive, Record, Vector

SETUP_FORMAT = 1


class BoxRecord(Record):
    low: Vector
    high: Vector

    @model_validator(mode="after")
    def _has_volume(self) -> Self:
        if np.subtract(self.high, self.low).min() < 0.001:
            raise ValueError("a box must end at least 1 mm past where it begins, on every axis")
        return self

    def solid(self) -> Convex:
        return Convex.box(np.subtract(self.high, self.low), np.add(self.high, self.low) / 2)


class CalibrationRecord(Record):
    """`pose` is in the arm's base frame, or for a wrist camera, in the described hand's frame."""

    date: datetime | None = None  # None for a simulated camera as it is shipped
    residual_mm: float = 0.0
    pose: PoseRecord
    width: Annotated[int, Field(gt=0)]
    height: Annotated[int, Field(gt=0)]
    focal: tuple[Positive, Positive]
    centre: tuple[float, float]

    @classmethod
    def of(cls, camera: Calibration, **more: object) -> "CalibrationRecord":
        lens = {key: getattr(camera, key) for key in ("width", "height", "focal", "centre")}
        return cls.model_validate(lens | more | {"pose": PoseRecord.of(camera.pose)})


class CameraRecord(Record):
    name: Name
    device: Device
    on_wrist: bool = False
    fused: bool = True  # whether Teach and Solve use its depth
    calibration: CalibrationRecord | None = None


class FixtureRecord(Record):
    """All but `pose` is in the fixture's own frame, whose origin is on the table."""

    name: Name
    contact: ContactKind
    pose: PoseRecord
    anchor: PoseRecord
    approach: Vector
    solids: Annotated[list[list[Vector]], Field(min_length=1, max_length=256)]  # hulls' corners

    @classmethod
    def of(cls, fixture: Fixture) -> "FixtureRecord":
        pose = Pose.of(fixture.anchor.position * (1, 1, 0))
        corners = (s.mesh.vertices[np.unique(s.mesh.faces)] for s in fixture.solids)
        return cls(
            name=fixture.name, contact=fixture.contact, pose=PoseRecord.of(pose),
            anchor=PoseRecord.of(pose.inverse() @ fixture.anchor),
            approach=fixture.approach.tolist(),
            solids=[(each - pose.position).round(6).tolist() for each in corners],
        )  # fmt: skip

    def fixture(self) -> Fixture:
        pose = self.pose.pose()
        solids = tuple(Convex(pose.apply(corners)) for corners in self.solids)
        anchor = pose @ self.anchor.pose()
        return Fixture(self.name, self.contact, anchor, frozen(self.approach), solids)


class Setup(Record):
    """Lengths are in the world, whose z = 0 is the table top."""

    format: Annotated[int, Field(le=SETUP_FORMAT)] = SETUP_FORMAT
    table: str  # the shipped workcell that this began as
    arm: Device = Device()
    strict: bool = False  # whether a simulated arm is held to the rules of a real one
    limits: Limits | None = None
    base: PoseRecord = PoseRecord.of(Pose())
    fingertip: Vector = (0.0, 0.0, 0.0)
    cameras: tuple[CameraRecord, ...] = ()
    looks: tuple[tuple[float, ...], ...] = ()  # joint angles, for the wrist cameras to look from
    fixtures: tuple[FixtureRecord, ...] = ()
    workspace: BoxRecord
    mat: BoxRecord  # only x and y count
    keep_out: tuple[BoxRecord, ...] = ()

    @model_validator(mode="after")
    def _is_coherent(self) -> Self:
        for kind, named in (("cameras", self.cameras), ("fixtures", self.fixtures)):
            if len({each.name.casefold() for each in named}) < len(named):
                raise ValueError(f"two {kind} have the same name")
        if any(fixture.name == "table" for fixture in self.fixtures):
            raise ValueError("a fixture cannot be named 'table'")
        if not self.simulated and any(c.device.driver == SIMULATOR for c in self.cameras):
            raise ValueError("a simulated camera cannot see a real arm's table")
        return self

    @classmethod
    def shipped(cls, table: str = "panda-table", arm: Device | None = None) -> "Setup":
        """A real `arm` starts with a bare table and no cameras."""
        cell, arm = load_workcell(table), arm or Device()
        cameras = tuple(
            CameraRecord(
                name=camera.name, device=Device(SIMULATOR, camera.name),
                fused=camera in cell.cameras, calibration=CalibrationRecord.of(camera),
            )
            for camera in dict.fromkeys(filter(None, (*cell.cameras, cell.overhead)))
        )  # fmt: skip
        far = cell.mat.to_world(cell.mat.size, 0.001)
        return cls(
            table=table,
            arm=arm,
            cameras=cameras * (arm.driver == SIMULATOR),
            fixtures=tuple(map(FixtureRecord.of, cell.fixtures.values()))
            * (arm.driver == SIMULATOR),
            workspace=BoxRecord(low=cell.workspace[0].tolist(), high=cell.workspace[1].tolist()),
            mat=BoxRecord(low=cell.mat.to_world(0 * cell.mat.size).tolist(), high=far.tolist()),
        )

    @property
    def simulated(self) -> bool:
        return self.arm.driver == SIMULATOR

    def changed(self, **changes: object) -> "Setup":
        """Raises `InputError` if the result makes no sense."""
        try:
            return Setup.model_validate(dict(self) | changes)
        except ValidationError as error:
            raise InputError(f"That cannot be set: {cause_of(error)}.") from error

    def with_camera(self, name: str, **changes: object) -> "Setup":
        cameras = [dict(c) | changes if c.name == name else c for c in self.cameras]
        return self.changed(cameras=cameras)

    def with_fixture(self, fixture: FixtureRecord) -> "Setup":
        """Added, or in place of the one of its name."""
        named = {each.name: each for each in (*self.fixtures, fixture)}
        return self.changed(fixtures=tuple(named.values()))

    def workcell(self) -> Workcell:
        shipped, base = load_workcell(self.table), self.base.pose()
        placed = {
            camera.name: Calibration(
                camera.name,
                (Pose.of(self.fingertip).inverse() if camera.on_wrist else base) @ lens.pose.pose(),
                lens.width, lens.height, lens.focal, lens.centre, camera.on_wrist,
            )
            for camera in self.cameras
            if (lens := camera.calibration)
        }  # fmt: skip
        low, high = frozen(self.mat.low[:2]), frozen(self.mat.high[:2])
        mount = self.base.position, self.base.quaternion_xyzw, self.fingertip, self.limits
        return Workcell(
            self.table,
            Mount(shipped.robot.description, *mount),
            shipped.table,
            frozen([self.workspace.low, self.workspace.high]),
            shipped.work_area,
            {each.name: each.fixture() for each in self.fixtures},
            tuple(placed[c.name] for c in self.cameras if c.fused and c.name in placed),
            min(placed.values(), key=lambda c: (c.on_wrist, c.pose.rotation[2, 2]), default=None),
            Mat(low, frozen((high - low)[::-1])),
            shipped.clear_height,
            keep_out=tuple(box.solid() for box in self.keep_out),
            looks=tuple[Array, ...](map(frozen, self.looks)),
            arm=self.arm,
            sources={camera.name: camera.device for camera in self.cameras},
            live=self.strict or not self.simulated,
            stamp=hashlib.sha256(self.model_dump_json().encode()).hexdigest()[:16],
        )


def _path(table: str, driver: str) -> Path:
    return USER.user_config_path / "setups" / f"{Path(table).name}.{Path(driver).name}.json"


def load_setup(table: str, driver: str = SIMULATOR) -> Setup:
    """The user's own, or else the shipped one. A setup belongs to a bench, not to a project."""
    if not (path := _path(table, driver)).exists():
        return Setup.shipped(table, Device(driver))
    try:
        setup = Setup.model_validate_json(path.read_text("utf-8-sig"))
        setup.workcell()
    except (OSError, ValueError, QhullError) as error:
        cause = cause_of(error)
        raise ProjectError(f"{path} cannot be used: {cause}. Mend it, or move it away.") from error
    if (setup.table, setup.arm.driver) != (table, driver):
        raise ProjectError(f"{path} is for another arm. Mend it, or move it away.")
    return setup


def save_setup(setup: Setup) -> None:
    path = _path(setup.table, setup.arm.driver)
    try:
        write_atomically(path, setup.model_dump_json(indent=1).encode() + b"\n")
    except OSError as error:
        raise ProjectError(f"Could not write {path}: {error.strerror}.") from error
