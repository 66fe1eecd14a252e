"""What a method asks of the planner."""

from dataclasses import dataclass, field

import numpy as np

from studio.core.arrays import Array
from studio.core.pose import Pose
from studio.core.scene import SceneObject


@dataclass(frozen=True, eq=False)
class Grasp:
    """A hand pose: between the fingertips, with +z approaching and y closing."""

    pose: Pose
    opening: float
    cost: float = 0.0
    source: int = 0  # which of the method's candidates this came from


@dataclass(frozen=True, eq=False)
class Placement:
    """Where the object goes."""

    motion: Pose  # carries the object's points from where they are to where they end
    approach: Array  # from the end to where the last, straight stretch begins
    cost: float = 0.0
    source: int = 0
    opening: float | None = None  # for letting go, if not the grasp's
    slack: float = 0.0  # how much farther it must be able to go, for surfaces that were guessed
    give: float = 0.0  # how far contact may push it aside on its way in


@dataclass(frozen=True, eq=False)
class Goal:
    """Move `target` by any one of the grasps to any one of the placements."""

    target: SceneObject
    grasps: tuple[Grasp, ...]
    placements: tuple[Placement, ...]
    force: float
    # For work from above among low objects: how far the hand comes straight down and goes straight
    # up. It then also travels in straight lines, where those are clear.
    clearance: float | None = None
    # The target's whole surface, if the method knows it. The plan is checked against that, and the
    # cameras look for it in the hand before it is placed.
    body: Array | None = None
    # Predicted points behind its thin walls, which may show in the hand. No plan rests on them.
    backs: Array = field(default_factory=lambda: np.zeros((0, 3)))

    @property
    def touched(self) -> tuple[SceneObject, ...]:
        return (self.target,)


@dataclass(frozen=True, eq=False)
class Push:
    """Come down by `clearance` with closed fingers to any one of `hands`, and slide by `shift`."""

    hands: tuple[Pose, ...]
    shift: Array
    touched: tuple[SceneObject, ...]
    clearance: float
