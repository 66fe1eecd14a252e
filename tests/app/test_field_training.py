import os
import subprocess
import sys
import time
from contextlib import closing

import numpy as np
import pytest
import trimesh

from studio.app.compute import Compute
from studio.app.field_training import Course, Skipped, Trainer
from studio.app.job import Job
from studio.app.parallel import Pool
from studio.core.errors import InputError
from studio.core.mesh import Mesh
from studio.core.paths import NDF_MODEL
from studio.ndf import training
from studio.ndf.dataset import make_example
from studio.ndf.recipe import Recipe
from studio.ndf.solution import TrainingReport
from studio.sim.procedural import generate


def holed(mesh):
    """With a twentieth of its faces missing, and half of the rest wound the wrong way."""
    faces = np.delete(mesh.faces, np.s_[::20], axis=0)
    faces[::2] = faces[::2, ::-1]
    return Mesh(mesh.vertices, faces)


def test_a_mesh_with_holes_and_flipped_faces_gets_the_signs_of_the_sound_one():
    example = make_example(holed(mesh := generate("bottle", 0).mesh), 0)
    clear = np.abs(example.distances) > 0.002
    inside = trimesh.Trimesh(mesh.vertices, mesh.faces).contains(example.queries[clear])
    assert 0.1 < inside.mean() < 0.9
    assert ((example.distances[clear] < 0) == inside).mean() > 0.98


def test_training_on_a_folder_skips_bad_files_resumes_and_reencodes(
    tmp_path, monkeypatch, cell, mug_skill
):
    monkeypatch.setattr(training, "REPORT_EVERY", 2)
    monkeypatch.setattr(training, "CHECKED", 8)
    (folder := tmp_path / "pans").mkdir()
    mesh = holed(generate("pan", 0).mesh)
    trimesh.Trimesh(5 * mesh.vertices, mesh.faces).export(folder / "no unit.obj")
    (folder / "broken.stl").write_bytes(b"solid")
    out, seen = tmp_path / "pans.safetensors", []
    course = Course(meshes=folder, base=NDF_MODEL, shapes=3, steps=4)
    with closing(Trainer().train(out, course, Pool(1))) as steps:
        for item in steps:
            seen.append(item)
            if isinstance(item, TrainingReport) and item.step:
                break
    assert ["broken.stl" in item.reason for item in seen if isinstance(item, Skipped)] == [True]
    with pytest.raises(InputError, match="exists already"):
        Job().drain(Trainer().train(out, course, Pool(1)))
    compute, recipe = Compute(cell, NDF_MODEL), Recipe(mug_skill.demos[:1], "peg", model=out)
    early = Job().drain(compute.encoded(recipe))
    assert Job().drain(compute.encoded(recipe)) is early
    done = Job().drain(Trainer().train(out, Course.stored_in(out), Pool(1)))
    assert [row[0] for row in done.history] == [0, 2, 4]
    late = Job().drain(compute.encoded(recipe))
    assert not late.targets["grasp"][0].queries.equal(early.targets["grasp"][0].queries)


def test_work_on_several_cores_comes_back_in_order():
    assert list(Pool(2).map(abs, range(0, -9, -1), chunk=2)) == list(range(9))


@pytest.mark.ray
def test_trials_and_training_data_run_on_a_local_ray_cluster(tmp_path, monkeypatch):
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # Ray keeps to loopback then.
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    monkeypatch.setenv("PYTHONPATH", os.getcwd())
    cluster = pytest.importorskip("ray.cluster_utils").Cluster(
        initialize_head=True,
        head_node_args={"num_cpus": 1, "include_dashboard": False, "node_ip_address": "127.0.0.1"},
    )
    commands = {
        '"paper_metric": 1.0': "bench ndf --task mug-on-rack --trials 2 --paper-only",
        '"steps": 2': f"ndf train --out {tmp_path}/m.safetensors --shapes 4 --steps 2",
    }
    try:
        for expected, command in commands.items():
            arguments = [*command.split(), "--json", "--ray", cluster.address]
            done = subprocess.run(
                [sys.executable, "-m", "studio", *arguments], capture_output=True, text=True
            )
            assert expected in done.stdout, done.stderr
    finally:
        cluster.shutdown()


def test_workers_end_at_once_when_their_results_are_no_longer_wanted():
    results = Pool(2).map(time.sleep, [0, 100, 100])
    next(results)
    began = time.monotonic()
    results.close()
    assert time.monotonic() - began < 30
