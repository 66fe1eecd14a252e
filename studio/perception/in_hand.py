"""Finds where an object really is in the hand. Closing the fingers, and its weight, shift it."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from studio.core.arrays import Array, thin
from studio.core.pose import Pose
from studio.core.registration import register
from studio.core.scene import SceneObject

NOTICEABLE = 0.0015
_REACH, _LEAST_POINTS, _MOST_POINTS = 0.03, 150, 800
# The fingers push an object along y, but it hardly slides between them. Without this, one view of
# a mug cannot tell a spin about its axis.
_FRICTION = np.array([0.035, 0, 0.004])
_SAGS = np.radians([25, -25, 50, -50])  # about the closing direction, which only friction resists


def seen_grasp(points: Array, grasp: Pose, hand: Pose, seen: Sequence[SceneObject]) -> Pose | None:
    """The hand in the frame of the object's `points`, which was thought to be `grasp`.

    `seen` is what the cameras find with the hand at `hand`. The result is None if the
    object has not shifted noticeably, or if too little of it shows to tell.
    """
    model, back = KDTree(points), grasp @ hand.inverse()
    parts = [thin(back.apply(item.points), 0.004) for item in seen]
    parts = [part for part in parts if np.quantile(model.query(part)[0], 0.1) < _REACH / 2]
    if sum(map(len, parts)) < _LEAST_POINTS:
        return None
    sample = np.random.default_rng(0).permutation(np.vstack(parts))[:_MOST_POINTS]
    before = float(np.minimum(model.query(sample)[0], _REACH).mean())
    starts = [Pose()] + [
        grasp @ Pose.turn((0, sag, 0)) @ grasp.inverse() for sag in _SAGS if before > 0.008
    ]
    fits = [register(sample, model, start, _REACH, 10, (grasp, _FRICTION)) for start in starts]
    shift, after = min(fits, key=lambda fit: fit[1])
    moved = np.linalg.norm(shift.apply(sample) - sample, axis=1).max()
    return shift @ grasp if moved > NOTICEABLE and after < min(0.97 * before, 0.006) else None
