"""Straight strokes of the closed gripper, and what they would do.

The prediction lets objects slide without turning. That is enough to choose a stroke, since the
camera looks again after each.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from studio.core.arrays import Array, Mask
from studio.core.fingers import Fingers
from studio.core.rect import Rect, axes, gaps, passage

LANDING = 0.004  # between the descending fingers and anything else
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
    """Clear places from which to push one of the (N, 5) rectangles on each of its faces.

    With `tracing`, also those from which to run along each of its sides, pushing its neighbours.
    """
    rect, wide = Rect(*rects[index].tolist()), 2 * fingers.thickness + fingers.min_width
    for face in range(4):
        yaw = rect.yaw + face * np.pi / 2
        ahead, aside = axes(rect.at(rect.centre, yaw))
        along, across = np.roll(rect[3:], face)
        back = (along + fingers.breadth) / 2 + 1.2 * LANDING + np.arange(0, 0.07, 0.007)
        for side in (0, -1, 1) if tracing else (0,):
            spots = rect.centre - back[:, None] * ahead + side * aside * (across + wide + 0.003) / 2
            tried = np.c_[spots, np.tile((yaw, fingers.breadth, wide), (len(spots), 1))]
            clear = gaps(tried[:, None], rects).min(axis=1) >= LANDING
            if clear.any():
                yield Rect(*tried[clear.argmax()].tolist())


def slack(start: Rect, rects: Array) -> Array:
    """How far the fingers go from `start` until each rectangle moves, pushed by any other."""
    direction, lean = axes(start)[0], rects - _GRAZE
    travel = passage(start, rects, direction)[0]
    between = passage(lean[:, None], lean, direction)[0]
    np.fill_diagonal(between, 0)
    for _ in range(len(rects)):
        shorter = (travel[:, None] + between).min(axis=0)
        if np.array_equal(shorter, travel):
            break
        travel = shorter
    return travel


def pushed(stroke: Stroke, rects: Array, slacks: Array, loose: Mask, size: Array) -> Array | None:
    """The rectangles after the stroke. None if it would come near one that is not `loose`, or
    push one off a mat of `size`."""
    shifts = np.maximum(stroke.length - slacks, 0)
    after, moved = rects.copy(), shifts > 0
    after[:, :2] += shifts[:, None] * stroke.direction
    movers = np.vstack([stroke.swath, after[moved]])
    if (moved & ~loose).any() or (gaps(movers[:, None], rects[~loose]) < LANDING).any():
        return None
    inset = after[moved, 4:] / 2
    outside = (after[moved, :2] < inset) | (after[moved, :2] > size - inset)
    return None if (outside & (after[moved, :2] != rects[moved, :2])).any() else after
