"""The fixed surroundings: table, fixtures and cameras, in the arm's base frame."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from studio.core.arrays import Array, frozen
from studio.core.convex import Convex
from studio.core.frame import Calibration
from studio.core.paths import RESOURCES
from studio.core.pose import Pose

ContactKind = Literal["peg", "surface"]


@dataclass(frozen=True, eq=False)
class Fixture:
    """Something that objects are put on.

    A peg's anchor is on its axis, where a handle rests, with +x towards its tip. A surface's
    anchor is on it, with +z away from it.
    """

    name: str
    contact: ContactKind
    anchor: Pose
    approach: Array  # from the anchor to where an object starts its way in, in the anchor frame
    solids: tuple[Convex, ...]  # the first one carries the object


@dataclass(frozen=True, eq=False)
class Workcell:
    """Everything about the table that is known without looking. Its top is z = 0."""

    robot: str
    table: Convex
    workspace: Array  # (2, 3): the corners of the box that the hand stays in
    work_area: Array  # (2, 2): where on the table objects are put down
    fixtures: Mapping[str, Fixture]
    cameras: tuple[Calibration, ...]


def _solid(entry: dict[str, Any]) -> Convex:
    if "box" in entry:
        return Convex.box(entry["box"], entry["centre"])
    return Convex.rod(entry["rod"][0], entry["rod"][1], entry["radius"])


def _fixture(name: str, entry: dict[str, Any]) -> Fixture:
    anchor, approach = Pose.from_axes(**entry["anchor"]), frozen(entry["approach"])
    return Fixture(name, entry["contact"], anchor, approach, tuple(map(_solid, entry["solids"])))


def _camera(entry: dict[str, Any], width: int, height: int, focal: float) -> Calibration:
    forward = np.subtract(entry["target"], entry["eye"])
    pose = Pose.from_axes(entry["eye"], np.cross(forward, (0, 0, 1)), forward)
    centre = ((width - 1) / 2, (height - 1) / 2)
    return Calibration(entry["name"], pose, width, height, (focal, focal), centre)


def load_workcell(name: str = "panda-table") -> Workcell:
    """One of the workcells in `resources/workcells`."""
    entry = json.loads((RESOURCES / "workcells" / f"{name}.json").read_bytes())
    return Workcell(
        entry["robot"],
        _solid(entry["table"]),
        frozen(entry["workspace"]),
        frozen(entry["work_area"]),
        {key: _fixture(key, value) for key, value in entry["fixtures"].items()},
        tuple(_camera(camera, **entry["image"]) for camera in entry["cameras"]),
    )
