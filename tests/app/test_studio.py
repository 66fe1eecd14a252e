import io
import json
import time
from contextlib import closing

import numpy as np
import psutil
import pytest
from mcap.reader import make_reader
from numpy.testing import assert_allclose

from studio.app.job import Job
from studio.app.studio import Studio
from studio.bench.tasks import TASKS, Truth
from studio.bench.world import world_of
from studio.control.commands import Nudge, Reach, Run
from studio.core.errors import CancelledError, ModelError, MotionError, PlanError, WorkerError
from studio.core.plan import Close, Open, Plan
from studio.core.pose import Pose
from studio.project.folder import Project
from studio.project.starter import STARTER
from studio.sim.truth import wall_grasp
from tests.helpers import ROOMY_MUG, real_time, standing

JOB = Job()


def prepare(studio, skill, items):
    studio.set_table(JOB, items)
    scene = studio.observe(JOB)
    target = min(
        scene.objects, key=lambda o: np.linalg.norm(o.points.mean(axis=0) - items[0].pose.position)
    )
    solution = studio.solve(JOB, skill, target.points)
    fixture = studio.cell.fixtures[skill.record.fixture]
    return studio.plan(JOB, scene, solution.goal(target, fixture, skill.record.force_n)), fixture


@pytest.mark.parametrize("name", ["mug-on-rack", "bowl-on-shelf", "bottle-on-shelf"])
def test_each_starter_skill_does_its_task_and_leaves_a_bystander_alone(studio, name):
    items = [standing(TASKS[name].kind, 2, heading=1), standing("box", 1, 0.62, 0.19)]
    prepared, fixture = prepare(studio, Project(STARTER).skill(name), items)
    studio.execute(Job((told := []).append), prepared)
    shares = [item for item in told if isinstance(item, float)]
    assert shares[-1] > 0.98
    assert np.diff(shares).min() > -0.1  # A corrected path may be a little longer.
    assert studio.verify(JOB, prepared, fixture)[0].outcome == "worked"
    assert Truth(TASKS[name], items[0].shape, 0.08).is_done(world_of(studio), fixture)
    assert_allclose(studio.report(JOB).poses[1].matrix, items[1].pose.matrix, atol=0.002)


def test_an_unreachable_mug_gives_its_reason_and_no_motion(studio, mug_skill, robot):
    with pytest.raises(PlanError, match="out of the arm's reach"):
        prepare(studio, mug_skill, [standing("mug", ROOMY_MUG, 0.86, -0.45, np.pi)])
    studio.pause(JOB, 0.5)
    assert_allclose(studio.report(JOB).status.joints, robot.home, atol=1e-3)


def test_a_plan_is_refused_once_the_table_may_have_changed(studio, mug_skill):
    prepared, _ = prepare(studio, mug_skill, [standing("mug", ROOMY_MUG)])
    studio.set_table(JOB, [standing("mug", ROOMY_MUG, 0.45)])
    with pytest.raises(MotionError, match="Look again"):
        studio.execute(JOB, prepared)


def test_cancelling_an_execution_holds_the_arm(studio, mug_skill):
    prepared, _ = prepare(studio, mug_skill, [standing("mug", ROOMY_MUG)])
    job = Job(lambda item: item == "Approach" and job.cancel())
    with pytest.raises(CancelledError):
        studio.execute(job, prepared)
    there = studio.report(JOB).status.joints
    studio.pause(JOB, 1)
    assert_allclose(studio.report(JOB).status.joints, there, atol=0.01)
    studio.park(JOB)
    assert studio.observe(JOB).arm_clear


def test_a_take_keeps_the_last_grasp_in_the_frame_of_the_first_cloud(studio, tmp_path):
    item = standing("mug", ROOMY_MUG)
    studio.set_table(JOB, [item])
    scene, down = studio.observe(JOB), studio.report(JOB).status.hand.rotation
    take = studio.begin_take(Project(STARTER).skill("bowl-on-shelf"), scene, scene.objects[0])
    left, right = (
        (item.pose @ wall_grasp(item.shape.mesh, a, 0.018)[0]).position
        for a in (np.pi / 2, -np.pi / 2)
    )

    def carry(start, shift):
        up, opened = np.array([0, 0, 0.2]), Run(Plan((Open("", 0.04),)))
        start_above, end = start + up, start + shift
        there = [
            Reach(Pose.of(point, down))
            for point in (start_above, start, start_above, end + up, end)
        ]
        for motion in (
            opened,
            *there[:2],
            Run(Plan((Close("", 40),))),
            *there[2:],
            opened,
            there[3],
        ):
            studio.run(JOB, motion)

    assert "Grasp" in take.missing
    first = np.array([-0.04, 0.03, 0.001])
    carry(left, first)
    assert "let go" in take.missing
    carry(right + first, np.array([0, -0.4, 0.141]))
    studio.end_take(take)
    files = take.files("teleop")
    assert_allclose(files.record.grasp.position, right, atol=0.003)
    assert_allclose(files.record.anchor.position, (0.5, 0, 0), atol=0.012)
    stream = files.streams.save(tmp_path / "take", {}) / "streams.mcap"
    messages = list(make_reader(io.BytesIO(stream.read_bytes())).iter_messages(topics=["/arm"]))
    assert messages[-1][2].log_time / 1e9 == pytest.approx(files.record.seconds)
    assert {json.loads(message.data)["grip"] for _, _, message in messages} == {
        "open",
        "closing",
        "holding",
    }


def test_a_missing_model_is_named_and_the_rest_works(tmp_path, mug_skill):
    with closing(Studio(model=tmp_path / "gone.safetensors")) as studio:
        assert studio.observe(JOB).frames
        with pytest.raises(ModelError, match="missing"):
            studio.solve(JOB, mug_skill, mug_skill.demos[0].cloud)


@real_time
def test_the_arm_is_held_when_the_heartbeat_stops():
    with closing(Studio(processes=True, patience=0.25)) as studio:
        start = studio.report(JOB).status.hand.position
        studio.control.beat()
        with pytest.raises(MotionError, match="stopped responding"):
            studio.run(JOB, Nudge(np.array([0, 0.5, 0, 0, 0, 0])))
        assert studio.report(JOB).status.stopped
        assert studio.report(JOB).status.hand.position[1] - start[1] < 0.2


@real_time
def test_dead_processes_are_named_and_can_be_restarted():
    with closing(Studio(processes=True)) as studio:
        studio.set_table(JOB, [standing("mug", 1)])
        for part in (studio.control, studio.sight, studio.compute):
            psutil.Process(part.child.process.pid).kill()
        with pytest.raises(WorkerError, match="camera process has died"):
            studio.observe(JOB)
        while len(studio.dead()) < 3:
            time.sleep(0.01)
        studio.restart(JOB)
        assert studio.dead() == []
        assert len(studio.observe(JOB).objects) == 1
