"""The Solve workspace's panels: the losses with their replay, and the plan with its scrubber."""

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSlider, QWidget

from studio.app.messages import Report
from studio.core.plan import Plan
from studio.ndf.solution import CONFIDENT, ROLES
from studio.ui.actions import Actions
from studio.ui.candidates import Candidates
from studio.ui.desk import Desk
from studio.ui.field_panel import FieldPanel
from studio.ui.field_view import FieldView
from studio.ui.inspector import Workspace
from studio.ui.jobs import TABLE
from studio.ui.library import Library
from studio.ui.panes import Panes
from studio.ui.plots import JOINT_COLOURS, Plot
from studio.ui.solve_view import SolveView
from studio.ui.solving import STEPS, Solving
from studio.ui.stage import Stage
from studio.ui.theme import Theme
from studio.ui.widgets import column, configured, label, panel, row

_TICKS = 500


class Scrubbed(QWidget):
    """A plot over a slider and its caption."""

    def __init__(self, name: str, plot: Plot) -> None:
        super().__init__()
        self.plot, self.caption = plot, label(role="muted")
        self.slider = configured(QSlider(Qt.Orientation.Horizontal), enabled=False)
        self.slider.setAccessibleName(name)
        self.caption.setFixedWidth(124)
        layout = column(plot, row(self.slider, self.caption), spacing=2)
        layout.setStretch(0, 1)
        self.setLayout(layout)

    def set_slider(self, value: int, maximum: int, enabled: bool, caption: str) -> None:
        self.slider.blockSignals(True)
        self.slider.setRange(0, maximum)
        self.slider.setValue(value)
        self.slider.blockSignals(False)
        self.slider.setEnabled(enabled)
        self.caption.setText(caption)


class Losses(Scrubbed):
    """Each start's descriptor distance over the iterations."""

    def __init__(self, solving: Solving, view: SolveView, theme: Theme) -> None:
        legend = [("grasp", "grasp"), ("placement", "anchor")]
        super().__init__(
            "Replay the search",
            Plot(
                theme, "SEARCH · distance to the demos", "Press Solve to watch the search.", legend
            ),
        )
        self._solving, self._view, self._plotted = solving, view, 0
        self.slider.valueChanged.connect(
            lambda value: view.show(iteration=None if value == self.slider.maximum() else value)
        )
        view.redrawn.connect(self._refresh)

    def _refresh(self) -> None:
        steps, at = self._solving.iterations, self._view.iteration
        if not steps:
            self.plot.clear()
        elif len(steps) != self._plotted:
            losses = np.array(
                [np.concatenate([step.losses[role] for role in ROLES]) for step in steps]
            )
            colours = [role for role in ROLES for _ in steps[0].losses[role]]
            self.plot.set_range((1, steps[0].total), (0, 1.5 * float(losses[0].max())))
            self.plot.plot(np.arange(1.0, len(steps) + 1), losses, colours)
        self._plotted = len(steps)
        self.plot.set_cursor(None if at is None else at + 1)
        done = self._solving.solution is not None
        caption = f"Iteration {len(steps) if at is None else at + 1}" if steps else ""
        # One notch past the last iteration is the result.
        self.set_slider(
            len(steps) if at is None else at, len(steps), done and not self._solving.executing,
            "Result" if done and at is None else caption,
        )  # fmt: skip


class PlanTimeline(Scrubbed):
    """The planned joint angles. The cursor follows the scrubber, or the arm while it executes."""

    def __init__(self, desk: Desk, solving: Solving, view: SolveView, theme: Theme) -> None:
        super().__init__(
            "Preview the plan",
            Plot(
                theme,
                "PLAN · joint angles in °, by the second",
                "The plan appears here, before anything moves.",
            ),
        )
        self._solving, self._view, self._jobs = solving, view, desk.jobs
        self._plan: Plan | None = None
        self.slider.valueChanged.connect(self._scrub)
        view.redrawn.connect(self._refresh)
        desk.reported.connect(self._on_report)

    def _scrub(self, value: int) -> None:
        if self._plan:
            self._view.show(time=self._plan.duration * value / _TICKS if value else None)

    def _refresh(self) -> None:
        plan = self._solving.prepared.plan if self._solving.prepared else None
        if plan is not self._plan:
            self._plan = plan
            if plan:
                times = np.linspace(0, plan.duration, 160)
                angles = np.degrees([plan.at(time, 0).joints for time in times])
                self.plot.plot(times, angles, JOINT_COLOURS[: angles.shape[1]])
            else:
                self.plot.clear()
        self._mark(self._view.time)

    def _on_report(self, report: Report) -> None:
        job = self._jobs.running.get(TABLE)
        if self._plan and self._solving.executing and report.status.busy and job:
            self._mark(round(4 * (job.progress or 0) * self._plan.duration) / 4)

    def _mark(self, time: float | None) -> None:
        plan = self._plan
        self.plot.set_cursor(time)
        if plan and time is not None:
            caption = f"{plan.at(time, 0).label} · {time:.1f} s"
            self.set_slider(
                round(_TICKS * time / plan.duration), _TICKS, not self._solving.executing, caption
            )
        else:
            self.set_slider(
                0,
                _TICKS,
                plan is not None and not self._solving.executing,
                "Drag to preview" if plan else "",
            )


def solve_workspace(
    desk: Desk,
    solving: Solving,
    view: SolveView,
    actions: Actions,
    theme: Theme,
    library: Library,
    stage: Stage,
    panes: Panes,
) -> Workspace:
    def unready() -> str:
        upcoming = solving.next()
        if upcoming.step in (2, 3) and not solving.executing:
            return ""
        return upcoming.hint or "Wait for the running job."

    unsolvable = actions.needs("Solve", unready)

    def unplanned() -> str:
        if solving.solution and solving.solution.confidence < CONFIDENT:
            return "The solve is not confident. Check the ghosts, and press Execute anyway."
        return unsolvable() or (
            "" if solving.next().act == solving.execute else "Solve and plan first."
        )

    actions.add("Solve", "Solve", solving.solve, "F5", "target", unsolvable)
    actions.add("Solve", "Execute", solving.execute, "F9", "play", unplanned)
    actions.menus["Solve"].addSeparator()
    timeline = row(
        Losses(solving, view, theme), PlanTimeline(desk, solving, view, theme), spacing=16
    )
    timeline.setStretch(0, 1)
    timeline.setStretch(1, 1)
    drawn = FieldView(desk, library, solving, stage)
    field = FieldPanel(desk, library, solving, drawn, panes, actions, theme)
    details = Candidates(solving, view, actions, theme, field)

    def activate(active: bool) -> None:
        view.activate(active)
        field.activate(active)

    return Workspace("Solve", "target", STEPS, solving.next, activate, details, panel(timeline, 12))
