"""One function for each command. Each imports what it needs, and returns the exit code."""

import subprocess
import sys
import tempfile
from argparse import Namespace
from contextlib import closing
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from studio.cli.output import Output
from studio.core.errors import InputError, StudioError


def window(arguments: Namespace, output: Output) -> int:
    from studio.app.doctor import require_display

    require_display()
    from studio.ui.launch import run_window

    return run_window(arguments.project)


def test(arguments: Namespace, output: Output) -> int:
    root = Path(__file__).resolve().parents[2]
    if not (root / "tests").is_dir():
        raise InputError("The tests are not installed with the package. Run them in a checkout.")
    command = [sys.executable, "-m", "pytest", *arguments.extra]
    return subprocess.run(command, cwd=root, stdout=output.stream, check=False).returncode


def doctor(arguments: Namespace, output: Output) -> int:
    from studio.app.doctor import examine

    findings = examine()
    lines = [
        f"{'ok  ' if f.ok else 'FAIL'}  {f.name}: {f.detail}"
        + ("" if f.ok else f"\n      {f.remedy}")
        for f in findings
    ]
    output.result([asdict(finding) for finding in findings], "\n".join(lines))
    return 0 if all(finding.ok for finding in findings) else 1


def ndf_solve(arguments: Namespace, output: Output) -> int:
    import numpy as np

    from studio.app.offline import CloudSolver
    from studio.project.clouds import read_cloud

    solver, items = CloudSolver(arguments.skill, arguments.project), []
    for path in arguments.clouds:
        item: dict[str, Any] = {"cloud": str(path)}
        try:
            cloud = read_cloud(path)
            solution = solver.solve(cloud)
        except StudioError as error:
            item["error"] = str(error)
        else:
            item["grasp"] = solution.best("grasp").matrix.tolist()
            item["anchor"] = solution.best("anchor").matrix.tolist()
            item["opening_m"] = round(solution.opening, 4)
            item["confidence"] = round(solution.confidence, 3)
            item["seconds"] = round(solution.seconds, 3)
            if unusable := int((~np.isfinite(cloud).all(axis=1)).sum()):
                item["warning"] = (
                    f"{unusable} of {len(cloud)} points are NaN or infinite, and were left out."
                )
        items.append(item)
    for warning in solver.warnings:
        output.progress(warning)
    output.result(items)
    return int(any("error" in item for item in items))


def ndf_train(arguments: Namespace, output: Output) -> int:
    if arguments.out.exists():
        raise InputError(f"{arguments.out} exists already. Name a new file, or delete that one.")
    if arguments.shapes < 2:
        raise InputError("Training needs at least two shapes: one is held out.")
    from studio.app.training import train_field

    for line in train_field(arguments.out, arguments.shapes, arguments.steps, arguments.seed):
        output.progress(line)
    output.result({"model": str(arguments.out), "final": line})
    return 0


def ndf_demonstrate(arguments: Namespace, output: Output) -> int:
    from studio.bench.demonstrator import teach
    from studio.bench.tasks import task_named
    from studio.project.folder import Project

    task = task_named(arguments.task)
    with closing(Project(arguments.project, writable=True)) as project:
        for line in teach(project, task, arguments.demos):
            output.progress(line)
        output.result({"skill": task.name, "demos": len(project.skill(task.name).stored)})
    return 0


def bench_ndf(arguments: Namespace, output: Output) -> int:
    from studio.bench.demonstrator import teach
    from studio.bench.ndf import bench_ndf
    from studio.bench.tasks import task_named
    from studio.project.folder import Project
    from studio.project.starter import STARTER

    task = task_named(arguments.task)
    skill = Project(STARTER).skill(task.name)
    if arguments.demos > len(skill.stored):
        with (
            tempfile.TemporaryDirectory() as folder,
            closing(Project(Path(folder), True)) as project,
        ):
            for line in teach(project, task, arguments.demos):
                output.progress(line)
            skill = project.skill(task.name)
    skill = replace(skill, stored=skill.stored[: arguments.demos])
    options = arguments.poses, arguments.meshes, arguments.trials, arguments.seed
    output.result(bench_ndf(task, skill, *options, output.progress))
    return 0


def bench_ui(arguments: Namespace, output: Output) -> int:
    from studio.bench.ui import bench_ui

    output.result(bench_ui())
    return 0
