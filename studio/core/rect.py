"""Turned rectangles in a plane. The functions broadcast over (..., 5) arrays of them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from studio.core.arrays import Array, Indices

_SIGNS = np.array([[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]])


class Rect(NamedTuple):
    """`yaw` turns from +x towards +y, and is 0 when the length lies along x."""

    x: float
    y: float
    yaw: float
    length: float
    width: float

    @classmethod
    def between(cls, low: ArrayLike, high: ArrayLike) -> "Rect":
        (x, y), (length, width) = np.add(low, high) / 2, np.abs(np.subtract(high, low))
        return cls(float(x), float(y), 0.0, float(length), float(width))

    @classmethod
    def fit(cls, quad: Array) -> "Rect":
        """To four corners in order. The length is the longer side, and |yaw| ≤ 90°."""
        edges = (np.roll(quad, -1, axis=0) - quad) @ [1, 1j]
        first, second = (edges[0] - edges[2]) / 2, (edges[1] - edges[3]) / 2
        long, short = sorted((first, second), key=abs, reverse=True)
        x, y = quad.mean(axis=0).tolist()
        return cls(
            x, y, float(np.angle(long**2 - short**2) / 2), float(abs(long)), float(abs(short))
        )

    @property
    def centre(self) -> Array:
        return np.array(self[:2])

    def at(self, centre: ArrayLike, yaw: float | None = None) -> "Rect":
        x, y = np.asarray(centre, float).tolist()
        return self._replace(x=x, y=y, yaw=self.yaw if yaw is None else float(yaw))

    def grown(self, margin: float) -> "Rect":
        return self._replace(length=self.length + 2 * margin, width=self.width + 2 * margin)


def stack(rects: ArrayLike) -> Array:
    """(N, 5), also for none."""
    return np.array(rects, float).reshape(-1, 5)


def axes(rects: ArrayLike) -> Array:
    """(..., 2, 2): unit vectors along the length, and along the width."""
    yaw = np.asarray(rects)[..., 2]
    cos, sin = np.cos(yaw), np.sin(yaw)
    return np.stack([cos, sin, -sin, cos], axis=-1).reshape(*yaw.shape, 2, 2)


def corners(rects: ArrayLike) -> Array:
    """(..., 4, 2), in order."""
    array = np.asarray(rects)
    points: Array = array[..., None, :2] + (_SIGNS * array[..., None, 3:]) @ axes(array)
    return points


def bounds(rects: ArrayLike) -> Array:
    """(..., 2, 2): the low and the high corner of the upright box round each."""
    array = np.asarray(rects)
    halves = (np.abs(axes(array)) * array[..., 3:, None]).sum(axis=-2) / 2
    return np.stack([array[..., :2] - halves, array[..., :2] + halves], axis=-2)


def _shadows(a: ArrayLike, b: ArrayLike) -> tuple[Array, Array, Array]:
    """The pair's four axes; on each, how far b's centre is from a's, and where they would touch."""
    first, second = np.broadcast_arrays(np.asarray(a, float), np.asarray(b, float))
    normals = np.concatenate([axes(first), axes(second)], axis=-2)
    halves = np.concatenate([first[..., 3:], second[..., 3:]], axis=-1) / 2
    apart = (normals @ (second - first)[..., :2, None])[..., 0]
    reach = (np.abs(normals @ normals.swapaxes(-1, -2)) @ halves[..., None])[..., 0]
    return normals, apart, reach


def gaps(a: ArrayLike, b: ArrayLike) -> Array:
    """The distance between rectangles, negative for an overlap. Too small corner to corner."""
    # `_shadows`, written out: its products of tiny matrices take most of a crowded table's time.
    first, second = np.asarray(a, float), np.asarray(b, float)
    x, y = second[..., 0] - first[..., 0], second[..., 1] - first[..., 1]
    sides = [
        (np.cos(each[..., 2]), np.sin(each[..., 2]), each[..., 3] / 2, each[..., 4] / 2)
        for each in (first, second)
    ]
    (cos_a, sin_a, _, _), (cos_b, sin_b, _, _) = sides
    along, across = np.abs(cos_a * cos_b + sin_a * sin_b), np.abs(cos_a * sin_b - sin_a * cos_b)
    seen_from = [
        np.maximum(
            np.abs(x * cos + y * sin) - length - along * other[2] - across * other[3],
            np.abs(y * cos - x * sin) - width - across * other[2] - along * other[3],
        )
        for (cos, sin, length, width), other in zip(sides, sides[::-1], strict=True)
    ]
    widest: Array = np.maximum(*seen_from)
    return widest


def free_spots(spots: Array, taken: ArrayLike, size: Array, gap: float) -> Indices:
    """Which of N spots lie on a table of `size`, and keep `gap` from all that is `taken`.

    A spot is one rectangle or several: `spots` is (N, 5) or (N, K, 5).
    """
    spots = spots.reshape(len(spots), -1, 5)
    inside = np.abs(bounds(spots) - size / 2) < size / 2 + 1e-9
    free = np.flatnonzero(inside.all(axis=(1, 2, 3)))
    for rect in stack(taken):
        if len(free):
            free = free[(gaps(spots[free], rect) >= gap).all(axis=1)]
    return free


def passage(a: ArrayLike, b: ArrayLike, direction: ArrayLike) -> tuple[Array, Array]:
    """How far `a` slides along a unit `direction` until it meets `b`, and until it is past it.

    Both are infinite if they never overlap ahead.
    """
    normals, apart, reach = _shadows(a, b)
    speed = (normals @ np.asarray(direction)[..., None])[..., 0]
    speed = np.where(np.abs(speed) < 1e-9, 1e-9, speed)
    middle, half = apart / speed, reach / np.abs(speed)
    enter, leave = (middle - half).max(axis=-1), (middle + half).min(axis=-1)
    meets = (enter < leave) & (leave > 0)
    return np.where(meets, np.maximum(enter, 0), np.inf), np.where(meets, leave, np.inf)


def turn_between(start: float, end: float, period: float = np.pi) -> float:
    """The smallest turn from one yaw to another, for a shape that repeats with `period`."""
    return float((end - start + period / 2) % period - period / 2)


def nearest_square(yaw: float) -> float:
    """The nearest yaw that lies along x or y."""
    return yaw + turn_between(yaw, 0, np.pi / 2)
