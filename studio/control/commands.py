"""What clients can ask of the control loop, and what it tells them. Stop is not a command."""

from dataclasses import dataclass
from enum import Enum

from studio.core.arrays import Array
from studio.core.plan import Plan
from studio.core.pose import Pose
from studio.core.scene import SceneObject


@dataclass(frozen=True)
class Run:
    """Carry out a plan."""

    plan: Plan


@dataclass(frozen=True, eq=False)
class Nudge:
    """Move the hand by one teleop step.

    Taps add up. A held key's `repeat` steps do not: each starts from where the hand is, so the
    hand stops within one step when they cease.
    """

    twist: Array  # (6,) shift, then rotation vector
    tool_frame: bool = False
    repeat: bool = False


@dataclass(frozen=True)
class Reach:
    """Move the hand straight to a pose, by teleop."""

    pose: Pose


@dataclass(frozen=True)
class Halt:
    """End whatever is moving, without latching."""


@dataclass(frozen=True)
class Resume:
    """Clear the latch. Nothing moves until the next command."""


@dataclass(frozen=True)
class SetSpeed:
    """Scale every motion; 1 is full speed."""

    share: float


@dataclass(frozen=True)
class Guard:
    """Tell the governor which objects to keep clear of, and which fixture teleop may touch."""

    obstacles: tuple[SceneObject, ...] = ()
    fixture: str | None = None


Motion = Run | Nudge | Reach
Command = Motion | Halt | Resume | SetSpeed | Guard


class Grip(Enum):
    """What the fingers are doing, as told by their width."""

    OPEN = "open"
    CLOSING = "closing"
    HOLDING = "holding"
    MISSED = "missed"
    LOST = "lost"


@dataclass(frozen=True, eq=False)
class Status:
    """The state after one tick."""

    time: float
    joints: Array
    commanded: Array
    hand: Pose
    width: float
    grip: Grip
    busy: bool
    step: str  # the running step's label
    progress: float  # through the running plan, from 0 to 1
    problem: str  # why the last motion was refused or ended early
    stopped: str  # why the latch is set; empty when it is not
