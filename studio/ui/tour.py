"""A scripted walk through every workspace of the real window, to time it or to picture it."""

import time
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QTimer

from studio.core.errors import StudioError
from studio.ndf.solution import Choice
from studio.ui.gizmo import handle_points
from studio.ui.jobs import TABLE
from studio.ui.measure import spin

if TYPE_CHECKING:
    from studio.ui.window import Window

ROUNDS = 3  # of each short activity


class Tour:
    """It calls `visit` at each state, and keeps the event loop's delays during each activity."""

    def __init__(self, window: "Window", seed: int, visit: Callable[[str, str], object]) -> None:
        """`visit` gets the workspace and the state."""
        self._window, self._desk, self._seed, self._visit = window, window.desk, seed, visit
        self._workspace = ""
        self.delays = defaultdict[str, defaultdict[str, list[float]]](lambda: defaultdict(list))

    def walk(self, workspace: str) -> None:
        """Runs shows what the workspaces before it have left."""
        self._workspace, self._desk.rng = workspace, np.random.default_rng(self._seed)
        self._desk.resume()
        self.do("entering", self._window.commands[f"{workspace.capitalize()} workspace"].trigger)
        getattr(self, f"_{workspace}")()

    def do(
        self, activity: str, act: Callable[[], object], until: Callable[[], object] | None = None
    ) -> list[float]:
        """From inside the event loop, so that its own time counts. Usually `until` no job runs."""
        acted: list[object] = []
        QTimer.singleShot(0, lambda: acted.append(act()))
        met = until or self._idle
        try:
            delays = spin(lambda: acted and met())
        except StudioError as error:
            inspector, notices = self._window.inspector, self._desk.notices.shown.values()
            shown = [inspector.primary.text(), inspector.hint.text(), *(n.text for n in notices)]
            raise StudioError(f"{error} While {activity}: {shown}") from None
        self.delays[self._workspace][activity] += delays
        return delays

    def _idle(self) -> bool:
        work = self._desk.jobs.running.keys() - {"audit", "feed"}
        return not work and not self._window.panes.main.stale

    def _for(self, seconds: float) -> Callable[[], bool]:
        end = time.monotonic() + seconds
        return lambda: time.monotonic() > end

    def _doing(self, step: str) -> Callable[[], object]:
        return lambda: self._desk.report and self._desk.report.status.step == step

    def _press(self, activity: str, until: Callable[[], object] | None = None) -> None:
        self.do(activity, self._window.inspector.primary.click, until)

    def _at(self, state: str) -> None:
        self._visit(self._workspace, state)

    def _stop(self) -> None:
        self.do("moving", self._desk.stop, lambda: self._desk.stopped and self._idle())
        self._at("failed")
        self.do("moving", self._desk.resume, lambda: not self._desk.stopped)

    def _solve(self) -> None:
        desk, solving = self._desk, self._window.solving
        self._at("empty")
        for number in range(ROUNDS):
            self.do("capturing", partial(desk.new_object, "mug", seed=self._seed + number))
            self._press("solving")
        self._at("ready")
        self.do(
            "solving", lambda: solving.choose("anchor", Choice(None, frozenset({0, 1})), "veto")
        )
        self._at("failed")
        self.do("solving", desk.undo.undo)
        self._press("moving", self._doing("Carry"))
        self._at("busy")
        self.do("moving", int)
        self._at("finished")

    def _teach(self) -> None:
        """The planner's motion stands in for the operator's hand."""
        window, desk = self._window, self._desk
        gizmo, pane = window.teleop.gizmo, window.panes.main
        self.do("capturing", partial(desk.new_object, "mug", seed=self._seed))
        self.do("solving", window.solving.solve)
        prepared = window.solving.prepared
        assert prepared is not None
        self.do("entering", lambda: window.library.create_skill("my mugs", "rack"), self._for(0.5))
        self._at("empty")
        arrow = pane.project(gizmo.frame.apply(handle_points(2)[-5]))
        into_table = pane.project(gizmo.frame.apply(handle_points(2)[-5]) - (0, 0, 0.55))
        gizmo.press(pane, arrow)
        for pixel in np.linspace(arrow, into_table, 10 * ROUNDS):
            self.do("dragging", partial(gizmo.drag, pane, pixel), self._for(0.04))
        self.do("dragging", int)
        self._at("failed")
        gizmo.place(None)

        def show() -> None:
            window.teaching.start()
            desk.jobs.start(TABLE, "", lambda job: desk.studio.execute(job, prepared))

        self.do("recording", show, self._doing("Carry"))
        self._at("busy")
        self.do("recording", int)
        self.do("saving", window.teaching.keep, lambda: window.library.skill.stored)  # type: ignore[union-attr]
        self._at("finished")
        self.do("saving", lambda: window.library.choose(""))

    def _prefer(self) -> None:
        """Three objects into a row."""
        desk, preferring = self._desk, self._window.preferring
        self._at("empty")
        self.do("capturing", lambda: preferring.new_scene("block"))
        assert preferring.table is not None
        middle = desk.studio.cell.mat.size[1] / 2
        pieces = sorted(preferring.table.pieces, key=lambda p: -abs(p.rect.centre[1] - middle))

        def show(number: int) -> None:
            piece = pieces[number]
            taken = [p.rect.centre for p in preferring.table.pieces]  # type: ignore[union-attr]
            row = np.c_[np.linspace(0.04, 0.3, 27), np.full(27, middle)]
            room = np.linalg.norm(row[:, None] - taken, axis=2).min(axis=1)
            preferring.click(piece.rect.centre)
            preferring.click(row[room.argmax()])

        self.do("moving", partial(show, 0), self._doing("Carry"))
        self._at("busy")
        self.do("moving", int)
        for number in (1, 2):
            self.do("moving", partial(show, number))
        self.do("reading", lambda: preferring.story.choose("horizontal_line"))
        self._at("ready")
        self._press("moving")
        self._at("finished")
        self.do("capturing", preferring.new_scene)
        pieces = list(preferring.table.pieces)
        self.do("moving", partial(show, 0), self._doing("Carry"))
        self._stop()
        self.do("capturing", desk.put_back)

    def _tidy(self) -> None:
        desk, tidying = self._desk, self._window.tidying
        self.do("capturing", partial(desk.new_object, "mug", seed=self._seed))
        self._at("empty")
        self.do("capturing", partial(desk.new_mess, 10))
        for step in (*range(4 * ROUNDS, 4, -1), 3):
            self.do("editing", partial(tidying.draft.wish, "variety", variety=step / 12))
            self.do("editing", int, self._for(0.1))
        self._at("ready")
        self._press("moving", lambda: tidying.step and tidying.step.number > 1)
        self.do("moving", int, self._doing("Carry"))
        self._at("busy")
        self._stop()
        self.do("capturing", partial(desk.new_mess, 3))
        self._press("moving")
        self._at("finished")

    def _runs(self) -> None:
        reviewing = self._window.runs.reviewing
        self._at("empty")
        for result, state in (("stopped", "failed"), ("worked", "finished")):
            chosen = [entry for entry in reviewing.shown if entry.result == result][-1:]
            self.do("opening", partial(reviewing.select, chosen or reviewing.shown[:1]))
            self._at(state)
        self.do("playing", reviewing.play, self._for(4))
        self._at("busy")
        self._at("ready")

    def _setup(self) -> None:
        desk, flow = self._desk, self._window.setup.flow
        self.do("capturing", int, lambda: flow.frame)
        self._at("empty")
        self._press("capturing")
        self._at("finished")
        self._at("ready")
        flow.point = np.array([1.2, 0.5, 0])  # out of reach
        self.do("moving", flow.hover)
        self._at("failed")
        self.do("capturing", flow.begin_wizard)
        self.do("moving", flow.sweep, lambda: flow.wizard and len(flow.wizard.sightings) > 1)
        self._at("busy")
        self.do("moving", flow.end_wizard, lambda: not desk.jobs.shown())
