"""Showing a preference and having the table finished, in physics."""

from contextlib import closing
from itertools import combinations

import numpy as np
import pytest

from studio.app.job import Job
from studio.app.marks import numbered, table_in
from studio.app.preferrer import Preferrer, left_over
from studio.app.studio import Studio
from studio.bench.world import world_of
from studio.core.errors import InputError
from studio.core.preference import Corrections, Label
from studio.core.rect import Rect, bounds, gaps
from studio.knolling.wishes import Layout
from studio.sim.props import set_scene
from studio.sim.sundries import Sundry
from studio.vpi.reading import CAPTIONS, Picture
from tests.helpers import ROOMY_MUG, boxes_on, standing
from tests.vpi.drawings import BLUE, BY_COLOUR, GREEN, RED, pictures_of

JOB = Job()


def first_look(studio, items):
    studio.set_table(JOB, items)
    preferrer = Preferrer(studio)
    table = preferrer.tidier.look(JOB)
    seen = preferrer.read(JOB, [Picture(table.picture)], Corrections()).seen
    return preferrer, numbered(table, seen), seen


def true_places(studio):
    return studio.cell.mat.from_world(
        np.array([pose.position for pose in world_of(studio).poses()])
    )


@pytest.mark.parametrize("preference", CAPTIONS)
def test_each_preference_has_a_layout_that_follows_it(studio, preference):
    preferrer, pictures = Preferrer(studio), pictures_of(BY_COLOUR[:1])
    looks = ("red", RED, "a"), ("green", GREEN, "b"), ("blue", BLUE, "a")
    labels = [
        Label(name, form, rgb, kind) for name, rgb, kind in looks for form in ("circle", "triangle")
    ]
    seen = preferrer.read(JOB, pictures, Corrections(), labels).seen
    table = table_in(pictures[-1], seen)
    targets = preferrer.arrange(JOB, table, seen, preference).targets
    assert len(targets) == 6
    assert all(gaps(a, b) > 0 for a, b in combinations(targets.values(), 2))
    assert (bounds(list(targets.values())) > -1e-6).all()
    x, y = (np.array([rect.centre for rect in targets.values()]) / table.size).T
    spread = {
        "left": x,
        "right": 1 - x,
        "top": y,
        "bottom": 1 - y,
        "center": 1.5 * np.hypot(x - 0.5, y - 0.5),
        "horizontal_line": 5 * np.ptp(y),
        "vertical_line": 5 * np.ptp(x),
    }
    if preference in spread:
        assert np.max(spread[preference]) < 0.5
        return
    attribute = {"same_color": "colour"}.get(preference, preference[5:])
    for name, rect in targets.items():
        nearest = min(set(targets) - {name}, key=lambda other: gaps(rect, targets[other]))
        assert getattr(seen.things[int(name)], attribute) == getattr(
            seen.things[int(nearest)], attribute
        )


def test_a_line_ends_straight_through_what_the_operator_put_in_it(studio):
    start = [(80, 60), (200, 420), (320, 260), (440, 226), (560, 60), (100, 420)]
    preferrer, pictures = Preferrer(studio), pictures_of([(0, (70, 240)), (1, (190, 243))], start)
    seen = preferrer.read(JOB, pictures, Corrections()).seen
    table = table_in(pictures[-1], seen)
    targets = preferrer.arrange(JOB, table, seen, "horizontal_line").targets
    assert np.ptp([rect.y for rect in targets.values()]) < 0.007
    for name in (str(move.source) for move in seen.residuals):
        assert targets[name].centre == pytest.approx(table.named(name).rect.centre)


@pytest.mark.parametrize(
    ("cell", "scene", "preference"),
    [("wx200-table", "polygon", "same_shape"), ("panda-table", "household", "left")],
)
def test_a_named_preference_is_carried_out_on_a_new_table(cell, scene, preference):
    with closing(Studio(cell=cell)) as studio:
        preferrer, table, seen = first_look(
            studio, set_scene(scene, studio.cell.mat, np.random.default_rng(1))
        )
        assert len(table.pieces) == len(studio.items)
        layout = preferrer.arrange(JOB, table, seen, preference)
        verdicts, _ = preferrer.finish(JOB, table, layout)
        assert (len(verdicts), left_over(verdicts)) == (len(table.pieces), {})
        for target in layout.targets.values():
            assert np.linalg.norm(true_places(studio) - target.centre, axis=1).min() < 0.011


def test_a_mug_is_moved_by_its_skill_and_a_slab_is_left_to_the_hand(studio, mug_skill):
    slab = Sundry("box", Rect(0.28, 0.07, 0, 0.1, 0.095), 0.02)
    items = [standing("mug", ROOMY_MUG, 0.52, -0.08), *boxes_on(studio.cell.mat, slab)]
    studio.set_table(JOB, items)
    preferrer, before = Preferrer(studio), true_places(studio)
    table = preferrer.tidier.look(JOB)
    slab, mug = sorted(table.pieces, key=lambda piece: piece.top)
    layout = Layout(
        {
            p.name: p.rect.at(p.rect.centre + shift)
            for p, shift in ((mug, (0, 0.08)), (slab, (0, 0.15)))
        }
    )
    verdicts, table = preferrer.finish(JOB, table, layout, [mug_skill])
    assert list(left := left_over(verdicts)) == [slab.name]
    assert "too wide" in left[slab.name]
    assert true_places(studio) - before == pytest.approx(np.array([(0, 0.08), (0, 0)]), abs=0.01)
    with pytest.raises(InputError, match="no room"):
        preferrer.move(JOB, table, slab.name, np.array([1.0, 1.0]))
