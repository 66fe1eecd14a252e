"""From demos to the pose descriptors that the search looks for."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from studio.core.arrays import Array, Mask
from studio.core.pose import Pose
from studio.ndf.field import ObjectField

# Demos nearer than this show the same thing. One grasp on two different mugs is 0.3 to 1.2 apart.
AGREEMENT = 1.45
MAX_TARGETS = 3
_ALIGN_QUERIES = 12


def descriptor_distance(a: Tensor, b: Tensor) -> Tensor:
    """(..., Q, D) twice -> (...): the mean L1 distance."""
    return (a - b).abs().mean((-1, -2))


@dataclass(frozen=True, eq=False)
class Shown:
    """One demonstrated pose, with a rough descriptor for each of its symmetric twins."""

    field: ObjectField
    queries: Array
    twins: tuple[Pose, ...]
    sketches: Tensor  # (twins, few queries, D)

    @classmethod
    def of(cls, field: ObjectField, queries: Array, twins: Sequence[Pose]) -> "Shown":
        """`twins` starts with the pose itself."""
        points = np.stack([twin.apply(queries[:_ALIGN_QUERIES]) for twin in twins])
        return cls(field, queries, tuple(twins), field.describe(field.local(points)))

    def descriptor(self, twin: int) -> Tensor:
        """(1 + Q, D): at the frame's origin, then at the query points."""
        points = self.twins[twin].apply(np.vstack([np.zeros(3), self.queries]))
        return self.field.describe(self.field.local(points))


@dataclass(frozen=True, eq=False)
class Target:
    """The mean descriptor of demos that agree."""

    origin: Tensor  # (D,)
    queries: Tensor  # (Q, D)
    demos: int


class Lesson:
    """One role's demos, compared with each other under their symmetries."""

    def __init__(self, shown: Sequence[Shown]) -> None:
        self.shown = shown
        leaders = torch.stack([item.sketches[0].flatten() for item in shown])
        nearest = [torch.cdist(leaders, item.sketches.flatten(1), p=1).min(dim=1) for item in shown]
        self._distances = (
            torch.stack([n.values for n in nearest], 1).cpu().numpy() / leaders.shape[1]
        )
        self._twins = torch.stack([n.indices for n in nearest], 1).cpu().numpy()

    def twin_like_the_rest(self, index: int) -> int:
        """Which of a demo's twins lies as the others do in `targets(without=index)`."""
        return int(self._twins[self._leader(np.arange(len(self.shown)) != index), index])

    def _leader(self, among: Mask) -> int:
        support = np.maximum(AGREEMENT - self._distances, 0) @ among
        return int(np.where(among, support, -1).argmax())

    def targets(self, without: int | None = None) -> list[Target]:
        """Group the demos that agree, and average each group, the largest first.

        Averaging a grasp on a rim with a grasp on a handle would describe neither.
        """
        left, targets = np.arange(len(self.shown)) != without, list[Target]()
        while left.any() and len(targets) < MAX_TARGETS:
            leader = self._leader(left)
            members = np.flatnonzero(left & (self._distances[leader] < AGREEMENT)).tolist()
            aligned = [self.shown[i].descriptor(self._twins[leader, i]) for i in members]
            mean = torch.stack(aligned).mean(0)
            targets.append(Target(mean[0], mean[1:], len(members)))
            left[members] = False
        return targets
