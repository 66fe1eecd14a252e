"""A table for all three methods, in physics."""

import numpy as np
import pytest

import studio as api
from studio.app.job import Job
from studio.app.playback import Playback
from studio.app.preferrer import left_over
from studio.app.stower import Stower
from studio.app.tidier import Tidier
from studio.bench import mixed
from studio.bench.world import world_of
from studio.core.rect import Rect
from studio.knolling.wishes import Layout, Wishes
from studio.project.folder import Project
from studio.project.starter import STARTER
from studio.sim.mixed import mixed_table
from studio.sim.sundries import Sundry
from tests.helpers import ROOMY_MUG, boxes_on, standing

JOB = Job()


def test_two_mugs_share_the_rack_and_a_bowl_and_a_bottle_the_shelf(studio, monkeypatch):
    boxes = Rect(0.25, 0.2, 0.5, 0.04, 0.025), Rect(0.17, 0.26, 1.0, 0.03, 0.02)
    items = [
        standing("mug", ROOMY_MUG, 0.3, 0.27),
        standing("mug", 1, 0.3, -0.2, 2),
        standing("bowl", 3, 0.38, 0.0),
        standing("bottle", 1, 0.44, 0.2),
        *boxes_on(studio.cell.mat, *boxes),
    ]
    monkeypatch.setattr(mixed, "mixed_table", lambda *_: items)
    monkeypatch.setattr(mixed, "MOST_MOVES", 1)
    trial = mixed.run_trial(studio, Project(STARTER).skills(), 0, 0)
    assert [ending.failure for ending in trial.endings] == [""] * 6
    assert (len(trial.verdicts), left_over(trial.verdicts)) == (6, {})


def test_the_sample_scene_has_every_kind_and_nothing_touches(cell):
    items = mixed_table(cell, np.random.default_rng(0))
    assert {item.shape.name.split()[0] for item in items} == {"box", "mug", "bowl", "bottle"}
    for index, a in enumerate(items):
        for b in items[:index]:
            apart = np.linalg.norm(a.pose.position - b.pose.position)
            assert apart > a.shape.radius + b.shape.radius + 0.011


def test_an_unsure_skill_is_executed_only_if_it_was_chosen_in_the_preview(studio, mug_skill):
    stower, verdicts = Stower(studio), {}
    studio.set_table(JOB, [standing("cup", ROOMY_MUG)])
    (cup,) = (unsure := stower.preview(JOB, [mug_skill])).wares
    assert (cup.skill, unsure.leaving) == (None, [])
    (cup,) = stower.preview(JOB, [mug_skill], unsure, {cup.name: mug_skill}).wares
    assert (cup.skill, cup.is_doubtful) == (mug_skill, True)

    studio.set_table(JOB, [standing("mug", ROOMY_MUG)])
    stowage = stower.preview(JOB, [mug_skill])
    studio.set_table(JOB, [standing("cup", ROOMY_MUG)])  # swapped, after the preview
    epoch = studio.epoch
    stower.run(JOB, stowage, verdicts)
    assert "unsure" in verdicts[stowage.leaving[0].name].message
    assert studio.epoch == epoch


def test_a_script_changes_a_skill_and_gets_one_run_with_a_verdict_on_each_object(
    tmp_path, monkeypatch
):
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path))
    with api.open() as bench:
        studio = bench._studio
        boxes = Rect(0.03, 0.1, 0, 0.04, 0.025), Rect(0.03, 0.2, 0, 0.03, 0.02)
        kitchenware = standing("bottle", 1, 0.33, 0.3), standing("mug", ROOMY_MUG, 0.22, -0.27)
        studio.set_table(JOB, [*kitchenware, *boxes_on(studio.cell.mat, *boxes)])
        stowage = bench.stow()
        names = {ware.skill.record.name: ware.name for ware in stowage.leaving}
        with pytest.raises(api.InputError, match="no object 'Z'"):
            bench.stow(stowage, {"Z": None})
        stowage = bench.stow(stowage, {names["mug-on-rack"]: None})
        inferred = bench.infer_preference([bench.survey(any_shape=True)] * 2, stowage)
        result = bench.execute(bench.arrange(inferred, "left"))
        assert (result.outcome, len(result.objects)) == ("worked", 4), result.message
        assert "on the shelf" in result.objects[names["bottle-on-shelf"]].message
        bottle, mug, *_ = world_of(studio).poses()
        assert (bottle.position[2], mug.position[2]) == pytest.approx((0.14, 0), abs=0.004)
        (run,) = bench.project.runs()
        Playback(run).close()
        assert (run.folder, len(run.record.demos)) == (result.run, 10)


def test_the_hand_keeps_clear_of_a_bottle_that_the_overhead_camera_cannot_see(studio):
    box = Sundry("box", Rect(0.17, 0.15, np.pi / 2, 0.085, 0.03), 0.02)
    bottle = standing("bottle", 1, 0.52, 0.27)
    studio.set_table(JOB, [bottle, *boxes_on(studio.cell.mat, box)])
    table = (tidier := Tidier(studio, lumps=True)).look(JOB)
    ((piece,), fixed) = table.pieces, table.fixed
    outcome, _ = tidier.run(
        JOB, table, Layout({piece.name: piece.rect.at((0.325, 0.15))}), Wishes()
    )
    assert (fixed, outcome.actions) == ((), ())
    assert "something tall" in outcome.left[piece.name]
