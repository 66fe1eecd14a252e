"""Fuses depth views, removes what is known to be there, and splits the rest into objects."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from studio.core.arrays import Array, Mask, thin
from studio.core.convex import Convex
from studio.core.frame import Calibration, Frame
from studio.core.pose import Pose
from studio.core.scene import SceneObject
from studio.core.workcell import Workcell
from studio.perception.denoising import alignment, denoised
from studio.perception.gaps import edge_points, find_gaps, in_gaps
from studio.perception.grouping import LEAST_SPECK, LINK, MIN_POINTS, NOISY_LINK, split

VOXEL = 0.002
TABLE_MARGIN = 0.003
FIXTURE_MARGIN = 0.003
ARM_MARGIN = 0.008
NOISY, SLACK = 0.0002, 0.007  # With more noise than this, the margins round solids grow by that.


def levelling(points: Array) -> Pose:
    """The small motion that lays the plane of the points near z = 0 on z = 0."""
    heights = points[::37, 2]
    sample = np.c_[points[::37, :2], np.ones(len(heights))]
    plane = np.zeros(3)
    for band in (0.012, 0.004, 0.002):
        flat = np.abs(heights - sample @ plane) < band
        if flat.sum() > 50:
            plane = np.linalg.lstsq(sample[flat], heights[flat])[0]
    return Pose.of((0, 0, -plane[2])) @ Pose.turn((-plane[1], plane[0], 0))


def table_heights(points: Array) -> Array:
    """Each point's height over the table, as these points show it."""
    return levelling(points).apply(points)[:, 2]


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


class _View(NamedTuple):
    points: Array  # those that stand clear of the table
    lens: Calibration
    gaps: Mask | None = None  # Only noisy depth needs them.


def _view(frame: Frame, solids: Sequence[Convex]) -> _View:
    """Noisy depth is cleaned, and the table and the `solids` show some of its calibration error."""
    points, lens = frame.points(), frame.calibration
    heights = table_heights(points)
    if (noise := _noise(heights)) <= NOISY:
        return _View(points[heights > TABLE_MARGIN + 4 * noise], lens)
    depth = denoised(frame.depth, 2 * noise)
    points, read = replace(frame, depth=depth).points(), depth > 0
    points, over = (level := levelling(points)).apply(points), np.zeros_like(read)
    # Stereo noise grows with the square of the range, so the table's far end needs a wider margin.
    spread = np.maximum(depth[read] / np.median(depth[read]), 1) ** 2
    over[read] = points[:, 2] > TABLE_MARGIN + 4 * spread * _noise(points[:, 2] / spread)
    shift = alignment(points := points[over[read]], solids)
    lens = replace(lens, pose=shift @ level @ lens.pose)
    gaps, edges = find_gaps(frame.colour, read & ~over, over)
    points = np.vstack([shift.apply(points), edge_points(edges, depth * over, lens)])
    return _View(points, lens, gaps)


def segment(
    frames: Sequence[Frame], cell: Workcell, arm: Sequence[tuple[Pose, Convex]]
) -> tuple[tuple[SceneObject, ...], tuple[SceneObject, ...]]:
    """The objects over the table, and for a live arm, the specks that are too small to be one."""
    solids = [solid for fixture in cell.fixtures.values() for solid in fixture.solids]
    views = [_view(frame, solids) for frame in frames]
    noisy = any(view.gaps is not None for view in views)
    points = loose_points(np.vstack([view.points for view in views]), cell, arm, SLACK * noisy)
    for _, lens, gaps in views:
        if gaps is not None:
            points = points[~in_gaps(points, lens, gaps)]
    groups, specks = split(points, 2 * MIN_POINTS, NOISY_LINK) if noisy else split(points), []
    if cell.live:
        taken = KDTree(np.vstack([np.zeros((0, 3)), *groups]))
        specks = split(
            points[taken.query(points, distance_upper_bound=LINK)[0] > LINK], LEAST_SPECK
        )
    return (
        tuple(SceneObject(f"object {i + 1}", group) for i, group in enumerate(groups)),
        tuple(SceneObject("something small", speck) for speck in specks),
    )
