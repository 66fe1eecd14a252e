"""The multi-start search for poses whose descriptor matches a target, by L1 distance."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import torch
from scipy.spatial.transform import Rotation
from torch import Tensor

from studio.core.arrays import Array
from studio.ndf.contacts import Contact
from studio.ndf.field import ObjectField
from studio.ndf.queries import QUERIES
from studio.ndf.targets import Target, descriptor_distance

STARTS = 10
STEPS, ROUGH_STEPS = 44, 22
ROUGH_QUERIES = 16
CONTACT_WEIGHT = 60.0  # a millimetre of misfit counts as 0.06 of descriptor distance
_SITES, _SCREEN_QUERIES = 12, 8
_LEVER = 0.025  # A step turns the frame as far as moves a point this distant by one shift.


@dataclass(frozen=True, eq=False)
class SearchStep:
    """Every start after one iteration."""

    poses: Array  # (K, 4, 4), in the cloud's frame
    losses: Array  # (K,) descriptor distances
    misfits: Array  # (K,) metres; zero until the fine steps begin
    targets: tuple[int, ...]  # which target each start is after


@cache
def _orientations() -> Array:
    return Rotation.create_group("I").as_matrix()  # 60, none more than 45° from any rotation


def trusted_points(field: ObjectField) -> Tensor:
    """The observed points that the predicted surface bears out."""
    error = field.distance(field.surface)
    return field.surface[error <= max(0.004, float(error.median()))]


def _starts(field: ObjectField, target: Target, count: int) -> tuple[Tensor, Tensor]:
    """Find sites that resemble the target's origin, then screen orientations at each."""
    noise = np.random.default_rng(0).normal(size=field.surface.shape) * 0.01
    spots = field.surface + field.tensor(noise)
    unlike = (field.describe(spots) - target.origin).abs().mean(-1)
    sites = []
    for _ in range(_SITES):
        sites.append(spots[unlike.argmin()])
        unlike = unlike.masked_fill((spots - sites[-1]).norm(dim=-1) < 0.016, torch.inf)
    positions, rotations = torch.stack(sites), field.tensor(_orientations())
    queries = positions[:, None, None] + field.tensor(QUERIES[:_SCREEN_QUERIES]) @ rotations.mT
    losses = torch.stack([
        descriptor_distance(field.describe(site), target.queries[:_SCREEN_QUERIES])
        for site in queries
    ])  # fmt: skip
    losses, turns = losses.topk(2, dim=1, largest=False)  # two at most for a site, for variety
    best = losses.flatten().topk(count, largest=False).indices
    return positions[best // 2], rotations[turns.flatten()[best]]


def _skew(vectors: Tensor) -> Tensor:
    basis = torch.eye(3, dtype=vectors.dtype, device=vectors.device)
    crossed: Tensor = torch.linalg.cross(basis[None], vectors[:, None].expand(-1, 3, -1))
    return crossed


def _crowding(positions: Tensor, spacing: float) -> Tensor:
    """(K,): how far each start is inside the spacing of those before it."""
    apart = ((positions[:, None] - positions.detach()).square().sum(-1) + 1e-10).sqrt()
    return (spacing - apart).relu().tril(-1).sum(-1)


def search(field: ObjectField, targets: Sequence[Target], contact: Contact) -> Iterator[SearchStep]:
    """Refine `STARTS` poses with Adam, shared among the targets, and yield every iteration."""
    spare = 3 if len(targets) == 2 else 2
    counts = [STARTS - spare * (len(targets) - 1), *[spare] * (len(targets) - 1)]
    starts = [_starts(field, target, n) for target, n in zip(targets, counts, strict=True)]
    positions, rotations = (torch.cat(part) for part in zip(*starts, strict=True))
    owners = tuple(np.repeat(np.arange(len(targets)), counts).tolist())
    wanted = torch.stack([targets[owner].queries for owner in owners])
    queries, points = field.tensor(QUERIES), trusted_points(field)
    # Left alone, the starts all end on one pose. The later ones of the first target make way.
    spread = field.tensor([counts[0] // 2 <= start < counts[0] for start in range(STARTS)])
    mean, square = positions.new_zeros(2, STARTS, 6)
    for step in range(STEPS):
        fine = step >= ROUGH_STEPS
        used = len(queries) if fine else ROUGH_QUERIES
        twist = positions.new_zeros(STARTS, 6, requires_grad=True)  # about the present poses
        at = (positions + twist[:, :3])[:, None]
        turned = rotations + _skew(twist[:, 3:] / _LEVER) @ rotations
        described = field.describe(at + queries[:used] @ turned.mT)
        losses = descriptor_distance(described, wanted[:, :used])
        misfits = torch.zeros_like(losses)
        if fine:

            def probe(local: Array, at: Tensor = at, turned: Tensor = turned) -> Tensor:
                return field.distance(at + field.tensor(local) @ turned.mT)

            misfits = contact.cost(probe, (points - at) @ turned)
        poses = np.tile(np.eye(4), (STARTS, 1, 1))
        poses[:, :3, :3] = Rotation.from_matrix(rotations.cpu().numpy()).as_matrix()
        poses[:, :3, 3] = positions.cpu().numpy() + field.centre
        yield SearchStep(
            poses, losses.detach().cpu().numpy(), misfits.detach().cpu().numpy(), owners
        )
        crowding = _crowding(at[:, 0], contact.spacing) * spread
        objective = losses + CONTACT_WEIGHT * (misfits + crowding)
        (gradient,) = torch.autograd.grad(objective.sum(), twist)
        # Adam, with one scale for each vector so that no world axis is special.
        lengths = gradient.reshape(-1, 2, 3).square().sum(-1).repeat_interleave(3, dim=-1)
        mean, square = mean.lerp(gradient, 0.4), square.lerp(lengths, 0.2)
        direction = (
            mean / (1 - 0.6 ** (step + 1)) / (square / (1 - 0.8 ** (step + 1)) + 1e-12).sqrt()
        )
        change = -direction * 0.007 * 0.08 ** ((step / STEPS) ** 1.5)
        positions = positions + change[:, :3]
        rotations = torch.linalg.matrix_exp(_skew(change[:, 3:] / _LEVER)) @ rotations
