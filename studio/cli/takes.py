"""The commands for runs, exports and skill files. Each returns the exit code."""

import os
from argparse import Namespace
from collections.abc import Callable, Collection
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

from studio.cli.output import Output, table
from studio.core.errors import InputError, StudioError

if TYPE_CHECKING:
    from studio.app.catalogue import Entry
    from studio.project.folder import Project

Item = dict[str, Any]


def _root(arguments: Namespace) -> Path:
    from studio.project.starter import own_starter

    root: Path = arguments.project or own_starter()
    return root


def _open(arguments: Namespace, writable: bool = False) -> "Project":
    """Never a new one."""
    from studio.project.folder import Project

    project = Project(_root(arguments))
    return Project(project.root, writable=True) if writable else project


def _each(inputs: Collection[Any], key: str, serve: Callable[[Any], Item], output: Output) -> int:
    items = list[Item]()
    for each in output.counted(inputs):
        try:
            items.append({key: str(each)} | serve(each))
        except StudioError as error:
            items.append({key: str(each), "error": str(error)})
    output.result(items)
    return int(any("error" in item for item in items))


def _chosen(arguments: Namespace, output: Output, results: tuple[Any, ...]) -> "list[Entry]":
    from studio.app.catalogue import Filter, entries

    every = entries(project := _open(arguments))
    names = sorted({each.name for each in every} | {s.record.name for s in project.skills()})
    if arguments.skill.strip().casefold() not in ["", *map(str.casefold, names)]:
        raise InputError(f"There is no skill '{arguments.skill}'. Choose from: {', '.join(names)}.")
    for path, why in project.damaged.items():
        output.progress(f"Left out {path}: {why}")
    if count := len(project.interrupted()):
        output.progress(f"Being recorded, or interrupted: {count}. `runs recover` recovers those.")
    wanted = Filter(arguments.skill, results, arguments.origin, arguments.label)
    return list(filter(wanted.matches, every))


def _new(target: Path) -> Path:
    if target.exists():
        raise InputError(f"{target} exists already. Name a new file, or delete that one.")
    return target


def list_takes(arguments: Namespace, output: Output) -> int:
    items = [
        {
            "id": entry.id, "created": f"{entry.take.record.created.astimezone():%Y-%m-%dT%X%z}",
            "name": entry.name, "result": entry.result, "origin": entry.origin,
            "seconds": round(entry.take.record.seconds, 1), "label": entry.take.review.label,
        }
        for entry in _chosen(arguments, output, tuple(arguments.result))
    ]  # fmt: skip
    output.result(items, table(items) or "No takes.")
    return 0


def list_rates(arguments: Namespace, output: Output) -> int:
    from studio.app.catalogue import rates

    items = [
        asdict(rate) | {"rate": round(rate.worked / rate.judged, 3) if rate.judged else None}
        for rate in rates(_chosen(arguments, output, ()))
    ]
    output.result(items, table(items) or "No runs.")
    return 0


def recover(arguments: Namespace, output: Output) -> int:
    from studio.app import recovery

    with closing(_open(arguments, writable=True)) as project:
        found = {take.folder.name: take for take in project.interrupted()}
        if not found:
            output.result([], "No take was interrupted.")
            return 0
        return _each(
            found, "id", lambda id: {"folder": str(recovery.recover(project, found[id]))}, output
        )


def generate(arguments: Namespace, output: Output) -> int:
    from studio.app import trials
    from studio.app.job import Job
    from studio.app.studio import Studio

    with closing(_open(arguments, writable=True)) as project, closing(Studio()) as studio:
        skill, studio.recorder.project = project.skill(arguments.skill), project
        series, ids = trials.Series(skill.id, arguments.count, arguments.give_up), []
        for run in trials.generate(studio, Job(), skill, arguments.objects, series, arguments.seed):
            ids.append(run.folder.name)
            output.progress(
                f"{len(series.outcomes)}/{series.trials} {ids[-1]}: {run.record.message}"
            )
    done = len(series.outcomes)
    counts = {"trials": done, "worked": series.worked, "ending": series.ending}
    text = f"{series.ending} {series.worked} of {done} worked."
    output.result({"skill": skill.record.name, "series": series.id, **counts, "runs": ids}, text)
    return int(done < series.trials)


def export_lerobot(arguments: Namespace, output: Output) -> int:
    from studio.app.episodes import Sampling
    from studio.app.exporter import Exporter

    os.nice(10)
    cameras = () if arguments.no_video else arguments.cameras and tuple(arguments.cameras)
    sampling = Sampling(arguments.fps, arguments.width, cameras)
    results = {"demos": ("demo",), "runs": ("worked",)}.get(arguments.only, ("demo", "worked"))
    ids = [entry.id for entry in _chosen(arguments, output, results)]
    made = output.job().drain(Exporter().lerobot(_root(arguments), ids, arguments.folder, sampling))
    lines = [f"Left out {each['id']}: {each['reason']}" for each in made["skipped"]]
    lines.append(f"{made['episodes']} episodes, {made['frames']} frames, in {made['dataset']}")
    output.result(made, "\n".join(lines))
    return 0


def export_takes(arguments: Namespace, output: Output) -> int:
    from studio.app.catalogue import entries, find
    from studio.app.exporter import Exporter

    def serve(take_id: str) -> Item:
        take_id = find(entries(project := _open(arguments)), take_id).id
        target = _new(arguments.out / f"{take_id}.{arguments.kind}")
        write = Exporter.ply if arguments.kind == "ply" else Exporter.mcap
        return output.job().drain(write(Exporter(), project.root, take_id, target))

    return _each(arguments.takes, "id", serve, output)


def export_skill(arguments: Namespace, output: Output) -> int:
    from studio.app.exporter import Exporter

    steps = Exporter().skill(_root(arguments), arguments.name, _new(arguments.file))
    output.result(output.job().drain(steps))
    return 0


def import_skills(arguments: Namespace, output: Output) -> int:
    from studio.app.skill_exchange import import_skill
    from studio.project.folder import Project, new_id
    from studio.project.setup import load_setup

    setup = load_setup(f"{arguments.arm}-table", arguments.driver)

    def serve(path: Path) -> Item:
        with closing(Project(_root(arguments), writable=True)) as project:
            made = import_skill(project, new_id(), path, setup)
        step = f"Choose the skill in the window, and locate its {made.fixture} on your table."
        return asdict(made) | ({} if made.located else {"next": step})

    return _each(arguments.files, "file", serve, output)


def bench(arguments: Namespace, output: Output) -> int:
    from studio.bench.takes import bench_takes

    options = arguments.only, arguments.kills, arguments.seed
    output.result(bench_takes(*options, output.progress))
    return 0
