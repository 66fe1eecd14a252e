"""What the solver reports. Free of torch, so that the window can hold it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import product
from typing import ClassVar, Literal, NamedTuple

import numpy as np

from studio.core.arrays import Array, unit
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
SPARE_COST = 0.5
ALIKE = 0.2
MAX_SWING = np.radians(45)
RELEASE_HEIGHT = 0.004  # over a surface
GIVE = 0.004  # by which a peg may push the hand aside


class TrainingReport(NamedTuple):
    """Where training stands."""

    step: int
    loss: float
    error_mm: float  # mean distance error within 10 mm of held-out surfaces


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
class Volume:
    """The predicted signed distance, on a grid."""

    corner: Array
    spacing: float
    distances: Array  # (X, Y, Z)


@dataclass(frozen=True, eq=False)
class Match:
    """A point of one object, and the point of another that is most like it."""

    source: Array
    found: Array
    points: Array  # (N, 3) of the other object
    distances: Array  # (N,) of their descriptors from the source's


@dataclass(frozen=True, eq=False)
class Followed:
    """The poses on one cloud of a moving object."""

    poses: dict[Role, Pose]
    opening: float
    confidence: float  # of the last full search
    searched: bool  # whether this cloud needed one
    seconds: float

    def best(self, role: Role) -> Pose:
        return self.poses[role]


@dataclass(frozen=True)
class DemoError:
    """How far from a demo's poses the other demos would have put them."""

    LEVER: ClassVar[float] = 0.03  # An angle counts as the distance that it moves a point this far.
    misses: dict[Role, tuple[float, float]]  # metres and radians

    @property
    def worst(self) -> float:
        return max(distance + self.LEVER * angle for distance, angle in self.misses.values())


def disagreeing(errors: Sequence[DemoError]) -> list[bool]:
    """Which demos stand out. Of two, neither can be blamed."""
    worst = [error.worst for error in errors]
    return [len(worst) > 2 and each > max(0.03, 2.5 * float(np.median(worst))) for each in worst]


@dataclass(frozen=True, eq=False)
class Candidate:
    """Where one start ended."""

    pose: Pose
    loss: float  # descriptor distance
    misfit: float  # metres
    score: float  # both together; lower is better
    room: float  # a grasp's opening, or how much higher than usual to let go over a surface
    taught: bool = True  # or else it is a grasp that would merely hold


@dataclass(frozen=True)
class Choice:
    """The operator's say about one role's candidates, by rank."""

    picked: int | None = None
    vetoed: frozenset[int] = field(default_factory=frozenset)


@dataclass(frozen=True, eq=False)
class Solution:
    """Ranked candidates for both poses."""

    candidates: dict[Role, tuple[Candidate, ...]]
    spares: tuple[Candidate, ...]  # untaught grasps, for when the arm cannot use a taught one
    body: Array  # (N, 3): the object's surface without flying pixels, and with its hidden parts
    backs: Array  # (N, 3): the hidden faces of its thin walls, if a plan is to follow
    middle: Array  # a guess at its centre of mass
    queries: dict[Role, Array]  # each (Q, 3), in its pose's frame
    evidence: dict[str, float]  # what `confidence` was judged from
    confidence: float
    seconds: float

    @property
    def opening(self) -> float:
        """How far to open the fingers for the best grasp."""
        return self.candidates["grasp"][0].room

    def best(self, role: Role) -> Pose:
        return self.candidates[role][0].pose

    def is_taught(self, grasp: Grasp) -> bool:
        ranked = self.candidates["grasp"]
        return grasp.source < len(ranked) and ranked[grasp.source].taught

    def preferring(self, handy: Callable[[Candidate], bool]) -> "Solution":
        """Round a rim all grasps are alike. If one about as good is `handy`, that comes first."""
        grasps = self.candidates["grasp"]
        alike = (grasp for grasp in grasps if grasp.score < grasps[0].score + ALIKE)
        first = next(filter(handy, alike), grasps[0])
        ranked = (first, *(grasp for grasp in grasps if grasp is not first))
        return replace(self, candidates=self.candidates | {"grasp": ranked})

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
        choices: Mapping[Role, Choice] | None = None,
    ) -> Goal:
        """Every allowed candidate, in each of its symmetric forms."""
        grasps, anchors = (
            [
                (i, self.candidates[role][i])
                for i in self.allowed(role, (choices or {}).get(role, Choice()))
            ]
            for role in ROLES
        )
        if (choices or {}).get("grasp", Choice()) == Choice():
            after = len(self.candidates["grasp"])
            grasps += [(after, replace(c, score=c.score + SPARE_COST)) for c in self.spares]
        return Goal(
            target,
            tuple(
                Grasp(grasp.pose @ twin, grasp.room, grasp.score, rank)
                for rank, grasp in grasps
                for twin in GRIPPER_SYMMETRIES
            ),
            tuple(
                placement
                for rank, anchor in anchors
                for placement in placements(
                    fixture, anchor.pose, anchor.score, rank, anchor.room, self.middle
                )
            ),
            force,
            body=self.body,
            backs=self.backs,
        )


def placements(
    fixture: Fixture,
    anchor: Pose,
    cost: float = 0.0,
    rank: int = 0,
    room: float = 0.0,
    middle: Array | None = None,
) -> list[Placement]:
    """The object's motions that bring `anchor`, a frame on it, onto the fixture's.

    Given the object's `middle`, it may meet a peg in any attitude that does not have it overhead.
    """
    approach, found = fixture.anchor.rotation @ fixture.approach, []
    short: list[Array] = [np.zeros(3)]  # how far short of the anchor to let go
    if fixture.contact == "surface":
        up = fixture.anchor.rotation[:, 2]
        short = [up * (RELEASE_HEIGHT + room + more) for more in (0, 0.005)]
    elif fixture.contact == "seat":
        short = [unit(approach) * more for more in (0.002, 0.005, 0.008, 0.012, 0.02)]
    slack = RELEASE_HEIGHT * (fixture.contact == "seat")
    give = GIVE * (fixture.contact == "peg")
    for (twin, swing), (back, shift) in product(
        fixture_symmetries(fixture.contact, 20 if fixture.contact == "peg" else 30),
        enumerate(short),
    ):
        motion = Pose.of(shift) @ fixture.anchor @ (anchor @ twin).inverse()
        hangs = middle is not None and motion.apply(middle)[2] < fixture.anchor.position[2] + 0.02
        if swing <= MAX_SWING or hangs:
            turn = float(np.linalg.norm(Pose().twist_to(motion)[3:]))
            extra = 0.15 * swing + 0.01 * turn + 0.2 * back
            found.append(Placement(motion, approach, cost + extra, rank, slack=slack, give=give))
    return found
