"""`bench speed`: each command and Python call, at its usual size and at ten times that."""

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np

from studio.app.session import Session
from studio.bench.rehash import Rehash, crowd
from studio.bench.samples import write_pictures, write_sizes
from studio.bench.windowed import user_folders
from studio.core.errors import StudioError
from studio.core.paths import RESOURCES
from studio.project.folder import Project, new_id

SKILL = "mug-on-rack"
Timing = tuple[str, float]


def _prepare(root: Path, times: int, rehash: Rehash) -> None:
    write_pictures(root / "pictures", 5 * times)
    write_sizes(root / "sizes.csv", 10)
    crowd(root / "takes", rehash, 100 * times)
    with closing(Project(root / "demos", writable=True)) as project:
        skill = rehash.skill_in(project)
        for demo in list(rehash.skill.stored) * times:
            home = skill.folder / "demos" / new_id()
            shutil.copytree(demo.folder, home, copy_function=shutil.copyfile)
    for number, each in enumerate(rehash.skill.demos[:times]):
        np.save(root / f"{number}.npy", each.cloud)


def _commands(root: Path, times: int) -> dict[str, list[object]]:
    """By name, with the usual size."""
    takes, demos = ("--project", root / "takes"), ("--project", root / "demos")
    ids = [demo.folder.name for demo in Project(root / "demos").skill(SKILL).stored[:times]]
    skill, packed = ("--skill", SKILL), root / "packed.skill"
    once: dict[str, list[object]] = {"--help": ["--help"], "doctor": ["doctor"]}
    return (once if times == 1 else {}) | {
        "ndf solve, 1 cloud": ["ndf", "solve", *root.glob("*.npy"), *skill],
        "detect, 1 photo": ["detect", *(root / "pictures" / f"{n}.png" for n in range(times))],
        "knoll, 1 file of 10": ["knoll", *[root / "sizes.csv"] * times],
        "vpi infer, 5 pictures": ["vpi", "infer", root / "pictures"],
        "runs list, 100 takes": ["runs", "list", *takes],
        "runs rates, 100 takes": ["runs", "rates", *takes],
        "runs recover, 100 takes": ["runs", "recover", *takes],
        "export lerobot, 10 demos": ["export", "lerobot", root / "dataset", "--no-video", *demos],
        "export mcap, 1 take": ["export", "mcap", *ids, "--out", root, *demos],
        "export ply, 1 take": ["export", "ply", *ids, "--out", root, *demos],
        "skill export, 10 demos": ["skill", "export", SKILL, packed, *demos],
        "skill import, 10 demos": ["skill", "import", packed, "--project", root / "imported"],
        "runs generate, 1 run": ["runs", "generate", *skill, "--count", times, "--seed", 0, *demos],
        "export lerobot, 1 run with video": [
            "export",
            "lerobot",
            root / "films",
            "--only",
            "runs",
            *demos,
        ],
    }


def _time_commands(root: Path, times: int) -> Iterator[Timing]:
    for name, arguments in _commands(root, times).items():
        command, began = [sys.executable, "-m", "studio", *map(str, arguments)], time.perf_counter()
        done = subprocess.run(command, cwd=RESOURCES.parent, capture_output=True, text=True)
        if done.returncode:
            raise StudioError(f"{name} failed: {(done.stdout + done.stderr)[-1000:]}")
        yield name, time.perf_counter() - began


def _time_calls(root: Path, times: int) -> Iterator[Timing]:
    """Those that load a model are timed at their second call."""
    timings = list[Timing]()

    def timed(name: str, call: Callable[[], Any], again: bool = False) -> Any:
        for _ in range(1 + again):
            began, result = time.perf_counter(), call()
        timings.append((name, time.perf_counter() - began))
        return result

    with timed("open(), 100 takes", partial(Session, root / "takes")) as session:
        timed("takes(), 100 takes", session.takes)
    with Session(root / "demos") as session:
        single = timed if times == 1 else lambda _, call: call()
        single("put()", partial(session.put, "mug"))
        scene = single("observe()", session.observe)
        solved = timed("solve(), 10 demos", partial(session.solve, SKILL, scene), again=True)
        if times == 1:
            timed(
                "execute(), a mug",
                partial(session.execute, timed("plan()", partial(session.plan, solved))),
            )
        yield from timings
        timings.clear()
        timed("scatter(), 2 boxes", partial(session.scatter, 2 * times))
        table = timed("survey(), 2 boxes", session.survey, again=True)
        arrangement = timed("lay_out(), 2 boxes", partial(session.lay_out, table), again=True)
        timed("execute(), 2 boxes", partial(session.execute, arrangement))
        infer = partial(session.infer_preference, root / "pictures")
        inferred = timed("infer_preference(), 5 pictures", infer)
        timed("arrange(), from 5 pictures", partial(session.arrange, inferred, "top"))
    yield from timings


def bench_speed(parts: Sequence[str], report: Callable[[str], None]) -> list[dict[str, Any]]:
    rows, rehash = dict[str, dict[str, Any]](), Rehash()
    timers = [{"commands": _time_commands, "python": _time_calls}[part] for part in parts]
    with tempfile.TemporaryDirectory() as home, patch.dict(os.environ, user_folders(home)):
        for times, key in ((1, "usual_s"), (10, "tenfold_s")):
            _prepare(root := Path(home, key), times, rehash)
            for name, seconds in (each for timer in timers for each in timer(root, times)):
                rows.setdefault(name, {"what": name, "usual_s": None, "tenfold_s": None})
                rows[name][key] = round(seconds, 3)
                report(f"{name}, × {times}: {seconds:.2f} s")
    return list(rows.values())
