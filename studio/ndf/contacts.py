"""How each kind of tool meets an object: its symmetries, and what counts as a good fit.

Descriptors find the right place to within a few millimetres. These costs supply the rest, from
the predicted surface, which covers what the cameras missed, and from the observed points.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from studio.core.arrays import Array
from studio.core.pose import Pose

Probe = Callable[[Array], Tensor]  # (P, 3) in the tool's frame -> (K, P) distances to the object


class Contact(Protocol):
    """A tool in its own frame."""

    @property
    def spacing(self) -> float:
        """How far apart two candidates must be to offer the planner a real choice."""

    def centred(self, points: Array) -> Pose:
        """A slide that changes nothing about the contact and puts the origin on the object."""

    def cost(self, probe: Probe, points: Tensor) -> Tensor:
        """(K,) misfits in metres, given the object's points in each pose's frame, (K, N, 3)."""


def _box_depth(points: Tensor, centre: tuple[float, ...], half: tuple[float, ...]) -> Tensor:
    """How deep the four deepest of each pose's points lie in a box, on average."""
    inside = points.new_tensor(half) - (points - points.new_tensor(centre)).abs()
    return inside.amin(-1).topk(4, dim=-1).values.relu().mean(-1)


@dataclass(frozen=True)
class Fingers:
    """A parallel gripper that opens to `opening`, and closed to `width` in the demos."""

    width: float
    opening: float
    spacing: float = 0.022

    def centred(self, points: Array) -> Pose:
        return Pose()

    def cost(self, probe: Probe, points: Tensor) -> Tensor:
        # Both pads should lie parallel to the surface and equally far from it. Otherwise
        # closing them turns or shifts the object, and the placement is off by as much.
        side = min(self.width / 2 + 0.006, self.opening / 2)
        pads = np.array(list(product((-0.007, 0.007), (-side, side), (-0.007, 0.007))))
        distances = probe(pads)
        uneven = (distances - distances.mean(-1, keepdim=True)).abs().mean(-1)
        folded = torch.cat([points[..., :1], points[..., 1:2].abs(), points[..., 2:]], dim=-1)
        fingers = _box_depth(folded, (0, self.opening / 2 + 0.008, -0.014), (0.015, 0.012, 0.028))
        palm = _box_depth(points, (0, 0, -0.072), (0.036, 0.108, 0.04))
        return uneven + fingers + palm


@dataclass(frozen=True)
class Peg:
    """A rod along x, which wants `clearance` between its axis and the object."""

    clearance: float = 0.012
    spacing: float = 0.007

    def centred(self, points: Array) -> Pose:
        nearest = np.argsort(np.linalg.norm(points * [0.3, 1, 1], axis=1))[:30]
        return Pose.of((points[nearest, 0].mean(), 0, 0))

    def cost(self, probe: Probe, points: Tensor) -> Tensor:
        axis = np.array([-35, -22, -12, -6, 0, 6, 12, 22, 35])[:, None] * [0.001, 0, 0]
        predicted = (self.clearance - probe(axis)).topk(3, dim=-1).values.relu().mean(-1)
        # Real sensors fill a handle's hole with flying pixels. Points that the predicted
        # surface does not bear out were dropped before this; see `search.trusted_points`.
        radial = (points[..., 1:].square().sum(-1) + 1e-10).sqrt()
        observed = (self.clearance - radial).topk(4, dim=-1).values.relu().mean(-1)
        return predicted + observed


@dataclass(frozen=True)
class Surface:
    """The plane z = 0, with the object standing on it."""

    spacing: float = 0.0

    def centred(self, points: Array) -> Pose:
        return Pose.of((*points[:, :2].mean(axis=0), 0))

    def cost(self, probe: Probe, points: Tensor) -> Tensor:
        return (0.002 - points[..., 2]).topk(4, dim=-1).values.relu().mean(-1)
