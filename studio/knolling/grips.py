"""Where the fingers fit, seen from above."""

from dataclasses import dataclass

import numpy as np

from studio.core.arrays import Array
from studio.core.fingers import MARGIN, Fingers
from studio.core.piece import Piece
from studio.core.rect import axes, gaps

CLEARANCES = np.array([MARGIN, 0.003, 0.004, 0.006, 0.008, 0.011])  # from a finger to the object
LOWEST = 0.005  # The fingertips pass over anything flatter.
FAR = 0.05


@dataclass(frozen=True)
class Grip:
    """The fingers close along the piece's length (`axis` 0) or its width (1)."""

    axis: int
    opening: float
    slack: float  # how far the hand may be off before a finger hits something


def finger_zones(rects: Array, axis: int, clearance: Array | float, fingers: Fingers) -> Array:
    """(..., 2, 5): what each finger covers between its open place and the object."""
    depth = clearance + fingers.thickness + 0 * rects[..., 0]
    offset = axes(rects)[..., axis, :] * ((rects[..., 3 + axis] + depth) / 2)[..., None]
    zones = np.empty((*depth.shape, 2, 5))
    zones[..., :2] = rects[..., None, :2] + offset[..., None, :] * [[1], [-1]]
    zones[..., 2] = rects[..., None, 2] + axis * np.pi / 2
    zones[..., 3], zones[..., 4] = depth[..., None], fingers.breadth
    return zones


def spans(rects: Array, fingers: Fingers) -> Array:
    """(..., 2): whether the gripper can hold each by its length, and by its width."""
    sides = rects[..., 3:]
    holds: Array = (sides > fingers.min_width + 0.001) & (
        sides + 2 * CLEARANCES[0] <= fingers.max_width
    )
    return holds


def why_unholdable(piece: Piece, fingers: Fingers) -> str:
    """Why no grip could ever hold the piece; empty if one could."""
    if piece.height > fingers.tallest and piece.form != "lump":  # A lump is held by its top.
        return f"it is taller than the fingers ({1000 * fingers.tallest:.0f} mm)"
    if piece.height < LOWEST:
        return "it is too flat to grasp"
    if not spans(np.array(piece.rect), fingers).any():
        low, high = 1000 * fingers.min_width, 1000 * fingers.max_width
        size = "thin" if piece.rect.width < fingers.max_width / 2 else "wide"
        return f"it is too {size} for the gripper, which opens {low:.0f} to {high:.0f} mm"
    return ""


def can_push(piece: Piece, fingers: Fingers) -> bool:
    return LOWEST <= piece.top <= fingers.tallest


def grips(piece: Piece, others: Array, fingers: Fingers) -> list[Grip]:
    """For each axis that has room among the (N, 5) `others`, the most forgiving opening."""
    rect, found = np.array(piece.rect), []
    for axis in np.flatnonzero(spans(rect, fingers)).tolist():
        if piece.form == "lump" and rect[3 + axis] > 1.1 * piece.rect.width:
            continue  # Only its narrowest way is antipodal.
        clearances = np.minimum(CLEARANCES, (fingers.max_width - rect[3 + axis]) / 2)
        zones = finger_zones(rect, axis, clearances, fingers)
        room = gaps(zones[:, :, None], others).min(axis=(1, 2), initial=FAR)
        slack = np.minimum(clearances, room) - (room < MARGIN)
        if slack[best := slack.argmax()] > 0:
            opening = min(float(rect[3 + axis] + 2 * clearances[best]), fingers.max_width)
            found.append(Grip(axis, opening, float(slack[best])))
    return sorted(found, key=lambda grip: -grip.slack)


def finger_room(rects: Array, which: list[int], fingers: Fingers) -> Array:
    """For some of the (N, 5) rectangles: the room round the fingers, in the better grip."""
    rooms = []
    for axis in (0, 1):
        room = gaps(finger_zones(rects[which], axis, CLEARANCES[0], fingers)[:, :, None], rects)
        room[np.arange(len(which)), :, which] = FAR
        rooms.append(np.where(spans(rects[which], fingers)[:, axis], room.min(axis=(1, 2)), -FAR))
    best: Array = np.maximum(*rooms)
    return best
