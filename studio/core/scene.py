"""What the cameras saw."""

from dataclasses import dataclass

from studio.core.arrays import Array
from studio.core.frame import Frame


@dataclass(frozen=True, eq=False)
class SceneObject:
    """One separate thing on the table or on a fixture."""

    name: str
    points: Array  # (N, 3)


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
