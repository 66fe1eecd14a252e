"""What the solver reports. Free of torch, so that the window can hold it."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from studio.core.arrays import Array
from studio.core.goal import Goal, Grasp, Placement
from studio.core.pose import Pose
from studio.core.scene import SceneObject
from studio.core.symmetry import GRIPPER_SYMMETRIES, fixture_symmetries
from studio.core.workcell import Fixture

Role = Literal["grasp", "anchor"]
ROLES: tuple[Role, ...] = ("grasp", "anchor")
CONFIDENT = 0.5
# How much worse than the best a candidate may be and still be used without being picked.
SLACK: dict[Role, float] = {"grasp": 0.6, "anchor": 0.2}
MAX_SWING = np.radians(45)
RELEASE_HEIGHT = 0.004  # over a surface


@dataclass(frozen=True, eq=False)
class Iteration:
    """Both searches after one step."""

    poses: dict[Role, Array]  # each (K, 4, 4), in the cloud's frame
    losses: dict[Role, Array]  # each (K,)
    total: int  # how many iterations there will be


@dataclass(frozen=True, eq=False)
class Colouring:
    """Points of the cloud, and how far each one's descriptor is from the demos'."""

    points: Array  # (N, 3)
    distances: dict[Role, Array]  # each (N,)


@dataclass(frozen=True, eq=False)
class Candidate:
    """Where one start ended."""

    pose: Pose
    loss: float  # descriptor distance
    misfit: float  # metres
    score: float  # both together; lower is better
    start: int


@dataclass(frozen=True)
class Choice:
    """The operator's say about one role's candidates, by rank."""

    picked: int | None = None
    vetoed: frozenset[int] = field(default_factory=frozenset)


@dataclass(frozen=True, eq=False)
class Solution:
    """Ranked candidates for both poses."""

    candidates: dict[Role, tuple[Candidate, ...]]
    opening: float
    confidence: float
    seconds: float

    def best(self, role: Role) -> Pose:
        return self.candidates[role][0].pose

    def allowed(self, role: Role, choice: Choice) -> list[int]:
        """The ranks that the planner may use."""
        if choice.picked is not None:
            return [choice.picked]
        scores = {i: c.score for i, c in enumerate(self.candidates[role]) if i not in choice.vetoed}
        return [i for i, score in scores.items() if score <= min(scores.values()) + SLACK[role]]

    def goal(
        self,
        target: SceneObject,
        fixture: Fixture,
        force: float,
        choices: dict[Role, Choice] | None = None,
    ) -> Goal:
        """Every allowed candidate, in each of its symmetric forms."""
        grasps, anchors = (
            [
                (i, self.candidates[role][i])
                for i in self.allowed(role, (choices or {}).get(role, Choice()))
            ]
            for role in ROLES
        )
        return Goal(
            target,
            tuple(
                Grasp(grasp.pose @ twin, self.opening, grasp.score, rank)
                for rank, grasp in grasps
                for twin in GRIPPER_SYMMETRIES
            ),
            tuple(
                placement
                for rank, anchor in anchors
                for placement in placements(fixture, anchor.pose, anchor.score, rank)
            ),
            force,
        )


def placements(fixture: Fixture, anchor: Pose, cost: float = 0.0, rank: int = 0) -> list[Placement]:
    """The object's motions that bring `anchor`, a frame on it, onto the fixture's."""
    on_peg = fixture.contact == "peg"
    end = fixture.anchor @ Pose.of((0, 0, 0 if on_peg else RELEASE_HEIGHT))
    approach, found = fixture.anchor.rotation @ fixture.approach, []
    for twin, swing in fixture_symmetries(fixture.contact, 20 if on_peg else 45):
        if swing <= MAX_SWING:
            motion = end @ (anchor @ twin).inverse()
            turn = float(np.linalg.norm(Pose().twist_to(motion)[3:]))
            found.append(Placement(motion, approach, cost + 0.15 * swing + 0.01 * turn, rank))
    return found
