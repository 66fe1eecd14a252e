"""What every arm, simulated or real, offers the control loop."""

from dataclasses import dataclass
from typing import Protocol

from studio.core.arrays import Array


@dataclass(frozen=True, eq=False)
class ArmState:
    """One reading of the arm's own sensors."""

    time: float
    joints: Array  # (J,)
    width: float  # between the fingers
    wrench: Array  # (6,) from outside: force, then torque about the hand, along the world's axes


class Arm(Protocol):
    """No method blocks. Only the control loop calls them, after the governor has agreed."""

    def read(self) -> ArmState: ...

    def servo(self, joints: Array, velocities: Array) -> None:
        """Track this target until the next one comes."""

    def hold(self) -> None:
        """Stay where the joints are now. The fingers keep their grip."""

    def move_fingers(self, width: float) -> None:
        """Start the fingers towards a width."""

    def squeeze(self, force: float) -> None:
        """Start closing the fingers, and press with `force` newtons on what they meet."""
