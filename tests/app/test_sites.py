from contextlib import closing

from studio.app.job import Job
from studio.app.skills import fixture_of
from studio.app.studio import Studio
from studio.bench import demonstrator
from studio.bench.tasks import TASKS, Truth
from studio.bench.world import world_of
from studio.core.pose import Pose
from studio.ndf.solution import placements
from studio.project.folder import Project, new_id
from studio.project.records import PoseRecord, SkillRecord
from studio.project.setup import Setup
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
