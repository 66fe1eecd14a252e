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


@dataclass(frozen=True)
class Enable:
    """Arm the arm, at a tenth of full speed. Nothing moves."""


@dataclass(frozen=True)
class Release:
    """Disarm, and switch the torque off. An arm without brakes must be at its rest."""


@dataclass(frozen=True)
class Alarm:
    """Hold and latch, as Stop does, for this reason."""

    reason: str


@dataclass(frozen=True)
class Clear:
    """The cameras found the rest of the plan's way clear, at this time by the arm's clock."""

    time: float


@dataclass(frozen=True)
class Pause:
    """Slow a plan to a standstill on its path, or let it go on, perhaps for `one_step` only."""

    paused: bool = True
    one_step: bool = False


@dataclass(frozen=True)
class BackOut:
    """Move the hand slowly back the way that it came, a little. A latched stop allows it."""


@dataclass(frozen=True)
class LetGo:
    """Open the fingers. A latched stop allows it."""


Motion = Run | Nudge | Reach | BackOut | LetGo
Command = Motion | Halt | Resume | SetSpeed | Guard | Enable | Release | Alarm | Clear | Pause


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
    armed: bool = True
    arming: bool = False  # or disarming
    fault: str = ""  # what the device reports, until it has been armed again
    paused: bool = False
    speed: float = 1.0
    number: int = 0  # of the running step, in its plan
    handled: int = 0  # how often something else has moved the arm
    load: float = 0.0  # newtons on the hand
    held_at: float = 0.0  # when the driver last passed a hold on, by `time.monotonic`
