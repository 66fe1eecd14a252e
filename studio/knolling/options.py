"""The moves that each of the controller's modes offers, best first."""

from collections.abc import Iterator, Sequence

import numpy as np

from studio.core.arrays import Array, Mask
from studio.core.rect import Rect, axes, gaps, passage, stack, turn_between
from studio.knolling.moves import NEARLY, Action, Mode, miss
from studio.knolling.pushing import LANDING, Stroke, pushed, slack, starts
from studio.knolling.situation import Situation

SHORT_SWEEP = 0.03
PER_METRE = 8  # what a stroke's length costs, against clearing one target or freeing one piece


def places(now: Situation, order: Sequence[str], doubt: float, harmless: bool) -> list[Action]:
    """Straight to a free target. Those in others' way go first, and while the hand may be off by
    `doubt`, those that leave it the most slack. A `harmless` one walls no other piece in."""
    ranked = []
    for (index, grip), blockers in now.blockers.items():
        if not blockers.any() and now.walls_in(index) != harmless:
            piece, goal = now.pieces[index], now.goals[index]
            rank = (
                miss(piece, goal) > NEARLY,  # Put a near miss right before it has neighbours.
                -min(grip.slack, doubt),
                now.trespass[now.waiting.index(index)].sum() - now.trespass[:, index].sum(),
                order.index(piece.name),
            )
            ranked.append((rank, Action("place", piece.name, piece.rect, {piece.name: goal}, grip)))
    return [action for _, action in sorted(ranked, key=lambda entry: entry[0])]


def parkings(now: Situation) -> Iterator[Action]:
    """Take a piece out of a cycle of blocked targets, or away from a crowded neighbour."""
    worth = np.zeros(len(now.rects))
    for blockers in now.blockers.values():
        worth += blockers / max(blockers.sum(), 1) ** 2
    for index in now.crowded:
        worth += 0.3 * (gaps(now.rects[index], now.rects) < now.fingers.least_gap)
    for index in sorted(now.waiting, key=lambda i: -worth[i] - 0.1 * now.trespass[:, i].sum()):
        if worth[index] and (spot := now.parking_spot(index)):
            piece = now.pieces[index]
            yield Action("park", piece.name, piece.rect, {piece.name: spot}, now.grips[index][0])


def sweeps(now: Situation, among: Mask, short: bool, loose: Mask) -> list[Action]:
    """Push a blocker, one `among` those, off a target. Only `loose` pieces may move.

    A `short` sweep is quicker than parking: it takes the blocker off all targets within
    `SHORT_SWEEP`, and crowds nothing.
    """
    found, room = [], now.fingers.least_gap
    blocking = loose & among & np.any([*now.blockers.values(), 0 * now.loose], axis=0)
    before = now.crowding(now.rects) if blocking.any() else 0.0
    for index in np.flatnonzero(blocking).tolist():
        goals = stack([goal.grown(room) for other, goal in now.goals.items() if other != index])
        for start in starts(index, now.rects, now.fingers, tracing=False):
            ways = passage(now.rects[index], goals, axes(start)[0])[1]
            if not len(ways := ways[ways < (SHORT_SWEEP if short else np.inf)]):
                continue
            slacks = slack(start, now.rects)
            for way in ways.tolist():
                stroke = Stroke(start, float(slacks[index] + way + 0.002))
                if (after := pushed(stroke, now.rects, slacks, loose, now.size)) is None:
                    continue
                still = now.trespassers(after)
                gain = now.trespass.sum() - still.sum()
                if gain <= 0 or (short and still[:, index].any()):
                    continue
                crowds = now.crowding(after) - before
                if not (short and crowds > 0):
                    found.append(
                        (
                            PER_METRE * way + _slant(start, now.rects[index]) + crowds - gain,
                            _push(now, "sweep", index, stroke, after),
                        )
                    )
    return [action for _, action in sorted(found, key=lambda entry: entry[0])]


def separations(now: Situation, loose: Mask) -> list[Action]:
    """Run along a crowded piece's side, or push it or a neighbour, until the fingers have room."""
    if not now.crowded:
        return []
    found, before = [], now.crowding(now.rects)
    beside = gaps(now.rects[now.crowded][:, None], now.rects).min(axis=0) < now.fingers.least_gap
    for index in np.flatnonzero(beside & loose).tolist():
        for start in starts(index, now.rects, now.fingers, tracing=True):
            slacks, slant = slack(start, now.rects), _slant(start, now.rects[index])
            for way in (0.015, 0.03, 0.05, 0.075) if slacks.min() < 0.1 else ():
                stroke = Stroke(start, float(slacks.min() + way))
                after = pushed(stroke, now.rects, slacks, loose, now.size)
                if after is not None and (gain := before - now.crowding(after)) > 0.05:
                    found.append(
                        (
                            PER_METRE * way + slant - gain,
                            _push(now, "separate", index, stroke, after),
                        )
                    )
    return [action for _, action in sorted(found, key=lambda entry: entry[0])]


def _slant(start: Rect, rect: Array) -> float:
    """A cost for pushing on a corner, which turns the piece and is harder to foresee."""
    return abs(turn_between(start.yaw, rect[2], np.pi / 2))


def _push(now: Situation, mode: Mode, index: int, stroke: Stroke, after: Array) -> Action:
    brushed = gaps(stroke.swath, now.rects) < LANDING
    moved = np.flatnonzero((after != now.rects).any(axis=1) | brushed)
    ends = {now.pieces[i].name: Rect(*after[i].tolist()) for i in moved}
    return Action(mode, now.pieces[index].name, now.pieces[index].rect, ends, stroke=stroke)
