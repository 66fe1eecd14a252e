"""What the cameras saw."""

from dataclasses import dataclass

from studio.core.arrays import Array
from studio.core.frame import Frame

ON_THE_TABLE = 0.04  # An object's lowest seen point is below this.


@dataclass(frozen=True, eq=False)
class SceneObject:
    """One separate thing on the table or on a fixture."""

    name: str
    points: Array  # (N, 3)

    @property
    def on_table(self) -> bool:
        """As against on a fixture, or in the hand."""
        return bool(self.points[:, 2].min() < ON_THE_TABLE)


@dataclass(frozen=True, eq=False)
class Scene:
    """The objects found in one set of frames, largest first."""

    objects: tuple[SceneObject, ...]
    frames: tuple[Frame, ...]
    arm_clear: bool  # whether the arm was out of the cameras' way
    epoch: int = 0  # how many times the table had been disturbed; see `Studio.is_current`
    obstacles: tuple[SceneObject, ...] = ()  # what is there, but is no object to work with

    def others(self, *targets: SceneObject | None) -> tuple[SceneObject, ...]:
        """Everything to keep clear of, while working with the targets."""
        return tuple(item for item in (*self.objects, *self.obstacles) if item not in targets)
