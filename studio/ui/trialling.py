"""A trial series in the window: reset, confirm, run, judge, and again."""

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QComboBox, QSpinBox, QWidget

from studio.app.job import Job
from studio.app.trials import GIVE_UP, Series, attempt, kind_for
from studio.project.folder import Skill
from studio.project.takes import Judgement, StoredRun
from studio.ui.actions import Actions
from studio.ui.desk import Desk, Next
from studio.ui.dialogs import FormDialog
from studio.ui.jobs import TABLE
from studio.ui.library import Library
from studio.ui.step_list import StepList
from studio.ui.theme import Theme
from studio.ui.widgets import action_button, button, column, configured, label, row

STEPS = ("Reset the table", "Run the trial", "Give your verdict")
MOST_TRIALS = 1000


class Trialling(QObject):
    """The arm moves only on the press of Run trial, once for each trial."""

    changed = Signal()
    stepped = Signal()  # The operator needs to see the live table.

    def __init__(self, desk: Desk, library: Library) -> None:
        super().__init__(desk)
        self._desk, self._library = desk, library
        self.series: Series | None = None
        self.run: StoredRun | None = None  # waiting for its verdict
        self._reset = False
        library.opened.connect(lambda: self.end())
        desk.rebuilt.connect(self.end)

    @property
    def skill(self) -> Skill | None:
        wanted = self.series and self.series.skill_id
        return next((each for each in self.usable if each.id == wanted), None)

    @property
    def usable(self) -> list[Skill]:
        fixtures = self._desk.studio.cell.fixtures
        return [s for s in self._library.skills if s.stored and s.record.fixture in fixtures]

    def next(self) -> Next | None:
        """None outside a series."""
        desk, series, skill = self._desk, self.series, self.skill
        if series is None:
            return None
        if running := desk.jobs.running.get(TABLE):
            moving = running.label.startswith("Trial")
            return Next(
                f"{running.label}…", "Esc stops the arm at once." * moving, step=int(moving)
            )
        if run := self.run:
            if (own := run.record.outcome) == "worked" or own == "failed":
                hint = f"{run.record.message} If you see otherwise, say so above."
                return Next(f"Agree: it {own}", hint, lambda: self.judge(own), 2)
            return Next("Give your verdict", f"{run.record.message} Did it work?", step=2)
        if skill is None:
            return Next("End the series", "Its skill, or its last demo, is gone.", self.end)
        if not self._reset:
            return self._reset_step(skill)
        if (first := desk.prerequisite()) and first.act:
            return Next(first.label, first.hint, first.act)
        label = f"Run trial {len(series.outcomes) + 1} of {series.trials}"
        if reason := desk.hindrance or desk.immobile:
            return Next(label, reason, step=1)
        return Next(label, "Stand clear. The arm will solve, plan and move.", self._attempt, 1)

    def begin(self, skill_id: str, trials: int, give_up: int) -> None:
        self.series, self.run, self._reset = Series(skill_id, trials, give_up), None, False
        self._desk.notices.say("")
        self.stepped.emit()
        self.changed.emit()

    def judge(self, verdict: Judgement) -> None:
        if self.series and (run := self.run):
            self._library.review(run, "verdict", verdict=verdict)
            self.series.outcomes.append(verdict)
            self.run = None
            if ending := self.series.ending:
                self.end(ending)
            self.changed.emit()

    def end(self, why: str = "The series was ended.") -> None:
        if series := self.series:
            self.series = self.run = None
            count = len(series.outcomes)
            self._desk.notices.say(
                f"{why} {series.worked} of {count} trial{'s' * (count != 1)} worked.",
                "info" if count == series.trials else "warn",
            )
            self.changed.emit()

    def _reset_step(self, skill: Skill) -> Next:
        desk, kind = self._desk, kind_for(skill)

        def reset() -> None:
            self._reset = True
            self.stepped.emit()
            if not desk.studio.simulated:
                desk.look()
            elif kind:
                desk.new_object(kind)
            else:
                desk.put_back()

        act = None if desk.hindrance else reset
        if not desk.studio.simulated:
            hint = f"Clear the {skill.record.fixture}, and put one object on the table."
            return Next("The table is reset", desk.hindrance or hint, act)
        hint = "This resets the simulation. The trial waits for you."
        return Next(f"New {kind}" if kind else "Put the object back", desk.hindrance or hint, act)

    def _attempt(self) -> None:
        desk, series, skill = self._desk, self.series, self.skill
        if not (series and skill):
            return

        def work(job: Job) -> StoredRun | None:
            return attempt(desk.studio, job, skill, series.id)

        def done(run: StoredRun | None) -> None:
            if self.series is series:
                self.run = run
                if run is None:
                    self.end("The series stopped, because its run could not be saved.")

        self._reset = False
        self.stepped.emit()
        desk.notices.say("")
        label = f"Trial {len(series.outcomes) + 1} of {series.trials}"
        desk.jobs.start(TABLE, label, work, done, failed=desk.report_failure)


class SeriesDialog(FormDialog):
    def __init__(self, parent: QWidget, trialling: Trialling, chosen: Skill | None) -> None:
        self.skills = QComboBox()
        for skill in trialling.usable:
            self.skills.addItem(skill.record.name, skill.id)
        self.skills.setCurrentIndex(max(self.skills.findData(chosen and chosen.id), 0))
        self.trials, self.give_up = (
            configured(QSpinBox(), minimum=1, maximum=MOST_TRIALS, value=value)
            for value in (10, GIVE_UP)
        )
        rows = {
            "Skill": self.skills,
            "Trials": self.trials,
            "Stop after failures in a row": self.give_up,
        }

        def begin() -> None:
            trialling.begin(self.skills.currentData(), self.trials.value(), self.give_up.value())

        super().__init__(parent, "Trial series", rows, begin)


class SeriesBox(QWidget):
    """Over the primary button, while a series is under way."""

    def __init__(self, desk: Desk, trialling: Trialling, actions: Actions, theme: Theme) -> None:
        super().__init__()
        self._trialling, self._steps = trialling, StepList(theme, STEPS)
        self._title, self.score = label(role="title", wrap=True), label(role="muted")
        self.verdicts = [
            button("It worked", lambda: trialling.judge("worked")),
            button("It failed", lambda: trialling.judge("failed")),
        ]
        buttons = *self.verdicts, action_button(actions["End the series"], "End")
        self._content = QWidget()
        self._content.setLayout(column(self._title, self.score, self._steps, row(*buttons)))
        self.setLayout(column(self._content))
        trialling.changed.connect(self._refresh)
        desk.changed.connect(self._refresh)
        self._refresh()

    def _refresh(self) -> None:
        series, skill, upcoming = (
            self._trialling.series,
            self._trialling.skill,
            self._trialling.next(),
        )
        self._content.setVisible(series is not None)
        for each in self.verdicts:
            each.setEnabled(self._trialling.run is not None)
        if series and upcoming:
            worked, done = series.worked, len(series.outcomes)
            self._title.setText(f"Trial series: {skill.record.name if skill else ''}")
            self.score.setText(
                f"{worked} worked, {done - worked} failed, {series.trials - done} to go"
            )
            self._steps.set_current(upcoming.step)
