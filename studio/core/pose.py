"""Rigid transforms."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.transform import Rotation

from studio.core.arrays import Array, frozen, unit


@dataclass(frozen=True, eq=False)
class Pose:
    """A frame's place in its parent. `a @ b` applies `b` first. The default is the identity."""

    matrix: Array = field(default_factory=lambda: np.eye(4))  # (4, 4)

    def __post_init__(self) -> None:
        object.__setattr__(self, "matrix", frozen(self.matrix))

    @classmethod
    def of(cls, position: ArrayLike, rotation: ArrayLike | None = None) -> "Pose":
        """From a position and a 3×3 rotation matrix."""
        matrix = np.eye(4)
        matrix[:3, 3] = position
        if rotation is not None:
            matrix[:3, :3] = rotation
        return cls(matrix)

    @classmethod
    def from_xyzw(cls, position: ArrayLike, quaternion_xyzw: ArrayLike) -> "Pose":
        return cls.of(position, Rotation.from_quat(np.array(quaternion_xyzw, float)).as_matrix())

    @classmethod
    def turn(cls, rotation_vector: ArrayLike) -> "Pose":
        """A rotation about the origin: along the vector, by its length."""
        return cls.of((0, 0, 0), Rotation.from_rotvec(np.array(rotation_vector, float)).as_matrix())

    @classmethod
    def from_axes(cls, position: ArrayLike, x: ArrayLike, z: ArrayLike) -> "Pose":
        """With +z exactly along `z`, and +x as near to `x` as that allows."""
        forward = unit(z)
        y = unit(np.cross(forward, unit(x)))
        return cls.of(position, np.stack([np.cross(y, forward), y, forward], axis=1))

    @property
    def position(self) -> Array:
        return self.matrix[:3, 3]

    @property
    def rotation(self) -> Array:
        return self.matrix[:3, :3]

    @property
    def quaternion_xyzw(self) -> Array:
        return Rotation.from_matrix(self.rotation.copy()).as_quat()

    def __matmul__(self, other: "Pose") -> "Pose":
        return Pose(self.matrix @ other.matrix)

    def inverse(self) -> "Pose":
        return Pose.of(-self.rotation.T @ self.position, self.rotation.T)

    def apply(self, points: ArrayLike) -> Array:
        """Carry (..., 3) points from this frame into its parent."""
        moved: Array = np.asarray(points) @ self.rotation.T + self.position
        return moved

    def moved(self, twist: ArrayLike) -> "Pose":
        """Shifted by `twist[:3]` and turned in place by `twist[3:]`, along the parent's axes."""
        shift, turn = np.asarray(twist, float).reshape(2, 3)
        return Pose.of(self.position + shift, Pose.turn(turn).rotation @ self.rotation)

    def twist_to(self, other: "Pose") -> Array:
        """The twist for which `self.moved(twist)` is `other`."""
        return twist_between(self.matrix, other.matrix)


def twist_between(start: Array, end: Array) -> Array:
    """(..., 4, 4) twice -> (..., 6): the shift, then the rotation vector, in the parent frame."""
    turn = end[..., :3, :3] @ np.swapaxes(start[..., :3, :3], -1, -2)
    vectors = Rotation.from_matrix(turn.reshape(-1, 3, 3), assume_valid=True).as_rotvec()
    shift = end[..., :3, 3] - start[..., :3, 3]
    return np.concatenate([shift, vectors.reshape(shift.shape)], axis=-1)
