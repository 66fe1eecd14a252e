"""Turns keys and gizmo drags into motions, and shows where a drag would take the arm."""

from collections.abc import Callable

import numpy as np
from PySide6.QtCore import QObject, Signal

from studio.app.compute import Posture
from studio.app.messages import Report
from studio.control.commands import Grip, Halt, Motion, Nudge, Reach, Run
from studio.core.arrays import Array
from studio.core.plan import Close, Open, Plan
from studio.core.pose import Pose
from studio.core.scene import SceneObject
from studio.ui.desk import Desk
from studio.ui.figures import Figures
from studio.ui.gizmo import Gizmo
from studio.ui.jobs import TABLE
from studio.ui.keyboard import Keyboard
from studio.ui.notices import Notice
from studio.ui.stage import Prop, Stage, lines

COARSE, FINE = (0.01, np.radians(5)), (0.001, np.radians(1))  # metres and radians for one step
_PLUMB = np.array(
    [[(0, 0, 0), (0, 0, 1)], [(-0.01, 0, 0), (0.01, 0, 0)], [(0, -0.01, 0), (0, 0.01, 0)]]
)

Around = tuple[tuple[SceneObject, ...], Array | None]  # objects, and held points in the hand frame


class Teleop(QObject):
    """Teach and Setup each have one. `starting` is emitted before each motion is sent."""

    starting = Signal()

    def __init__(self, desk: Desk, keyboard: Keyboard, stage: Stage, figures: Figures) -> None:
        super().__init__(desk)
        self._desk, self._keyboard, self._stage, self._figures = desk, keyboard, stage, figures
        self.gizmo = Gizmo(self, stage)
        self.fine = self.narrow = self.active = False
        self.force: Callable[[], float] = lambda: 30.0
        self.around: Callable[[], Around] = lambda: ((), None)
        self._proposed: tuple[Pose, bool] | None = None  # waiting for its check; dropped or not
        self._ticket = 0  # of the last motion whose outcome is still to be shown
        self._reaching = False
        keyboard.stepped.connect(self._step)
        keyboard.gripped.connect(self.toggle_grip)
        keyboard.abandoned.connect(self.halt)
        self.gizmo.dragged.connect(lambda pose: self._propose(pose, False))
        self.gizmo.dropped.connect(lambda pose: self._propose(pose, True))
        desk.reported.connect(self._on_report)

    def activate(self, active: bool) -> None:
        self._keyboard.release_all()
        was, self.active = self.active, active
        (self._keyboard.listeners.add if active else self._keyboard.listeners.discard)(self)
        if was and not active:
            self.halt()
            self._desk.notices.set("teleop", None)
            self._show_hand(None)

    def set_fine(self, fine: bool) -> None:
        self.fine, self.gizmo.gain = fine, 0.2 if fine else 1.0

    def set_tool_frame(self, tool_frame: bool) -> None:
        self.gizmo.tool_frame = tool_frame

    def set_narrow(self, narrow: bool) -> None:
        """Open the fingers half-way only, so that one of them fits inside a cup."""
        self.narrow = narrow
        if self._desk.report and self._desk.report.status.grip is Grip.OPEN:
            self._open()

    def toggle_grip(self) -> None:
        if self._desk.report and self._desk.report.status.grip is Grip.OPEN:
            self._send(
                Run(Plan((Close("Grasp", min(self.force(), self._desk.studio.robot.max_force)),)))
            )
        else:
            self._open()

    def halt(self) -> None:
        """End any teleop motion, and forget a drop that is still being checked."""
        self._proposed = None
        self._desk.jobs.cancel("posture")
        self._stage.hide("ik/")
        if self._ticket and not self._desk.jobs.busy(TABLE):
            self._desk.studio.control.send(Halt())

    def _open(self) -> None:
        self._send(
            Run(Plan((Open("Release", self._desk.studio.robot.max_width / (1 + self.narrow)),)))
        )

    def _step(self, direction: Array, repeat: bool) -> None:
        twist = direction * np.repeat(FINE if self.fine else COARSE, 3)
        self._send(Nudge(twist, self.gizmo.tool_frame, repeat))

    def _send(self, motion: Motion) -> None:
        desk = self._desk
        if self.active and desk.report and not desk.jobs.busy(TABLE) and not desk.immobile:
            self.starting.emit()
            self._ticket, self._reaching = desk.studio.move(motion), isinstance(motion, Reach)

    def _propose(self, pose: Pose, dropped: bool) -> None:
        self._proposed = pose, dropped
        if not self._desk.jobs.busy("posture"):
            self._check()

    def _check(self) -> None:
        """Check the newest proposal. Those made meanwhile are skipped, all but the last."""
        if self._proposed is None:
            return
        (pose, dropped), self._proposed, around = self._proposed, None, self.around()
        self._desk.jobs.start(
            "posture", "", lambda job: self._desk.studio.posture(job, pose, *around),
            lambda posture: self._checked(posture, dropped),
        )  # fmt: skip

    def _checked(self, posture: Posture, dropped: bool) -> None:
        assert self._desk.report is not None
        colour = "bad" if posture.problem else "good"
        self._figures.arm("ik", posture.joints, self._desk.report.status.width, colour)
        self._warn(
            posture.problem + (" The arm has not moved." if dropped and posture.problem else "")
        )
        if dropped and not posture.problem:
            self._send(Reach(posture.pose))
        self._check()

    def _warn(self, text: str) -> None:
        self._desk.notices.set("teleop", Notice(text, "warn") if text else None)

    def _on_report(self, report: Report) -> None:
        if not self.active:
            return
        status, jobs = report.status, self._desk.jobs
        if self._ticket and report.ticket >= self._ticket:
            self._warn("" if status.stopped else status.problem)
            if not status.busy:
                self._ticket, self._reaching = 0, False
        if self._desk.immobile or jobs.busy(TABLE):
            self._ticket, self._reaching = 0, False
            self.halt()
            self._warn("")
            self._show_hand(None)
        elif not (self.gizmo.dragging or jobs.busy("posture") or self._reaching):
            self._stage.hide("ik/")
            self._show_hand(status.hand)

    def _show_hand(self, hand: Pose | None) -> None:
        """With the gizmo, and a plumb line, since one view does not show what the hand is over."""
        self.gizmo.place(hand)
        if hand is None:
            self._stage.hide("plumb")
            return
        if "plumb" not in self._stage.props:
            self._stage.put("plumb", Prop(lines(_PLUMB), "grasp", size=1.5))
        x, y, z = hand.position
        matrix = Pose.of((x, y, 0.001)).matrix @ np.diag([1, 1, max(z, 0.001), 1])
        self._stage.update("plumb", matrix=matrix, visible=True)
