"""What a running job is doing: its steps, its joints, the loop, the cameras and an event log."""

import time
from collections import deque

import numpy as np
from PySide6.QtCore import QRectF, Qt, QTimer, Signal
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QListWidget, QPlainTextEdit, QWidget

from studio.app.messages import Report
from studio.control.commands import Pause
from studio.control.events import events
from studio.core.frame import Frame
from studio.core.plan import Move, Plan
from studio.ui.actions import Actions
from studio.ui.desk import Desk
from studio.ui.figures import Figures
from studio.ui.jobs import TABLE
from studio.ui.plots import Plot
from studio.ui.stage import Prop, Stage, hand_path
from studio.ui.theme import Theme
from studio.ui.widgets import action_button, column, configured, label, row

REFRESH_MS, SECONDS = 300, 10
_COLOURS = ["x", "y", "z", "warn", "grasp", "anchor", "accent"]


class Feeds(QWidget):
    """The newest frame of each camera, with its age."""

    def __init__(self, desk: Desk, theme: Theme) -> None:
        super().__init__()
        self._theme, self.frames = theme, dict[str, tuple[Frame, float]]()
        self.setMinimumWidth(120)
        desk.pictured.connect(self._keep)
        desk.rebuilt.connect(self.frames.clear)

    def _keep(self, frame: Frame) -> None:
        self.frames[frame.calibration.name] = frame, time.monotonic()

    def paintEvent(self, event: QPaintEvent) -> None:
        across = int(np.ceil(np.sqrt(len(self.frames)))) or 1
        width = min(self.width(), 4 / 3 * self.height()) / across
        with QPainter(self) as painter:
            (font := painter.font()).setPixelSize(10)
            painter.setFont(font)
            for index, (frame, since) in enumerate(self.frames.values()):
                box = QRectF(
                    index % across * width,
                    index // across * width * 0.75,
                    width - 2,
                    width * 0.75 - 2,
                )
                rows, columns, _ = frame.colour.shape
                painter.drawImage(
                    box,
                    QImage(
                        frame.colour.data, columns, rows, 3 * columns, QImage.Format.Format_RGB888
                    ),
                )
                box.setTop(box.bottom() - 13)
                painter.fillRect(box, QColor(self._theme["raised"]))
                name = f"{frame.calibration.name} · " * (across == 1)
                painter.drawText(
                    box, Qt.AlignmentFlag.AlignCenter, f"{name}{time.monotonic() - since:.1f} s old"
                )


class Supervision(QWidget):
    """It also draws the running plan's path, and a ghost where the present move will end."""

    wanted = Signal()  # a live arm has begun a plan

    def __init__(
        self, desk: Desk, stage: Stage, figures: Figures, actions: Actions, theme: Theme
    ) -> None:
        super().__init__()
        self.setObjectName("panel")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self._desk, self._stage, self._figures = desk, stage, figures
        self._reports, self._said = deque[Report](maxlen=120 * SECONDS), deque[str]()
        self._plan: Plan | None = None
        self.steps = configured(
            QListWidget(), accessibleName="Steps", focusPolicy=Qt.FocusPolicy.NoFocus
        )
        self.steps.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.steps.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.log = configured(
            QPlainTextEdit(), readOnly=True, maximumBlockCount=2000, accessibleName="Events"
        )
        self.log.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.joints = Plot(theme, "JOINTS °", "No readings yet.", [("grey: commanded", "muted")])
        self.errors, self.rates = (
            Plot(theme, "ERROR °", ""),
            Plot(theme, "LOOP Hz", ""),
        )
        self.feeds = Feeds(desk, theme)
        buttons = self._add_actions(actions)
        steps = column(label("STEPS", "heading"), self.steps, row(*buttons, spacing=3), spacing=2)
        cameras, log = (
            column(label(title, "heading"), part, spacing=2)
            for title, part in (("CAMERAS", self.feeds), ("EVENTS", self.log))
        )
        for each in (steps, cameras, log):
            each.setStretch(1, 1)
        layout = row(steps, self.joints, self.errors, self.rates, cameras, log, spacing=10)
        for index, share in enumerate((0, 9, 5, 5, 7, 9)):
            layout.setStretch(index, share)
        for part in (self.steps, self.joints, self.errors, self.rates, self.log):
            part.setSizePolicy(part.sizePolicy().Policy.Ignored, part.sizePolicy().Policy.Ignored)
        layout.setContentsMargins(10, 4, 10, 4)
        self.setLayout(layout)
        desk.studio.control.listeners.append(self._note)
        desk.rebuilt.connect(self._reports.clear)
        self._timer = QTimer(self, interval=REFRESH_MS)
        self._timer.timeout.connect(self._refresh)
        self._timer.start()

    def _add_actions(self, actions: Actions) -> list[QWidget]:
        desk = self._desk

        def paused() -> bool:
            return bool(desk.report and desk.report.status.paused)

        def idle() -> str:
            return "" if desk.jobs.busy(TABLE) else "No job is running."

        def pause() -> None:
            desk.studio.control.send(Pause(not paused()))

        def step() -> None:
            desk.studio.control.send(Pause(False, one_step=True))

        actions.menus["Arm"].addSeparator()
        made = {
            "Pause": actions.add("Arm", "Pause or go on", pause, "Ctrl+Space", hindrance=idle),
            "Step": actions.add(
                "Arm",
                "Take one step",
                step,
                "F10",
                hindrance=lambda: idle() or ("" if paused() else "Pause first."),
            ),
            "Abort": actions.add(
                "Arm", "Abort the job", lambda: desk.jobs.cancel(TABLE), hindrance=idle
            ),
        }
        buttons = [action_button(action, text, False) for text, action in made.items()]
        desk.changed.connect(lambda: buttons[0].setText("Go on" if paused() else "Pause"))
        return list(buttons)

    def _note(self, report: Report) -> None:
        """On the control link's thread, for every tick, so that no event is missed."""
        for last in [self._reports[-1]] if self._reports else []:
            self._said.extend(
                f"{time.strftime('%H:%M:%S')}  {e}" for e in events(last.status, report.status)
            )
        self._reports.append(report)

    def _refresh(self) -> None:
        studio, report = self._desk.studio, self._desk.report
        while self._said:
            self.log.appendPlainText(self._said.popleft())
        plan = studio.running if studio.running and studio.running.moves else None
        if plan and plan is not self._plan:
            self._plan = plan
            self.steps.clear()
            self.steps.addItems(
                [f"{n}. {step.label}" for n, step in enumerate(plan.steps, start=1)]
            )
            self._stage.put(
                "running/path", Prop(hand_path(studio.robot, plan), "accent", visible=False)
            )
            if studio.cell.live:
                self.wanted.emit()
        if not (plan and report and self.isVisible()):
            self._stage.hide("running/")
            self.steps.setCurrentRow(-1)
        elif report.status.busy:
            self.steps.setCurrentRow(number := report.status.number)
            self._stage.update("running/path", visible=True)
            if move := next((step for step in plan.steps[number:] if isinstance(step, Move)), None):
                self._figures.arm("running/arm", move.joints[-1], report.status.width, "accent")
        if self.isVisible() and len(reports := list(self._reports.copy())[::-12][::-1]) > 2:
            self._plot(reports)
            self.feeds.update()
        if plan and self.isVisible() and not studio.cell.live:
            self._glance()

    def _glance(self) -> None:
        """With the camera whose picture is oldest. A live arm's watch sends pictures by itself."""
        desk, studio, frames = self._desk, self._desk.studio, self.feeds.frames
        if studio.cell.cameras and not desk.jobs.busy("feed"):
            names = (camera.name for camera in studio.cell.cameras)
            name = min(names, key=lambda each: frames[each][1] if each in frames else 0)
            desk.jobs.start(
                "feed", "", lambda job: studio.glance(job, name), desk.pictured.emit,
                failed=lambda _: None,
            )  # fmt: skip

    def _plot(self, reports: list[Report]) -> None:
        times = np.array([each.began for each in reports]) - reports[-1].began
        commanded, measured = np.degrees(
            [(r.status.commanded, r.status.joints) for r in reports]
        ).swapaxes(0, 1)
        count, error = measured.shape[1], np.abs(commanded - measured).max(axis=1, keepdims=True)
        self.joints.plot(times, np.c_[commanded, measured], ["muted"] * count + _COLOURS[:count])
        self.errors.plot(times, error, ["warn"])
        self.rates.plot(times[1:], 12 / np.diff(times)[:, None], ["good"])
        self.joints.set_range((-SECONDS, 0), (-180, 200))
        self.errors.set_range(
            (-SECONDS, 0), (0, float(np.degrees(self._desk.studio.robot.tracking_limit)))
        )
        self.rates.set_range((-SECONDS, 0), (0, 150))
