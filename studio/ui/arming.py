"""The arm's state as notices, each with its remedies, and the actions that change that state."""

from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QMessageBox, QWidget

from studio.app.job import Job
from studio.control.commands import BackOut, Grip, LetGo, Pause
from studio.control.controller import FIRST_SPEED
from studio.ui.actions import Actions
from studio.ui.desk import Desk
from studio.ui.jobs import TABLE
from studio.ui.notices import Notice

_WARNING = (
    "From now on the arm moves when you tell it to, at 10% speed until you raise that.\n\n"
    "Clear its reach, and keep the hardware emergency stop in your hand. Stop and Esc hold the "
    "arm, but they are not safety-rated and do not replace it."
)


class Arming(QObject):
    def __init__(self, window: QWidget, desk: Desk, actions: Actions) -> None:
        super().__init__(desk)
        self._window, self._desk = window, desk

        def unarmed() -> str:
            return desk.hindrance or ("" if desk.armed else "The arm is not armed.")

        def not_live() -> str:
            return "" if desk.studio.cell.live else "The simulated arm needs no arming."

        def no_rest() -> str:
            return "This arm has brakes." if desk.studio.robot.rest is None else desk.immobile

        def not_held() -> str:
            if desk.jobs.busy(TABLE) or not desk.armed:
                return unarmed()
            return "" if desk.stopped else "This is for after a stop."

        def cannot_arm() -> str:
            waiting = desk.jobs.busy(TABLE, "arm") or desk.report is None or desk.studio.dead()
            return not_live() or ("It is armed." if desk.armed else "Wait for it." * bool(waiting))

        add = actions.add
        actions.menus["Arm"].addSeparator()
        add("Arm", "Arm…", self.ask, "Ctrl+Shift+A", "power", cannot_arm)
        add("Arm", "Back out a little", self.back_out, hindrance=not_held)
        add("Arm", "Open the fingers", self.let_go, hindrance=not_held)
        add("Arm", "Lay it to rest", self.rest, hindrance=lambda: unarmed() or no_rest())
        add("Arm", "Torque off", self.torque_off, hindrance=lambda: not_live() or unarmed())
        desk.changed.connect(self._on_desk)

    def ask(self) -> None:
        studio = self._desk.studio
        box = QMessageBox(QMessageBox.Icon.Warning, "Arm", _WARNING, parent=self._window)
        box.setModal(False)
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        box.setDefaultButton(box.addButton(QMessageBox.StandardButton.Cancel))
        agree = box.addButton("Arm at 10% speed", QMessageBox.ButtonRole.AcceptRole)
        agree.clicked.connect(lambda: self._arm() if self._desk.studio is studio else None)
        box.show()

    def back_out(self) -> None:
        self._desk.studio.move(BackOut())

    def let_go(self) -> None:
        self._desk.studio.move(LetGo())

    def rest(self) -> None:
        studio = self._desk.studio
        if (rest := studio.robot.rest) is not None:
            self._desk.change("Lying down", lambda job: studio.go(job, "Rest", rest))

    def torque_off(self) -> None:
        self._desk.notices.say("")
        self._desk.jobs.start("arm", "Switching the torque off", self._desk.studio.torque_off)

    def _arm(self) -> None:
        desk, studio = self._desk, self._desk.studio

        def work(job: Job) -> None:
            stops, before = studio.control.stops, studio.report(job).status
            studio.arm(job)
            if before.fault and before.stopped == before.fault:  # Arming again was its remedy.
                studio.require_no_stop(stops)
                studio.resume(job)

        if not desk.armed:
            desk.notices.say("")
            desk.set_speed(FIRST_SPEED)
            desk.jobs.start("arm", "Arming", work)

    def _on_desk(self) -> None:
        desk, notices = self._desk, self._desk.notices
        status = desk.report.status if desk.report and desk.studio.control.alive else None
        held = unarmed = paused = None
        if status and status.stopped and status.stopped != status.fault:
            more = [("Back out", self.back_out)] * desk.armed
            more += [("Let go", self.let_go)] * (desk.armed and status.grip is Grip.HOLDING)
            text = f"{status.stopped} The arm is holding."
            held = Notice(text, "bad", "Resume", desk.resume, tuple(more))
        if status and not status.armed:
            text = status.fault or "The arm is connected, and will not move until it is armed."
            unarmed = Notice(text, "bad" if status.fault else "info", "Arm…", self.ask)
        if status and status.paused and not desk.jobs.busy(TABLE):
            desk.studio.control.send(Pause(False))  # Its job is over, so nothing moves.
        elif status and status.paused:
            paused = Notice("The job is paused.", "warn", "Go on", self._go_on)
        for topic, notice in (("stop", held), ("unarmed", unarmed), ("paused", paused)):
            notices.set(topic, notice)

    def _go_on(self) -> None:
        self._desk.studio.control.send(Pause(False))
