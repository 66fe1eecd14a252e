"""What the tidying controller can do next, and what it made of a table."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from studio.core.fingers import TOLERANCE, TURN_TOLERANCE
from studio.core.piece import Piece
from studio.core.rect import Rect, turn_between
from studio.knolling.grips import Grip
from studio.knolling.pushing import Stroke

Mode = Literal["place", "park", "sweep", "separate"]
NEARLY = 0.012  # A piece this near its target has been put there, and missed.


@dataclass(frozen=True, eq=False)
class Action:
    """A pick and place, with a `grip`; or a push, with a `stroke`."""

    mode: Mode
    name: str  # of the piece that it is for
    start: Rect  # where that piece is
    ends: Mapping[str, Rect]  # where each piece that it moves should end
    grip: Grip | None = None
    stroke: Stroke | None = None

    def repeats(self, other: "Action") -> bool:
        """Whether both are the same stroke, which evidently did nothing the first time."""
        if not (self.stroke and other.stroke):
            return False
        return bool(np.allclose(self.stroke.swath, other.stroke.swath, atol=0.002))

    def after(self, pieces: tuple[Piece, ...]) -> tuple[Piece, ...]:
        """The pieces, if it goes as meant."""
        return tuple(
            replace(p, rect=self.ends[p.name], top=p.height, base=0.0) if p.name in self.ends else p
            for p in pieces
        )


@dataclass(frozen=True)
class Outcome:
    """Of a tidying job, or of its forecast."""

    actions: tuple[Action, ...]
    placed: tuple[str, ...]
    left: Mapping[str, str]  # each piece that is not in its place, and why


def turn_needed(piece: Piece, target: Rect) -> float:
    return 0.0 if piece.form == "disc" else turn_between(piece.rect.yaw, target.yaw)


def miss(piece: Piece, target: Rect) -> float:
    return abs(complex(piece.rect.x - target.x, piece.rect.y - target.y))


def in_place(piece: Piece, target: Rect) -> bool:
    if piece.form == "lump":  # Its outline is rough. Without corners, its yaw is only its grip's.
        askew = piece.cornered and abs(turn_needed(piece, target)) > 2.5 * TURN_TOLERANCE
        return not askew and miss(piece, target) <= 2.5 * TOLERANCE
    straight = abs(turn_needed(piece, target)) <= TURN_TOLERANCE
    return straight and miss(piece, target) <= TOLERANCE and not piece.base
