"""What a drag on the mat means, in the camera's picture or on the layout."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial

import numpy as np

from studio.core.arrays import Array
from studio.core.rect import Rect, axes, bounds, corners, gaps
from studio.knolling.wishes import Layout
from studio.ui.drafting import Draft

GRID = 0.001
SMALLEST_REGION = 0.02


@dataclass(frozen=True)
class Drag:
    """Turns the pointer's place into a rectangle, and at the end, that into an edit."""

    shape: Callable[[Array], Rect]
    drop: Callable[[Rect], object]


def region_of(draft: Draft) -> Rect:
    assert draft.table is not None
    return draft.wishes.region or Rect.between((0, 0), draft.table.size)


def region_handles(draft: Draft) -> Array:
    """(2, 2): the corner that moves the region, and the one that resizes it."""
    assert draft.table is not None
    return bounds(region_of(draft)).clip(0, draft.table.size)


def turn_handle(rect: Rect, reach: float) -> Array:
    handle: Array = rect.centre + axes(rect)[0] * (rect.length / 2 + 2 * reach)
    return handle


def _under(point: Array, rects: Mapping[str, Rect]) -> str:
    """The smallest one's name."""
    hits = [name for name, rect in rects.items() if gaps((*point, 0, 0, 0), rect) <= 0]
    return min(hits, key=lambda name: rects[name].length * rects[name].width, default="")


def _spanning(corner: Array, yaw: float, point: Array) -> Rect:
    sides = axes((0, 0, yaw)) @ (point - corner)
    return Rect.fit(corners((*(corner + point) / 2, yaw, *np.abs(sides))))


def on_detections(draft: Draft, start: Array, reach: float) -> Drag | None:
    """Resize by a corner, turn by the handle, move by the inside, or outline something new."""
    assert draft.table is not None
    if piece := draft.piece:
        rect, name = piece.rect, piece.name
        if np.linalg.norm(turn_handle(rect, reach) - start) < reach:
            return Drag(
                lambda p: rect._replace(yaw=float(np.arctan2(*(p - rect.centre)[::-1]))),
                lambda new: draft.correct(name, new),
            )
        for corner, opposite in zip(corners(rect), np.roll(corners(rect), 2, axis=0), strict=True):
            if np.linalg.norm(corner - start) < reach:
                return Drag(partial(_spanning, opposite, rect.yaw), partial(draft.correct, name))
    draft.select(_under(start, {piece.name: piece.rect for piece in draft.table.pieces}))
    if held := draft.piece:
        return Drag(
            lambda p: held.rect.at(held.rect.centre + p - start),
            lambda new: draft.correct(held.name, new),
        )
    return Drag(partial(_spanning, start, 0), draft.add)


def on_layout(draft: Draft, layout: Layout | None, start: Array, reach: float) -> Drag | None:
    """Move or resize the region by its corners, or move a piece, which pins it."""
    assert draft.table is not None
    (low, high), size = region_handles(draft), draft.table.size

    def set_region(region: Rect) -> None:
        draft.wish("change of the region", region=region)

    if np.linalg.norm(low - start) < reach:
        region = region_of(draft)

        def moved(point: Array) -> Rect:
            corner = (np.round(point / GRID) * GRID).clip(0, size - SMALLEST_REGION)
            return region.at(corner + np.array(region[3:]) / 2)

        return Drag(moved, set_region)
    if np.linalg.norm(high - start) < reach:
        return Drag(lambda p: Rect.between(low, p.clip(low + SMALLEST_REGION, size)), set_region)
    rects = {p.name: p.rect for p in draft.table.pieces if p.name in draft.wishes.excluded}
    rects |= {**draft.wishes.pinned, **rects, **(layout.targets if layout else {})}
    if not (name := _under(start, rects)):
        return None
    draft.select(name)
    rect = rects[name]._replace(yaw=round(rects[name].yaw / (np.pi / 2)) % 2 * np.pi / 2)
    return Drag(
        lambda p: rect.at(rect.centre + np.round((p - start) / GRID) * GRID),
        lambda new: draft.pin_at(name, new),
    )
