"""What passes between a client and the control process."""

from ctypes import Structure, c_long
from dataclasses import dataclass

from studio.control.commands import Command, Status
from studio.core.hardware import Limits
from studio.core.pose import Pose
from studio.core.workcell import Workcell
from studio.sim.shape import Item, Snapshot

# A live arm is held after this much silence. Nothing is at stake in a plain simulation.
HEARTBEAT_TIMEOUT, SIMULATION_TIMEOUT = 0.25, 1.0
STOP_PRESSED = "Stop was pressed."
SILENT = "The program that commands the arm stopped responding."


class Stops(Structure):
    """How often Stop has been pressed, in shared memory. Each process adds to its own field.

    One press of Esc may be counted in both.
    """

    _fields_ = (("by_client", c_long), ("by_control", c_long))

    @property
    def count(self) -> int:
        return int(self.by_client + self.by_control)


@dataclass(frozen=True)
class HearEscape:
    """Take Esc in this X window for Stop, without waiting for the client to pass it on."""

    window: int


@dataclass(frozen=True)
class SetTable:
    """Start the simulation afresh, with the arm at home and these objects."""

    items: tuple[Item, ...]


@dataclass(frozen=True)
class UseCell:
    """Take another setup of the same arm, and for the simulation, what is really there."""

    cell: Workcell
    truth: Workcell


@dataclass(frozen=True)
class Envelope:
    ticket: int
    stops: int  # how often Stop had been pressed when this was sent
    command: Command | SetTable | UseCell


@dataclass(frozen=True, eq=False)
class Report:
    """One tick of the control loop."""

    status: Status
    poses: tuple[Pose, ...]  # the simulated objects' true poses, for drawing and rendering only
    ticket: int  # of the last command taken
    began: float = 0.0  # by `time.monotonic`
    limits: Limits | None = None

    @property
    def snapshot(self) -> Snapshot:
        return Snapshot(self.status.time, self.status.joints, self.status.width, self.poses)
