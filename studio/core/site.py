"""Where on a fixture a demo left its object, worked out from the two shapes alone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from studio.core.arrays import Array, frozen, unit
from studio.core.convex import Convex
from studio.core.pose import Pose
from studio.core.workcell import ContactKind, Fixture

NEAR = 0.03  # An object let go of this near a fixture was put on it.


@dataclass(frozen=True, eq=False)
class Site:
    """Relative to the fixture's own anchor, so that it moves with the fixture."""

    contact: ContactKind
    anchor: Pose
    approach: Array  # in this anchor's frame
    solid: int  # which of the fixture's solids carries the object

    @classmethod
    def declared(cls, fixture: Fixture) -> "Site":
        return cls(fixture.contact, Pose(), fixture.approach, 0)

    def on(self, fixture: Fixture) -> Fixture:
        """The fixture, as a target for this site."""
        solids = sorted(enumerate(fixture.solids), key=lambda pair: pair[0] != self.solid)
        return replace(
            fixture, contact=self.contact, anchor=fixture.anchor @ self.anchor,
            approach=self.approach, solids=tuple(solid for _, solid in solids),
        )  # fmt: skip


def usual(sites: Sequence[Site]) -> Site:
    """The one nearest to all the others. A mean could lie between two pegs."""
    positions = np.array([site.anchor.position for site in sites])
    kinds = np.array([site.contact for site in sites])
    apart = np.linalg.norm(positions[:, None] - positions, axis=-1) + (kinds[:, None] != kinds)
    return sites[int(apart.sum(axis=1).argmin())]


def widest_gap(points: Array) -> float:
    """The largest angle about the origin in which none of the (N, 2) points lies."""
    angles = np.sort(np.arctan2(points[:, 1], points[:, 0]))
    return float(np.diff(angles, append=angles[0] + 2 * np.pi).max()) if len(points) else 2 * np.pi


def rod_frame(solid: Convex, way: Array) -> Pose:
    """At a solid's middle, with +x along its length and towards `way`, and +z upwards."""
    corners = solid.mesh.vertices - (middle := solid.mesh.vertices.mean(axis=0))
    along = np.linalg.svd(corners, full_matrices=False)[2][0]
    along = along * np.sign(along @ way + 1e-9)
    return Pose.from_axes(middle, along, np.cross(along, np.cross((1e-3, 0, 1), along)))


def _threaded(solid: Convex, points: Array, way_in: Array) -> tuple[Pose, Array] | None:
    """The anchor and approach, if the solid is a rod that passes right through the object."""
    axis = rod_frame(solid, way_in)
    rod, local = (axis.inverse().apply(each) for each in (solid.mesh.vertices, points))
    radius, radial = np.linalg.norm(rod[:, 1:], axis=1).max(), np.linalg.norm(local[:, 1:], axis=1)
    x = local[radial.argsort()[: len(local) // 30 + 1], 0].mean()
    loop = local[(np.abs(local[:, 0] - x) < 0.03) & (radial < 0.09), 1:]
    if np.ptp(rod[:, 0]) < 4 * radius or radial.min() < 0.3 * radius or widest_gap(loop) > 1.6:
        return None
    tip = rod[:, 0].max() - x
    return (axis @ Pose.of((x, 0, 0)), np.array([tip + 0.035, 0, 0])) if tip > 0 else None


def _under(solid: Convex, points: Array) -> tuple[Pose, Array] | None:
    """The anchor and approach, if the solid has a level top that the object stands on."""
    top, middle = solid.high[2], points.mean(axis=0)
    cross = np.array([[1, 0, 0], [-1, 0, 0], [0, 1, 0], [0, -1, 0]])
    spots = np.array([*middle[:2], top - 0.0005]) + 0.008 * cross
    if points[:, 2].min() < top - 0.008 or solid.distance(spots, 0.01).max() > 0:
        return None
    return Pose.of((*middle[:2], top)), np.array([0, 0, 0.05])


def find_site(fixture: Fixture, points: Array, way_in: Array) -> Site | None:
    """Where an object's `points` were let go of; None if that is not at the fixture.

    `way_in` leads from there back to where the object was a moment before.
    """
    gaps = np.array([solid.distance(points, 2 * NEAR) for solid in fixture.solids])
    near = [int(i) for i in gaps.min(axis=1).argsort() if gaps[i].min() < NEAR]
    if not near:
        return None

    def site(contact: ContactKind, anchor: Pose, approach: Array, solid: int) -> Site:
        return Site(contact, fixture.anchor.inverse() @ anchor, frozen(approach), solid)

    for index in near:
        if found := _threaded(fixture.solids[index], points, way_in):
            return site("peg", *found, index)
    for index in near:
        if found := _under(fixture.solids[index], points):
            # Something may be overhead, so the way in is kept unless it was from above anyway.
            level = unit(way_in)[2] < 0.5 and way_in.any()
            approach = np.array([*way_in[:2], max(way_in[2], 0.005)]) if level else found[1]
            return site("surface", found[0], approach, index)
    touching = points[gaps.min(axis=0) < gaps.min() + 0.005].mean(axis=0)
    return site(
        "seat", Pose.of(touching), way_in if way_in.any() else np.array([0, 0, 0.05]), near[0]
    )
