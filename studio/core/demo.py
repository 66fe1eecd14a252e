"""What teaching produces."""

from dataclasses import dataclass

from studio.core.arrays import Array
from studio.core.pose import Pose

QUERY_SIGMA = 0.018  # how far round a contact its pose is described, unless a skill says otherwise


@dataclass(frozen=True, eq=False)
class Demo:
    """How one object was held and placed. Both poses are in the frame of its cloud."""

    id: str
    cloud: Array  # (N, 3), taken before the arm came near
    grasp: Pose  # the hand, in the last successful grasp
    anchor: Pose  # where the fixture's anchor lay on the object at the release
    width: float  # between the fingers, while they held it
