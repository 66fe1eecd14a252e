"""Turns measurements into setups: the table, the fingertips and fixtures."""

from collections.abc import Sequence

import numpy as np

from studio.core.arrays import Array, frozen
from studio.core.convex import Convex, patches
from studio.core.errors import InputError
from studio.core.pose import Pose
from studio.core.workcell import Fixture
from studio.perception.fitting import fit_pivot, fit_plane
from studio.project.records import PoseRecord
from studio.project.setup import FixtureRecord, Setup

STEEPEST = np.radians(10)
LONGEST_FINGERS = 0.08
ROUGHEST = 0.004
ROOM = 0.25  # enough for a new fixture
OVER = frozen((0, 0, 0.05))  # from a surface to where an object starts its way down


def with_table(setup: Setup, points: Array) -> tuple[Setup, str]:
    """With the world's z = 0 on the plane through these points, and what that changed."""
    plane, roughness = fit_plane(points, points.mean(axis=0) + np.array([0, 0, 1]))
    tilt, height = float(np.arccos(min(plane.rotation[2, 2], 1))), plane.position[2]
    if tilt > STEEPEST:
        raise InputError(f"That plane slopes by {np.degrees(tilt):.0f}°, so it is not the table.")
    return setup.changed(base=PoseRecord.of(plane.inverse() @ setup.base.pose())), (
        f"The table was {1000 * height:+.1f} mm and {np.degrees(tilt):.2f}° from the model. "
        f"The points lie {1000 * roughness:.1f} mm from it."
    )


def with_fingertips(setup: Setup, hands: Sequence[Pose], tip: float) -> tuple[Setup, str]:
    """From touches of one point. The fingers reach `tip` past the hand frame."""
    point, miss = fit_pivot(hands)
    offset = setup.fingertip + point - (0, 0, tip)
    if miss > ROUGHEST or np.linalg.norm(offset) > LONGEST_FINGERS:
        raise InputError(f"These are not touches of one point: they miss by {1000 * miss:.0f} mm.")
    x, y, z = 1000 * offset
    said = f"The fingertips are at {x:+.1f}, {y:+.1f}, {z:+.1f} mm, to within {1000 * miss:.1f} mm."
    return setup.changed(fingertip=offset.tolist()), said


def free_place(setup: Setup) -> Array:
    """On the table round the mat, clear of the base, fixtures and keep-out boxes."""
    low, high = np.array([setup.mat.low[:2], setup.mat.high[:2]])
    shares = [
        (1.3, 0.5),
        (1.3, 1.3),
        (1.3, -0.3),
        (0.5, 1.3),
        (0.5, -0.3),
        (-0.3, 1.3),
        (-0.3, -0.3),
    ]
    places = low + np.array(shares) * (high - low)
    taken = [
        setup.base.position[:2],
        *(each.pose.position[:2] for each in setup.fixtures),
        *(np.add(box.low, box.high)[:2] / 2 for box in setup.keep_out),
    ]
    room = np.linalg.norm(places[:, None] - np.array(taken), axis=2).min(axis=1)
    return np.asarray(np.r_[places[np.minimum(room, ROOM).argmax()], 0])


def peg(name: str, height: float, length: float, diameter: float, rise: float) -> FixtureRecord:
    """On a post at the origin, pointing along -y. `height` is of its root, and `rise` an angle."""
    root, along = np.array([0, 0, height]), np.array([0, -np.cos(rise), np.sin(rise)])
    solids = (
        Convex.rod(root, root + length * along, diameter / 2),
        Convex.rod((0, 0, 0), (0, 0, height + 0.02), 0.012),
    )
    anchor = Pose.from_axes(root + 0.58 * length * along, along, np.cross(along, (1, 0, 0)))
    return FixtureRecord.of(
        Fixture(name, "peg", anchor, frozen((0.42 * length + 0.035, 0, 0)), solids)
    )


def shelf(name: str, depth: float, width: float, height: float) -> FixtureRecord:
    """Everything under its top counts as solid."""
    block = Convex.box((depth, width, height), (0, 0, height / 2))
    return FixtureRecord.of(Fixture(name, "surface", Pose.of((0, 0, height)), OVER, (block,)))


def from_parts(name: str, parts: Sequence[Array]) -> FixtureRecord:
    """Objects go on the middle of its top, until its anchor is moved."""
    solids = sorted(map(Convex, parts), key=lambda solid: -solid.high[2])
    corners = np.vstack(parts)
    top = corners[corners[:, 2] > corners[:, 2].max() - 0.005]
    anchor = np.r_[(top.min(axis=0) + top.max(axis=0))[:2] / 2, np.median(top[:, 2])]
    solids.sort(key=lambda solid: float(solid.distance(anchor[None], 1.0)[0]))
    return FixtureRecord.of(Fixture(name, "surface", Pose.of(anchor), OVER, tuple(solids)))


def from_scan(name: str, points: Array) -> FixtureRecord:
    """From an object's observed points, where it stands."""
    size = max(0.03, float(np.ptp(points, axis=0).max()) / 6)
    return from_parts(name, [solid.mesh.vertices for solid in patches(points, size)])


def touched(fixture: FixtureRecord, points: Sequence[Array]) -> FixtureRecord:
    """Slid along the table until its anchor is under the first point.

    A second point gives the way that the anchor's +x points: for a peg, that is its tip.
    """
    if not 1 <= len(points) <= 2:
        raise InputError("Touch its anchor, and to turn it, one more point along its arrow.")
    pose, anchor = fixture.pose.pose(), fixture.anchor.pose()
    if len(points) == 2:
        (x, y, _), (u, v, _) = points[1] - points[0], (pose @ anchor).rotation[:, 0]
        if np.hypot(x, y) < 0.015:
            raise InputError("The two touches are too near each other to give a direction.")
        pose = pose.moved((0, 0, 0, 0, 0, np.arctan2(y, x) - np.arctan2(v, u)))
    shift = (points[0] - (pose @ anchor).position) * (1, 1, 0)
    return fixture.model_copy(update={"pose": PoseRecord.of(Pose.of(shift) @ pose)})
