"""Small things to tidy, and messy tables of them."""

import colorsys
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from studio.core.arrays import Array
from studio.core.convex import Convex
from studio.core.errors import InputError
from studio.core.piece import Form
from studio.core.pose import Pose
from studio.core.rect import Rect, axes, bounds, gaps, passage, stack
from studio.core.workcell import Mat
from studio.sim.shape import Item, Shape

DENSITY = 700  # kg/m³, as of wood
APART = 0.012  # between things that are not meant to touch
TOUCHING = 0.85  # the odds that a thing touches another, on a crowded table


@dataclass(frozen=True)
class Sundry:
    """A box, an upright disc or a lying rod, with its underside `base` over the table."""

    form: Form
    rect: Rect
    height: float
    rounding: float = 0.0  # the radius of a box's upright edges
    base: float = 0.0

    def hull(self) -> Convex:
        """Standing on z = 0, with its length along x."""
        half = np.array(self.rect[3:]) / 2
        if self.form == "rod":
            angles = np.radians(np.arange(15, 360, 30))
            ring = half[1] / np.cos(np.radians(15)) * np.c_[np.cos(angles), np.sin(angles)]
            return Convex([(x, y, z + half[1]) for x in (-half[0], half[0]) for y, z in ring])
        radius = half[1] if self.form == "disc" else self.rounding
        angles = np.linspace(0, np.pi / 2, 7 if radius else 1)
        quarter = half - radius + radius * np.c_[np.cos(angles), np.sin(angles)]
        outline = np.vstack([quarter * signs for signs in ((1, 1), (-1, 1), (-1, -1), (1, -1))])
        outline = np.unique(outline.round(9), axis=0)
        return Convex([(x, y, z) for x, y in outline for z in (0, self.height)])

    def item(self, mat: Mat, colour: tuple[float, float, float]) -> Item:
        hull = self.hull()
        shape = Shape(self.form, hull.mesh, (hull.mesh.vertices,), DENSITY * hull.volume)
        return Item(shape, Pose.of((0, 0, self.base + 2e-4)) @ mat.pose(self.rect), colour)


def box(rng: Generator) -> Sundry:
    """In the sizes of the Knolling Bot paper's boxes."""
    sides = sorted(rng.uniform((0.016, 0.016), (0.048, 0.036)).tolist(), reverse=True)
    return Sundry("box", Rect(0, 0, 0, *sides), rng.uniform(0.010, 0.020))


def sundry(rng: Generator) -> Sundry:
    """Anything: mostly boxes, but also rounded, long, flat and tall ones, discs and rods."""
    plain, draw = box(rng), rng.random()
    if draw < 0.1:
        side = rng.uniform(0.014, 0.045)
        return Sundry("disc", Rect(0, 0, 0, side, side), rng.uniform(0.004, 0.03))
    if draw < 0.2:
        side = rng.uniform(0.008, 0.02)
        return Sundry("rod", Rect(0, 0, 0, side * rng.uniform(2, 7), side), side)
    if draw < 0.35:
        width = rng.uniform(0.009, 0.05)
        length = min(width * rng.uniform(1, 4), 0.11)
        plain = Sundry("box", Rect(0, 0, 0, length, width), rng.uniform(0.003, 0.03))
    return replace(
        plain, rounding=rng.uniform(0.05, 0.35) * plain.rect.width * (rng.random() < 0.25)
    )


def _beside(rect: Rect, others: Array, other: Rect, rng: Generator) -> Rect:
    """Slid up against `other`, mostly face to face."""
    side = rng.integers(4)
    outward = axes(other)[side % 2] * (1 if side < 2 else -1)
    start = (
        other.centre
        + 0.2 * outward
        + rng.uniform(-0.3, 0.3) * other.width * outward[::-1] * (1, -1)
    )
    yaw = other.yaw + rng.integers(2) * np.pi / 2 if rng.random() < 0.75 else rng.uniform(0, np.pi)
    travel = passage(rect.at(start, yaw), others, -outward)[0].min()
    return rect.at(start - outward * (min(travel, 0.2) - 1e-4), yaw)


def scatter(
    things: Sequence[Sundry],
    size: Array,
    rng: Generator,
    touching: float = 0.0,
    stacked: float = 0.0,
    apart: float = APART,
) -> list[Sundry]:
    """As many as fit on a table of `size`. Each touches or tops another with the given odds."""
    placed: list[Sundry] = []
    for thing in things:
        others, draw = stack([other.rect for other in placed]), rng.random()
        for attempt in range(300):
            rect, base = thing.rect.at(rng.uniform(0, size), rng.uniform(0, np.pi)), 0.0
            least = apart * (1 - attempt / 300)
            if placed and attempt < 30 and draw < touching + stacked:
                other = placed[rng.integers(max(len(placed) - 3, 0), len(placed))]
                if draw < touching:
                    rect, least = _beside(rect, others, other.rect, rng), 0.0
                else:
                    offset = rng.uniform(-0.4, 0.4, 2) * other.rect[3:] @ axes(other.rect)
                    rect, base = rect.at(other.rect.centre + offset), other.base + other.height
            tall = np.array([other.base + other.height > base for other in placed], bool)
            low, high = bounds(rect)
            if (low > 0).all() and (high < size).all() and (gaps(rect, others[tall]) > least).all():
                placed.append(replace(thing, rect=rect, base=base))
                break
    return placed


def paint(rng: Generator) -> tuple[float, float, float]:
    """One of six colours, a little varied."""
    hue = rng.choice([0.0, 0.07, 0.14, 0.36, 0.57, 0.75]) + rng.normal() * 0.006
    return colorsys.hsv_to_rgb(hue % 1, rng.uniform(0.65, 0.85), rng.uniform(0.7, 0.95))


def messy_table(mat: Mat, things: Sequence[Sundry], rng: Generator, touching: float) -> list[Item]:
    placed = scatter(things, mat.size, rng, touching)
    if len(placed) < len(things):
        raise InputError(f"There is no room on the table for {len(things)} objects.")
    return [thing.item(mat, paint(rng)) for thing in placed]
