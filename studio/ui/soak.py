"""Lets a random operator loose on the real window, and watches it. `bench soak` runs this."""

import faulthandler
import json
import re
import sys
import threading
import time
import traceback
from collections import Counter, deque
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from random import Random
from typing import Any, get_args

import numpy as np
import psutil
from PySide6.QtCore import QEventLoop, Qt, QTimer

from studio.app.messages import Report
from studio.control.commands import Status
from studio.core.arrays import Array
from studio.devices.drivers import Kind, drivers
from studio.ui.launch import open_window
from studio.ui.monkey import Monkey
from studio.ui.window import Window

FROZEN, STUCK = 60, 120  # seconds
PATIENT = 25  # how long the operator may wait for a job
ROUND, EARNEST = 36, 10  # actions
_SWITCHES = (
    "Use the Panda", "Use the WidowX 200", "Open or create a project…", "Open the starter project",
)  # fmt: skip
_K = Qt.Key
# The only actions that may set the arm going: anywhere, and then in certain workspaces.
_ASKS = re.compile(
    r"(click|menu) (Execute|Park|Tidy(?! workspace)|Finish|Hover|Run trial|Move and capture"
    r"|Back out|Let go|Open the fingers|Lay it to rest|Look round|Grip|Half open|Open half-way"
    r"|Close or open the fingers|Turn it and look again|Move it back)"
)
_ASKS_IN = {
    "Teach": re.compile(r"key ([A-Z]|Space)$|(drag|point) in .*(pane|view)"),
    "Setup": re.compile(r"key ([A-Z]|Space)$|(drag|point) in .*(pane|view)"),
    "Prefer": re.compile(r"(drag|point) in |key Return"),
}


class Witness:
    """Notes what must never happen, with the actions that led to it."""

    def __init__(self, window: Window) -> None:
        self._desk = desk = window.desk
        self.faults: dict[str, list[dict[str, Any]]] = {"crash": [], "hang": [], "unasked": []}
        self.motions, self.jobs = 0, Counter[str]()
        self.memory: list[tuple[float, float, int]] = []  # all, the window's, and how many
        self._done, self._known = deque[str](maxlen=12), set[str]()
        self._asked_at, self._rested_at = -1.0, 0.0
        self._status: Status | None = None
        self._seen, self._seen_at, self._shown = object(), 0.0, set[object]()
        self._reports, self.switches = deque[Report](), Counter[str]()
        desk.rebuilt.connect(lambda: self.switches.update([desk.studio.robot.name]))
        window.library.opened.connect(lambda root: self.switches.update([root.name]))
        desk.studio.control.listeners.append(self._reports.append)
        desk.jobs.crashed.connect(self.crash)
        desk.jobs.changed.connect(self._count_jobs)
        desk.notices.changed.connect(self._read_notices)
        usual = sys.excepthook

        def hook(*raised: Any) -> None:
            self.crash(raised[1])
            usual(*raised)

        sys.excepthook = hook
        threading.excepthook = lambda raised: self.crash(raised.exc_value or SystemError())

    def note(self, action: str, workspace: str, began: float) -> None:
        self._done.append(f"{workspace}: {action}")
        if _ASKS.match(action) or (workspace in _ASKS_IN and _ASKS_IN[workspace].match(action)):
            self._asked_at = began

    def crash(self, error: BaseException) -> None:
        self._fault("crash", "".join(traceback.format_exception(error)[-5:]))

    def look(self) -> None:
        """A request lapses once the window has come to rest."""
        desk, now = self._desk, time.monotonic()
        faulthandler.dump_traceback_later(FROZEN, exit=True)
        while self._reports:
            was, self._status = self._status, (status := self._reports.popleft().status)
            if status.busy and not (was and was.busy):
                self.motions += 1
                if self._asked_at < self._rested_at:
                    self._fault("unasked", f"'{status.step}' began, and nobody had asked.")
            relief = status.step in ("Back out", "Let go", "")
            if status.busy and ((status.stopped and not relief) or not status.armed):
                self._fault("unasked", f"'{status.step}' ran while stopped or not armed.")
        last, shown = self._status, desk.jobs.shown()
        calm = not (shown or desk.jobs.busy("posture") or (last and last.busy))
        if calm and now - self._asked_at > 1.5:
            self._rested_at = now
        seen = shown and (shown, shown.detail, shown.progress)
        if seen != self._seen or not shown or (last and last.paused):
            self._seen, self._seen_at = seen, now
        elif now - self._seen_at > STUCK:
            self._fault("hang", f"'{shown.label}' made no progress at '{shown.detail}'.")
        if dead := desk.studio.dead():
            self._fault("crash", f"The {dead[0]} process died.")

    def weigh(self) -> None:
        sizes = []
        for process in (me := psutil.Process(), *me.children(recursive=True)):
            with suppress(psutil.Error):
                sizes.append(process.memory_info().rss / 1e6)
        self.memory.append((sum(sizes), sizes[0], len(sizes)))

    def _count_jobs(self) -> None:
        running = {each for each in self._desk.jobs.running.values() if each.label}
        self.jobs.update(each.label.split()[0] for each in running - self._shown)
        self._shown = set(running)

    def _read_notices(self) -> None:
        for topic, notice in self._desk.notices.shown.items():
            if notice.text.startswith("Unexpected") and topic != "failure":
                self._fault("crash", notice.text)

    def _fault(self, kind: str, what: str) -> None:
        if what not in self._known:
            self._known.add(what)
            self.faults[kind].append({"what": what, "after": list(self._done)})
            print(f"> {kind}: {what!r} after {list(self._done)}", flush=True)


def _growth(series: Array) -> dict[str, Any]:
    """Each sixth's 90th percentile. The first is the warm-up, and the second is the base."""
    levels = [float(np.quantile(part, 0.9)) for part in np.array_split(series, 6) if len(part)]
    growth = round(100 * (levels[-1] / levels[min(1, len(levels) - 1)] - 1), 1)
    return {"growth_percent": growth, "mb_by_sixth": [round(level) for level in levels]}


def _act(window: Window, monkey: Monkey, rng: Random, number: int) -> str:
    """Each round goes to the next workspace and mostly follows its steps, so that whole jobs get
    done. The rest of the round is anything at all."""
    desk, primary, commands = window.desk, window.inspector.primary, window.commands
    (rounds, step), skill = divmod(number, ROUND), window.library.skill
    earnest, wanted = step < EARNEST, window.rail.actions()[rounds % len(window.workspaces)]
    if not step and wanted.iconText() == "Solve" and not (skill and skill.stored):
        return monkey.command([commands["Open the starter project"]])
    if (dialogs := monkey.dialogs) and rng.random() < 0.85 and step > 1:
        return monkey.answer(dialogs[-1])
    if step < 2 and not wanted.isChecked():
        ways_there = [commands["Use the Panda"], commands["Discard the take"]]
        return monkey.command([wanted] if wanted.isEnabled() else ways_there)
    if step == 2 and rng.random() < 0.8:
        return monkey.command([commands["New objects"]])
    if step == ROUND - 1 and rng.random() < 0.25:
        return monkey.command([commands[name] for name in _SWITCHES])
    remedies = [commands[name] for name in ("Resume", "Arm…")]
    ways: dict[Callable[[], str], int] = {
        monkey.control: 25,
        monkey.command: 20,
        monkey.key: 100 if earnest and window.keyboard.listeners else 6,
        lambda: monkey.key([_K.Key_Escape, _K.Key_Return, _K.Key_Delete, _K.Key_Down]): 4,
        lambda: monkey.command([commands["Undo"], commands["Redo"]]): 4,
        lambda: monkey.use(primary): (600 if earnest else 10) * primary.isEnabled(),
        lambda: monkey.control(window.centralWidget()): 100 if earnest else 5,
        lambda: monkey.command(remedies): (2000 if earnest else 20) * bool(desk.immobile),
    }
    return rng.choices(list(ways), list(ways.values()))[0]()


def main(_: float, sandbox: str, minutes: str, seed: str, pace: str) -> None:
    for kind in get_args(Kind):  # Nothing real is offered, so nothing real can be moved.
        drivers(kind).clear()
    faulthandler.enable()
    window, rng = open_window(None)[1], Random(int(seed))
    window.desk.rng = np.random.default_rng(int(seed))
    monkey, witness = Monkey(window, Path(sandbox), rng), Witness(window)
    began, places, kinds = time.monotonic(), Counter[str](), set[str]()

    def wait(seconds: float) -> None:
        QTimer.singleShot(round(1000 * seconds), (loop := QEventLoop()).quit)
        loop.exec()

    timers = [QTimer(window, interval=interval) for interval in (100, 2000)]
    for timer, slot in zip(timers, (witness.look, witness.weigh), strict=True):
        timer.timeout.connect(slot)
        timer.start()
    told = 0
    while (minute := (time.monotonic() - began) / 60) < float(minutes):
        wait(float(pace) * rng.choice([0.05, 0.3, 1, 2.65]))
        earnest = places.total() % ROUND < EARNEST
        until = time.monotonic() + PATIENT * (
            rng.random() < (0.7 if earnest else 0.03)
        )  # Some jobs are left to finish.
        while window.desk.jobs.shown() and time.monotonic() < until:
            wait(0.2)
        place, now = (
            next(a.iconText() for a in window.rail.actions() if a.isChecked()),
            time.monotonic(),
        )
        try:
            action = _act(window, monkey, rng, places.total())
        except Exception as error:
            witness.crash(error)
            action = "one that failed"
        witness.note(action, place, now)
        places[place] += 1
        kinds.add(action)
        if int(minute) > told:
            told, (size, own, _) = int(minute), witness.memory[-1]
            print(
                f"> {told} min, {places.total()} actions, {size:.0f} MB, {own:.0f} the window's",
                flush=True,
            )
    for timer in timers:
        timer.stop()
    faulthandler.dump_traceback_later(FROZEN, exit=True)
    witness.weigh()
    memory = np.array(witness.memory)
    monkey.leave()
    print(json.dumps({
        "actions": dict(places), "different_actions": len(kinds), "jobs": dict(witness.jobs),
        "motions": witness.motions, "switches": dict(witness.switches), "faults": witness.faults,
        "memory": _growth(memory[:, 0]), "window_memory": _growth(memory[:, 1]),
        "most_processes": int(memory[:, 2].max()),
    }), flush=True)  # fmt: skip
