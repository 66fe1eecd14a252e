"""The fixed surroundings: table, fixtures and cameras, in the world frame."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from studio.core.arrays import Array, frozen
from studio.core.convex import Convex
from studio.core.frame import Calibration
from studio.core.hardware import Device, Mount
from studio.core.paths import RESOURCES
from studio.core.pose import Pose
from studio.core.rect import Rect

ContactKind = Literal["peg", "surface", "seat"]


@dataclass(frozen=True, eq=False)
class Fixture:
    """Something that objects are put on.

    A peg's anchor is on its axis, where a handle rests, with +x towards its tip. A surface's
    anchor is on it, with +z away from it. A seat is anything else, and has no symmetry.
    """

    name: str
    contact: ContactKind
    anchor: Pose
    approach: Array  # from the anchor to where an object starts its way in, in the anchor frame
    solids: tuple[Convex, ...]  # the first one carries the object


@dataclass(frozen=True, eq=False)
class Mat:
    """The part of the table that is tidied: all of it is in reach, and in the overhead view.

    Its plane is laid out like that view: from the corner, x runs right and y runs down.
    """

    corner: Array  # (2,) in the world, with the least x and y
    size: Array  # (2,) along the mat's own x and y

    def to_world(self, points: Array, height: ArrayLike = 0.0) -> Array:
        """(..., 2) on the mat -> (..., 3)."""
        heights = np.broadcast_to(height, points.shape[:-1])[..., None]
        return np.concatenate([points[..., ::-1] + self.corner, heights], axis=-1)

    def from_world(self, points: Array) -> Array:
        on_mat: Array = (points[..., :2] - self.corner)[..., ::-1]
        return on_mat

    def pose(self, rect: Rect) -> Pose:
        """On the table under the rectangle's centre, with +x along its length and +z up."""
        return Pose.of(self.to_world(rect.centre)) @ Pose.turn((0, 0, np.pi / 2 - rect.yaw))


@dataclass(frozen=True, eq=False)
class Workcell:
    """Everything about the table that is known without looking. Its top is z = 0."""

    name: str
    robot: Mount
    table: Convex
    workspace: Array  # (2, 3): the corners of the box that the hand stays in
    work_area: Array  # (2, 2): where on the table objects are put down
    fixtures: Mapping[str, Fixture]
    cameras: tuple[Calibration, ...]  # whose depth is fused
    overhead: Calibration | None  # the one that looks most nearly straight down
    mat: Mat
    clear_height: float  # With the hand above this, the arm hides nothing on the table.
    keep_out: tuple[Convex, ...] = ()
    looks: tuple[Array, ...] = ()  # postures from which the wrist cameras look round
    arm: Device = field(default_factory=Device)
    sources: Mapping[str, Device] = field(default_factory=dict)  # every camera, calibrated or not
    live: bool = False  # The arm must be armed, and its plans rehearsed and watched.
    stamp: str = ""  # changes with any of the above

    @property
    def wrist_only(self) -> bool:
        """Whether the arm must move for the cameras to see the whole table."""
        return all(camera.on_wrist for camera in self.cameras)


def _solid(entry: dict[str, Any]) -> Convex:
    if "box" in entry:
        return Convex.box(entry["box"], entry["centre"])
    return Convex.rod(entry["rod"][0], entry["rod"][1], entry["radius"])


def _fixture(name: str, entry: dict[str, Any]) -> Fixture:
    anchor, approach = Pose.from_axes(**entry["anchor"]), frozen(entry["approach"])
    return Fixture(name, entry["contact"], anchor, approach, tuple(map(_solid, entry["solids"])))


def _camera(entry: dict[str, Any], width: int, height: int, focal: float) -> Calibration:
    forward, focal = np.subtract(entry["target"], entry["eye"]), entry.get("focal", focal)
    level = np.cross(forward, (0, 0, 1))
    pose = Pose.from_axes(entry["eye"], level if level.any() else (0, 1, 0), forward)
    centre = ((width - 1) / 2, (height - 1) / 2)
    return Calibration(entry["name"], pose, width, height, (focal, focal), centre)


def workcell_robots() -> dict[str, str]:
    """Each workcell's name, and its robot's."""
    paths = sorted((RESOURCES / "workcells").glob("*.json"))
    return {path.stem: json.loads(path.read_bytes())["robot"] for path in paths}


def simulated_cameras(name: str) -> dict[str, Calibration]:
    """Every camera that the simulator has for a workcell, where it truly is."""
    entry = json.loads((RESOURCES / "workcells" / f"{name}.json").read_bytes())
    fixed = [_camera(each, **entry["image"]) for each in (*entry["cameras"], entry["overhead"])]
    wrist = replace(_camera(entry["wrist"], **entry["image"]), on_wrist=True)
    return {camera.name: camera for camera in (*fixed, wrist)}


def load_workcell(name: str = "panda-table") -> Workcell:
    """One of the workcells in `resources/workcells`."""
    entry = json.loads((RESOURCES / "workcells" / f"{name}.json").read_bytes())
    overhead, (low, high) = _camera(entry["overhead"], **entry["image"]), frozen(entry["mat"])
    return Workcell(
        name,
        Mount(entry["robot"]),
        _solid(entry["table"]),
        frozen(entry["workspace"]),
        frozen(entry["work_area"]),
        {key: _fixture(key, value) for key, value in entry["fixtures"].items()},
        tuple(_camera(camera, **entry["image"]) for camera in entry["cameras"]) or (overhead,),
        overhead,
        Mat(low, frozen((high - low)[::-1])),
        entry["clear_height"],
    )
