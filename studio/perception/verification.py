"""Judges, from a second look, whether an object ended on its fixture."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.spatial import KDTree

from studio.core.arrays import Array
from studio.core.scene import Scene, SceneObject
from studio.core.workcell import Fixture

TOUCHING = 0.012
UNMOVED = 0.015


@dataclass(frozen=True)
class Verdict:
    outcome: Literal["worked", "failed", "unseen"]
    message: str


def _middle(points: Array) -> Array:
    middle: Array = (points.min(axis=0) + points.max(axis=0)) / 2
    return middle


def share_on(item: SceneObject, points: Array, within: float = UNMOVED) -> float:
    """How much of what is seen of an object lies on these points."""
    return float(np.mean(KDTree(points).query(item.points[::10])[0] < within))


def stayed(item: SceneObject, old: SceneObject) -> bool:
    """Whether it is where an object of an earlier look was."""
    return bool(np.linalg.norm(_middle(item.points) - _middle(old.points)) < UNMOVED)


def verify(
    before: Scene, target: SceneObject, placed: Array, fixture: Fixture, after: Scene
) -> Verdict:
    """`placed` is where the target's points were meant to be when the hand let go."""
    fresh = [
        item
        for item in after.objects
        if len(item.points) > 0.15 * len(target.points)
        and not any(stayed(item, old) for old in before.others(target))
    ]
    for item in sorted(fresh, key=lambda item: -share_on(item, placed)):
        # A camera above cannot see the last centimetres under a bowl's flare.
        reach = 1.5 * TOUCHING if fixture.contact == "peg" else 3 * TOUCHING
        if fixture.solids[0].distance(item.points, 2 * reach).min() > reach:
            continue
        if fixture.contact == "peg" and item.points[:, 2].min() > 2 * TOUCHING:
            return Verdict("worked", f"It worked: the object hangs on the {fixture.name}.")
        if (
            fixture.contact == "seat"
            and np.linalg.norm(_middle(item.points) - _middle(placed)) < 0.03
        ):
            return Verdict("worked", f"It worked: the object rests on the {fixture.name}.")
        if fixture.contact == "surface":
            # It may have been let go of a little above the surface.
            level, top = fixture.anchor.position[2], placed[:, 2].max()
            seen, lowest = item.points[:, 2].max(), min(level + np.ptp(placed[:, 2]), top)
            # A tall one's top may be out of every picture. Lying down, it would leave its outline.
            beyond = np.maximum(placed.min(axis=0) - item.points, item.points - placed.max(axis=0))
            tall = top - level > 1.5 * np.ptp(placed[:, :2], axis=0).max()
            if lowest - 0.02 < seen < top + 0.02 or (
                tall and np.quantile(beyond.max(1), 0.95) < 0.02
            ):
                return Verdict("worked", f"It worked: the object stands on the {fixture.name}.")
            return Verdict("failed", f"It failed: the object fell over on the {fixture.name}.")
    if any(stayed(item, target) for item in fresh):
        return Verdict("failed", "It failed: the object is still where it started.")
    if fresh:
        return Verdict("failed", f"It failed: the object is not on the {fixture.name}.")
    return Verdict("unseen", "The object could not be seen afterwards. Check the table yourself.")
