"""The controller's choices, on tables where every move goes as meant."""

from dataclasses import replace

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from studio.app.job import Job
from studio.core.fingers import Fingers
from studio.core.piece import Piece, Tabletop
from studio.core.rect import Rect, axes, gaps
from studio.knolling.aim import Aim
from studio.knolling.controller import TRIES, Controller
from studio.sim.sundries import box, scatter

FINGERS = Fingers(0.012, 0.026, 0.008, 0.052, 0.015, 0.038)
SIZE = np.array([0.32, 0.23])


def at(x, y, length=0.03, width=0.03):
    return Rect(x, y, 0, length, width)


def table_of(rects, **fields):
    return Tabletop(tuple(Piece(name, rect, 0.015) for name, rect in rects.items()), SIZE, **fields)


def foresee(table, targets, **options):
    return Job().drain(Controller(targets, FINGERS, **options).forecast(table))


def moves(outcome):
    return [(action.mode, action.name) for action in outcome.actions]


def test_a_blocker_goes_first_and_what_is_in_place_stays():
    table = table_of({"a": at(0.2, 0.1), "b": at(0.1, 0.1), "c": at(0.0305, 0.2)})
    outcome = foresee(table, {"a": at(0.1, 0.1), "b": at(0.03, 0.03), "c": at(0.03, 0.2)})
    assert moves(outcome) == [("place", "b"), ("place", "a")]
    assert set(outcome.placed) == {"a", "b", "c"}


def test_a_cycle_is_broken_by_parking_one():
    a, b = at(0.1, 0.1), at(0.2, 0.1)
    outcome = foresee(table_of({"a": a, "b": b}), {"a": b, "b": a})
    assert [mode for mode, _ in moves(outcome)] == ["park", "place", "place"]


def test_only_sweeping_clears_what_is_too_wide_to_hold():
    table, targets = (
        table_of({"a": at(0.25, 0.05), "big": at(0.1, 0.1, 0.07, 0.06)}),
        {"a": at(0.1, 0.1)},
    )
    assert moves(foresee(table, targets)) == [("sweep", "big"), ("place", "a")]
    assert foresee(table, targets, modes=frozenset(TRIES) - {"sweep"}).left == {
        "a": "big is in its place"
    }
    assert not foresee(table, targets, untouchable=frozenset({"big"})).actions


def test_only_separation_frees_a_tight_block():
    table = table_of(
        {f"p{i}": at(0.2 + 0.0301 * (i % 2), 0.1 + 0.0301 * (i // 2)) for i in range(4)}
    )
    targets = {f"p{i}": at(0.02, 0.02 + 0.05 * i) for i in range(4)}
    outcome = foresee(table, targets)
    assert (outcome.actions[0].mode, outcome.left) == ("separate", {})
    stuck = foresee(table, targets, modes=frozenset(TRIES) - {"separate"})
    assert set(stuck.left.values()) == {"there is no room for the fingers round it"}


def test_the_top_of_a_stack_goes_first():
    pieces = Piece("low", at(0.2, 0.1), 0.01), Piece("high", at(0.205, 0.1), 0.02, 0.01)
    outcome = foresee(Tabletop(pieces, SIZE), {"low": at(0.03, 0.03), "high": at(0.03, 0.1)})
    assert moves(outcome) == [("place", "high"), ("place", "low")]


def test_tries_are_bounded_when_nothing_ever_moves():
    table, job = table_of({"a": at(0.2, 0.1)}), Controller({"a": at(0.03, 0.03)}, FINGERS)
    while action := next(job.options(table), None):
        job.done.append(action)
    assert len(job.done) == TRIES["place"]
    assert "4 tries" in job.outcome(table).left["a"]


@settings(max_examples=12)
@given(st.integers(0, 2**16))
def test_no_move_puts_one_thing_on_another_or_goes_near_what_is_fixed(seed):
    rng = np.random.default_rng(seed)
    first, *things = scatter([box(rng) for _ in range(8)], SIZE, rng, touching=0.6)
    table = table_of({f"p{i}": thing.rect for i, thing in enumerate(things)}, fixed=(first.rect,))
    targets = {
        p.name: p.rect.at((0.03 + 0.07 * (i % 4), 0.03 + 0.06 * (i // 4)), 0)
        for i, p in enumerate(table.pieces)
    }
    outcome = foresee(table, targets)
    assert set(outcome.placed) | set(outcome.left) == set(targets)
    for action in outcome.actions:
        table = replace(table, pieces=action.after(table.pieces))
        others = [first.rect, *(p.rect for p in table.pieces if p.name != action.name)]
        if action.stroke:
            assert gaps(action.stroke.swath, first.rect) > 0.003
        else:
            assert gaps(action.ends[action.name], others).min() > 0.005


def test_the_aim_learns_an_arms_error_from_where_things_land():
    aim, rng = Aim(SIZE), np.random.default_rng(0)

    def off(rect):
        return np.array([0.006, -0.003]) + 0.01 * rect.centre[::-1] - aim.error(rect.centre)

    for _ in range(8):
        start, meant = (
            Rect(*rng.uniform(0, SIZE), rng.uniform(0, 3), 0.03, 0.02) for _ in range(2)
        )
        landed = meant.centre + off(meant) - axes(meant)[0] * (axes(start)[0] @ off(start))
        aim.learn(start, meant, meant.at(landed), axis=1)
    assert np.linalg.norm(off(at(0.15, 0.1))) < 0.0005
    before = aim.error(SIZE / 2)
    aim.learn(start, meant, meant.at(meant.centre + 0.05), axis=1)  # It was dropped.
    assert np.array_equal(aim.error(SIZE / 2), before)
