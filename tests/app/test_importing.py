from contextlib import closing

import numpy as np
import pytest
import trimesh

from studio.app.importing import import_demos
from studio.app.offline import CloudSolver
from studio.core.pose import Pose
from studio.ndf.solution import CONFIDENT
from studio.project.folder import Project
from studio.sim.procedural import generate
from studio.sim.truth import find_loop, wall_grasp
from tests.helpers import ROOMY_MUG, assert_hangs_and_grips, seen_from_above

MESH, CLOUD = generate("mug", ROOMY_MUG).mesh, seen_from_above("mug", ROOMY_MUG)
START, RACK = Pose.of((0.4, 0, 1)), Pose.of((0.6, 0.3, 1)) @ Pose.turn((0, 0, -1.5))
PEG = Pose.of((0.08, 0, 0.22)) @ Pose.turn((0, -0.87, 0))


def seven(pose):
    return np.r_[pose.position, pose.quaternion_xyzw]


def write_pair(folder, key, **place):
    rod = trimesh.creation.cylinder(0.009, segment=PEG.apply([[-0.1, 0, 0], [0.09, 0, 0]]))
    post = trimesh.creation.cylinder(0.025, segment=[[0, 0, 0], [0, 0, 0.38]])
    shared = {
        "object_pointcloud": np.vstack([START.apply(CLOUD), [[1, 0.5, 1]]]),
        "ee_pose_world": seven(START @ wall_grasp(MESH, np.pi, 0.018)[0]),
        "depth": np.array([None, {}]),
    }
    np.savez(folder / f"grasp_demo_{key}.npz", obj_pose_world=seven(START), **shared)
    hung = {
        "obj_pose_world": seven(RACK @ PEG @ find_loop(MESH).frame.inverse()),
        "rack_pose_world": seven(RACK),
        "rack_pointcloud_gt": trimesh.sample.sample_surface(rod + post, 500, seed=0)[0],
        "shelf_pose_world": None,
    }
    np.savez(folder / f"place_demo_{key}.npz", **shared | hung | place)


@pytest.fixture
def project(tmp_path):
    with closing(Project(tmp_path / "project", writable=True)) as made:
        yield made


def test_good_pairs_are_imported_once_and_the_rest_are_listed(project, cell, tmp_path):
    for key in ("good", "lonely", "cut"):
        write_pair(tmp_path, key)
    write_pair(tmp_path, "pickled", obj_pose_world=np.array([None] * 7))
    write_pair(tmp_path, "nowhere", obj_pose_world=seven(START))
    (tmp_path / "place_demo_lonely.npz").unlink()
    (tmp_path / "grasp_demo_cut.npz").write_bytes(b"PK\x03\x04")
    found = import_demos(project, cell, tmp_path, "theirs")
    reasons = {path.stem: reason for path, reason in found.skipped.items()}
    assert (found.count, len(reasons)) == (1, 7)
    assert "unpaired" in reasons["grasp_demo_lonely"]
    assert "grasp_demo_cut.npz is damaged" in reasons["place_demo_cut"]
    assert "damaged" in reasons["place_demo_pickled"]
    assert "neither" in reasons["place_demo_nowhere"]
    skill = project.skill("theirs")
    off = ((Pose.of((0.4, 0, 0)) @ find_loop(MESH).frame).inverse() @ skill.demos[0].anchor).matrix
    assert skill.record.fixture == "rack"
    assert np.linalg.norm(off[1:3, 3]) < 0.004
    assert off[0, 0] > 0.995
    assert import_demos(project, cell, tmp_path, "theirs").count == 0


def test_a_recording_without_a_rack_makes_a_shelf_skill(project, cell, tmp_path):
    shelf = Pose.of((0.3, -0.4, 1.2))
    write_pair(
        tmp_path,
        "a",
        rack_pose_world=None,
        shelf_pose_world=seven(shelf),
        obj_pose_world=seven(shelf),
    )
    import_demos(project, cell, tmp_path, "theirs")
    skill = project.skill("theirs")
    assert skill.record.fixture == "shelf"
    assert skill.demos[0].anchor.matrix[2] == pytest.approx([0, 0, 1, 0], abs=0.002)


def test_the_authors_demos_solve_a_new_mug(project, cell, test_data):
    assert import_demos(project, cell, test_data / "ndf_robot_demos", "theirs").count == 4
    solution = CloudSolver("theirs", project.root).solve(CLOUD)
    assert_hangs_and_grips(solution, ROOMY_MUG, Pose())
    assert solution.confidence > CONFIDENT
