"""Places for several objects on one fixture: its other pegs, or other parts of its surface.

A berth is the fixture with its anchor at one such place.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from studio.core.arrays import Array, thin
from studio.core.convex import Convex
from studio.core.pose import Pose
from studio.core.site import Site, rod_frame
from studio.core.workcell import Fixture

TAKEN = 0.03  # A peg or a seat is, with something this near its anchor.
APART, ROOMY = 0.02, 0.06  # between objects on a surface: the least, and enough for any hand
OVERHANG = 0.2  # of an object's radius
GRID, DISTINCT = 0.01, 0.06


def _tip(peg: Convex, fixture: Fixture) -> tuple[Pose, float] | None:
    """If the solid is a rod with one free end: a frame there with +x outwards, and its radius."""
    frame = rod_frame(peg, np.zeros(3))
    local = frame.inverse().apply(peg.mesh.vertices)
    radius = float(np.linalg.norm(local[:, 1:], axis=1).max())
    ends = frame.apply([(local[:, 0].min(), 0, 0), (local[:, 0].max(), 0, 0)])
    others = [solid.distance(ends, radius) for solid in fixture.solids if solid is not peg]
    free = np.min([*others, np.full(2, radius)], axis=0) >= radius
    if np.ptp(local[:, 0]) < 4 * radius or free.sum() != 1:
        return None
    (tip,), (root,) = ends[free], ends[~free]
    return Pose.of(tip, rod_frame(peg, tip - root).rotation), radius


def pegs(fixture: Fixture) -> list[Fixture]:
    """The taught one, and each that is as thin and slopes alike, anchored as far from its tip."""
    tips = [_tip(solid, fixture) for solid in fixture.solids]
    if (taught := tips[0]) is None:
        return [fixture]
    return [fixture] + [
        Site(
            "peg",
            fixture.anchor.inverse() @ tip[0] @ taught[0].inverse() @ fixture.anchor,
            fixture.approach,
            index,
        ).on(fixture)
        for index, tip in enumerate(tips)
        if index
        and tip
        and tip[1] < 1.3 * taught[1]
        and abs(tip[0].rotation[2, 0] - taught[0].rotation[2, 0]) < 0.25
    ]


def _column(points: Array) -> Convex:
    """All that is over or under an object, whose inside the cameras may not have seen."""
    post = Convex.box((0.001, 0.001, 9), (0, 0, 0)).mesh.vertices
    return Convex((thin(points * (1, 1, 0), 0.005)[:, None] + post).reshape(-1, 3))


def _spots(
    fixture: Fixture, radius: float, taken: Sequence[Array], last: bool
) -> Iterator[Fixture]:
    board, anchor = fixture.solids[0], fixture.anchor.position
    steps = np.ceil((board.high - board.low).max() / GRID)
    shifts = GRID * np.mgrid[-steps : steps + 1, -steps : steps + 1, 0:1].reshape(3, -1).T
    for angle in np.radians(range(0, 360, 45)):
        edge = (1 - OVERHANG) * radius * np.array([np.cos(angle), np.sin(angle), 0])
        shifts = shifts[board.distance(anchor + shifts + edge - (0, 0, 0.0005), 0.01) < 0]
    # Walls and posts that rise from the surface are in the way, like what stands on it.
    rising = [s.mesh.vertices for s in fixture.solids if s.low[2] < anchor[2] + 0.02]
    room = np.full(len(shifts), ROOMY)
    for points in (*taken, *rising):
        if points[:, 2].max() > anchor[2] + 0.002:
            away = _column(points).distance(anchor + shifts, radius + ROOMY)
            room = np.minimum(room, away - radius)
    # While more are to come, the middle is kept for them. The near side is easier to reach.
    outward, far = np.linalg.norm(shifts, axis=1), np.linalg.norm(anchor + shifts, axis=1)
    worth = room + (-0.1 if last else 0.3) * outward - 0.02 * far
    shifts = shifts[room >= APART][np.argsort(-worth[room >= APART])]
    while len(shifts):
        yield replace(fixture, anchor=Pose.of(shifts[0]) @ fixture.anchor)
        shifts = shifts[np.linalg.norm(shifts - shifts[0], axis=1) > DISTINCT]


def berths(
    fixture: Fixture, radius: float, taken: Sequence[Array], last: bool
) -> Iterator[Fixture]:
    """The free ones, best first, for an object of this `radius` about its anchor.

    `taken` has the points of each other object. The `last` object gets the place that is most
    like the taught one, and earlier ones those that would be hard to reach after it.
    """
    if fixture.contact == "surface":
        return _spots(fixture, radius, taken, last)
    found = pegs(fixture) if fixture.contact == "peg" else [fixture]
    if not last:
        found.sort(key=lambda berth: -np.linalg.norm(berth.anchor.position))

    others = np.vstack([np.zeros((0, 3)), *taken])
    return (b for b in found if (np.linalg.norm(others - b.anchor.position, axis=1) > TAKEN).all())


def at_rest(berth: Fixture, points: Array) -> Array:
    """Where an object's points come to rest, from where they are let go of at the berth.

    It swings round a peg, drops onto it, and tips until it hangs plumb or leans on the post.
    """
    anchor, local = berth.anchor, berth.anchor.inverse().apply(points)
    if berth.contact == "surface":
        return anchor.apply(local - (0, 0, local[:, 2].min()))
    if berth.contact == "seat":
        return points
    (x, y, z), down = local.mean(axis=0), -anchor.rotation[2]
    swung = Pose.turn((np.arctan2(down[2], down[1]) - np.arctan2(z, y), 0, 0)).apply(local)
    loop = swung[(np.abs(swung[:, 1]) < 0.005) & (swung[:, 2] > 0), 2]
    swung = swung - (0, 0, max(loop.min() - 0.005, 0) if len(loop) else 0)
    plumb = np.arctan2(down[0], -down[2]) - np.arctan2(x, np.hypot(y, z))
    for angle in np.linspace(plumb, 0, 8):
        points = (anchor @ Pose.turn((0, -angle, 0))).apply(swung)
        if all(solid.distance(points, TAKEN).min() > 0 for solid in berth.solids[1:]):
            break
    return points
