"""From the overhead camera to a tidy table, in physics."""

from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest

from studio.app.job import Job
from studio.app.studio import Studio
from studio.app.tidier import Step, Tidier
from studio.bench.tidying import Conditions, run_trial
from studio.bench.world import world_of
from studio.control.commands import Grip
from studio.core.errors import InputError, MotionError
from studio.core.piece import Tabletop
from studio.core.rect import Rect, turn_between
from studio.knolling.wishes import Wishes
from studio.sim.sundries import Sundry
from tests.helpers import ROOMY_MUG, boxes_on, standing

JOB = Job()
TWO = Rect(0.22, 0.15, 0.5, 0.04, 0.025), Rect(0.12, 0.16, -1.0, 0.03, 0.02)


@pytest.fixture
def widowx():
    with closing(Studio(cell="wx200-table")) as studio:
        yield studio


def prepare(studio, *things, **wishes):
    studio.set_table(JOB, boxes_on(studio.cell.mat, *things))
    tidier = Tidier(studio)
    table, wishes = tidier.look(JOB), Wishes(gap=tidier.fingers(JOB).least_gap, **wishes)
    return tidier, table, tidier.lay_out(JOB, table, wishes)[0], wishes


def true_places(studio):
    return studio.cell.mat.from_world(
        np.array([pose.position for pose in world_of(studio).poses()])
    )


def assert_arranged(studio, layout):
    for target in layout.targets.values():
        assert np.linalg.norm(true_places(studio) - target.centre, axis=1).min() < 0.003


@pytest.mark.parametrize(("cell", "gap"), [("wx200-table", 0.017), ("panda-table", 0.025)])
def test_either_arm_separates_a_tight_block_and_tidies_it(cell, gap):
    block = [
        Rect(0.2 + 0.0381 * (i % 2), 0.12 + 0.0281 * (i // 2), 0, 0.038, 0.028) for i in range(4)
    ]
    with closing(Studio(cell=cell)) as studio:
        tidier, table, layout, wishes = prepare(studio, *block)
        assert wishes.gap == gap
        with pytest.raises(InputError, match=f"gaps of {1000 * gap:.0f} mm"):
            tidier.lay_out(JOB, table, replace(wishes, gap=0.01))
        outcome, table = tidier.run(JOB, table, layout, wishes)
        assert (outcome.actions[0].mode, outcome.left) == ("separate", {})
        assert_arranged(studio, layout)
        assert tidier.run(JOB, table, layout, wishes)[0].actions == ()


def test_depth_gives_heights_and_true_sizes_at_the_edge_of_the_view(widowx):
    low, tall = (
        Sundry("box", Rect(0.16, 0.1, 0.2, 0.045, 0.035), 0.01),
        Sundry("box", Rect(0.29, 0.2, 1.0, 0.04, 0.03), 0.03),
    )
    upper = Sundry("box", Rect(0.165, 0.11, 1.2, 0.03, 0.016), 0.01, base=0.01)
    disc = Sundry("disc", Rect(0.05, 0.05, 0, 0.03, 0.03), 0.012)
    widowx.set_table(JOB, boxes_on(widowx.cell.mat, low, tall, upper, disc))
    table = Tidier(widowx).look(JOB)
    assert (len(table.pieces), table.fixed) == (4, ())
    for thing in (low, tall, upper, disc):
        piece = min(table.pieces, key=lambda p: np.linalg.norm(p.rect.centre - thing.rect.centre))
        assert np.abs(np.subtract(piece.rect, thing.rect)[[0, 1, 3, 4]]).max() < 0.001
        assert thing is disc or abs(turn_between(piece.rect.yaw, thing.rect.yaw)) < np.radians(2)
        assert (piece.form, piece.base, piece.height) == (
            thing.form,
            pytest.approx(thing.base, abs=0.001),
            pytest.approx(thing.height, abs=0.001),
        )


def test_what_is_too_wide_is_swept_aside_and_what_is_tall_or_excluded_is_left(widowx):
    wide, tower = (
        Rect(0.045, 0.045, 0.1, 0.066, 0.06),
        Sundry("box", Rect(0.27, 0.05, 0, 0.04, 0.04), 0.09),
    )
    tidier, table, _, wishes = prepare(widowx, wide, tower, *TWO)
    assert len(table.fixed) == 1
    assert ["too wide" in why for why in tidier.unholdable(JOB, table).values()] == [True]
    spared = min(table.pieces, key=lambda piece: piece.rect.length)
    wishes = replace(wishes, excluded=frozenset({spared.name}))
    layout, before = tidier.lay_out(JOB, table, wishes)[0], true_places(widowx)
    outcome, _ = tidier.run(JOB, table, layout, wishes)
    assert (outcome.actions[0].mode, outcome.left) == ("sweep", {})
    assert_arranged(widowx, layout)
    assert np.abs(true_places(widowx) - before)[[1, 3]].max() < 5e-4


def test_looking_again_corrects_an_inaccurate_arm(widowx, monkeypatch):
    monkeypatch.setattr("studio.bench.tidying.OBJECTS", 3)
    trial = run_trial(widowx, Conditions(inaccurate=True), 1, 0)
    assert trial.failure == ""
    assert trial.modes["place"] > 3


def test_a_missed_grasp_is_tried_again(widowx):
    tidier, table, layout, wishes = prepare(widowx, TWO[0])
    world, steps = world_of(widowx), []

    def take_it_away(item):
        if isinstance(item, Step) and not steps:
            world.reset(boxes_on(widowx.cell.mat, TWO[0].at((0.12, 0.16))))
        steps.extend([item] * isinstance(item, Step))

    outcome, _ = tidier.run(Job(take_it_away), table, layout, wishes)
    assert (len(steps), outcome.left) == (2, {})
    assert_arranged(widowx, layout)


@pytest.mark.parametrize("during", ["Approach", "Carry"])
def test_stop_ends_the_job_and_parking_loses_nothing(widowx, during):
    tidier, table, layout, wishes = prepare(widowx, *TWO)
    ticks = []

    def stop(report):
        ticks.extend([0] * (report.status.step == during))
        if len(ticks) == 45 and not widowx.control.stops:
            widowx.control.stop()

    widowx.control.listeners.append(stop)
    with pytest.raises(MotionError, match="Stop"):
        tidier.run(JOB, table, layout, wishes)
    widowx.resume(JOB)
    held = widowx.report(JOB).status
    widowx.pause(JOB, 0.5)
    assert np.abs(widowx.report(JOB).status.joints - held.joints).max() < 0.005
    assert (held.grip is Grip.HOLDING) == (during == "Carry")
    with pytest.raises(MotionError, match="Look again"):
        tidier.run(JOB, table, layout, wishes)
    tidier.park(JOB)
    outcome, _ = tidier.run(JOB, tidier.look(JOB, table.pieces), layout, wishes)
    assert len(outcome.actions) == (1 if during == "Carry" else 2)
    assert_arranged(widowx, layout)


def test_stop_between_two_moves_ends_the_job_even_after_resume(widowx):
    tidier, table, layout, wishes = prepare(widowx, *TWO)

    def stop_and_resume(item):
        if isinstance(item, Tabletop):
            widowx.control.stop()
            widowx.resume(JOB)

    with pytest.raises(MotionError, match="Stop"):
        tidier.run(Job(stop_and_resume), table, layout, wishes)
    assert np.abs(widowx.report(JOB).status.joints - widowx.robot.home).max() < 0.005


def test_a_corrected_outline_outlasts_the_next_look(widowx):
    tidier, table, _, _ = prepare(widowx, TWO[0])
    drawn = replace(table.pieces[0], name="mine", rect=TWO[0].grown(0.001), corrected=True)
    (piece,) = tidier.look(JOB, [drawn]).pieces
    assert (piece.name, piece.rect[3:]) == ("mine", drawn.rect[3:])


def test_a_mug_is_an_obstacle_and_no_piece(studio):
    studio.set_table(
        JOB, [standing("mug", ROOMY_MUG), *boxes_on(studio.cell.mat, TWO[0].at((0.3, 0.25)))]
    )
    table = Tidier(studio).look(JOB)
    assert len(table.pieces) == 1
    assert max(rect.width for rect in table.fixed) > 0.06
