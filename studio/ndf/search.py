"""The multi-start search for poses whose descriptor matches a target, by L1 distance."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import torch
from scipy.spatial.transform import Rotation
from torch import Tensor

from studio.core.arrays import Array, unit
from studio.core.pose import Pose
from studio.core.seeds import SEEDS
from studio.ndf.field import ObjectField
from studio.ndf.queries import COUNT
from studio.ndf.targets import Target, descriptor_distance

STARTS = 10
# For each step: how many query points it uses, and how far it moves, in units of the RMS radius.
SCHEDULE = tuple((12 if n < 14 else COUNT, 0.13 * 0.08 ** ((n / 23) ** 1.5)) for n in range(24))
_SITES, _SCREEN_QUERIES = 10, 6
_LEVER = 0.42  # A step turns the frame as far as moves a point this distant by one shift.


@dataclass(frozen=True, eq=False)
class SearchStep:
    """Every start after one iteration."""

    poses: Array  # (K, 4, 4), in the cloud's frame
    losses: Array  # (K,) descriptor distances


@cache
def _orientations() -> Array:
    return Rotation.create_group("I").as_matrix()  # 60, none more than 45° from any rotation


def placed(poses: Array, points: Array) -> Array:
    """(..., 4, 4) and (Q, 3) -> (..., Q, 3)."""
    return np.asarray(points @ poses[..., :3, :3].swapaxes(-1, -2) + poses[..., None, :3, 3])


def _screen(field: ObjectField, target: Target, queries: Array, sites: int, count: int) -> Array:
    """Find sites that resemble the target's origin, then screen orientations at each."""
    noise = np.random.default_rng(SEEDS["search"]).normal(size=field.points.shape)
    spots = field.points + 0.17 * field.radius * noise
    unlike = torch.cdist(field.describe(field.local(spots)), target.origin[None], p=1)
    left = unlike[:, 0].cpu().numpy()
    poses = np.tile(np.eye(4), (sites, 60, 1, 1))
    poses[..., :3, :3] = _orientations()
    for site in poses:
        site[:, :3, 3] = spot = spots[left.argmin()]
        left[np.linalg.norm(spots - spot, axis=1) < 0.27 * field.radius] = np.inf
    points = field.local(placed(poses, queries[:_SCREEN_QUERIES]))
    wanted = target.queries[:_SCREEN_QUERIES]
    losses = torch.stack([descriptor_distance(field.describe(site), wanted) for site in points])
    losses, turns = losses.topk(2, dim=1, largest=False)  # two at most for a site, for variety
    best = losses.flatten().topk(count, largest=False).indices
    return np.asarray(poses[best.cpu().numpy() // 2, turns.flatten()[best].cpu().numpy()])


def starts(
    field: ObjectField, targets: Sequence[Target], queries: Array, hunches: Sequence[Pose]
) -> tuple[Array, Tensor]:
    """`STARTS` poses, shared among the targets, and the descriptors that each is after."""
    counts = [STARTS - 2 * (len(targets) - 1) - len(hunches), *[2] * (len(targets) - 1)]
    poses = [
        _screen(field, target, queries, 3 if index else _SITES, count)
        for index, (target, count) in enumerate(zip(targets, counts, strict=True))
    ]
    poses += [hunch.matrix[None] for hunch in hunches]
    owners = [*np.repeat(np.arange(len(targets)), counts), *[0] * len(hunches)]
    return np.concatenate(poses), torch.stack([targets[owner].queries for owner in owners])


def _crowding(positions: Array, spacing: float) -> Array:
    """Left alone, the starts all end on one pose. This gradient has a few make way."""
    apart = positions[:, None] - positions
    near = np.tril(np.linalg.norm(apart, axis=-1) < spacing, -1)
    near[: STARTS // 2] = False
    return np.asarray(-60 * (near[..., None] * unit(apart)).sum(axis=1))


def refine(
    field: ObjectField,
    poses: Array,
    wanted: Tensor,
    queries: Array,
    spacing: float = 0.0,
    schedule: Sequence[tuple[int, float]] = SCHEDULE,
) -> Iterator[SearchStep]:
    """Move (K, 4, 4) poses towards (K, Q, D) descriptors with Adam. Yields before each step."""
    mean, square = np.zeros((len(poses), 2, 3)), np.zeros((len(poses), 2, 1))
    lever = _LEVER * field.radius
    for step, (used, stride) in enumerate(schedule, start=1):
        at, positions = placed(poses, queries[:used]), poses[:, :3, 3]
        points = field.local(at).requires_grad_()
        losses = descriptor_distance(field.describe(points), wanted[:, :used])
        yield SearchStep(poses, losses.detach().cpu().numpy())
        pulls = torch.autograd.grad(losses.sum(), points)[0].cpu().numpy()
        torque = np.cross(at - positions[:, None], pulls).sum(axis=1)
        force = pulls.sum(axis=1) + _crowding(positions, spacing)
        gradient = np.stack([force, torque / lever], axis=1)
        # One scale for each vector, so that no world axis is special.
        mean += 0.4 * (gradient - mean)
        square += 0.2 * ((gradient**2).sum(-1, keepdims=True) - square)
        direction = mean / (1 - 0.6**step) / np.sqrt(square / (1 - 0.8**step) + 1e-12)
        shift, turn = (-direction * stride * field.radius).swapaxes(0, 1)
        poses = poses.copy()
        poses[:, :3, 3] += shift
        poses[:, :3, :3] = Rotation.from_rotvec(turn / lever).as_matrix() @ poses[:, :3, :3]
