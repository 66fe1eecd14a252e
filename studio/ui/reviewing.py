"""The Runs workspace's state: which take is open, at which moment, and the edits to it."""

import time
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeVar

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal

from studio.app import amends
from studio.app.catalogue import Entry, Filter
from studio.app.job import Job
from studio.app.playback import Instant, Playback
from studio.app.sight import Sight
from studio.app.take import Take
from studio.core.pose import Pose
from studio.core.workcell import Fixture
from studio.project.folder import Skill, StoredDemo
from studio.project.records import PoseRecord
from studio.project.takes import UNREVIEWED, Judgement, Mark, Review, StoredRun
from studio.ui.desk import Desk
from studio.ui.jobs import TABLE
from studio.ui.library import Library

if TYPE_CHECKING:
    from studio.motion.visuals import LinkVisual

T = TypeVar("T")
Handle = Literal["grasp", "anchor"]
PLAY_MS = 33
SHORTEST = 0.1  # that a trim may leave
FARTHEST = 0.06  # from the object, that a grasp or an anchor may be moved


class Reviewing(QObject):
    """Files are read on worker threads. Of several seeks, all but the newest are skipped."""

    changed = Signal()
    listed = Signal()  # `shown` is another list
    opened = Signal()  # `playback` is another one, or None
    sought = Signal()  # `instant` is another one
    taken_over = Signal(object, object)  # Skill, Take

    def __init__(self, desk: Desk, library: Library) -> None:
        super().__init__(desk)
        self._desk, self._library = desk, library
        self.active, self.filter = False, Filter()
        self.shown: list[Entry] = []
        self.selection: list[Entry] = []
        self.playback: Playback | None = None
        self.problem = ""  # why the selected take cannot be played
        self.instant: Instant | None = None
        self.time = 0.0
        self.handle: Handle | None = None  # what the gizmo moves
        self.retry: amends.Retry | None = None
        self.visuals: dict[str, Sequence[LinkVisual]] = {}  # by the robots' names
        self._open: Path | None = None
        self._origin = 0.0  # while playing: the clock's reading at the take's time 0
        self._timer = QTimer(self, interval=PLAY_MS)
        self._timer.timeout.connect(self._advance)
        library.changed.connect(self._list)

    @property
    def entry(self) -> Entry | None:
        return self.selection[0] if len(self.selection) == 1 else None

    @property
    def review(self) -> Review:
        return self._library.review_of(self.entry.take) if self.entry else UNREVIEWED

    @property
    def skill(self) -> Skill | None:
        wanted = self.entry and self.entry.skill_id
        return next((skill for skill in self._library.skills if skill.id == wanted), None)

    @property
    def fixture(self) -> Fixture | None:
        """As it stood then, with its anchor where a demo left its object."""
        skill, playback = self.skill, self.playback
        if not (
            skill and playback and (fixture := playback.cell.fixtures.get(skill.record.fixture))
        ):
            return None
        site = playback.take.record.site if isinstance(playback.take, StoredDemo) else None
        return site.site().on(fixture) if site else fixture

    @property
    def span(self) -> tuple[float, float]:
        return self.review.trim_s or (0.0, self.playback.seconds if self.playback else 0.0)

    @property
    def playing(self) -> bool:
        return self._timer.isActive()

    def activate(self, active: bool) -> None:
        self.active = active
        self._timer.stop()
        self._list()

    def close(self) -> None:
        self._timer.stop()
        self._use(None)

    def narrow(self, **changes: object) -> None:
        self.filter = replace(self.filter, **changes)  # type: ignore[arg-type]
        self._list()

    def select(self, entries: Sequence[Entry]) -> None:
        self.selection = list(entries)
        if (folder := self.entry.take.folder if self.entry else None) != self._open:
            self._open, self.problem, self.handle, self.retry = folder, "", None, None
            self._timer.stop()
            self._desk.jobs.cancel("review", "retry")
            self._use(None)
            if self.entry:
                self._load(self.entry)
        self.changed.emit()

    def seek(self, to: float) -> None:
        if self.playback:
            self.time = float(np.clip(to, 0, self.playback.seconds))
            self._origin = time.monotonic() - self.time
            if not self._desk.jobs.busy("seek"):
                self._read()

    def play(self) -> None:
        """Or pause."""
        if self.playing:
            self._timer.stop()
        elif self.playback:
            start, end = self.span
            self.seek(self.time if start <= self.time < end else start)
            self._timer.start()
        self.changed.emit()

    def edit(self, text: str, entry: Entry | None = None, **changes: object) -> None:
        """Change the review of `entry`, or of the selected take, undoably."""
        if entry := entry or self.entry:
            self._library.review(entry.take, text, **changes)

    def judge(self, verdict: Judgement) -> None:
        """Giving the same verdict again takes it back."""
        self.edit("verdict", verdict=None if self.review.verdict == verdict else verdict)

    def trim(self, start: float | None = None, end: float | None = None) -> None:
        was, whole = self.span, (0.0, self.playback.seconds if self.playback else 0.0)
        span = was[0] if start is None else start, was[1] if end is None else end
        if span[1] - span[0] < SHORTEST:
            self._desk.notices.say("A trim must start before it ends.", "warn")
        else:
            self.edit("trim", trim_s=None if span == whole else span)

    def mark(self, text: str) -> None:
        if text.strip():
            marks = (*self.review.marks, Mark(time_s=self.time, text=text))
            self.edit("mark", marks=sorted(marks, key=lambda mark: mark.time_s))

    def unmark(self, mark: Mark) -> None:
        self.edit("removal of a mark", marks=[each for each in self.review.marks if each != mark])

    def grab(self, handle: Handle) -> None:
        """Give the gizmo to one of a demo's poses, or take it back."""
        self.handle = None if handle == self.handle else handle
        self.changed.emit()

    def pose(self, handle: Handle) -> Pose:
        """Of the selected demo, in its cloud's frame, as corrected."""
        assert self.entry is not None
        record: PoseRecord = getattr(self.review, handle) or getattr(self.entry.take.record, handle)
        return record.pose()

    def correct(self, handle: Handle, pose: Pose) -> None:
        if self.playback and (target := self.playback.stages[0].target):
            name = "grasp" if handle == "grasp" else "placement"
            if np.linalg.norm(target.points - pose.position, axis=1).min() > FARTHEST:
                text = f"That {name} would be over {100 * FARTHEST:.0f} cm off the object."
                self._desk.notices.say(f"{text} It was put back.", "warn")
                self.changed.emit()
            else:
                self._desk.notices.say("")
                self.edit(f"move of the {name}", None, **{handle: PoseRecord.of(pose)})

    def why_no_amends(self) -> str:
        """Why the selected take cannot be solved again or taken over."""
        take, playback = self.entry and self.entry.take, self.playback
        if not isinstance(take, StoredRun) or take.record.job != "solve" or not playback:
            return "Select a run of a skill first."
        if not self.skill:
            return "That run's skill has been deleted."
        return "" if playback.stages[0].target else "That run has no stored scene."

    def solve_again(self) -> None:
        desk, skill = self._desk, self.skill

        def done(retry: amends.Retry) -> None:
            self.retry, sure = retry, f"{retry.solution.confidence:.0%}"
            result = retry.refusal or "Its plan is drawn in green. Nothing has moved."
            tone: Literal["good", "warn"] = "good" if retry.plan else "warn"
            desk.notices.say(f"Solved with today's demos: confidence {sure}. {result}", tone)
            self.changed.emit()

        if skill:
            self._with_own_playback(
                "retry", "Solving again",
                lambda job, playback: amends.solve_again(desk.studio, job, skill, playback), done,
            )  # fmt: skip

    def take_over(self) -> None:
        desk, skill, at = self._desk, self.skill, self.time

        def work(job: Job, playback: Playback) -> None:
            assert skill is not None
            take: Take = amends.take_over(desk.studio, job, skill, playback, at)
            # Not left to `done`: a cancellation must not strand a take that has begun.
            desk.jobs.post(lambda: self.taken_over.emit(skill, take))

        if skill and not desk.hindrance:
            self._with_own_playback(TABLE, "Going back into the run", work, lambda _: None)

    def _with_own_playback(
        self, kind: str, label: str, work: Callable[[Job, Playback], T], done: Callable[[T], object]
    ) -> None:
        """The selection may change while the job runs."""
        if (entry := self.entry) is None:
            return

        def run(job: Job) -> T:
            with closing(Playback(entry.take)) as playback:
                return work(job, playback)

        self._timer.stop()
        self._desk.notices.say("")
        self._desk.jobs.start(kind, label, run, done, failed=self._desk.report_failure)

    def _list(self) -> None:
        if self.active:
            self.shown = list(filter(self.filter.matches, self._library.entries))
            homes = {entry.home for entry in self.selection}
            self.select([entry for entry in self.shown if entry.home in homes] if homes else [])
            self.listed.emit()
        self.changed.emit()

    def _load(self, entry: Entry) -> None:
        def work(job: Job) -> Playback:
            playback = Playback(entry.take)
            try:
                playback.at(0.0)  # which reads what every later seek needs
                if (name := playback.robot.name) not in self.visuals:
                    sight = self._desk.studio.sight
                    self.visuals[name] = sight.call(job, Sight.visuals, playback.cell.robot)
                job.check()
            except BaseException:
                playback.close()
                raise
            return playback

        def done(playback: Playback) -> None:
            self._use(playback)
            went_well = isinstance(entry.take, StoredDemo) or entry.result == "worked"
            self.seek(self.span[0] if went_well else playback.seconds)
            self.changed.emit()

        self._desk.jobs.start("review", "", work, done, failed=self._fail)

    def _use(self, playback: Playback | None) -> None:
        self._desk.jobs.cancel("seek")
        old, self.playback, self.instant, self.time = self.playback, playback, None, 0.0
        if old:
            old.close()
        self.opened.emit()
        if playback:
            self._read()

    def _fail(self, problem: str) -> None:
        self.problem = problem
        self._timer.stop()
        self._use(None)
        self.changed.emit()

    def _read(self) -> None:
        if playback := self.playback:
            at = self.time
            self._desk.jobs.start(
                "seek", "", lambda _: playback.at(at), self._arrived, failed=self._fail
            )

    def _arrived(self, instant: Instant) -> None:
        self.instant = instant
        self.sought.emit()
        if instant.time != self.time:
            self._read()

    def _advance(self) -> None:
        now, origin = time.monotonic() - self._origin, self._origin
        self.seek(min(now, self.span[1]))
        self._origin = origin
        if now >= self.span[1]:
            self.play()
