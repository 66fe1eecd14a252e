"""Searches orders, turns and row widths for the least bounding area, by evolution."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from studio.core.arrays import Array, Indices, Mask
from studio.knolling.rows import clear_limit, pack, square_limit

PROPOSALS = 4
POPULATION = 320
LONGEST = 1.95  # times the shorter side of the layout
_SHAPES = np.array([0.0, 0.0, 0.6, -0.6])  # log aspect ratios that the proposals lean towards
_PARENTS = np.array([24, 6, 6, 6])


@dataclass(frozen=True, eq=False)
class Proposal:
    """What the layout model is given."""

    order: Indices
    turned: Mask  # for each object in that order: whether its length lies across the row
    limit: float

    def sizes(self, lengths_and_widths: Array) -> Array:
        return _oriented(lengths_and_widths, self.order, self.turned)


def _oriented(sizes: Array, order: Indices, turned: Mask) -> Array:
    return np.vstack([sizes, sizes[:, ::-1]]).take(order + len(sizes) * turned, axis=0)


def _costs(sizes: Array, limits: Array, gap: float, room: Array, variety: float) -> Array:
    """(PROPOSALS, P): the log area, with penalties for overflow and for each one's shape."""
    extent = (pack(sizes, limits) + sizes).max(axis=1) - gap
    overflow = np.maximum(extent / room - 1 - 1e-9, 0).sum(axis=1)
    along, across = np.log(extent).T
    oblong = np.maximum(np.abs(along - across) - np.log(LONGEST), 0)
    cost = (
        along + across + (oblong > 0) * (0.3 + 2 * oblong) + (overflow > 0) * (20 + 20 * overflow)
    )
    lean = variety * (np.arange(PROPOSALS) > 0)[:, None] * np.abs(along - across - _SHAPES[:, None])
    costs: Array = cost + lean
    return costs


def _mutate(order: Indices, turned: Mask, limits: Array, rng: Generator) -> None:
    """In place: swap two objects, turn either, and change the row width."""
    rows = np.arange(len(order))
    (a, b), draws = rng.integers(order.shape[1], size=(2, len(order))), rng.random((4, len(order)))
    b = np.where(draws[0] < 0.8, b, a)
    order[rows, a], order[rows, b] = order[rows, b], order[rows, a]
    turned[rows, a], turned[rows, b] = turned[rows, b], turned[rows, a]
    turned[rows, a] ^= draws[1] < 0.4
    turned[rows, b] ^= draws[2] < 0.3
    limits *= 1 + 0.04 * rng.normal(size=len(order)) * (draws[3] < 0.5)


def propose(
    sizes: Array,
    gap: float,
    room: Array,
    free: bool,
    rng: Generator,
    variety: float = 0.0,
    forced: Indices | None = None,
) -> list[Proposal]:
    """Up to `PROPOSALS` different ones, the smallest first.

    `sizes` are (N, 2) lengths and widths, gap included. Unless `free`, the order stays and all lie
    the same way. `forced` is 1 for an object that must be turned, 0 if it must not, and else -1.
    """
    count, rule = len(sizes), np.full(len(sizes), -1) if forced is None else forced
    # What fits the room only one way round lies that way.
    fits, fits_turned = (
        (each - gap <= room + 1e-9).all(axis=1) for each in (sizes, sizes[:, ::-1])
    )
    rule = np.where((rule < 0) & (fits != fits_turned), fits_turned, rule)
    total = 4 * POPULATION if free else POPULATION
    order = np.tile(np.arange(count), (total, 1))
    turned = np.repeat(rng.random((total, 1)) < 0.5, count, axis=1)
    if free:  # Rows waste least when their objects are equally deep, so start sorted by depth.
        turned = rng.random((total, count)) < rng.choice([0.05, 0.5, 0.95], (total, 1))
        depths = np.where(turned, sizes[:, 0], sizes[:, 1])
        order = np.argsort(-depths * (1 + 0.03 * rng.normal(size=depths.shape)), axis=1)
        turned = np.take_along_axis(turned, order, axis=1)
    limits = square_limit(sizes) * np.exp(rng.uniform(-0.7, 0.7, total))
    for remaining in range(8 + count if free else 0, -1, -1):
        turned = np.where(rule[order] < 0, turned, rule[order] == 1)
        oriented = _oriented(sizes, order, turned)
        limits = np.maximum(np.minimum(limits, room[0] + gap + 1e-9), oriented[..., 0].max(axis=1))
        ranks = []
        for cost in _costs(oriented, limits, gap, room, variety):
            ranks.append(np.unique(cost.round(9), return_index=True)[1])  # best first, no twins
        if remaining:
            parents = np.concatenate([rank[:n] for rank, n in zip(ranks, _PARENTS, strict=True)])
            chosen = np.resize(parents, POPULATION)
            order, turned, limits = order[chosen], turned[chosen], limits[chosen]
            young = slice(len(parents), None)
            _mutate(order[young], turned[young], limits[young], rng)
    picked: dict[bytes, Proposal] = {}
    for rank in ranks:
        for index in rank[:PROPOSALS]:
            key = (
                (pack(oriented[index], limits[index]) + oriented[index])
                .max(axis=0)
                .round(4)
                .tobytes()
            )
            if key not in picked:
                limit = clear_limit(oriented[index], float(limits[index]))
                picked[key] = Proposal(order[index], turned[index], limit)
                break
    return list(picked.values())
