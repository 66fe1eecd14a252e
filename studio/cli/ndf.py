"""The `ndf` commands and their benchmarks. Each imports what it needs."""

import tempfile
from argparse import Namespace
from contextlib import closing
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from studio.cli.output import Output, table
from studio.core.errors import InputError, StudioError

if TYPE_CHECKING:
    from studio.bench.ndf import Series
    from studio.bench.tasks import Task
    from studio.ndf.recipe import Recipe


def solve(arguments: Namespace, output: Output) -> int:
    import numpy as np

    from studio.app.offline import CloudSolver
    from studio.ndf.solution import ROLES
    from studio.project.clouds import read_cloud

    solver, items = CloudSolver(arguments.skill, arguments.project, arguments.model), []
    for path in output.counted(arguments.clouds):
        item: dict[str, Any] = {"cloud": str(path)}
        try:
            cloud = read_cloud(path)
            found = solver.follow(cloud) if arguments.follow else solver.solve(cloud)
        except StudioError as error:
            item["error"] = str(error)
        else:
            item |= {role: found.best(role).matrix.tolist() for role in ROLES}
            item["opening_m"] = round(found.opening, 4)
            item["confidence"] = round(found.confidence, 3)
            item["seconds"] = round(found.seconds, 3)
            if unusable := int((~np.isfinite(cloud).all(axis=1)).sum()):
                item["warning"] = (
                    f"{unusable} of {len(cloud)} points are NaN or infinite, and were left out."
                )
        items.append(item)
    for warning in solver.warnings:
        output.progress(warning)
    output.result(items)
    return int(any("error" in item for item in items))


def import_demos(arguments: Namespace, output: Output) -> int:
    from studio.app.importing import import_demos
    from studio.core.workcell import load_workcell
    from studio.project.folder import Project

    if not arguments.folder.is_dir():
        raise InputError(f"There is no folder {arguments.folder}.")
    with closing(Project(arguments.project, writable=True)) as project:
        found = import_demos(project, load_workcell(), arguments.folder, arguments.skill)
    skipped = [{"file": path.name, "reason": reason} for path, reason in found.skipped.items()]
    lines = [f"Skipped {item['file']}: {item['reason']}" for item in skipped]
    result: dict[str, Any] = {"imported": found.count, "skipped": skipped}
    if not found.count:
        result["error"] = "No demo was imported."
    output.result(result, "\n".join([*lines, f"Imported: {found.count}"]))
    return int(not found.count)


def use(arguments: Namespace, output: Output) -> int:
    from studio.app.skills import adopt_model
    from studio.ndf.weights import load_model
    from studio.project.folder import Project

    Project(arguments.project).skill(arguments.skill)  # before a project is made by mistake
    with closing(Project(arguments.project, writable=True)) as project:
        skill, name = project.skill(arguments.skill), ""
        if arguments.model:
            load_model(arguments.model)
            name = adopt_model(project, arguments.model)
        project.save_skill(skill.id, skill.record.model_copy(update={"model": name}))
    output.result({"skill": skill.record.name, "model": name or "shipped"})
    return 0


def train(arguments: Namespace, output: Output) -> int:
    from studio.app.field_training import (
        BATCH,
        MAX_BATCH,
        MAX_SHAPES,
        SCRATCH,
        TUNING,
        Course,
        Skipped,
        Trainer,
    )
    from studio.app.job import Job
    from studio.app.parallel import Pool
    from studio.core.paths import NDF_MODEL
    from studio.ndf.solution import TrainingReport

    meshes, base, skipped = arguments.meshes, arguments.base, []
    if arguments.resume:
        if any(
            (meshes, base, arguments.scratch, arguments.shapes, arguments.steps, arguments.batch)
        ):
            raise InputError("--resume goes on with the settings in the file. Give no others.")
        course = Course.stored_in(arguments.out)
    else:
        base = base or (NDF_MODEL if meshes and not arguments.scratch else None)
        shapes, steps = TUNING if base else SCRATCH
        if not 2 <= (shapes := arguments.shapes or shapes) <= MAX_SHAPES:
            raise InputError(f"Training needs 2 to {MAX_SHAPES} shapes: some are held out.")
        if (batch := arguments.batch or BATCH) > MAX_BATCH:
            raise InputError(f"A batch holds up to {MAX_BATCH} clouds.")
        course = Course(
            meshes=meshes and meshes.resolve(), base=base, shapes=shapes,
            steps=arguments.steps or steps, batch=batch, seed=arguments.seed,
        )  # fmt: skip

    def show(item: object) -> None:
        if isinstance(item, Skipped):
            skipped.append(item.reason)
            output.progress(f"Skipped: {item.reason}")
        elif isinstance(item, TrainingReport):
            output.progress(
                f"step {item.step} of {course.steps}: loss {item.loss:.4f}, "
                f"held-out error {item.error_mm:.2f} mm"
            )
        elif isinstance(item, str):
            output.progress(item)

    pool = Pool(arguments.workers, arguments.ray)
    history = Job(show).drain(Trainer().train(arguments.out, course, pool)).history
    errors = {"error_before_mm": round(history[0][2], 2), "error_mm": round(history[-1][2], 2)}
    output.result(
        {"model": str(arguments.out), "steps": course.steps, **errors, "skipped": skipped}
    )
    return 0


def demonstrate(arguments: Namespace, output: Output) -> int:
    from studio.bench.demonstrator import teach
    from studio.bench.tasks import task_named
    from studio.project.folder import Project

    task = task_named(arguments.task)
    with closing(Project(arguments.project, writable=True)) as project:
        for line in teach(project, task, arguments.demos):
            output.progress(line)
        output.result({"skill": task.name, "demos": len(project.skill(task.name).stored)})
    return 0


def _recipe(task: "Task", demos: int, output: Output, model: Path | None = None) -> "Recipe":
    """The starter skill's first demos, or if it has too few, newly scripted ones."""
    from studio.app.skills import recipe_of
    from studio.bench.demonstrator import teach
    from studio.core.workcell import load_workcell
    from studio.project.folder import Project
    from studio.project.starter import STARTER

    skill = next((s for s in Project(STARTER).skills() if s.record.name == task.name), None)
    with tempfile.TemporaryDirectory() as folder, closing(Project(Path(folder), True)) as project:
        if skill is None or demos > len(skill.stored):
            for line in teach(project, task, demos):
                output.progress(line)
            skill = project.skill(task.name)
        recipe = recipe_of(load_workcell(), skill)
        # Copying a demo reads its cloud, which is about to be deleted.
        return replace(recipe, demos=tuple(copy(s.demo) for s in skill.stored[:demos]), model=model)


def _series(arguments: Namespace, output: Output, execute: bool) -> tuple["Series", "Recipe"]:
    from studio.app.parallel import Pool
    from studio.bench.ndf import Series
    from studio.bench.ndf_trial import Conditions
    from studio.bench.tasks import task_named

    task, pool = task_named(arguments.task), Pool(arguments.workers, arguments.ray)
    conditions = Conditions(
        arguments.poses, arguments.sensor, arguments.cameras, arguments.clutter, execute,
        not getattr(arguments, "blind", False),
    )  # fmt: skip
    series = Series(
        task, arguments.trials, arguments.seed, conditions, arguments.meshes, pool, output.progress
    )
    return series, _recipe(task, arguments.demos, output, arguments.model)


def bench(arguments: Namespace, output: Output) -> int:
    from studio.bench.ndf import bench_ndf

    output.result(bench_ndf(*_series(arguments, output, not arguments.paper_only)))
    return 0


def bench_ablations(arguments: Namespace, output: Output) -> int:
    from studio.bench.ndf import bench_ablations

    rows = bench_ablations(*_series(arguments, output, execute=False))
    output.result(rows, table(rows))
    return 0


def bench_confidence(arguments: Namespace, output: Output) -> int:
    from studio.bench.ndf_confidence import WRONG, bench_confidence, fit_confidence
    from studio.bench.tasks import TASKS

    series, recipe = _series(arguments, output, execute=False)
    if series.task.kind not in WRONG:
        raise InputError(f"There are no wrong objects to give the task {series.task.name}.")
    if arguments.fit:
        tasks = [t for t in TASKS.values() if t.kind in WRONG and t.fixture == series.task.fixture]
        recipes = {task: _recipe(task, arguments.demos, output, arguments.model) for task in tasks}
        output.result(dict(fit_confidence(series, recipes)))
    else:
        output.result(bench_confidence(series, recipe))
    return 0


def bench_speed(arguments: Namespace, output: Output) -> int:
    from studio.bench.ndf_speed import bench_speed
    from studio.bench.tasks import TASKS
    from studio.core.workcell import load_workcell
    from studio.motion.robot import load_robot

    recipe, robot = _recipe(TASKS["mug-on-rack"], 10, output), load_robot(load_workcell().robot)
    output.result(bench_speed(recipe, robot.max_width, output.progress))
    return 0
