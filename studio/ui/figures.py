"""Arms and grippers on the stage, solid or as ghosts."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from PySide6.QtGui import QColor

from studio.core.arrays import Array
from studio.core.pose import Pose
from studio.motion.robot import Robot
from studio.ui.stage import Prop, Stage, surface

if TYPE_CHECKING:
    from studio.motion.visuals import LinkVisual

GHOST_OPACITY = 0.45


def colour_name(rgb: Sequence[float]) -> str:
    return QColor.fromRgbF(*rgb).name()


class Figures:
    """Poses any number of named copies of one robot. It draws nothing until it has its meshes."""

    def __init__(self, stage: Stage, robot: Robot) -> None:
        self._stage, self._robot = stage, robot
        self._parts: list[tuple[int, Prop]] = []

    @property
    def ready(self) -> bool:
        return bool(self._parts)

    def load(self, robot: Robot, visuals: "Sequence[LinkVisual]") -> None:
        self._robot = robot
        self._parts = [(v.link, Prop(surface(v.mesh), colour_name(v.colour))) for v in visuals]

    def arm(self, name: str, joints: Array, width: float, ghost: str = "") -> None:
        """The whole arm: solid, or a ghost in the colour `ghost`."""
        frames = self._robot.link_frames(joints, width)
        self._pose(name, {link: frames[link] for link in range(bool(ghost), len(frames))}, ghost)

    def outlines(self, joints: Array, width: float) -> list[Array]:
        """Some points of each of the arm's surfaces, in the world."""
        frames = self._robot.link_frames(joints, width)
        parts = ((link, part.data.points) for link, part in self._parts)
        return [Pose(frames[link]).apply(at[:: len(at) // 200 + 1]) for link, at in parts]

    def gripper(self, name: str, hand: Pose, width: float, ghost: str) -> None:
        frames = self._robot.gripper_frames(width)
        self._pose(name, {link: (hand @ frame).matrix for link, frame in frames.items()}, ghost)

    def _pose(self, name: str, frames: dict[int, Array], ghost: str) -> None:
        for index, (link, part) in enumerate(self._parts):
            if link in frames:
                key, colour = f"{name}/{index}", ghost or part.colour
                if key not in self._stage.props:
                    opacity = GHOST_OPACITY if ghost else 1
                    prop = Prop(part.data, colour, "marks" if ghost else "world", opacity)
                    prop.overhead = link not in self._robot.fingers
                    self._stage.put(key, prop)
                self._stage.update(key, matrix=frames[link], colour=colour, visible=True)
