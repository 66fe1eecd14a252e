"""A scripted demonstrator. It knows the true shape, and records through the operator's recorder."""

from collections.abc import Iterator

import numpy as np

from studio.app.job import Job
from studio.app.studio import Prepared, Studio
from studio.bench.tasks import Task, Truth
from studio.bench.world import world_of
from studio.core.errors import MotionError, PlanError
from studio.core.goal import Goal, Grasp
from studio.core.symmetry import GRIPPER_SYMMETRIES
from studio.ndf.solution import placements
from studio.project.folder import DemoFiles, Project, Skill, new_id
from studio.project.records import SkillRecord
from studio.sim.procedural import generate
from studio.sim.staging import upright

DEMO_SEEDS = 2**39  # apart from the seeds of training, benchmarks and the window


def demonstrate(studio: Studio, task: Task, skill: Skill, number: int) -> DemoFiles | None:
    """One take with one procedural object; None if it did not succeed."""
    job, world, fixture = Job(), world_of(studio), studio.cell.fixtures[task.fixture]
    shape = generate(task.kind, DEMO_SEEDS + number)
    truth = Truth(task, shape, studio.robot.max_width)
    if truth.exclusion():
        return None
    studio.set_table(job, [upright(studio.cell, shape, np.random.default_rng(number))])
    scene, pose = studio.observe(job), world.poses()[0]
    grasp, width, anchor = truth.demonstration()
    opening = min(width + 0.028, studio.robot.max_width)
    goal = Goal(
        scene.objects[0],
        tuple(Grasp(pose @ grasp @ twin, opening) for twin in GRIPPER_SYMMETRIES),
        tuple(placements(fixture, pose @ anchor)),
        task.force,
        body=scene.objects[0].points,
    )
    take = studio.begin_take(skill, scene, goal.target)

    def on_item(item: object) -> None:
        if isinstance(item, Prepared) and item.plan.grasp:
            take.correct(item.plan.grasp.pose)

    try:
        studio.execute(Job(on_item), studio.plan(job, scene, goal))
    except (PlanError, MotionError):
        studio.resume(job)
        return None
    finally:
        studio.end_take(take)
    return take.files("scripted") if truth.is_done(world, fixture) and not take.missing else None


def teach(project: Project, task: Task, demos: int) -> Iterator[str]:
    """Record until the task's skill has `demos` demos. Yields lines of progress."""
    if not any(skill.record.name == task.name for skill in project.skills()):
        record = SkillRecord(name=task.name, fixture=task.fixture, force_n=task.force)
        project.save_skill(new_id(), record)
    studio = Studio()
    try:
        first = 3 * len(project.skill(task.name).stored)
        for number in range(first, first + 5 * demos):
            skill = project.skill(task.name)
            if len(skill.stored) >= demos:
                return
            if files := demonstrate(studio, task, skill, number):
                project.add_demo(skill, new_id(), files)
                yield f"{task.name}: demo {len(skill.stored) + 1} of {demos}"
        raise MotionError(f"The demonstrator failed too often at {task.name}.")
    finally:
        studio.close()
