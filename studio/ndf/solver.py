"""Finds a skill's grasp and anchor on a new object."""

import time
from collections.abc import Generator, Sequence

import numpy as np
import torch
from scipy.special import expit

from studio.core.arrays import Array
from studio.core.demo import Demo
from studio.core.errors import InputError
from studio.core.pose import Pose
from studio.core.symmetry import GRIPPER_SYMMETRIES, fixture_symmetries
from studio.core.workcell import ContactKind
from studio.ndf.contacts import Contact, Fingers, Peg, Surface
from studio.ndf.field import ObjectField
from studio.ndf.network import DescriptorField
from studio.ndf.search import CONTACT_WEIGHT, STEPS, SearchStep, search
from studio.ndf.solution import ROLES, Candidate, Colouring, Iteration, Role, Solution
from studio.ndf.targets import Shown, Target, build_targets

# The worse of the two best scores at which confidence is one half, and how fast it falls.
DOUBT, DOUBT_WIDTH = 1.2, 0.07


class EncodedSkill:
    """A skill's demos as search targets. Encode once, then solve any number of objects."""

    def __init__(
        self, network: DescriptorField, demos: Sequence[Demo], kind: ContactKind, max_width: float
    ) -> None:
        if not demos:
            raise InputError("This skill has no demos yet. Record one in Teach.")
        self._network = network
        width = float(np.median([demo.width for demo in demos]))
        # Wide enough to forgive an error, narrow enough for a finger to fit inside a cup.
        self._opening = min(max_width, 1.6 * width + 0.024)
        self._contacts: dict[Role, Contact] = {
            "grasp": Fingers(width, self._opening),
            "anchor": Peg() if kind == "peg" else Surface(),
        }
        turns = sorted(fixture_symmetries(kind, 15), key=lambda turn: -np.trace(turn[0].rotation))
        self._symmetries: dict[Role, Sequence[Pose]] = {
            "grasp": GRIPPER_SYMMETRIES,
            "anchor": [turn for turn, _ in turns],
        }
        fields = [ObjectField(network, demo.cloud) for demo in demos]
        self._targets = {
            role: build_targets([
                Shown.of(field, getattr(demo, role), self._contacts[role], self._symmetries[role])
                for field, demo in zip(fields, demos, strict=True)
            ])
            for role in ROLES
        }  # fmt: skip

    def solve(self, cloud: Array) -> Generator[Colouring | Iteration | float, None, Solution]:
        """Yield the cloud's colouring, then iterations and progress. Return the candidates."""
        began = time.perf_counter()
        field = ObjectField(self._network, cloud)
        yield self._colouring(field)
        searches = [search(field, self._targets[role], self._contacts[role]) for role in ROLES]
        for number, pair in enumerate(zip(*searches, strict=True)):
            steps = dict(zip(ROLES, pair, strict=True))
            yield Iteration(
                {role: step.poses for role, step in steps.items()},
                {role: step.losses for role, step in steps.items()},
                STEPS,
            )
            yield (number + 1) / STEPS
        ranked = {role: self._ranked(role, steps[role]) for role in ROLES}
        worst = max(candidates[0].score for candidates in ranked.values())
        confidence = float(expit((DOUBT - worst) / DOUBT_WIDTH))
        return Solution(ranked, self._opening, confidence, time.perf_counter() - began)

    def _colouring(self, field: ObjectField) -> Colouring:
        described = field.describe(field.surface)

        def nearest(targets: list[Target]) -> Array:
            wanted = torch.cat([target.queries for target in targets])
            return torch.cdist(described, wanted).amin(dim=1).cpu().numpy()

        points = field.surface.cpu().numpy() + field.centre
        return Colouring(points, {role: nearest(self._targets[role]) for role in ROLES})

    def _ranked(self, role: Role, step: SearchStep) -> tuple[Candidate, ...]:
        """The starts by score, without those that ended on a better one or on its twin."""
        scores = step.losses + CONTACT_WEIGHT * step.misfits
        twins = np.stack([twin.rotation for twin in self._symmetries[role]])
        kept: list[Candidate] = []

        def same(a: Pose, b: Pose) -> bool:
            cosine = (((a.rotation @ twins) * b.rotation).sum((1, 2)).max() - 1) / 2
            return bool(np.linalg.norm(a.position - b.position) < 0.006 and cosine > 0.97)

        for start in np.argsort(scores):
            pose = Pose(step.poses[start])
            if not any(same(pose, other.pose) for other in kept):
                figures = (float(array[start]) for array in (step.losses, step.misfits, scores))
                kept.append(
                    Candidate(pose, next(figures), next(figures), next(figures), int(start))
                )
        return tuple(kept)
