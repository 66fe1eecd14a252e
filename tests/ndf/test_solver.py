from dataclasses import replace

import numpy as np
import pytest
import trimesh

from studio.app.job import Job
from studio.app.offline import CloudSolver
from studio.core.paths import NDF_MODEL
from studio.core.pose import Pose
from studio.core.scene import SceneObject
from studio.core.symmetry import HALF_TURN
from studio.ndf.solution import CONFIDENT, Choice
from studio.ndf.solver import EncodedSkill
from studio.ndf.weights import load_field
from studio.sim.procedural import generate
from studio.sim.truth import find_loop
from tests.helpers import ROOMY_MUG, seen_from_above


@pytest.fixture(scope="module")
def solver():
    return CloudSolver("mug-on-rack")


def assert_hangs_and_grips(solution, seed, pose):
    mesh = generate("mug", seed).mesh
    surface = pose.apply(
        trimesh.sample.sample_surface(trimesh.Trimesh(mesh.vertices, mesh.faces), 40000, seed=0)[0]
    )
    to_peg = solution.best("anchor").inverse()
    assert np.linalg.norm(to_peg.apply(surface)[:, 1:], axis=1).min() > 0.005
    assert np.linalg.norm((to_peg @ pose).apply(find_loop(mesh).opening), axis=1).min() < 0.006
    x, y, z = np.abs(solution.best("grasp").inverse().apply(surface)).T
    beside_pads = y[(x < 0.009) & (z < 0.009)]
    assert (beside_pads < 0.008).any()
    assert not (np.abs(beside_pads - solution.opening / 2 - 0.007) < 0.007).any()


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
    skill = EncodedSkill(load_field(NDF_MODEL), demos, "peg", 0.08)
    solution = Job().drain(skill.solve(seen_from_above("mug", ROOMY_MUG)))
    assert_hangs_and_grips(solution, ROOMY_MUG, Pose())
    assert solution.candidates["grasp"][0].loss < 0.6


@pytest.mark.parametrize("kind", ["bottle", "box"])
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
