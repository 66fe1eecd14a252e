from contextlib import closing
from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from studio.app import placing
from studio.app.job import Job
from studio.app.studio import Studio
from studio.bench.rigs import rig
from studio.bench.tasks import TASKS, Truth
from studio.bench.world import world_of
from studio.core.errors import MotionError, PlanError, StoppedError
from studio.core.pose import Pose
from studio.motion.collision import CollisionChecker
from studio.motion.planner import Planner
from studio.ndf.solution import Choice
from studio.project.folder import Project
from studio.project.starter import STARTER
from studio.sim.procedural import generate
from studio.sim.shape import Item
from tests.helpers import ROOMY_MUG, standing

JOB, TASK = Job(), TASKS["mug-on-rack"]


def solved(studio, skill, item):
    studio.set_table(JOB, [item])
    scene = studio.observe(JOB)
    solution = studio.solve(JOB, skill, scene.objects[0].points)
    return studio, JOB, placing.errand_of(studio, skill), scene, scene.objects[0], solution


def hangs(studio, item):
    return Truth(TASK, item.shape, 0.08).is_done(world_of(studio), studio.cell.fixtures["rack"])


@pytest.fixture
def one_camera():
    with closing(Studio(cell=rig("one"))) as studio:
        yield studio


def test_a_wide_mug_that_is_upside_down_is_hung_by_a_regrasp(studio, mug_skill, monkeypatch):
    shape = generate("mug", ROOMY_MUG).scaled(1.2)
    height = shape.mesh.vertices[:, 2].max()
    item = Item(shape, Pose.of((0.5, 0, height + 0.0015)) @ Pose.turn((np.pi, 0, 0)))
    case = solved(studio, mug_skill, item)

    def refuse(*_):
        raise PlanError("No placement works.")

    with monkeypatch.context() as patch:  # Held by its handle, it is a hair from fitting the rack.
        patch.setattr(studio, "plan", refuse)
        with pytest.raises(PlanError):
            placing.plan(*case, {"anchor": Choice(picked=0)})
        route = placing.plan(*case)
    assert route.detour == "regrasp"
    assert placing.carry_out(studio, JOB, route, mug_skill)[0].outcome == "worked"
    assert hangs(studio, item)


def test_a_handle_that_the_only_camera_cannot_see_is_turned_into_view(one_camera, mug_skill):
    item = standing("mug", ROOMY_MUG, heading=np.radians(222))
    route = placing.plan(*solved(one_camera, mug_skill, item))
    assert route.detour == "look"
    placing.execute(one_camera, JOB, route)
    assert hangs(one_camera, item)


def test_what_is_still_doubted_after_a_turn_stays_on_the_table(one_camera, mug_skill):
    item = standing("cup", ROOMY_MUG)
    route = placing.plan(*solved(one_camera, mug_skill, item))
    with pytest.raises(MotionError, match="left there"):
        placing.execute(one_camera, JOB, route)
    assert_allclose(world_of(one_camera).poses()[0].position, item.pose.position, atol=0.03)


def test_a_stop_between_the_two_moves_ends_the_job_even_if_it_is_resumed(studio, mug_skill):
    def interrupt(item):
        if item == "Look again":
            studio.control.stop()
            studio.resume(JOB)

    route = placing.plan(*solved(studio, mug_skill, standing("mug", ROOMY_MUG)))
    turn = studio.plan(JOB, route.prepared.scene, placing.turn_round(route.prepared.goal))
    with pytest.raises(StoppedError):
        placing.execute(studio, Job(interrupt), replace(route, prepared=turn, detour="look"))
    assert_allclose(studio.report(JOB).status.joints, studio.robot.home, atol=0.01)


def test_of_grasps_that_are_alike_the_first_is_one_that_the_arm_can_take(studio, mug_skill):
    solution = solved(studio, mug_skill, standing("mug", ROOMY_MUG))[-1]
    good, planner = (
        solution.candidates["grasp"][0],
        Planner(studio.cell, CollisionChecker(studio.cell)),
    )
    under_the_shelf = Pose.of((0.46, -0.42, 0.08), good.pose.rotation)

    def first(lead):
        grasps = replace(good, pose=under_the_shelf, score=good.score - lead), good
        offered = replace(solution, candidates=solution.candidates | {"grasp": grasps})
        return offered.preferring(lambda each: planner.reaches(each.pose, each.room)).best("grasp")

    assert first(lead=0.05) is good.pose
    assert first(lead=0.5) is under_the_shelf


def test_a_bottle_whose_ends_look_alike_is_not_stood_on_its_head(studio):
    skill = Project(STARTER).skill("bottle-on-shelf")
    solution = solved(studio, skill, standing("bottle", 1722420036, 0.386, 0.287, 2.08))[-1]
    assert solution.best("anchor").rotation[2, 2] > 0.99
