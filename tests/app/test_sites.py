from contextlib import closing
from dataclasses import replace
from itertools import pairwise

import numpy as np

from studio.app import placing
from studio.app.job import Job
from studio.app.skills import fixture_of
from studio.app.studio import Studio
from studio.bench import demonstrator
from studio.bench.tasks import TASKS, Truth
from studio.bench.world import world_of
from studio.core.convex import Convex
from studio.core.goal import Placement
from studio.core.pose import Pose
from studio.core.workcell import Fixture
from studio.ndf.solution import placements
from studio.project.folder import Project, new_id
from studio.project.records import PoseRecord, SkillRecord
from studio.project.setup import FixtureRecord, Setup
from studio.sim.procedural import generate
from tests.helpers import ROOMY_MUG, standing

JOB, TASK = Job(), TASKS["mug-on-rack"]


def test_a_demo_gives_the_anchor_of_a_fixture_that_declares_a_useless_one(
    tmp_path, cell, monkeypatch
):
    rack, setup = cell.fixtures["rack"], Setup.shipped()
    own = setup.fixtures[0].model_copy(
        update={"contact": "surface", "anchor": PoseRecord.of(Pose())}
    )
    monkeypatch.setattr(demonstrator, "placements", lambda _, anchor: placements(rack, anchor))
    monkeypatch.setattr(
        Truth, "is_done", lambda truth, world, _, judge=Truth.is_done: judge(truth, world, rack)
    )
    with (
        closing(Studio(cell=setup.with_fixture(own))) as studio,
        closing(Project(tmp_path, True)) as project,
    ):
        project.save_skill(new_id(), SkillRecord(name="own", fixture="rack", force_n=40))
        skill = project.skill("own")
        project.add_demo(skill, new_id(), demonstrator.demonstrate(studio, TASK, skill, 0))
        skill, item = project.skill("own"), standing("mug", ROOMY_MUG)
        studio.set_table(JOB, [item])
        scene, fixture = studio.observe(JOB), fixture_of(studio.cell, skill)
        goal = studio.solve(JOB, skill, scene.objects[0].points).goal(scene.objects[0], fixture, 40)
        studio.execute(JOB, studio.plan(JOB, scene, goal))
        assert fixture.contact == "peg"
        assert Truth(TASK, item.shape, 0.08).is_done(world_of(studio), rack)


def ring_stand(middle, radius=0.045):
    angles = np.radians(range(0, 361, 30))
    corners = middle + radius * np.c_[np.cos(angles), np.sin(angles), 0 * angles]
    rods = [Convex.rod(a, b, 0.004) for a, b in pairwise(corners)]
    legs = [Convex.rod(top, top * (1, 1, 0) + (top - middle) / 3, 0.004) for top in corners[:-1:4]]
    return Fixture("ring", "seat", Pose.of(middle), np.array([0, 0, 0.05]), (*rods, *legs))


def test_a_bowl_is_put_in_a_stand_that_is_neither_peg_nor_surface(tmp_path, monkeypatch):
    middle, task = np.array([0.35, 0.3, 0.1]), replace(TASKS["bowl-on-shelf"], fixture="ring")

    shown = generate("bowl", 6)

    def lowered(_, anchor):
        """The first demo's bowl, until its wall is 4 mm from the ring."""
        x, y, z = shown.mesh.vertices.T
        depth = z[np.hypot(x, y) > 0.041].min() - 0.008
        return [
            Placement(Pose.of(middle - (0, 0, depth) - anchor.position), np.array([0, 0, 0.07]))
        ]

    def sits(_, world, __):
        pose = world.poses()[0]
        off = pose.position - middle
        return pose.rotation[2, 2] > 0.95 and np.linalg.norm(off[:2]) < 0.015 and -0.06 < off[2] < 0

    monkeypatch.setattr(demonstrator, "placements", lowered)
    monkeypatch.setattr(demonstrator, "generate", lambda *_: shown)
    monkeypatch.setattr(Truth, "is_done", sits)
    setup = Setup.shipped().with_fixture(FixtureRecord.of(ring_stand(middle)))
    with closing(Studio(cell=setup)) as studio, closing(Project(tmp_path, True)) as project:
        project.save_skill(new_id(), SkillRecord(name="own", fixture="ring", force_n=50))
        skill = project.skill("own")
        project.add_demo(skill, new_id(), demonstrator.demonstrate(studio, task, skill, 0))
        errand = placing.errand_of(studio, skill := project.skill("own"))
        assert errand.fixture.contact == "seat"
        studio.set_table(JOB, [standing("bowl", 1, heading=1)])
        scene = studio.observe(JOB)
        solution = studio.solve(JOB, skill, scene.objects[0].points)
        route = placing.plan(studio, JOB, errand, scene, scene.objects[0], solution)
        assert placing.carry_out(studio, JOB, route, skill)[0].outcome == "worked"
        assert sits(None, world_of(studio), None)
