"""Which devices a workcell has, and how its arm is mounted."""

from dataclasses import dataclass

from studio.core.pose import Pose

SIMULATOR = "simulator"


@dataclass(frozen=True)
class Device:
    """A driver's name, and what it needs to find the device. None leaves a setting automatic."""

    driver: str = SIMULATOR
    address: str = ""
    exposure_us: int | None = None
    laser_mw: int | None = None


@dataclass(frozen=True)
class Limits:
    """What a connected arm says of itself. It outranks the arm's description."""

    name: str
    lower: tuple[float, ...]
    upper: tuple[float, ...]
    velocity: tuple[float, ...]
    acceleration: tuple[float, ...]


@dataclass(frozen=True)
class Mount:
    """One of the descriptions in `resources/robots`, as it stands on this table."""

    description: str
    position: tuple[float, ...] = (0.0, 0.0, 0.0)  # of the base, in the world
    quaternion_xyzw: tuple[float, ...] = (0.0, 0.0, 0.0, 1.0)
    fingertip: tuple[float, ...] = (0.0, 0.0, 0.0)  # from the description's, in the hand frame
    limits: Limits | None = None

    @property
    def base(self) -> Pose:
        return Pose.from_xyzw(self.position, self.quaternion_xyzw)
