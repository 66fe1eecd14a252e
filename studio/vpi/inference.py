"""A probability for each preference, from how well it explains the moves and the final table.

Each preference is a rule for how well an object fits a place. Someone who follows it picks objects
that fit badly, puts them where they fit, slips now and then, and tends to stop when all fit. Every
likelihood here is a ratio to that of moves at random, which is an eleventh hypothesis.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import compress

import numpy as np
from scipy.special import expit, logsumexp

from studio.core.arrays import Array
from studio.core.preference import Preference
from studio.vpi.reading import CAPTIONS, GROUPINGS, LEAD, SURE, Point, Residual, Seen

RANDOM = 0.42  # the prior of moves that follow no rule
SLIP = 0.08
STOPS = 0.4, 6.0  # the odds of a sequence's ending here, when far from done and when done
OVERLOOKED, SLIPPED = 0.05, 0.4  # how done a table is with one misfit: never moved, or moved
GOES_ON = 0.2  # how much rarer another move is, once the table is done
NEW_GROUP = 0.2  # A group may be begun on a free spot.
FITS = 0.5
SMALLEST = 0.065  # of the table: people do not put smaller things any closer together
_GRID = (np.mgrid[0:32, 0:32].reshape(2, -1).T + 0.5) / 32

Places = Mapping[int, Array]  # as shares of the table's width and height
Fit = Callable[[int, Array, Places], Array]  # an object at (N, 2) places -> (..., N) from 0 to 1


@dataclass(frozen=True, eq=False)
class _Rule:
    """`fit` gives one row for each variant of the rule, such as each line's place and width."""

    fit: Fit
    prior: Array
    anywhere: float = 0.0
    spots: slice = field(default_factory=lambda: slice(None))  # of the grid, that it tells apart


def _region(name: str) -> _Rule:
    depths = np.array([[0.25], [0.36], [0.48]])

    def fit(_: int, at: Array, __: Places) -> Array:
        x, y = at.T
        away = {"left": x, "right": 1 - x, "top": y, "bottom": 1 - y}.get(
            name, 1.45 * np.hypot(x - 0.5, y - 0.5)
        )
        return np.asarray(expit((depths - away) / 0.025))

    return _Rule(fit, np.array([0.3, 0.45, 0.25]))


def _line(axis: int, start: Places) -> _Rule:
    """A line is often begun from an object that is there already."""
    levels, widths = np.mgrid[0.02:0.99:0.005, 0:4].reshape(2, -1, 1)
    widths = 0.006 * 1.8**widths  # from a mouse's aim to a careless hand's
    through = np.exp(-0.5 * ((levels - [at[axis] for at in start.values()]) / widths) ** 2) / widths
    prior = 1 + through.mean(axis=1) / np.sqrt(2 * np.pi)

    def fit(_: int, at: Array, __: Places) -> Array:
        squares = np.minimum(np.square((at[:, axis] - levels) / (1.6 * widths)), 12)
        return np.asarray(np.exp(-0.25 * squares * squares))

    return _Rule(fit, prior / prior.sum(), spots=slice(None, None, 33))  # its diagonal


def _grouping(seen: Seen, attribute: str) -> _Rule | None:
    labels = {number: getattr(thing, attribute).casefold() for number, thing in seen.things.items()}
    kinds = [labels[number] for number in seen.places[-1] if labels[number]]
    if not 1 < len(set(kinds)) < len(kinds) or 3 * len(kinds) < 2 * len(seen.places[-1]):
        return None
    span = np.ptp(seen.table, axis=0)
    sizes = {
        number: max(np.sqrt(np.prod(thing.size)), SMALLEST * span[0])
        for number, thing in seen.things.items()
    }
    reaches = np.array([[0.6], [1.0], [1.6]])

    def fit(number: int, at: Array, places: Places) -> Array:
        """Near its like, and nearer to them than to the others."""
        if not labels[number]:  # An object with no category says nothing either way.
            return np.full((len(reaches), len(at)), 0.6)
        mates, others = [np.full(len(at), 9.0)], [np.full(len(at), 9.0)]
        for other, place in places.items():
            if other != number:
                apart = (
                    np.linalg.norm((at - place) * span, axis=1)
                    / ((sizes[number] + sizes[other]) / 2)
                    - 1
                )
                (mates if labels[other] in ("", labels[number]) else others).append(apart)
        mate, stranger = np.min(mates, axis=0), np.min(others, axis=0)
        if len(mates) == 1:  # One of its kind belongs away from the rest.
            return np.asarray(expit((stranger - 0.5 * reaches) / 0.15))
        return np.asarray(expit((reaches - mate) / 0.15) * expit((stranger - mate + 0.1) / 0.1))

    return _Rule(fit, np.array([0.35, 0.4, 0.25]), NEW_GROUP)


def _rule(seen: Seen, name: Preference) -> _Rule | None:
    if name in GROUPINGS:
        return _grouping(seen, GROUPINGS[name])
    return (
        _line(int(name == "horizontal_line"), _shares(seen, seen.places[0]))
        if "line" in name
        else _region(name)
    )


def _shares(seen: Seen, places: Mapping[int, Point]) -> dict[int, Array]:
    return {
        number: (at - seen.table[0]) / np.ptp(seen.table, axis=0) for number, at in places.items()
    }


def _fits(rule: _Rule, places: Places) -> Array:
    """(variants, objects)."""
    return np.hstack([rule.fit(number, at[None], places) for number, at in places.items()])


def _move_odds(seen: Seen, name: Preference, rule: _Rule, move: Residual) -> Array:
    after = _shares(seen, seen.places[move.step])
    before = after | _shares(seen, {move.source: move.start})
    misfits = 1.12 - (fitted := _fits(rule, before))
    pick = misfits[:, list(before).index(move.source)] / misfits.mean(axis=1)
    fits = rule.fit(move.source, np.vstack([after[move.source], _GRID[rule.spots]]), after)
    put = fits[:, 0] / np.maximum(fits[:, 1:].mean(axis=1), 0.02)
    if move.confirmed and move.target and name in GROUPINGS:
        first, second = (
            getattr(seen.things[n], GROUPINGS[name]) for n in (move.source, move.target)
        )
        put = 0 * put + 12 * (first.casefold() == second.casefold())
    odds: Array = SLIP + (1 - SLIP) * pick * ((1 - rule.anywhere) * put + rule.anywhere)
    return np.asarray(odds * (1 - (1 - GOES_ON) * fitted.prod(axis=1)))


def _log_odds(seen: Seen, name: Preference, rule: _Rule) -> Array:
    """For each variant, with its prior."""
    moves = seen.meant
    total = np.log(rule.prior) + sum(np.log(_move_odds(seen, name, rule, move)) for move in moves)
    if not moves or not seen.places[-1]:
        return np.asarray(total)
    # An object that was put in a wrong place has been counted against the rule already, as a slip.
    moved = np.isin(list(seen.places[-1]), [move.source for move in moves])
    floor = np.where(moved, SLIPPED, OVERLOOKED)
    done = (floor + (1 - floor) * _fits(rule, _shares(seen, seen.places[-1]))).prod(axis=1)
    return np.asarray(total + np.log(STOPS[0] + STOPS[1] * done))


def _rules(seen: Seen) -> Iterator[tuple[Preference, _Rule]]:
    if len(seen.places[-1]) > 0 < len(seen.places[0]):
        yield from ((name, rule) for name in CAPTIONS if (rule := _rule(seen, name)))


def _prior(name: Preference) -> float:
    """The five regions are variants of one idea, so each has less than a grouping or a line."""
    return 0.125 if name in GROUPINGS else 0.1125 if "line" in name else 0.08


def infer(seen: Seen) -> tuple[dict[Preference, float], Preference | None]:
    """The probabilities, and the preference if one is clear."""
    seen = seen.in_play()
    logs = {name: float(logsumexp(_log_odds(seen, name, rule))) for name, rule in _rules(seen)}
    logs = {name: value + np.log((1 - RANDOM) * _prior(name)) for name, value in logs.items()}
    total = logsumexp([*logs.values(), np.log(RANDOM)])
    odds = {name: float(np.exp(logs.get(name, -np.inf) - total)) for name in CAPTIONS}
    second, best = sorted(odds, key=odds.__getitem__)[-2:]
    return odds, best if odds[best] >= max(SURE, LEAD * odds[second]) else None


def settled(seen: Seen, name: Preference) -> frozenset[int]:
    """The objects that are already where the preference wants them.

    The widest reading of a region is for what the operator put there, not for what lay there.
    """
    seen = seen.in_play()
    if not seen.places[-1] or (rule := _rule(seen, name)) is None:
        return frozenset()
    fits = _fits(rule, _shares(seen, seen.places[-1]))
    variant = (_log_odds(seen, name, rule) + 0.01 * fits.sum(axis=1)).argmax()
    put = np.isin(list(seen.places[-1]), [move.source for move in seen.meant])
    strict = variant if name in GROUPINGS or "line" in name else min(variant, 1)
    fine = np.where(put, fits[variant], fits[strict]) > FITS
    return frozenset(compress(seen.places[-1], fine))
