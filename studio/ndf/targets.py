"""From demos to the pose descriptors that the search looks for."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from studio.core.pose import Pose
from studio.ndf.contacts import Contact
from studio.ndf.field import ObjectField
from studio.ndf.queries import QUERIES

# Demos nearer than this show the same thing. One grasp on two different mugs is 0.3 to 1.2 apart.
AGREEMENT = 1.45
MAX_TARGETS = 3
_ALIGN_QUERIES = 12


def descriptor_distance(a: Tensor, b: Tensor) -> Tensor:
    """(..., Q, D) twice -> (...): the mean L1 distance, scaled so that a good match is 0.5."""
    return (a - b).abs().mean((-1, -2)) * 32


@dataclass(frozen=True, eq=False)
class Shown:
    """One demonstrated pose, with a rough descriptor for each of its symmetric twins."""

    field: ObjectField
    twins: tuple[Pose, ...]
    sketches: Tensor  # (twins, few queries, D)

    @classmethod
    def of(
        cls, field: ObjectField, pose: Pose, contact: Contact, symmetries: Sequence[Pose]
    ) -> "Shown":
        """`symmetries` starts with the identity."""
        points = pose.inverse().apply(field.surface.cpu().numpy() + field.centre)
        centred = pose @ contact.centred(points)
        twins = tuple(centred @ symmetry for symmetry in symmetries)
        queries = np.stack([twin.apply(QUERIES[:_ALIGN_QUERIES]) for twin in twins])
        return cls(field, twins, field.describe(field.local(queries)))

    def descriptor(self, twin: int) -> Tensor:
        """(1 + Q, D): at the frame's origin, then at the query points."""
        points = self.twins[twin].apply(np.vstack([np.zeros(3), QUERIES]))
        return self.field.describe(self.field.local(points))


@dataclass(frozen=True, eq=False)
class Target:
    """The mean descriptor of demos that agree."""

    origin: Tensor  # (D,)
    queries: Tensor  # (Q, D)
    demos: int


def build_targets(shown: Sequence[Shown]) -> list[Target]:
    """Align the demos by their symmetries, group those that agree, and average each group.

    Averaging a grasp on a rim with a grasp on a handle would describe neither.
    """
    leaders = torch.stack([item.sketches[0].flatten() for item in shown])
    scale = descriptor_distance(leaders.new_ones(1, 1), leaders.new_zeros(1, 1)) / leaders.shape[1]
    nearest = [torch.cdist(leaders, item.sketches.flatten(1), p=1).min(dim=1) for item in shown]
    distances = (torch.stack([n.values for n in nearest], dim=1) * scale).cpu().numpy()
    left, targets = np.ones(len(shown), bool), list[Target]()
    while left.any() and len(targets) < MAX_TARGETS:
        support = np.maximum(AGREEMENT - distances, 0) @ left
        leader = int(np.where(left, support, -1).argmax())
        members = np.flatnonzero(left & (distances[leader] < AGREEMENT)).tolist()
        aligned = [shown[i].descriptor(int(nearest[i].indices[leader])) for i in members]
        mean = torch.stack(aligned).mean(0)
        targets.append(Target(mean[0], mean[1:], len(members)))
        left[members] = False
    return targets
