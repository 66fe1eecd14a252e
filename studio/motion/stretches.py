"""The checked motions that plans are made of. Each raises `PlanError` with a bare reason."""

from collections.abc import Sequence

import numpy as np

from studio.core.arrays import Array
from studio.core.errors import PlanError
from studio.core.plan import Move
from studio.core.pose import Pose
from studio.motion.collision import CollisionChecker, Surroundings
from studio.motion.ik import postures, straight_between, straight_line
from studio.motion.paths import find_path
from studio.motion.timing import time_corners, time_line

FREE_MARGIN = 0.012  # kept from everything, between the straight stretches
NEAR_MARGIN = 0.0015  # on the straight stretches, which end at the object or the fixture
TRAVEL_SPEED = 0.5


class Stretches:
    """For one arm, with its hand inside the `workspace` box."""

    def __init__(self, checker: CollisionChecker, workspace: Array) -> None:
        self._checker, self._robot, self._workspace = checker, checker.robot, workspace

    def postures(self, pose: Pose, near: Array, odd: bool = False) -> list[Array]:
        """The nearest two, or four `odd` ones."""
        found = postures(self._robot, pose, near, odd) if self._inside(pose.position) else []
        if not found:
            raise PlanError("it is out of the arm's reach")
        return found[: 4 if odd else 2]

    def line(self, start: Array, shift: Array, width: float, around: Surroundings) -> Array:
        """The joints along a straight hand motion."""
        return self.any_line(start, [shift], width, around)

    def any_line(
        self, start: Array, shifts: Sequence[Array], width: float, around: Surroundings
    ) -> Array:
        """Along the first of the `shifts` that is within reach and clear."""
        reason = "the straight way to it is out of the arm's reach"
        for shift in shifts:
            if (path := straight_line(self._robot, start, shift)) is not None:
                gaps = (self._checker.gap(joints, width, around) for joints in path)
                if not (gap := next((g for g in gaps if g.distance < NEAR_MARGIN), None)):
                    return path
                reason = f"it needs a collision between {gap.between}"
        raise PlanError(reason)

    def free(
        self,
        label: str,
        start: Array,
        end: Array,
        width: float,
        around: Surroundings,
        direct: bool = False,
    ) -> Move:
        """A searched motion, or if `direct`, the hand's straight line where that is clear.

        The margin narrows near an end that is itself closer than that.
        """
        ends = np.array([start, end])
        gaps = [self._checker.gap(joints, width, around) for joints in ends]
        if min(gaps).distance < NEAR_MARGIN:
            raise PlanError(f"it needs a collision between {min(gaps).between}")
        tightest = 0.8 * np.array([gap.distance for gap in gaps])

        def is_clear(joints: Array) -> bool:
            allowed = (tightest + 0.03 * np.linalg.norm(ends - joints, axis=1)).min()
            inside = self._inside(self._robot.hand(joints).position - [0, 0, 0.005])
            return inside and self._checker.is_clear(
                joints, width, around, min(allowed, FREE_MARGIN)
            )

        line = straight_between(self._robot, start, end) if direct else None
        if line is not None and all(map(is_clear, line[::2])):
            return time_line(self._robot, label, line, TRAVEL_SPEED)
        path = find_path(self._robot, start, end, is_clear)
        if path is None:
            raise PlanError(f"no collision-free path was found for the step '{label}'")
        return time_corners(self._robot, label, path)

    def _inside(self, position: Array) -> bool:
        return bool(((position > self._workspace[0]) & (position < self._workspace[1])).all())
