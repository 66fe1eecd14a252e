"""The Python API, through its examples."""

import runpy
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

import studio as api
from studio.app.job import Job
from studio.app.playback import Playback
from studio.project.folder import Project
from studio.project.setup import Setup, save_setup
from studio.project.starter import own_starter
from tests.helpers import real_time
from tests.takes import version_1

ROOT = Path(__file__).parents[2]


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch):
    for kind in ("DATA", "CONFIG"):
        monkeypatch.setenv(f"XDG_{kind}_HOME", str(tmp_path / kind))


@pytest.mark.parametrize("job", ["solve", "prefer", "tidy"])
def test_each_example_does_its_job_and_is_recorded(job, capsys):
    runpy.run_path(str(ROOT / "examples" / f"{job}.py"), run_name="__main__")
    run = Project(own_starter()).runs()[0]
    assert (run.record.job, run.outcome) == (job, "worked")
    assert str(run.folder) in capsys.readouterr().out
    playback = Playback(run)
    playback.close()
    assert all(stage.plan for stage in playback.stages)


def test_importing_loads_nothing_heavy_and_the_api_needs_no_qt():
    program = (
        "import sys, studio; assert 'numpy' not in sys.modules; studio.open;"
        "assert not {'PySide6', 'torch'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", program], cwd=ROOT, check=True)


def test_an_arm_under_a_real_ones_rules_never_moves_unarmed_or_after_a_stop(tmp_path):
    save_setup(Setup.shipped().changed(strict=True))
    with api.open(root := version_1(tmp_path)) as bench:
        with pytest.raises(api.ProjectError, match="another window"):
            api.open(root)
        bench.put("mug", seed=7)
        solved, arm = bench.solve("Mugs", bench.observe()), bench._studio
        home = arm.report(Job()).status.joints
        with pytest.raises(api.MotionError, match=r"(?i)arm it|not armed"):
            bench.execute(planned := bench.plan(solved), anyway=True)
        bench.arm()
        bench.stop()
        with pytest.raises(api.MotionError):
            bench.execute(planned, anyway=True)
        arm.pause(Job(), 0.3)
        assert np.abs(arm.report(Job()).status.joints - home).max() < 1e-3
        assert len(bench.project.runs()) == 1


@real_time
def test_a_script_beats_the_heartbeat_from_a_thread(tmp_path):
    with api.open(tmp_path / "new", table="wx200-table", real_time=True) as bench:
        control = bench._studio.control
        beats = set()
        while len(beats) < 3:  # without any call into the API
            beats.add(control._heartbeat.value)
            time.sleep(0.01)
    assert not control.alive
