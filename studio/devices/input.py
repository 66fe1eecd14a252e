"""What every teleop device offers."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from studio.core.arrays import Array

DEAD_ZONE = 0.12


@dataclass(frozen=True, eq=False)
class InputState:
    """`axes` run from -1 to 1: away from the operator, left, up, and the turns about those."""

    axes: Array  # (6,)
    allowed: bool  # the hold-to-move button is down
    grip: bool

    @property
    def direction(self) -> Array:
        """Zero within the dead zone, and without the button. Squared, for fine work."""
        beyond = (np.abs(np.nan_to_num(self.axes)).clip(DEAD_ZONE, 1) - DEAD_ZONE) / (1 - DEAD_ZONE)
        return np.asarray(np.copysign(beyond**2, self.axes) * self.allowed)


class Input(Protocol):
    def poll(self) -> InputState:
        """Never blocks. Stale axes read zero. Raises `DeviceError` once it is unplugged."""

    def close(self) -> None: ...
