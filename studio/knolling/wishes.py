"""What the operator asks of a layout, and the layout that results."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import combinations
from typing import Any

import numpy as np

from studio.core.arrays import Array
from studio.core.colour import NAMES, colour_name
from studio.core.errors import InputError
from studio.core.piece import Piece, Tabletop
from studio.core.rect import Rect, bounds, gaps, stack

MOST_OBJECTS = 30
SLACK = 1e-6


def check_count(count: int) -> None:
    if not count:
        raise InputError("There are no objects to lay out.")
    if count > MOST_OBJECTS:
        raise InputError(
            f"There are too many objects: {count}. A layout holds up to {MOST_OBJECTS}."
        )


def _area(piece: Piece) -> float:
    return piece.rect.length * piece.rect.width


def _colour_group(piece: Piece) -> int:
    """Round the colour wheel, then brown, white, grey, black and unknown."""
    return len(NAMES) if piece.colour is None else NAMES.index(colour_name(piece.colour))


# Each order's caption and sort key. "compact" leaves the order to the optimiser.
ORDERS: dict[str, tuple[str, Callable[[Piece], Any]]] = {
    "compact": ("Compact", lambda p: p.rect[3:]),
    "large-first": ("Large first", lambda p: -_area(p)),
    "small-first": ("Small first", _area),
    "aspect-ratio": ("Aspect ratio", lambda p: -p.rect.length / p.rect.width),
    "color": ("Colour", lambda p: (_colour_group(p), p.colour_name.casefold(), -_area(p))),
    "category": ("Category", lambda p: (not p.category, p.category.casefold(), -_area(p))),
    "own": ("My own order", lambda _: 0),
}


@dataclass(frozen=True)
class Wishes:
    """Pieces are named by their names, and rectangles lie in the mat's plane."""

    order: str = "compact"
    gap: float = 0.015
    variety: float = 0.3  # from 0 to 1: how much the further layouts differ from the first
    region: Rect | None = None  # unturned; the default is the whole mat
    pinned: Mapping[str, Rect] = field(default_factory=dict)  # go exactly there
    turned: Mapping[str, bool] = field(default_factory=dict)  # whether the length lies along y
    excluded: frozenset[str] = frozenset()  # stay where they are

    def staying(self, table: Tabletop) -> Array:
        """(N, 5): what the layout must keep clear of."""
        return stack([*table.fixed, *(p.rect for p in table.pieces if p.name in self.excluded)])

    def pins(self, table: Tabletop) -> dict[str, Rect]:
        """The pinned pieces' targets. Raises `InputError` for one that cannot be there."""
        pins = {
            piece.name: piece.rect.at(pin.centre, pin.yaw)
            for piece in table.pieces
            if (pin := self.pinned.get(piece.name)) and piece.name not in self.excluded
        }
        for name, rect in pins.items():
            low, high = bounds(rect)
            if (low < -SLACK).any() or (high > table.size + SLACK).any():
                raise InputError(f"{name} cannot be pinned outside the table.")
            if (gaps(rect, self.staying(table)) < self.gap - SLACK).any():
                raise InputError(f"{name} cannot be pinned so near to something that stays.")
        for (first, a), (second, b) in combinations(pins.items(), 2):
            if gaps(a, b) < self.gap - SLACK:
                raise InputError(f"{first} and {second} cannot be pinned closer than the gap.")
        return pins

    def ordered(self, pieces: Sequence[Piece]) -> list[Piece]:
        if self.order not in ORDERS:
            raise InputError(f"There is no order '{self.order}'. The orders: {', '.join(ORDERS)}.")
        return sorted(pieces, key=ORDERS[self.order][1])


@dataclass(frozen=True, eq=False)
class Layout:
    """Where each piece goes, in reading order."""

    targets: Mapping[str, Rect]
    snapped: float = 0.0  # how far the snap moved a piece from the model's place, on average

    @property
    def box(self) -> Rect:
        """Round all the targets."""
        boxes = bounds(stack(list(self.targets.values())))
        return Rect.between(boxes[:, 0].min(axis=0), boxes[:, 1].max(axis=0))

    @property
    def extent(self) -> Array:
        return np.array(self.box[3:])
