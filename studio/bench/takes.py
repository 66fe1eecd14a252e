"""`bench takes`: saving, opening, seeking, memory and jitter. See `docs/benchmarks.md`."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
import psutil
from numpy.random import Generator

from studio.app.catalogue import entries, find
from studio.app.job import Job
from studio.app.messages import Report
from studio.app.playback import Playback
from studio.app.studio import Studio
from studio.app.trials import stage_object
from studio.bench.kills import bench_kills
from studio.bench.rehash import Rehash, crowd
from studio.bench.windowed import in_window
from studio.control.commands import Nudge
from studio.control.controller import PERIOD
from studio.core.paths import RESOURCES
from studio.project.folder import Project
from studio.project.recording import INTERVAL

TAKES, SEEKS, SAVES = 1000, 200, 20
JITTER_ROUNDS, JITTER_SECONDS = 6, 5.0

Figures = dict[str, Any]


def _ms(seconds: Sequence[float]) -> Figures:
    shares = {"median": 0.5, "p99": 0.99, "max": 1.0}
    return {name: round(1000 * float(np.quantile(seconds, q)), 2) for name, q in shares.items()}


def _record(project: Project, rehash: Rehash, seconds: float) -> tuple[str, float, list[float]]:
    """In simulated time. Its id, the time to save it and begin the next, and MB at each minute."""
    skill, per_write = rehash.skill_in(project), round(INTERVAL / PERIOD)
    tape, memory = rehash.begin(project, skill, "teach"), []
    for number in range(1, round(seconds / PERIOD) + 1):
        if number % per_write == 1:  # so that the last half second is still unwritten at the end
            tape.recording.flush()
        rehash.tick(tape)
        if number % round(60 / PERIOD) == 0:
            memory.append(round(psutil.Process().memory_info().rss / 1e6, 1))
    began = time.perf_counter()
    take_id = rehash.save(project, skill, tape)
    following = rehash.begin(project, skill, "teach")
    took = time.perf_counter() - began
    project.abandon(following.recording)
    return take_id, took, memory


def _import() -> Figures:
    def timed(statement: str) -> float:
        program = f"import time; t = time.time(); {statement}; print(time.time() - t)"
        command = [sys.executable, "-c", program]
        times = [float(subprocess.check_output(command, cwd=RESOURCES.parent)) for _ in range(5)]
        return round(float(np.median(times)), 3)

    return {"import_s": timed("import studio"), "load_api_s": timed("import studio; studio.open")}


def _open(root: Path) -> Figures:
    times = []
    for _ in range(5):
        began = time.perf_counter()
        with closing(Project(root, writable=True)) as project:
            count = len(entries(project)) + len(project.interrupted())
            times.append(time.perf_counter() - began)
    return {"takes": count, "open_ms": _ms(times)}


def _seek(project: Project, take_id: str, rng: Generator) -> Figures:
    take, began = find(entries(project), take_id).take, time.perf_counter()
    with closing(Playback(take)) as playback:
        cameras, times = len(playback.at(0.0).pictures), []
        opening = time.perf_counter() - began
        for moment in rng.uniform(0, playback.seconds, SEEKS).tolist():
            began = time.perf_counter()
            playback.at(moment)
            times.append(time.perf_counter() - began)
    size = sum(path.stat().st_size for path in take.folder.iterdir()) / 1e6
    return {
        "minutes": round(playback.seconds / 60, 1), "cameras": cameras, "file_mb": round(size),
        "open_take_ms": round(1000 * opening), "seek_ms": _ms(times),
    }  # fmt: skip


def _jitter(project: Project) -> Figures:
    """How far each period of the real-time loop is off, by its own clock, while the arm moves."""
    job, errors = Job(), dict[str, list[float]](plain=[], recording=[])
    with closing(Studio(processes=True, patience=60.0)) as studio:
        studio.recorder.project, starts = project, list[float]()
        stage_object(studio, job, "mug", 0)

        def note(report: Report) -> None:
            starts.append(report.began)

        studio.control.listeners.append(note)
        for name in list(errors) * JITTER_ROUNDS:
            tape = studio.recorder.begin("teach") if name == "recording" else None
            starts.clear()
            for sign in (1, -1) * round(JITTER_SECONDS):
                studio.control.beat()
                studio.move(Nudge(sign * np.array([0, 0.1, 0, 0, 0, 0])))
                studio.pause(job, 0.5)
            errors[name] += np.abs(np.diff(list(starts)) - PERIOD).tolist()
            studio.recorder.close()
            if tape:
                project.abandon(tape.recording)
    return {f"{name}_ms": _ms(each) for name, each in errors.items()}


def bench_takes(
    parts: Sequence[str], kills: int, seed: int, report: Callable[[str], None]
) -> Figures:
    figures, rehash, rng = Figures(), Rehash(), np.random.default_rng(seed)

    def due(*names: str) -> bool:
        if wanted := any(name in parts for name in names):
            report(f"Measuring: {names[0]}")
        return wanted

    with tempfile.TemporaryDirectory() as name:
        crowded, long = Path(name, "crowded"), Path(name, "long")
        if due("import"):
            figures["import"] = _import()
        if due("open", "window"):
            crowd(crowded, rehash, TAKES)
            figures["open"] = _open(crowded)
        if due("save"):
            with closing(Project(Path(name, "short"), writable=True)) as project:
                figures["save_ms"] = _ms([_record(project, rehash, 10)[1] for _ in range(SAVES)])
        if due("seek", "window"):
            with closing(Project(long, writable=True)) as project:
                take_id, took, _ = _record(project, rehash, 600)
                figures["seek"] = _seek(project, take_id, rng) | {"save_ms": round(1000 * took)}
        if due("window"):
            figures["window"] = in_window("measure_takes", str(crowded), str(long))
        if due("jitter"):
            with closing(Project(Path(name, "jitter"), writable=True)) as project:
                figures["jitter"] = _jitter(project)
        if due("memory"):
            with closing(Project(Path(name, "longer"), writable=True)) as project:
                _, took, memory = _record(project, rehash, 1800)
            by_minute = {minute: memory[minute - 1] for minute in (1, 5, 10, 20, 30)}
            figures["memory"] = {"mb_at_minute": by_minute, "save_ms": round(1000 * took)}
        if due("kills"):
            figures["kills"] = bench_kills(Path(name, "killed"), kills, seed, report)
    return figures
