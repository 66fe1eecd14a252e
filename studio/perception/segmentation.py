"""Fuses depth views, removes what is known to be there, and splits the rest into objects."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from studio.core.arrays import Array, thin
from studio.core.convex import Convex
from studio.core.frame import Frame
from studio.core.pose import Pose
from studio.core.scene import SceneObject
from studio.core.workcell import Workcell
from studio.perception.denoising import aligned, denoised

VOXEL = 0.002
TABLE_MARGIN = 0.003
FIXTURE_MARGIN = 0.003
ARM_MARGIN = 0.008
NOISY, SLACK = 0.0002, 0.007  # With more noise than this, the margins round solids grow by that.
LINK = 0.011  # Points closer than this belong to the same object.
MIN_POINTS, LEAST_SPECK = 80, 15


def table_heights(points: Array) -> Array:
    """Each point's height over the table's plane, refitted to the points near z = 0."""
    design = np.c_[points[:, :2], np.ones(len(points))]
    sample, heights = design[::37], points[::37, 2]
    plane = np.zeros(3)
    for band in (0.012, 0.004, 0.002):
        flat = np.abs(heights - sample @ plane) < band
        if flat.sum() > 50:
            plane = np.linalg.lstsq(sample[flat], heights[flat])[0]
    over: Array = points[:, 2] - design @ plane
    return over


def split(points: Array, least: int = MIN_POINTS) -> list[Array]:
    """Connected groups of points, largest first."""
    if len(points) < least:
        return []
    tree = KDTree(thin(points, LINK / 2.2))
    a, b = tree.query_pairs(LINK, output_type="ndarray").T
    graph = coo_array((np.ones(len(a)), (a, b)), shape=(tree.n, tree.n))
    labels = connected_components(graph, directed=False)[1][tree.query(points)[1]]
    order = np.argsort(labels, kind="stable")
    pieces = np.split(points[order], np.flatnonzero(np.diff(labels[order])) + 1)
    groups: list[Array] = []
    for piece in sorted(pieces, key=len, reverse=True):
        # Shadows cut off the floor of a mug, or a bit of its handle: rejoin such fragments.
        middle = piece.mean(axis=0)
        for index, group in enumerate(groups):
            low, high = group.min(axis=0) - [0, 0, 0.03], group.max(axis=0)
            slack = 0.02 if len(piece) < 0.05 * len(group) else -0.005
            if len(piece) > 3 and (middle > low - slack).all() and (middle < high + slack).all():
                groups[index] = np.vstack([group, piece])
                break
        else:
            if len(piece) >= least:
                groups.append(piece)
    return groups


def loose_points(
    points: Array, cell: Workcell, arm: Sequence[tuple[Pose, Convex]], slack: float = 0.0
) -> Array:
    """Those in the workspace that are not on a fixture or on one of the `arm`'s solids."""
    points = points[((points > cell.workspace[0]) & (points < cell.workspace[1])).all(axis=1)]
    points = thin(points, VOXEL)
    by_fixture, by_arm = FIXTURE_MARGIN + slack, ARM_MARGIN + slack / 2
    for fixture in cell.fixtures.values():
        for solid in fixture.solids:
            points = points[solid.distance(points, by_fixture) >= by_fixture]
    for pose, solid in arm:
        points = points[solid.distance(pose.inverse().apply(points), by_arm) >= by_arm]
    return points


def _noise(heights: Array) -> float:
    """How far under the table's plane the points there lie, as a median. Only noise is there."""
    below = heights[::37][(heights[::37] < 0) & (heights[::37] > -0.02)]
    return -float(np.median(below)) if len(below) else 0.0


def raised(frame: Frame) -> tuple[Array, float]:
    """One view's points that stand clear of the table, and how noisy its depth is."""
    points = frame.points()
    heights = table_heights(points)
    if (noise := _noise(heights)) > NOISY:
        points = replace(frame, depth=denoised(frame.depth, 2 * noise)).points()
        heights = table_heights(points)
        points[:, 2] = heights  # The table shows that much of the camera's calibration error.
    return points[heights > TABLE_MARGIN + 4 * _noise(heights)], noise


def segment(
    frames: Sequence[Frame], cell: Workcell, arm: Sequence[tuple[Pose, Convex]]
) -> tuple[tuple[SceneObject, ...], tuple[SceneObject, ...]]:
    """The objects over the table, and for a live arm, the specks that are too small to be one."""
    views, noises = zip(*map(raised, frames), strict=True)
    if noisy := max(noises) > NOISY:
        solids = [solid for fixture in cell.fixtures.values() for solid in fixture.solids]
        views = tuple(aligned(view, solids) for view in views)
    points = loose_points(np.vstack(views), cell, arm, SLACK * noisy)
    groups, specks = split(points, MIN_POINTS * (1 + noisy)), []
    if cell.live:
        taken = KDTree(np.vstack([np.zeros((0, 3)), *groups]))
        specks = split(
            points[taken.query(points, distance_upper_bound=LINK)[0] > LINK], LEAST_SPECK
        )
    return (
        tuple(SceneObject(f"object {i + 1}", group) for i, group in enumerate(groups)),
        tuple(SceneObject("something small", speck) for speck in specks),
    )
