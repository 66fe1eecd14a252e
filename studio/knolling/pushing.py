"""Straight strokes of the closed gripper, and what they would do.

The prediction lets objects slide without turning. That is enough to choose a stroke, since the
camera looks again after each.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from studio.core.arrays import Array, Mask
from studio.core.fingers import Fingers
from studio.core.rect import Rect, axes, corners, gaps, passage

LANDING = 0.004  # between the descending fingers and anything else
BITE = 0.004  # What overlaps another thing by less, across the stroke, slips past it.
_GRAZE = np.array([0, 0, 0, 0.001, 0.001])  # Things that merely touch side by side do not drag.


@dataclass(frozen=True, eq=False)
class Stroke:
    """The closed fingers come down on `start`, and slide along its length."""

    start: Rect
    length: float

    @property
    def direction(self) -> Array:
        heading: Array = axes(self.start)[0]
        return heading

    @property
    def swath(self) -> Rect:
        middle = self.start.centre + self.direction * self.length / 2
        return self.start.at(middle)._replace(length=self.start.length + self.length)


def starts(index: int, rects: Array, fingers: Fingers, tracing: bool) -> Iterator[Rect]:
    """Clear places from which to push one of the (N, 5) rectangles, squarely or at a slant.

    With `tracing`, also those from which to catch it by one end, or to run along its side.
    """
    rect, wide = Rect(*rects[index].tolist()), 2 * fingers.thickness + fingers.min_width
    for turn in np.radians([0, 90, 180, 270, 45, 135, 225, 315]).tolist():
        ahead, aside = frame = axes((0, 0, rect.yaw + turn))
        along, across = np.ptp(corners(rect) @ frame.T, axis=0)
        back = (along + fingers.breadth) / 2 + 1.2 * LANDING + np.arange(0, 0.07, 0.007)
        overlaps = (
            (-0.002, 0.65 * min(across, wide)) if tracing and turn % (np.pi / 2) < 0.1 else ()
        )
        for side in (0, *(sign * ((across + wide) / 2 - o) for o in overlaps for sign in (-1, 1))):
            spots = rect.centre - back[:, None] * ahead + side * aside
            tried = np.c_[spots, np.tile((rect.yaw + turn, fingers.breadth, wide), (len(spots), 1))]
            clear = gaps(tried[:, None], rects).min(axis=1) >= LANDING
            if clear.any():
                yield Rect(*tried[clear.argmax()].tolist())


def slack(start: Rect, rects: Array) -> Array:
    """How far the fingers go from `start` until each rectangle moves, pushed by any other."""
    (direction, aside), bodies = axes(start), np.vstack([start, rects - _GRAZE])
    across = corners(bodies) @ aside
    low, high = across.min(axis=1), across.max(axis=1)
    bites = np.minimum(high[:, None], high) - np.maximum(low[:, None], low) > BITE
    between, (pushers, others) = np.full(bites.shape, np.inf), np.nonzero(bites)
    between[bites] = passage(bodies[pushers], bodies[others], direction)[0]
    behind = (bodies[:, :2] - bodies[:, None, :2]) @ direction <= 0
    between[behind & (between == 0)] = np.inf
    np.fill_diagonal(between, 0)
    travel: Array = between[0]
    while not np.array_equal(shorter := (travel[:, None] + between).min(axis=0), travel):
        travel = shorter
    return travel[1:]


def pushed(stroke: Stroke, rects: Array, slacks: Array, loose: Mask, size: Array) -> Array | None:
    """The rectangles after the stroke. None if it would come near one that is not `loose`, or
    push one off a mat of `size`."""
    shifts = np.maximum(stroke.length - slacks, 0)
    after, moved = rects.copy(), shifts > 0
    after[:, :2] += shifts[:, None] * stroke.direction
    movers = np.vstack([stroke.swath, after[moved]])
    if (moved & ~loose).any() or (gaps(movers[:, None], rects[~loose]) < LANDING).any():
        return None
    was_out, is_out = (
        np.maximum(-r[:, :2], r[:, :2] - size).max(axis=1) + r[:, 4] / 4 for r in (rects, after)
    )
    return None if (is_out > np.maximum(was_out, 0)).any() else after
