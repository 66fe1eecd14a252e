"""Keeps a skill's poses on an object while it moves."""

import time
from dataclasses import replace

import numpy as np
import torch
from scipy.spatial import KDTree

from studio.core.arrays import Array
from studio.core.pose import Pose
from studio.core.registration import register
from studio.ndf.field import ObjectField
from studio.ndf.queries import COUNT
from studio.ndf.search import placed, refine
from studio.ndf.solution import CONFIDENT, ROLES, Followed, Role
from studio.ndf.solver import EncodedSkill
from studio.ndf.targets import descriptor_distance

_SCHEDULE = tuple((COUNT, stride) for stride in (0.025, 0.02, 0.012, 0.006, 0.0))
LOST = 0.25  # A descriptor distance that has grown by this much calls for a full search.
ASTRAY = 0.006  # So does a cloud this far, on average, from the last one laid over it.


class Follower:
    """The first cloud gets a full search. Each later one is encoded afresh, and the search goes
    on from where the last poses have moved to."""

    def __init__(self, skill: EncodedSkill) -> None:
        self._skill = skill
        self._points: Array | None = None
        self._last: Followed | None = None
        self._optima: dict[Role, Pose] = {}  # of the descriptor distance
        self._settling: dict[Role, Pose] = {}  # from there to where the full search settled
        self._losses: dict[Role, float] = {}  # at that search

    def update(self, cloud: Array) -> Followed:
        began = time.perf_counter()
        field = self._skill.field(cloud, quick=True)
        self._last = self._track(field) or self._search(field, cloud)
        self._points = field.points
        return replace(self._last, seconds=time.perf_counter() - began)

    def _track(self, field: ObjectField) -> Followed | None:
        if self._points is None or self._last is None or self._last.confidence < CONFIDENT:
            return None
        shift = Pose.of(field.centre - self._points.mean(axis=0))
        motion, gap = register(self._points[:200], KDTree(field.dense), shift, reach=0.03)
        if gap > ASTRAY * max(field.radius / 0.06, 1):
            return None
        for role in ROLES:
            self._optima[role], loss = self._descend(role, field, motion @ self._optima[role])
            if loss > self._losses[role] + LOST:
                return None
        poses = {role: self._optima[role] @ self._settling[role] for role in ROLES}
        return replace(self._last, poses=poses, searched=False)

    def _search(self, field: ObjectField, cloud: Array) -> Followed:
        solution = self._skill.solved(cloud)
        for role in ROLES:
            self._optima[role] = solution.best(role)
            for _ in range(3):
                self._optima[role], self._losses[role] = self._descend(
                    role, field, self._optima[role]
                )
            self._settling[role] = self._optima[role].inverse() @ solution.best(role)
        poses = {role: solution.best(role) for role in ROLES}
        return Followed(poses, solution.opening, solution.confidence, True, 0.0)

    def _descend(self, role: Role, field: ObjectField, pose: Pose) -> tuple[Pose, float]:
        queries, poses = self._skill.queries(role, field), pose.matrix[None]
        wanted = torch.stack([target.queries for target in self._skill.targets[role]])
        if len(wanted) > 1:
            described = field.describe(field.local(placed(poses, queries)))
            wanted = wanted[descriptor_distance(described, wanted).argmin()][None]
        *_, last = refine(field, poses, wanted, queries, schedule=_SCHEDULE)
        return Pose(last.poses[0]), float(np.min(last.losses))
