"""Puts the Runs workspace's panels and actions together."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from studio.app import amends
from studio.app.catalogue import Entry
from studio.project.folder import StoredDemo
from studio.project.takes import Judgement
from studio.ui.actions import Actions, unless
from studio.ui.desk import Desk, Next
from studio.ui.exporting import Exporting
from studio.ui.inspector import Workspace
from studio.ui.jobs import TABLE
from studio.ui.library import Library
from studio.ui.panes import Panes
from studio.ui.review_view import ReviewView
from studio.ui.reviewing import Reviewing
from studio.ui.stage import Stage
from studio.ui.take_details import TakeDetails
from studio.ui.take_list import TakeList
from studio.ui.take_timeline import TakeTimeline
from studio.ui.theme import Theme
from studio.ui.trialling import SeriesBox, SeriesDialog, Trialling
from studio.ui.widgets import column, panel


class Runs:
    """`workspace` is its share of the window."""

    def __init__(
        self,
        window: QWidget,
        desk: Desk,
        library: Library,
        stage: Stage,
        panes: Panes,
        actions: Actions,
        theme: Theme,
    ) -> None:
        self._window, self._desk, self._library = window, desk, library
        self._panes, self._actions = panes, actions
        self.reviewing = reviewing = Reviewing(desk, library)
        self.trialling = trialling = Trialling(desk, library)
        self.view = ReviewView(desk, reviewing, stage, panes)
        self._add, self._needs = partial(actions.add, "Runs"), partial(actions.needs, "Runs")
        for group in (self._series_actions, self._review_actions, self._list_actions):
            group()
            actions.menus["Runs"].addSeparator()
        self._export_actions(Exporting(window, desk, library))
        self.list = TakeList(library, reviewing, actions, theme)
        self.details = TakeDetails(reviewing, actions, theme)
        self.timeline = TakeTimeline(reviewing, actions, theme)
        self.details.moments.addAction(actions["Remove the mark"])
        self.details.moments.currentRowChanged.connect(actions.refresh)
        self.list.table.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        for name in ("Export the take…", "Delete the takes", "Restore the takes"):
            self.list.table.addAction(actions[name])
        trialling.stepped.connect(lambda: reviewing.select([]))
        self._to_play: Entry | None = None
        reviewing.changed.connect(self._play_once_open)
        reviewing.changed.connect(self._check_toggles)
        self.workspace = Workspace(
            "Runs", "history", (), self._next, self._activate, self.details,
            panel(column(self.timeline), 12), SeriesBox(desk, trialling, actions, theme), self.list,
        )  # fmt: skip

    def close(self) -> None:
        self.details.commit()
        self.reviewing.close()

    def _activate(self, active: bool) -> None:
        self.reviewing.activate(active)
        if active:
            self._panes.use_tool(self.view.gizmo)

    def _next(self) -> Next:
        reviewing = self.reviewing
        if trial := self.trialling.next():
            return trial
        if not reviewing.selection:
            replay = self._replay_newest if reviewing.shown else None
            return Next("Replay the newest", "A replay never moves the arm.", replay)
        if reason := self._unplayable():
            return Next("Play", reviewing.problem or reason)
        hint = "Or press Space. A replay never moves the arm."
        return Next("Pause" if reviewing.playing else "Play", hint, reviewing.play)

    def _replay_newest(self) -> None:
        self._to_play = self.reviewing.shown[0]
        self.reviewing.select([self._to_play])

    def _play_once_open(self) -> None:
        reviewing, wanted = self.reviewing, self._to_play
        if wanted and reviewing.playback:
            self._to_play = None
            if reviewing.active and reviewing.entry and reviewing.entry.home == wanted.home:
                reviewing.play()

    def _why_no_series(self) -> str:
        if self.trialling.series:
            return "A series is under way."
        return (
            "" if self.trialling.usable else "A series needs a skill with a demo, and its fixture."
        )

    def _ask(self) -> None:
        skill = self.reviewing.skill or self._library.skill
        SeriesDialog(self._window, self.trialling, skill).show()

    def _without(self, what: str = "take") -> str:
        """Why no such take is there to edit."""
        entry = self.reviewing.entry
        kind = entry and ("demo" if isinstance(entry.take, StoredDemo) else "run")
        if entry is None or what not in ("take", kind):
            return f"Select one {what} first."
        return "Restore it first." if entry.deleted else ""

    def _unplayable(self) -> str:
        playback = self.reviewing.playback
        return "" if playback and playback.seconds else "Select a take with motion first."

    def _series_actions(self) -> None:
        reviewing, trialling = self.reviewing, self.trialling

        def awaited() -> bool:
            """Whether a verdict is for the series' trial, and not for some other selected run."""
            entry = reviewing.entry
            return bool(trialling.run and (not entry or entry.home == trialling.run.folder))

        def judge(verdict: Judgement, _: bool) -> None:
            (trialling if awaited() else reviewing).judge(verdict)
            self._check_toggles()

        def unjudged() -> str:
            return "" if awaited() else self._without("run")

        def not_ended() -> str:
            if self._desk.jobs.busy(TABLE):
                return "Wait for the running job, or press Stop."
            return "" if trialling.series else "No series is under way."

        self._add("Trial series…", self._ask, hindrance=self._needs(self._why_no_series))
        self._add("End the series", trialling.end, hindrance=self._needs(not_ended))
        for verdict, key in (("worked", "Shift+W"), ("failed", "Shift+F")):
            act, hindrance = partial(judge, verdict), self._needs(unjudged)  # type: ignore[arg-type]
            self._add(f"It {verdict}", act, key, hindrance=hindrance, toggle=True)

    def _review_actions(self) -> None:
        reviewing, desk, add, needs = self.reviewing, self._desk, self._add, self._needs
        timed, demo = needs(self._without, self._unplayable), partial(self._without, "demo")

        def unmark() -> None:
            if mark := self.details.selected_mark:
                reviewing.unmark(mark)

        def cannot_go_back() -> str:
            studio, playback = desk.studio, reviewing.playback
            if playback and amends.stands_there(studio, playback):
                return ""
            if playback and amends.can_restage(studio, playback):
                return desk.immobile
            return "The table is no longer as that run left it. Record a demo in Teach."

        def restage() -> None:
            if playback := reviewing.playback:
                desk.set_items(playback.items)
                self._actions["Solve workspace"].trigger()

        def cannot_restage() -> str:
            able = reviewing.playback and amends.can_restage(desk.studio, reviewing.playback)
            return desk.hindrance or ("" if able else "This needs a simulated take on this arm.")

        add("Play or pause", reviewing.play, "Space", "play", needs(self._unplayable))
        add("Trim the start to here", lambda: reviewing.trim(start=reviewing.time), "[", "", timed)
        add("Trim the end to here", lambda: reviewing.trim(end=reviewing.time), "]", "", timed)
        trimmed = unless(lambda: reviewing.review.trim_s, "It is not trimmed.")
        untrim = partial(reviewing.edit, "trim", trim_s=None)
        add("Remove the trim", untrim, hindrance=needs(self._without, trimmed))
        marked = unless(lambda: self.details.selected_mark, "Select one of your marks first.")
        add("Remove the mark", unmark, hindrance=needs(self._without, marked))
        opened = unless(lambda: reviewing.playback, "The demo is not open.")
        placed = unless(lambda: reviewing.fixture, "The demo's table lacks the skill's fixture.")
        grasp, anchor = (lambda _: reviewing.grab("grasp")), (lambda _: reviewing.grab("anchor"))
        add("Move the grasp", grasp, "Shift+G", hindrance=needs(demo, opened), toggle=True)
        add("Move the placement", anchor, "Shift+M", hindrance=needs(demo, placed), toggle=True)
        moved = unless(lambda: reviewing.review.grasp or reviewing.review.anchor, "As recorded.")
        reset = partial(reviewing.edit, "reset of the poses", grasp=None, anchor=None)
        add("Reset the poses", reset, hindrance=needs(demo, moved))
        amendable = needs(reviewing.why_no_amends, partial(self._without, "run"))
        add("Solve again", reviewing.solve_again, hindrance=amendable)
        free = needs(amendable, lambda: desk.hindrance, cannot_go_back)
        add("Take over by teleop", reviewing.take_over, hindrance=free)
        add("Set the table as it was", restage, hindrance=needs(amendable, cannot_restage))

    def _list_actions(self) -> None:
        reviewing = self.reviewing

        def none(deleted: bool) -> str:
            chosen = reviewing.selection and reviewing.filter.deleted == deleted
            return "" if chosen else f"Select a{' deleted' * deleted} take first."

        def move() -> None:
            self.details.commit()
            self._library.trash_or_restore(reviewing.selection)

        self._add("Delete the takes", move, "Del", hindrance=self._needs(partial(none, False)))
        self._add("Restore the takes", move, hindrance=self._needs(partial(none, True)))

    def _export_actions(self, exporting: Exporting) -> None:
        reviewing, library = self.reviewing, self._library

        def usable() -> list[Entry]:
            """Of those that are selected if they are several, and else of the whole list."""
            among = reviewing.selection if len(reviewing.selection) > 1 else reviewing.shown
            return [e for e in among if e.result in ("demo", "worked") and not e.deleted]

        def export_take() -> None:
            if reviewing.entry:
                exporting.take(reviewing.entry)

        def export_skill() -> None:
            if skill := reviewing.skill if reviewing.active and reviewing.skill else library.skill:
                exporting.skill(skill)

        self._add("Export the take…", export_take, "Ctrl+E", "export", self._needs(self._without))
        self._add(
            "Export a LeRobot dataset…",
            lambda: exporting.dataset(usable()),
            hindrance=self._needs(lambda: "" if reviewing.shown else "The list is empty."),
        )
        self._add(
            "Export the skill…",
            export_skill,
            hindrance=lambda: "" if library.skill else "There is no skill.",
        )
        self._add(
            "Import a skill…",
            exporting.import_skill,
            hindrance=lambda: self._desk.hindrance if library.project else "Open a project first.",
        )

    def _check_toggles(self) -> None:
        reviewing = self.reviewing
        states = {
            "It worked": reviewing.review.verdict == "worked",
            "It failed": reviewing.review.verdict == "failed",
            "Move the grasp": reviewing.handle == "grasp",
            "Move the placement": reviewing.handle == "anchor",
        }
        for name, checked in states.items():
            self._actions[name].setChecked(checked)
