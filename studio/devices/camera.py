"""What every depth camera, simulated or real, offers."""

from typing import Protocol

from studio.core.frame import Frame


class Camera(Protocol):
    """A calibrated depth and colour camera."""

    def capture(self) -> Frame:
        """A frame exposed no earlier than this call."""
