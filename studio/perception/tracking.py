"""Keeps each piece's name from one look to the next."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy.optimize import linear_sum_assignment

from studio.core.piece import Piece
from studio.core.rect import Rect, turn_between

SAME_SIZE = 0.0015
SQUARE = 0.0006
UNLIKE = 6.0


def _difference(old: Piece, new: Piece) -> float:
    """Under `UNLIKE` for the same piece. One that looks the same may be anywhere."""
    sizes = np.abs(np.sort(old.rect[3:]) - np.sort(new.rect[3:])).sum() / 0.003
    colours = (
        np.abs(np.subtract(old.colour, new.colour)).max() / 25 if old.colour and new.colour else 0
    )
    distance = np.linalg.norm(old.rect.centre - new.rect.centre)
    return float(min(sizes, 4) + min(colours, 4) + min(distance / 0.015, 2.5) + distance)


def match(known: Sequence[Piece], seen: Sequence[Piece]) -> dict[int, int]:
    """From indices in `known` to indices in `seen`."""
    costs = np.array([[_difference(a, b) for b in seen] for a in known]).reshape(
        len(known), len(seen)
    )
    pairs = zip(*linear_sum_assignment(np.minimum(costs, UNLIKE)), strict=True)
    return {int(a): int(b) for a, b in pairs if costs[a, b] < UNLIKE}


def updated(old: Piece, new: Piece) -> Piece:
    """The old piece where the new one is. Its size stays, so that its layout does too."""
    rect = new.rect
    across = Rect(rect.x, rect.y, rect.yaw + np.pi / 2, rect.width, rect.length)
    if rect.length - rect.width < SQUARE:  # Which side is the length? Go by the expected yaw.
        rect = min(rect, across, key=lambda option: abs(turn_between(old.rect.yaw, option.yaw)))
    if np.abs(np.subtract(old.rect[3:], rect[3:])).max() < SAME_SIZE or old.corrected:
        rect = old.rect.at(rect.centre, rect.yaw)
    return replace(old, rect=rect, top=new.top, base=new.base, confidence=new.confidence)
