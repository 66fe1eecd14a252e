"""Calibrating and measuring a bench, and a whole job through a real driver."""

from contextlib import closing

import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_allclose

from studio.app import bench_fitting, setup_compute
from studio.app.calibrator import HOVER, hover
from studio.app.job import Job
from studio.app.studio import Studio
from studio.app.tidier import Tidier
from studio.bench.calibration import CASES, recover
from studio.bench.emulators.bench import Emulator
from studio.control.commands import SetSpeed
from studio.core.errors import InputError, MotionError, ProjectError
from studio.core.pose import Pose
from studio.core.rect import Rect
from studio.knolling.wishes import Wishes
from studio.perception.charuco import sheet
from studio.perception.hand_eye import lacking
from studio.project.records import PoseRecord
from studio.project.setup import Setup, load_setup, save_setup
from tests.helpers import boxes_on, poses, real_time, standing, vectors

JOB = Job()


@pytest.mark.parametrize("case", ["Panda, wrist", "WidowX, fixed"])
def test_the_wizard_recovers_a_bumped_camera(case):
    shift, turn, _ = recover(*CASES[case], np.random.default_rng(0))
    assert shift < 0.002
    assert np.degrees(turn) < 0.3


@given(poses)
def test_poses_that_turn_about_one_axis_are_refused(start):
    turns = np.linspace(-0.5, 0.5, 10)
    assert "too alike" in lacking([start.moved((a, 0, 0, 0, 0, a)) for a in turns])
    assert not lacking([start.moved((0, 0, 0, np.sin(9 * a) / 3, 0, a)) for a in turns])


def test_the_board_prints_at_its_true_size():
    assert sheet().startswith(b"%PDF")
    assert b"/MediaBox [ 0 0 790.8" in sheet()  # 279 mm


def test_the_table_is_fitted_from_depth_and_the_hand_then_hovers_true(studio):
    wrong = PoseRecord.of(Pose.of((0, 0, 0.015)) @ Pose.turn((0.02, -0.01, 0)))
    studio.configure(JOB, studio.setup.changed(base=wrong), studio.truth)
    studio.set_table(JOB, [standing("bowl", 1)])
    points = studio.sight.call(JOB, setup_compute.table_points, studio.report(JOB).snapshot)
    studio.configure(
        JOB, bench_fitting.with_table(studio.setup, points)[0].changed(fingertip=(0, 0, 0.01))
    )
    assert_allclose(studio.robot.base.matrix[2], (0, 0, 1, 0), atol=1e-3)
    hover(JOB, studio, np.array([0.4, -0.2, 0.01]))
    true = studio.control.host.world.arm._robot.hand(studio.report(JOB).status.joints)
    assert true.position[2] == pytest.approx(0.02 + HOVER, abs=0.001)  # Its fingers are shorter.


@given(vectors(0.02))
def test_touches_of_one_point_give_the_fingertips(offset):
    turns = [Pose.turn(t) for t in ((0.5, 0, 0), (-0.5, 0, 0), (0, 0.5, 0), (0, -0.5, 1))]
    hands = [Pose.of((0.5, 0, 0)) @ t @ Pose.of(-offset - (0, 0, 0.009)) for t in turns]
    assert_allclose(
        bench_fitting.with_fingertips(Setup.shipped(), hands, 0.009)[0].fingertip, offset, atol=1e-9
    )
    with pytest.raises(InputError, match="too alike"):
        bench_fitting.with_fingertips(Setup.shipped(), hands[:1] * 4, 0.009)


def test_fixtures_are_measured_scanned_and_located(studio):
    peg = bench_fitting.peg("tree", 0.2, 0.1, 0.01, 0.3)
    placed = bench_fitting.touched(
        peg, [np.array([0.6, 0.2, 0]), np.array([0.55, 0.2, 0])]
    ).fixture()
    assert_allclose(placed.anchor.position[:2], (0.6, 0.2))
    assert_allclose(placed.anchor.rotation[:, 0], (-np.cos(0.3), 0, np.sin(0.3)), atol=1e-9)
    studio.set_table(JOB, [item := standing("box", 3)])
    scanned = bench_fitting.from_scan("plinth", studio.observe(JOB).objects[0].points)
    assert_allclose(
        scanned.fixture().anchor.position,
        (0.5, 0, item.shape.mesh.vertices[:, 2].max()),
        atol=0.003,
    )
    studio.configure(JOB, studio.setup.with_fixture(scanned), studio.truth)
    assert studio.observe(JOB).objects == ()  # It is part of the model now.


def test_a_setup_is_saved_whole_and_a_damaged_one_is_left_alone(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    save_setup(setup := Setup.shipped().changed(fingertip=(0, 0, 0.01)))
    assert load_setup("panda-table").workcell().stamp == setup.workcell().stamp
    (path,) = tmp_path.rglob("*.json")
    path.write_text(damaged := path.read_text().replace('"format": 1', '"format": 2'))
    with pytest.raises(ProjectError, match="format"):
        load_setup("panda-table")
    assert path.read_text() == damaged
    with pytest.raises(InputError, match="simulated camera cannot see"):
        setup.changed(arm={"driver": "franka"})


@real_time
def test_a_whole_tidying_job_runs_through_the_widowx_driver():
    with (
        closing(Emulator("widowx")) as emulator,
        closing(Studio(cell=emulator.setup, patience=1e6)) as studio,
    ):
        mat, tidier = studio.cell.mat, Tidier(studio)
        emulator.set_table(
            boxes_on(mat, Rect(0.2, 0.12, 0.4, 0.04, 0.025), Rect(0.1, 0.15, 1.4, 0.03, 0.025))
        )
        studio.arm(JOB)
        studio.control.send(SetSpeed(0.7))
        studio.park(JOB)
        table, wishes = tidier.look(JOB), Wishes(gap=tidier.fingers(JOB).least_gap)
        layout = tidier.lay_out(JOB, table, wishes)[0]
        assert len(tidier.run(JOB, table, layout, wishes)[0].placed) == 2
        for pose in emulator.do("snapshot").poses:
            assert (
                min(
                    np.linalg.norm(mat.from_world(pose.position) - r.centre)
                    for r in layout.targets.values()
                )
                < 0.003
            )
        with pytest.raises(MotionError, match="would fall"):
            studio.torque_off(JOB)
        studio.go(JOB, "Rest", studio.robot.rest)
        studio.torque_off(JOB)
        assert not studio.report(JOB).status.armed
