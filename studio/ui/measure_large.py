"""Times the real window at ten times the usual size and more. `bench ui --only large` runs this."""

import json
import os
import shutil
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from studio.project.folder import new_id
from studio.ui.launch import open_window
from studio.ui.measure import p99_ms, spin
from studio.ui.measure_window import memory_mb, orbit
from studio.ui.tour import Tour

DEMOS, RUNS, OBJECTS = (10, 100, 500), 1000, (10, 30)


def _copy(folders: list[Path], count: int) -> None:
    for number in range(count):
        source = folders[number % len(folders)]
        shutil.copytree(source, source.with_name(new_id()), copy_function=os.link)


def main(_launched: float, seed: str) -> None:
    window = open_window(None)[1]
    desk, library, reviewing = window.desk, window.library, window.runs.reviewing
    spin(lambda: desk.target and library.skill and not desk.jobs.running)
    tour, figures = Tour(window, int(seed), lambda *_: None), dict[str, Any]()

    def timed(name: str, act: Callable[[], object], *until: Callable[[], object]) -> None:
        began = time.monotonic()
        delays = tour.do(name, act, *until)
        figures[name] = {"s": round(time.monotonic() - began, 2), "stall_p99_ms": p99_ms(delays)}

    def enter(workspace: str) -> None:
        window.commands[f"{workspace} workspace"].trigger()

    def reread(name: str) -> None:
        before = library.entries
        read = partial(library.writer.write, lambda: None)
        timed(name, read, lambda: library.entries is not before)

    assert library.skill is not None
    taught = [stored.folder for stored in library.skill.stored]
    tour.do("", lambda: desk.new_object("mug", seed=int(seed)))
    for count in DEMOS:
        _copy(taught, count - len(library.skill.stored))
        if count > len(taught):
            reread(f"read_{count}_demos")
            timed(f"prepare_{count}_demos", int)
        timed(f"solve_and_plan_{count}_demos", window.solving.solve)
    timed("enter_teach", partial(enter, "Teach"))
    _copy(taught, 1)
    reread("read_one_more_demo")
    tour.do("", partial(enter, "Solve"))
    tour.do("", window.solving.solve)
    tour.do("", window.solving.execute)
    reread("read_one_run")
    _copy([library.entries[0].home], RUNS - 1)
    reread(f"read_{RUNS}_runs")
    timed("enter_runs", partial(enter, "Runs"))
    timed("search_runs", lambda: reviewing.narrow(text="worked"))
    timed("open_run", lambda: reviewing.select(reviewing.shown[-1:]))
    listed = library.entries
    timed("judge_run", lambda: reviewing.judge("failed"), lambda: library.entries is not listed)
    tour.do("", partial(enter, "Tidy"))
    for count in OBJECTS:
        timed(f"set_and_lay_out_{count}_boxes", partial(desk.new_mess, count))
        timed(f"edit_{count}_boxes", partial(window.tidying.draft.wish, "", variety=count / 40))
        assert window.tidying.draft.table is not None
        found = {"found": len(window.tidying.draft.table.pieces), "fps": round(orbit(window), 1)}
        figures[f"edit_{count}_boxes"] |= found | {"layouts": len(window.tidying.preview.layouts)}
    figures["rss_mb"] = memory_mb()
    window.close()
    print(json.dumps(figures))
