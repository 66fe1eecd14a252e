"""The top bar and the status bar."""

import time

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QProgressBar, QSizePolicy, QSlider, QStatusBar, QToolBar, QWidget

from studio.app.messages import Report
from studio.ui.desk import Desk
from studio.ui.widgets import action_button, button, configured, label, restyle, row


class TopBar(QToolBar):
    """Project, backend, speed and Stop. It cannot be moved or hidden."""

    def __init__(self, desk: Desk, arm: QAction) -> None:
        super().__init__(movable=False)
        self.setObjectName("top")
        self.toggleViewAction().setVisible(False)
        self._desk = desk
        self.project = label("No project", "title")
        self.project.setMaximumWidth(260)
        self.speed = configured(
            QSlider(Qt.Orientation.Horizontal), minimum=5, maximum=100, value=100
        )
        self.speed.setFixedWidth(130)
        self.speed.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.speed.setAccessibleName("Speed")
        self._share = label("100%", "muted")
        self._share.setFixedWidth(40)
        self.stop = button("STOP   Esc", desk.stop, "stop")
        self.stop.pressed.connect(desk.stop)  # on the way down, not on release
        self.stop.setToolTip(
            "Holds the arm at once. It is not safety-rated, and is no hardware emergency stop."
        )
        self.badge, self.arm = label(role="badge"), action_button(arm, "Arm…", False)
        # One widget, so that a narrow window never folds Stop away into an overflow menu.
        content = QWidget()
        content.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        content.setLayout(
            row(
                self.project,
                None,
                self.badge,
                self.arm,
                None,
                label("Speed", "muted"),
                self.speed,
                self._share,
                self.stop,
                spacing=8,
            )
        )
        self.addWidget(content)
        self.speed.valueChanged.connect(self._set_speed)
        desk.speed_set.connect(lambda share: self.speed.setValue(round(100 * share)))
        desk.changed.connect(self._refresh)
        self._refresh()

    def _set_speed(self, percent: int) -> None:
        self._share.setText(f"{percent}%")
        self._desk.set_speed(percent / 100)

    def _refresh(self) -> None:
        studio, armed = self._desk.studio, self._desk.armed
        state = f" · {'ARMED' if armed else 'not armed'}" * studio.cell.live
        self.badge.setText(
            f"{'SIMULATION' if studio.simulated else 'LIVE'} · {studio.robot.name}{state}"
        )
        self.arm.setVisible(not armed)
        for widget in (self, self.badge, self.window()):
            restyle(widget, "live", ("armed" if armed else "connected") * studio.cell.live)
        restyle(self, "stopped", self._desk.stopped)
        self.stop.setText("STOPPED" if self._desk.stopped else "STOP   Esc")


class StatusBar(QStatusBar):
    """Control rate, camera age, the hand's place, and the running job."""

    def __init__(self, desk: Desk) -> None:
        super().__init__(sizeGripEnabled=False)
        self._desk, self._ticks, self._since = desk, 0, time.monotonic()
        self._vitals, self._job = label(role="muted"), label()
        self._progress = QProgressBar(textVisible=False, maximum=100)
        self._progress.setFixedWidth(140)
        self.cancel = button("Cancel", self._cancel)
        self.cancel.setStyleSheet("padding: 1px 8px;")
        self.setFixedHeight(28)
        # Where there is no room for both, the running job is the one to read whole.
        self._vitals.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.addWidget(self._vitals, 1)
        for widget in (self._job, self._progress, self.cancel):
            self.addPermanentWidget(widget)
        self._rate = 0.0
        desk.studio.control.listeners.append(self._count)
        desk.jobs.changed.connect(self._show_job)
        # A progress bar repaints the window at once, so it is told ten times a second at most.
        self._soon = QTimer(self, singleShot=True, interval=100)
        self._soon.timeout.connect(self._show_job)
        desk.jobs.progressed.connect(self._on_progress)
        self._timer = QTimer(self, interval=500)
        self._timer.timeout.connect(self._show_vitals)
        self._timer.start()
        self._show_job()

    def _count(self, _: Report) -> None:
        self._ticks += 1

    def _on_progress(self) -> None:
        if not self._soon.isActive():
            self._soon.start()

    def _cancel(self) -> None:
        if running := self._desk.jobs.shown():
            running.job.cancel()

    def _show_job(self) -> None:
        running = self._desk.jobs.shown()
        for widget in (self._job, self.cancel):
            widget.setVisible(running is not None)
        self._progress.setVisible(bool(running and running.progress))
        if running:
            self._job.setText(
                running.label
                + (f": {running.detail[0].lower()}{running.detail[1:]}" if running.detail else "…")
            )
            self._progress.setValue(round(100 * (running.progress or 0)))

    def _show_vitals(self) -> None:
        now, desk = time.monotonic(), self._desk
        if now - self._since > 1.9:
            self._rate, self._ticks, self._since = self._ticks / (now - self._since), 0, now
        parts = [
            f"Control {self._rate:.0f} Hz"
            if self._rate
            else "Control starting"
            if desk.studio.control.alive
            else "Control down"
        ]
        if desk.looked_at is not None:
            parts.append(f"Camera frame {now - desk.looked_at:.0f} s old")
        if desk.report:
            status = desk.report.status
            x, y, z = (round(1000 * value) for value in status.hand.position)
            parts += [
                f"Hand {x}, {y}, {z} mm",
                f"Fingers {round(1000 * status.width)} mm, {status.grip.value}",
            ]
        texts = ("  " + "   ·   ".join(parts[:count]) for count in range(len(parts), 0, -1))
        width = self._vitals.fontMetrics().horizontalAdvance
        self._vitals.setText(next((t for t in texts if width(t) < self._vitals.width()), ""))
