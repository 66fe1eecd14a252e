from dataclasses import replace

import numpy as np
import pytest

from studio.app.offline import CloudSolver
from studio.core.paths import NDF_MODEL
from studio.core.pose import Pose
from studio.core.scene import SceneObject
from studio.core.symmetry import HALF_TURN
from studio.ndf.inspection import leave_one_out, match
from studio.ndf.recipe import Recipe
from studio.ndf.solution import CONFIDENT, Choice, disagreeing
from studio.ndf.solver import EncodedSkill
from studio.ndf.weights import load_field
from studio.sim.procedural import generate
from studio.sim.truth import find_loop
from tests.helpers import ROOMY_MUG, assert_hangs_and_grips, seen_from_above


@pytest.fixture(scope="module")
def solver():
    return CloudSolver("mug-on-rack")


@pytest.mark.parametrize("seed", range(4))
def test_the_peg_passes_through_the_handle_of_an_unseen_mug_in_any_pose(solver, seed):
    rng = np.random.default_rng(seed)
    pose = Pose.of(rng.normal(size=3) * 50) @ Pose.turn(rng.normal(size=3) * 2)
    solution = solver.solve(pose.apply(seen_from_above("mug", seed)))
    assert_hangs_and_grips(solution, seed, pose)
    assert solution.confidence > CONFIDENT


def test_stray_points_do_not_disturb_it(solver):
    strays = np.random.default_rng(0).uniform(-0.8, 0.8, (30, 3))
    solution = solver.solve(np.vstack([strays, seen_from_above("mug", ROOMY_MUG)]))
    assert_hangs_and_grips(solution, ROOMY_MUG, Pose())


def test_demos_that_differ_only_by_a_symmetry_are_aligned_before_averaging(mug_skill):
    demos = [
        replace(demo, grasp=demo.grasp @ HALF_TURN, anchor=demo.anchor @ Pose.turn((i, 0, 0)))
        if i % 2
        else demo
        for i, demo in enumerate(mug_skill.demos)
    ]
    skill = EncodedSkill(load_field(NDF_MODEL), Recipe(tuple(demos), "peg"), 0.08)
    solution = skill.solved(seen_from_above("mug", ROOMY_MUG))
    assert_hangs_and_grips(solution, ROOMY_MUG, Pose())
    assert solution.candidates["grasp"][0].loss < 0.6


@pytest.mark.parametrize("kind", ["bottle", "box", "cup"])
def test_the_wrong_kind_of_object_is_not_confident(solver, kind):
    assert solver.solve(seen_from_above(kind, 0)).confidence < CONFIDENT


def test_picks_and_vetoes_decide_what_the_planner_gets(solver, cell):
    cloud = seen_from_above("mug", ROOMY_MUG)
    solution = solver.solve(cloud)
    scores = [candidate.score for candidate in solution.candidates["grasp"]]
    assert scores == sorted(scores)

    def sources(choice):
        goal = solution.goal(
            SceneObject("mug", cloud), cell.fixtures["rack"], 30, {"grasp": choice}
        )
        return {grasp.source for grasp in goal.grasps}

    assert {0, 1} <= sources(Choice())
    assert sources(Choice(picked=1)) == {1}
    assert 0 not in sources(Choice(vetoed=frozenset({0})))
    assert sources(Choice(vetoed=frozenset(range(len(scores))))) == set()


def test_real_mugs_are_told_from_real_bottles(solver, test_data):
    def confidences(kind):
        paths = sorted((test_data / "real_clouds").glob(f"{kind}__*.npy"))
        return [solver.solve(np.load(path)).confidence for path in paths]

    assert min(confidences("mug")) > max(confidences("bottle"))


def test_a_web_of_flying_pixels_in_the_handle_does_not_keep_the_peg_out(solver):
    opening = find_loop(generate("mug", ROOMY_MUG).mesh).opening
    web = np.random.default_rng(0).permutation(opening)[:25]
    solution = solver.solve(np.vstack([seen_from_above("mug", ROOMY_MUG), web]))
    assert_hangs_and_grips(solution, ROOMY_MUG, Pose())


@pytest.mark.parametrize("kind", ["bowl", "bottle"])
def test_the_shelf_anchor_is_under_the_base_and_points_to_the_top(kind):
    pose = Pose.of((3, 2, 1)) @ Pose.turn((2, 0.5, 1))
    solution = CloudSolver(f"{kind}-on-shelf").solve(pose.apply(seen_from_above(kind, 2)))
    anchor = pose.inverse() @ solution.best("anchor")
    assert anchor.rotation[2, 2] > np.cos(np.radians(4))
    assert abs(anchor.position[2]) < 0.006


def test_following_tracks_small_moves_and_searches_again_for_another_object(solver):
    cloud, pose = seen_from_above("mug", ROOMY_MUG), Pose()
    assert solver.follow(cloud).searched
    for _ in range(6):
        pose = pose.moved((0.02, 0, 0.01, 0, 0.06, 0.12))
        followed = solver.follow(pose.apply(cloud))
        assert not followed.searched
    assert_hangs_and_grips(followed, ROOMY_MUG, pose)
    other = solver.follow(seen_from_above("bottle", 0))
    assert other.searched
    assert other.confidence < CONFIDENT


def test_the_demo_that_disagrees_is_flagged_and_outvoted(mug_skill):
    demos = list(mug_skill.demos[:4])
    demos[1] = replace(demos[1], anchor=demos[1].anchor @ Pose.of((0, 0, 0.07)))
    skill = EncodedSkill(load_field(NDF_MODEL), Recipe(tuple(demos), "peg"), 0.08)
    errors = [leave_one_out(skill, index) for index in range(4)]
    assert disagreeing(errors) == [False, True, False, False]
    assert errors[1].misses["anchor"][0] == pytest.approx(0.07, abs=0.015)
    assert_hangs_and_grips(skill.solved(seen_from_above("mug", ROOMY_MUG)), ROOMY_MUG, Pose())


def test_the_tip_of_a_handle_matches_the_tip_of_another(mug_skill):
    skill = EncodedSkill(load_field(NDF_MODEL), Recipe(mug_skill.demos[:1], "peg"), 0.08)
    one, other, pose = seen_from_above("mug", 1), seen_from_above("mug", 2), Pose.turn((1, 2, 0))
    found = match(skill.field(one), one[one[:, 0].argmax()], skill.field(pose.apply(other))).found
    assert pose.inverse().apply(found)[0] > other[:, 0].max() - 0.008
