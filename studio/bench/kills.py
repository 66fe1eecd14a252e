"""Kills a process that writes a project, again and again, and checks what it leaves."""

import json
import os
import signal
import time
import traceback
from collections import Counter
from collections.abc import Callable
from contextlib import closing
from itertools import count
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from studio.app.catalogue import Entry, entries
from studio.app.playback import Playback
from studio.app.recovery import recover
from studio.bench.rehash import Rehash
from studio.control.controller import PERIOD
from studio.core.errors import StudioError
from studio.project.folder import Project, StoredDemo
from studio.project.takes import Review

PHASES = ("recording", "saving", "editing", "deleting")
LONGEST, BRIEF = 2.5, 0.1  # seconds of a take: when the kill is meant for it, and when not
ALLOWED_LOSS = 1.0
_SAYINGS = ("recorded", "saved", "edited")


def _write(root: Path, rehash: Rehash, seconds: float, first: int, pipe: int) -> NoReturn:
    """In real time, until killed. It says what it begins, and what a window would show as done."""

    def say(*words: object) -> None:
        os.write(pipe, json.dumps(words).encode() + b"\n")

    try:
        project = Project(root, writable=True)
        skill = rehash.skill_in(project)
        for number in count(first):
            say("begins", "recording")
            tape = rehash.begin(project, skill, "teach" if number % 2 else "solve")
            assert tape.recording.folder is not None
            take_id, began, ticks = tape.recording.folder.name, time.monotonic(), 0
            while tape.seconds < seconds:
                ticks = rehash.tick(tape)
                say("recorded", take_id, tape.seconds, ticks)
                time.sleep(max(began + ticks * PERIOD - time.monotonic(), 0))
            say("begins", "saving")
            rehash.save(project, skill, tape)
            say("saved", take_id, ticks)
            folder = (skill.folder / "demos" if number % 2 else root / "runs") / take_id
            say("begins", "editing")
            for edit in range(1, 6):
                project.review(folder, Review(note=str(edit)))
                say("edited", take_id, edit)
            say("begins", "deleting")
            for deleted in (True, False) * 3:
                (project.trash if deleted else project.restore)(folder)
    except BaseException:
        traceback.print_exc()
    os._exit(1)


def _ticks_in(entry: Entry) -> int:
    """Reads every message, and the cloud, against their checksums."""
    with closing(Playback(entry.take)) as playback:
        for topic in playback.stream.topics:
            list(playback.stream.messages(topic))
        if isinstance(entry.take, StoredDemo):
            len(entry.take.demo.cloud)
        return playback.ticks


class _Ledger:
    """What the writers have said, against what is on the disk."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self.saved: dict[str, int] = {}
        self.problems: list[str] = []
        self.recovered, self.worst_loss = 0, 0.0

    def check(self, lines: list[list[Any]], all_of_them: bool = False) -> None:
        said = {kind: {w[1]: w[2:] for w in lines if w[0] == kind} for kind in _SAYINGS}
        self.saved |= {take: ticks for take, (ticks,) in said["saved"].items()}
        with closing(Project(self._root, writable=True)) as project:
            offered = project.interrupted()
            self.recovered += len([recover(project, take) for take in offered])
            found = {entry.id: entry for entry in entries(project)}
            self.problems += [f"{path} is damaged: {why}" for path, why in project.damaged.items()]
        self.problems += [f"{take} was saved, and is gone" for take in self.saved.keys() - found]
        for take in found.keys() & (self.saved if all_of_them else said["saved"]):
            if _ticks_in(found[take]) != self.saved[take]:
                self.problems.append(f"{take} was saved, and is not whole")
        for take, (edit,) in said["edited"].items():
            if take in found and found[take].take.review.note not in (str(edit), str(edit + 1)):
                self.problems.append(f"{take} lost an edit")
        for take, (seconds, _) in said["recorded"].items():
            if take not in self.saved:
                loss = seconds - (_ticks_in(found[take]) * PERIOD if take in found else 0)
                self.worst_loss = max(self.worst_loss, loss)
                self.problems += [f"{take} lost {loss:.2f} s"] * (loss > ALLOWED_LOSS)


def bench_kills(root: Path, kills: int, seed: int, report: Callable[[str], None]) -> dict[str, Any]:
    """Each kill is aimed at one phase, at a random share of how long that phase last took."""
    rng, rehash, ledger, hit = np.random.default_rng(seed), Rehash(), _Ledger(root), Counter[str]()
    lasts = dict.fromkeys(PHASES, 0.01)
    for number in range(kills):
        aim = PHASES[number % len(PHASES)]
        reading, writing = os.pipe()
        if (child := os.fork()) == 0:
            _write(root, rehash, LONGEST if aim == "recording" else BRIEF, number // 4, writing)
        os.close(writing)
        lines, phase, since = list[list[Any]](), "", 0.0
        with os.fdopen(reading) as pipe:
            for line in pipe:
                lines.append(words := json.loads(line))
                if words[0] == "begins":
                    lasts[phase], phase, since = (
                        time.monotonic() - since,
                        words[1],
                        time.monotonic(),
                    )
                    if phase == aim:
                        break
            time.sleep(rng.uniform(0, LONGEST if aim == "recording" else lasts[aim]))
            os.kill(child, signal.SIGKILL)
            if os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) != -signal.SIGKILL:
                ledger.problems.append("a writer failed by itself")
            lines += map(json.loads, pipe)
        hit.update([words[1] for words in lines if words[0] == "begins"][-1:])
        try:
            ledger.check(lines, all_of_them=number == kills - 1)
        except StudioError as error:
            ledger.problems.append(str(error))
        if (number + 1) % 20 == 0:
            report(f"{number + 1}/{kills} kills, {len(ledger.problems)} problems")
    return {
        "kills": kills,
        "while": dict(hit),
        "saved_takes": len(ledger.saved),
        "recovered_takes": ledger.recovered,
        "worst_loss_s": round(ledger.worst_loss, 3),
        "problems": ledger.problems,
    }
