from contextlib import closing
from dataclasses import replace

import pytest

from studio.app.job import Job
from studio.app.parallel import Pool
from studio.app.skills import recipe_of
from studio.bench.demonstrator import teach
from studio.bench.ndf import Series, bench_ndf
from studio.bench.ndf_trial import Conditions
from studio.bench.tasks import TASKS, Truth
from studio.bench.world import world_of
from studio.core.pose import Pose
from studio.core.workcell import load_workcell
from studio.ndf.solution import placements
from studio.project.folder import Project
from studio.sim.procedural import generate
from studio.sim.truth import find_loop
from tests.helpers import ROOMY_MUG, standing

TASK = TASKS["mug-on-rack"]


def bench(skill, trials=2, **conditions):
    series = Series(TASK, trials, 0, Conditions(**conditions), None, Pool(1), lambda _: None)
    return bench_ndf(series, recipe_of(load_workcell(), skill))


def test_scripted_demos_make_a_skill_that_scores(tmp_path):
    with closing(Project(tmp_path, writable=True)) as project:
        list(teach(project, TASK, 2))
        figures = bench(project.skill(TASK.name))
    assert (figures["demos"], figures["paper_metric"], figures["executed"]) == (2, 1, 1)


def test_a_wrongly_taught_skill_scores_nothing(mug_skill):
    beside_the_handle = Pose.of((0, 0, 0.07))
    stored = tuple(
        replace(s, demo=replace(s.demo, anchor=s.demo.anchor @ beside_the_handle))
        for s in mug_skill.stored
    )
    figures = bench(replace(mug_skill, stored=stored))
    assert (figures["paper_metric"], figures["executed"]) == (0, 0)
    assert sum(figures["failures"]["executed"].values()) == 2


@pytest.mark.parametrize("by_the_handle", [True, False])
def test_a_mug_with_the_peg_in_its_mouth_does_not_count_as_hung(studio, cell, by_the_handle):
    item, rack = standing("mug", ROOMY_MUG), cell.fixtures["rack"]
    mouth = Pose.from_axes((0, 0, 0.07), (0, 0, -1), (1, 0, 0))
    anchor = find_loop(item.shape.mesh).frame if by_the_handle else mouth
    motion = min(
        placements(rack, anchor),
        key=lambda option: option.cost + (option.motion.rotation[2, 2] > 0),
    ).motion
    studio.set_table(Job(), [replace(item, pose=motion)])
    studio.pause(Job(), 2)
    assert studio.report(Job()).poses[0].position[2] > 0.1
    assert Truth(TASK, item.shape, 0.08).is_done(world_of(studio), rack) is by_the_handle


def test_only_an_object_that_cannot_hang_is_excluded():
    assert Truth(TASK, generate("cup", 0), 0.08).exclusion()
    assert not Truth(TASK, generate("mug", ROOMY_MUG), 0.08).exclusion()


def test_a_floating_mug_is_taken_from_the_air_and_hung_through_stereo_noise(mug_skill):
    figures = bench(mug_skill, 1, poses="floating", sensor="stereo", execute=False)
    assert (figures["paper_metric"], figures["executed"]) == (1, None)


def test_only_a_wide_bowl_upside_down_offers_no_grasp():
    truth = Truth(TASKS["bowl-on-shelf"], generate("bowl", 0).scaled(1.5), 0.08)
    narrow = Truth(TASKS["bowl-on-shelf"], generate("bowl", 0).scaled(0.3), 0.08)
    over = Pose.turn((3.14, 0, 0))
    assert truth.offers_no_grasp(over)
    assert not truth.offers_no_grasp(Pose())
    assert not narrow.offers_no_grasp(over)
