"""What every arm, simulated or real, offers the control loop."""

from dataclasses import dataclass
from typing import Protocol

from studio.core.arrays import Array
from studio.core.hardware import Limits


@dataclass(frozen=True, eq=False)
class ArmState:
    """One reading of the arm's own sensors. A real arm's clock is `time.monotonic`."""

    time: float
    joints: Array  # (J,)
    width: float  # between the fingers
    wrench: Array  # (6,) from outside: force, then torque about the hand, along the world's axes
    enabled: bool = True  # whether it takes motions
    changing: bool = False  # `enable` or `release` is under way
    fault: str = ""  # It stays, and the arm is not enabled, until `enable` succeeds.
    fingers_busy: bool = False  # They have an order that they may not have begun yet.
    gripping: bool = False
    guided: bool = False  # A person is free to move it by hand.
    held_at: float = 0.0  # when the device was last told to hold, by `time.monotonic`


class Arm(Protocol):
    """No method but `close` blocks. Only the control loop calls them, and it reads every tick."""

    @property
    def limits(self) -> Limits | None:
        """Those of the connected model, if it tells them."""

    def read(self) -> ArmState: ...

    def enable(self) -> None:
        """Clear faults, set the device's own protections, and take the load. Nothing moves."""

    def release(self) -> None:
        """Take no more motions, and switch the torque off where the device allows it."""

    def servo(self, joints: Array, velocities: Array) -> None:
        """Track this target until the next one comes."""

    def hold(self) -> None:
        """Stay where the joints are now. The fingers keep their grip."""

    def move_fingers(self, width: float) -> None:
        """Start the fingers towards a width."""

    def squeeze(self, force: float) -> None:
        """Start closing the fingers, and press with `force` newtons on what they meet."""

    def close(self) -> None:
        """Hold, and disconnect. The torque and the grip stay on."""
