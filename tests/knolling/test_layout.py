from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from studio.app.tidy_compute import layout_model
from studio.core.errors import InputError
from studio.core.piece import Piece, Tabletop
from studio.core.rect import Rect, bounds, gaps
from studio.knolling.layout import lay_out
from studio.knolling.rows import clear_limit, pack, square_limit
from studio.knolling.snap import snap
from studio.knolling.training import MODELS, box_sizes, train
from studio.knolling.wishes import ORDERS, Wishes

TABLE = np.array([0.3, 0.34])
side = st.floats(0.004, 0.12)
size_lists = st.lists(st.tuples(side, side), min_size=1, max_size=30)


def table_of(sizes, size=TABLE, **fields):
    pieces = (Piece(f"p{i}", Rect(0.15, 0.15, 0, *each)) for i, each in enumerate(sizes))
    return Tabletop(tuple(pieces), size, **fields)


def boxes(count, seed=0):
    return table_of(box_sizes(np.random.default_rng(seed), 1, count)[0])


def best(table, **wishes):
    return lay_out(layout_model(), table, Wishes(**wishes))[0]


def assert_sound(layout, gap, low=(0, 0), high=TABLE):
    rects = list(layout.targets.values())
    assert all(gaps(a, b) >= gap - 1e-8 for a, b in combinations(rects, 2))
    assert (bounds(rects) >= np.subtract(low, 1e-8)).all()
    assert (bounds(rects) <= np.add(high, 1e-8)).all()


@given(size_lists, st.floats(0, 0.03), st.sampled_from(list(ORDERS)), st.floats(0, 1))
def test_no_layout_overlaps_or_leaves_the_table(sizes, gap, order, variety):
    table = table_of(sizes, np.array([0.95, 0.95]))  # room for a grid of the largest
    for layout in lay_out(layout_model(), table, Wishes(order, gap, variety)):
        assert set(layout.targets) == {piece.name for piece in table.pieces}
        assert all(layout.targets[p.name][3:] == p.rect[3:] for p in table.pieces)
        assert_sound(layout, gap, high=table.size)


@given(size_lists, st.integers(0, 2**16))
def test_the_snap_is_sound_whatever_the_model_says(sizes, seed):
    rng, sizes, room = np.random.default_rng(seed), np.array(sizes), np.array([0.4, 5])
    corners = rng.uniform(0, 0.3, (3, 2))
    taken = np.stack([corners, corners + rng.uniform(0.01, 0.1, (3, 2))], axis=1)
    near = snap(sizes, rng.random(len(sizes)) < 0.3, room, taken)
    rects = [Rect.between(low, low + size) for low, size in zip(near, sizes, strict=True)]
    assert all(gaps(a, b) > -1e-8 for a, b in combinations(rects, 2))
    assert all(gaps(a, Rect.between(*box)) > -1e-8 for a in rects for box in taken)
    assert (near + sizes <= room + 1e-8).all()


@given(size_lists)
def test_a_cleared_limit_keeps_the_teachers_layout(sizes):
    sizes = np.array(sizes)
    limit = float(square_limit(sizes))
    assert np.array_equal(pack(sizes, clear_limit(sizes, limit)), pack(sizes, limit))


def test_rows_are_flush_and_gaps_exact():
    lows, highs = bounds(list(best(boxes(10)).targets.values())).swapaxes(0, 1)
    same_row = np.isclose(lows[1:, 1], lows[:-1, 1])
    assert 1 <= (~same_row).sum() <= 4
    assert np.allclose((lows[1:, 0] - highs[:-1, 0])[same_row], 0.015)
    assert np.allclose(lows[1:, 0][~same_row], 0)


def test_the_shipped_model_follows_its_teacher_unaided():
    sizes = box_sizes(np.random.default_rng(5), 200, 10) + 0.015
    limits = square_limit(sizes)[:, None, None]
    raw = layout_model().place(torch.from_numpy(sizes / limits).float()).numpy() * limits
    assert np.linalg.norm(raw - pack(sizes, limits[:, 0, 0]), axis=-1).mean() < 0.003
    assert best(boxes(10)).snapped < 0.002


def test_the_model_decides_the_rows():
    class OneColumn:
        def place(self, sizes, temperature):
            return torch.zeros_like(sizes)

    layout = lay_out(OneColumn(), boxes(4), Wishes())[0]
    assert np.allclose(bounds(list(layout.targets.values()))[:, 0, 0], 0)


def test_temperature_varies_the_samples():
    sizes = torch.full((2, 6, 2), 0.3)
    assert torch.allclose(*layout_model().place(sizes), atol=1e-5)
    assert not torch.allclose(*layout_model().place(sizes, 1.0), atol=1e-4)


def test_compact_is_smallest_and_not_oblong():
    areas = {
        order: sum(best(boxes(10, s), order=order).extent.prod() for s in range(4))
        for order in ("compact", "own")
    }
    assert areas["compact"] < 0.93 * areas["own"]
    assert all(max(e := best(boxes(10, seed)).extent) <= 2 * min(e) for seed in range(4))


def test_the_order_sets_the_style():
    looks = [((200, 0, 0), "b"), ((0, 0, 200), "A"), ((210, 20, 10), "a"), ((10, 30, 220), "B")]
    table = table_of([(0.03, 0.02), (0.05, 0.04), (0.04, 0.01), (0.045, 0.03)])
    pieces = [
        replace(p, colour=c, category=k) for p, (c, k) in zip(table.pieces, looks, strict=True)
    ]
    expected = {
        "large-first": "1302",
        "small-first": "2031",
        "color": "0213",
        "category": "1230",
        "own": "0123",
    }
    for order, digits in expected.items():
        layout = best(replace(table, pieces=tuple(pieces)), order=order)
        reading = sorted(
            layout.targets, key=lambda n: tuple(bounds(layout.targets[n])[0, ::-1].round(6))
        )
        assert "".join(name[1] for name in reading) == digits
    assert next(iter(best(table, order="aspect-ratio").targets)) == "p2"


def test_the_rest_reflows_round_pins_exclusions_and_obstacles():
    mug, pin, region = (
        Rect(0.1, 0.06, 0.4, 0.05, 0.05),
        Rect(0.17, 0.09, 0, 0, 0),
        Rect.between((0.05, 0.03), (0.28, 0.33)),
    )
    table = replace(boxes(10), fixed=(mug,))
    layout = best(
        table, pinned={"p0": pin}, excluded=frozenset({"p1"}), turned={"p2": True}, region=region
    )
    assert layout.targets["p0"][:3] == pin[:3]
    assert "p1" not in layout.targets
    assert layout.targets["p2"].yaw == pytest.approx(np.pi / 2)
    assert_sound(layout, 0.015, *bounds(region))
    assert (
        min(gaps(rect, [mug, table.pieces[1].rect]).min() for rect in layout.targets.values())
        > 0.015 - 1e-8
    )


def test_what_just_fits_is_fitted():
    layout = best(
        table_of([(0.04, 0.04)] * 9 + [(0.04, 0.15)], np.array([0.15, 0.205])), order="own"
    )
    assert_sound(layout, 0.015, high=(0.15, 0.205))


@pytest.mark.parametrize(
    ("sizes", "wishes", "cause"),
    [
        ([(0.1, 0.1)] * 12, {}, "do not fit in 300 × 340 mm"),
        ([(0.4, 0.02)], {}, "p0.*does not fit"),
        ([(0.01, 0.01)] * 31, {}, "too many objects: 31"),
        ([], {}, "no objects"),
        (
            [(0.03, 0.03)] * 2,
            {"pinned": dict.fromkeys(["p0", "p1"], Rect(0.1, 0.1, 0, 0, 0))},
            "closer",
        ),
    ],
)
def test_what_cannot_be_laid_out_says_why(sizes, wishes, cause):
    with pytest.raises(InputError, match=cause):
        best(table_of(sizes), **wishes)


def test_the_models_are_of_equal_size_and_learn(monkeypatch):
    monkeypatch.setattr("studio.knolling.training.OPTIMISED", 1)
    monkeypatch.setattr("studio.knolling.training.REPORT_EVERY", 20)
    counts = [sum(p.numel() for p in make().parameters()) for make in MODELS.values()]
    assert max(counts) < 1.02 * min(counts)
    for kind in ("no-pretraining", "lstm", "mlp"):
        torch.manual_seed(0)
        first, last = (float(line.split()[-1]) for line in train(MODELS[kind](), kind, 40, 0))
        assert last < first
