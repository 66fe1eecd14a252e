"""Finds a skill's grasp and anchor on a new object."""

import time
from collections.abc import Generator, Iterator, Sequence
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from studio.core.arrays import Array
from studio.core.errors import InputError
from studio.core.pose import Pose
from studio.core.scene import ON_THE_TABLE
from studio.core.symmetry import GRIPPER_SYMMETRIES, fixture_symmetries
from studio.ndf.body import Body, complete, far_faces
from studio.ndf.confidence import probability, shipped_weights
from studio.ndf.contacts import Contact, Fit, Peg, Seat, Surface
from studio.ndf.field import Model, ObjectField
from studio.ndf.grasps import Fingers
from studio.ndf.recipe import Recipe
from studio.ndf.search import SCHEDULE, SearchStep, placed, refine, starts
from studio.ndf.solution import ROLES, Candidate, Colouring, Iteration, Role, Solution
from studio.ndf.targets import Lesson, Shown, descriptor_distance

CONTACT_WEIGHT = 60.0  # a millimetre of misfit counts as 0.06 of descriptor distance
SHAKY = 0.004  # With no taught grasp that fits better than this, others are ranked with them.
MAX_CANDIDATES: dict[Role, int] = {"grasp": 6, "anchor": 2}
SPARE_GRASPS = 40
UPSIDE_DOWN = 0.6  # how much better the upper end must match, for an object to be turned over
_FIXTURES: dict[str, Contact] = {"peg": Peg(), "surface": Surface(), "seat": Seat()}
_SIGNATURE_POINTS = 128


def _signature(described: Tensor) -> Tensor:
    """What kind of thing an object is: the mean and spread of the descriptors over its surface."""
    return torch.cat(torch.std_mean(described[:_SIGNATURE_POINTS], dim=0))


class EncodedSkill:
    """A skill's demos as search targets. Encode once, then solve any number of objects."""

    def __init__(self, network: Model, recipe: Recipe, max_width: float) -> None:
        if not recipe.demos:
            raise InputError("This skill has no demos yet. Record one in Teach.")
        self.network, self.recipe = network, recipe
        self._fingers = Fingers(float(np.median([demo.width for demo in recipe.demos])), max_width)
        self.contacts: dict[Role, Contact] = {
            "grasp": self._fingers,
            "anchor": _FIXTURES[recipe.contact],
        }
        turns = [turn for turn, _ in fixture_symmetries(recipe.contact, 15)]
        self.symmetries: dict[Role, Sequence[Pose]] = {
            "grasp": GRIPPER_SYMMETRIES,
            "anchor": sorted(turns, key=lambda turn: -np.trace(turn.rotation)),
        }
        fields = [self.field(demo.cloud) for demo in recipe.demos]
        self.lessons = {
            role: Lesson([
                self._shown(role, field, getattr(demo, role))
                for field, demo in zip(fields, recipe.demos, strict=True)
            ])
            for role in ROLES
        }  # fmt: skip
        self.targets = {role: lesson.targets() for role, lesson in self.lessons.items()}
        self._signatures = torch.stack([
            _signature(field.describe(field.surface[:_SIGNATURE_POINTS])) for field in fields
        ])  # fmt: skip

    def field(self, cloud: Array, quick: bool = False) -> ObjectField:
        return ObjectField(self.network, cloud, self.recipe.layers, quick)

    def queries(self, role: Role, field: ObjectField) -> Array:
        return self.recipe.queries(role).points(field.radius)

    def solve(
        self, cloud: Array, on_table: bool = False
    ) -> Generator[Colouring | Iteration | float, None, Solution]:
        """Yield the cloud's colouring, then iterations and progress. Return the candidates.

        `on_table` says that the cloud's plane z = 0 is a table, and that a plan will follow.
        """
        began = time.perf_counter()
        field = self.field(cloud)
        described = field.describe(field.surface)
        yield self._colouring(field, described)
        body = complete(field, on_table, webs=self.recipe.contact == "peg")
        searches = [self._search(role, field, body) for role in ROLES]
        for number, pair in enumerate(zip(*searches, strict=True), start=1):
            steps = dict(zip(ROLES, pair, strict=True))
            yield Iteration(
                {role: step.poses for role, step in steps.items()},
                {role: step.losses for role, step in steps.items()},
                len(SCHEDULE),
            )
            yield number / len(SCHEDULE)
        ranked = {role: self._ranked(role, steps[role], body) for role in ROLES}
        if self.recipe.contact == "surface":
            ends = (*ranked["anchor"], self._other_end(ranked["anchor"][0].pose, field, body))
            stands = on_table and bool(body.points[:, 2].min() < ON_THE_TABLE)
            ranked["anchor"] = self._right_way_up(ends, ranked["grasp"], stands)
        grasp, anchor = (ranked[role][0] for role in ROLES)
        spares = self._spares(field, body) if on_table or grasp.misfit > SHAKY else ()
        if grasp.misfit > SHAKY:
            ranked["grasp"] = _by_score([*ranked["grasp"], *spares[:2]])
        evidence = {
            "grasp_distance": grasp.loss,
            "anchor_distance": anchor.loss,
            "grasp_misfit_mm": min(1000 * ranked["grasp"][0].misfit, 15),
            "anchor_misfit_mm": min(1000 * anchor.misfit, 15),
            "strangeness": float((self._signatures - _signature(described)).abs().mean(1).min()),
            "surface_error": body.error / field.radius,
        }
        confidence = probability(evidence, shipped_weights(self.recipe.contact))
        queries = {role: self.queries(role, field) for role in ROLES}
        backs = far_faces(field, body) if on_table else np.zeros((0, 3))
        return Solution(
            ranked,
            spares,
            body.round(anchor.pose) if self.recipe.contact == "peg" else body.whole,
            backs,
            body.middle,
            queries,
            evidence,
            confidence,
            time.perf_counter() - began,
        )

    def solved(self, cloud: Array, on_table: bool = False) -> Solution:
        """`solve`, without watching."""
        steps = self.solve(cloud, on_table)
        while True:
            try:
                next(steps)
            except StopIteration as end:
                solution: Solution = end.value
                return solution

    def _shown(self, role: Role, field: ObjectField, pose: Pose) -> Shown:
        centred = pose @ self.contacts[role].centred(pose.inverse().apply(field.points))
        twins = [centred @ symmetry for symmetry in self.symmetries[role]]
        return Shown.of(field, self.queries(role, field), twins)

    def _search(self, role: Role, field: ObjectField, body: Body) -> Iterator[SearchStep]:
        contact, queries = self.contacts[role], self.queries(role, field)
        poses, wanted = starts(field, self.targets[role], queries, contact.hunches(body))
        return refine(field, poses, wanted, queries, contact.spacing)

    def _colouring(self, field: ObjectField, described: Tensor) -> Colouring:
        def nearest(role: Role) -> Array:
            wanted = torch.cat([target.queries for target in self.targets[role]])
            return torch.cdist(described, wanted).amin(dim=1).cpu().numpy()

        return Colouring(field.points, {role: nearest(role) for role in ROLES})

    def _ranked(self, role: Role, step: SearchStep, body: Body) -> tuple[Candidate, ...]:
        """The best starts, settled, without those that ended on a better one or on its twin."""
        twins = np.stack([twin.rotation for twin in self.symmetries[role]])

        def same(a: Array, b: Array) -> bool:
            cosine = (((a[:3, :3] @ twins) * b[:3, :3]).sum((1, 2)).max() - 1) / 2
            return bool(np.linalg.norm(a[:3, 3] - b[:3, 3]) < 0.007 and cosine > 0.96)

        kept: list[int] = []
        for start in np.argsort(step.losses):
            if not any(same(step.poses[start], step.poses[other]) for other in kept):
                kept.append(start)
        return _by_score([
            _candidate(self.contacts[role].fit(Pose(step.poses[start]), body), step.losses[start])
            for start in kept[: MAX_CANDIDATES[role]]
        ])  # fmt: skip

    def _other_end(self, anchor: Pose, field: ObjectField, body: Body) -> Candidate:
        height = anchor.inverse().apply(body.points)[:, 2].max()
        start = anchor @ Pose.of((0, 0, height)) @ Pose.turn((np.pi, 0, 0))
        wanted, queries = self.targets["anchor"][0].queries[None], self.queries("anchor", field)
        *_, last = refine(field, start.matrix[None], wanted, queries, schedule=SCHEDULE[-7:])
        return _candidate(self.contacts["anchor"].fit(Pose(last.poses[0]), body), last.losses[0])

    def _right_way_up(
        self, anchors: Sequence[Candidate], grasps: Sequence[Candidate], stands: bool
    ) -> tuple[Candidate, ...]:
        """A jar's ends look alike. Prefer the one that the grasps take for its base too, and if it
        `stands` on the table, the one that it stands on."""
        taught = np.array(
            [d.grasp.rotation[:, 2] @ d.anchor.rotation[:, 2] for d in self.recipe.demos]
        )

        def discord(anchor: Candidate, grasp: Candidate) -> float:
            off = np.abs(grasp.pose.rotation[:, 2] @ anchor.pose.rotation[:, 2] - taught).min()
            return grasp.loss - min(g.loss for g in grasps) + 0.5 * max(float(off) - 0.5, 0)

        def doubt(anchor: Candidate) -> float:
            upside_down = stands and bool(anchor.pose.rotation[2, 2] < -0.95)
            return min(discord(anchor, grasp) for grasp in grasps) + UPSIDE_DOWN * upside_down

        return _by_score([replace(each, score=each.score + doubt(each)) for each in anchors])

    def _spares(self, field: ObjectField, body: Body) -> tuple[Candidate, ...]:
        """Grasps that were not taught but would hold, those most like the taught ones first."""
        if not (fits := self._fingers.others(body, SPARE_GRASPS)):
            return ()
        poses = np.array(
            [[(fit.pose @ twin).matrix for twin in GRIPPER_SYMMETRIES] for fit in fits]
        )
        described = field.describe(field.local(placed(poses, self.queries("grasp", field)[:12])))
        losses = torch.stack([
            descriptor_distance(described, target.queries[:12]) for target in self.targets["grasp"]
        ]).amin((0, 2))  # fmt: skip
        found = map(_candidate, fits, losses.tolist())
        return _by_score([replace(candidate, taught=False) for candidate in found])


def _candidate(fit: Fit, loss: float) -> Candidate:
    return Candidate(
        fit.pose, float(loss), fit.misfit, float(loss) + CONTACT_WEIGHT * fit.misfit, fit.room
    )


def _by_score(candidates: list[Candidate]) -> tuple[Candidate, ...]:
    return tuple(sorted(candidates, key=lambda candidate: candidate.score))
