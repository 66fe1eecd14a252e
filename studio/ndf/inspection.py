"""Looks into a skill: which demo disagrees, what matches what, and the predicted surface."""

import numpy as np
import torch

from studio.core.arrays import Array
from studio.ndf.field import ObjectField
from studio.ndf.search import refine, starts
from studio.ndf.solution import ROLES, DemoError, Match, Role, Volume
from studio.ndf.solver import EncodedSkill

_TIE = 0.12  # Poses this close in descriptor distance are equally good: a rim has many.
_CELLS = 44


def _miss(skill: EncodedSkill, role: Role, index: int) -> tuple[float, float]:
    """How far from one demo's pose the others' search ends on its object: metres and radians."""
    lesson = skill.lessons[role]
    shown, targets = lesson.shown[index], lesson.targets(without=index)
    # A group of one may itself be the odd demo out, so it has a say only among its like.
    targets = [target for target in targets if target.demos >= min(2, targets[0].demos)]
    hunches = [shown.twins[lesson.twin_like_the_rest(index)]]
    poses, wanted = starts(shown.field, targets, shown.queries, hunches)
    *_, last = refine(shown.field, poses, wanted, shown.queries)
    found = last.poses[last.losses < last.losses.min() + _TIE]
    own = shown.twins[0]
    apart = (found[:, :3, 3] - own.position) @ own.rotation
    if role == "anchor" and skill.recipe.contact == "peg":
        apart[:, 0] = 0  # A slide along the peg is no error.
    twins = np.stack([twin.rotation for twin in shown.twins])
    cosines = (np.einsum("kij,tij->kt", found[:, :3, :3], twins).max(axis=1) - 1) / 2
    distances, angles = np.linalg.norm(apart, axis=1), np.arccos(cosines.clip(-1, 1))
    best = int((distances + DemoError.LEVER * angles).argmin())
    return float(distances[best]), float(angles[best])


def leave_one_out(skill: EncodedSkill, index: int) -> DemoError:
    """Solve one demo's object from the other demos. There must be another."""
    return DemoError({role: _miss(skill, role, index) for role in ROLES})


def match(source: ObjectField, point: Array, other: ObjectField) -> Match:
    """The point of `other` whose descriptor is nearest to that of `point` on `source`."""
    wanted = source.describe(source.local(point[None]))
    distances = torch.cdist(other.describe(other.local(other.dense)), wanted, p=1)[:, 0]
    unlike = distances.cpu().numpy() / wanted.shape[-1]
    return Match(point, other.dense[unlike.argmin()], other.dense, unlike)


def predicted_volume(field: ObjectField) -> Volume:
    """The signed distance on a grid round the object."""
    low, high = field.points.min(axis=0) - 0.025, field.points.max(axis=0) + 0.025
    spacing = float(np.prod(high - low) ** (1 / 3) / _CELLS)
    axes = [np.arange(*ends, spacing) for ends in zip(low, high, strict=True)]
    grid = np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1)
    return Volume(low, spacing, np.stack([field.depths(layer) for layer in grid]))
