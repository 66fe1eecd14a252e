"""What every depth camera, simulated or real, offers."""

from typing import Protocol

from studio.core.frame import Frame


class Camera(Protocol):
    """A depth and colour camera. It knows its own lens; the setup knows where it is."""

    @property
    def recorded(self) -> bool:
        """Whether it shows the past, and so cannot guard a real arm."""

    def capture(self) -> Frame:
        """A frame exposed no earlier than this call, free of distortion, with the depth aligned.

        Raises `DeviceError` if none comes within a second or two.
        """

    def close(self) -> None: ...
