"""Notices what has come near the rest of the arm's path since a motion began."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy.spatial import KDTree

from studio.core.arrays import Array, Mask, thin
from studio.core.berths import pegs
from studio.core.frame import Frame
from studio.core.plan import Expected
from studio.core.workcell import Workcell
from studio.motion.hulls import arm_solids
from studio.motion.robot import Robot

NEAR_PATH = 0.05
KNOWN = 0.02  # A point this near to something that is expected belongs to it.
ARM_MARGIN = 0.03
SWING = 0.04  # at the least: a moved object swings, and shows sides that were hidden
VOXEL = 0.008
LEAST_POINTS = 10

Posture = tuple[Array, float]  # joints and width


def _beyond(points: Array, known: KDTree, margin: float) -> Array:
    return points[np.asarray(known.query(points, distance_upper_bound=margin)[0]) > margin]


def _swings(cell: Workcell, expected: Expected) -> Iterator[tuple[Array, float]]:
    """The balls that an object stays in once it is let go on a peg, as it swings and slides."""
    if not len(expected.carried):
        return
    across, points = np.linalg.norm(np.ptp(expected.carried, axis=0)), expected.displaced
    for fixture in (each for each in cell.fixtures.values() if each.contact == "peg"):
        gaps = np.min([solid.distance(points, KNOWN) for solid in fixture.solids], axis=0)
        if gaps.min() < KNOWN:
            reach = np.linalg.norm(points - (pivot := points[gaps.argmin()]), axis=1)
            peg = min(pegs(fixture), key=lambda each: np.linalg.norm(each.anchor.position - pivot))
            down = -peg.anchor.rotation @ peg.approach
            for share in (0, 0.5, 1):
                yield pivot + share * down, float(reach[reach <= across].max()) + KNOWN


class Lookout:
    """For one motion. What its first frames show is taken to have been planned round."""

    def __init__(self, cell: Workcell, robot: Robot, expected: Expected) -> None:
        self._cell, self._robot, self._expected = cell, robot, expected
        self._displaced = KDTree(expected.displaced)
        size = np.ptp(expected.carried, axis=0).max() if len(expected.carried) else 0
        self._swing = max(SWING, 0.8 * float(size))
        self._swings = list(_swings(cell, expected))
        self._known: KDTree | None = None

    def is_clear(self, frames: Sequence[Frame], lately: Sequence[Posture], ahead: Array) -> bool:
        """`lately` are the arm's postures while the frames were taken; `ahead` its next joints."""
        (low, high), expected = self._cell.workspace, self._expected
        points = np.vstack([np.zeros((0, 3)), *(frame.points() for frame in frames)])
        points = thin(
            points[((points > low) & (points < high)).all(axis=1) & (points[:, 2] > KNOWN)], VOXEL
        )
        points = points[~self._near_arm(points, lately, ARM_MARGIN)]
        if self._known is None:
            self._known = KDTree(np.vstack([points, expected.obstacles]))
            return True
        points = _beyond(_beyond(points, self._known, KNOWN), self._displaced, self._swing)
        for pivot, reach in self._swings:
            points = points[np.linalg.norm(points - pivot, axis=1) > reach]
        for solid in (solid for each in self._cell.fixtures.values() for solid in each.solids):
            points = points[solid.distance(points, KNOWN) >= KNOWN]
        carried = [self._robot.hand(joints).apply(expected.carried) for joints, _ in lately]
        points = _beyond(points, KDTree(np.vstack(carried)), self._swing)
        if len(points) >= LEAST_POINTS:  # Flying pixels lie alone.
            points = points[
                KDTree(points).query_ball_point(points, 2.5 * VOXEL, return_length=True) > 5
            ]
        if len(points) < LEAST_POINTS:
            return True
        near = self._near_arm(points, [(joints, lately[-1][1]) for joints in ahead], NEAR_PATH)
        for joints in ahead if len(expected.carried) else ():
            held = KDTree(self._robot.hand(joints).apply(expected.carried))
            near |= np.asarray(held.query(points, distance_upper_bound=NEAR_PATH)[0]) < NEAR_PATH
        return bool(near.sum() < LEAST_POINTS)

    def _near_arm(self, points: Array, postures: Sequence[Posture], margin: float) -> Mask:
        near = np.zeros(len(points), bool)
        for joints, width in postures:
            for pose, hull in arm_solids(self._robot, joints, width):
                near[~near] = hull.distance(pose.inverse().apply(points[~near]), margin) < margin
        return near
