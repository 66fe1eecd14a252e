"""The state that all workspaces share: the arm, the table, the last look and the selection."""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal
from PySide6.QtGui import QGuiApplication, QUndoStack, QWindow

from studio.app.compute import Compute
from studio.app.job import Job
from studio.app.messages import Report
from studio.app.sight import Sight
from studio.app.studio import Studio
from studio.control.commands import Grip, Resume, SetSpeed
from studio.core.scene import Scene, SceneObject
from studio.sim.shape import Item, Shape
from studio.sim.staging import upright
from studio.ui.jobs import TABLE, Jobs
from studio.ui.notices import Notice, Notices
from studio.ui.undo import Edit

POLL_MS = 25


@dataclass(frozen=True)
class Next:
    """A workspace's primary button: what it does, or with no `act`, why it cannot."""

    label: str
    hint: str
    act: Callable[[], object] | None = None
    step: int = 0  # which of the workspace's steps this is


class Desk(QObject):
    """Fronts a `Studio` whose parts run in child processes."""

    changed = Signal()
    reported = Signal(object)  # Report, at most once a poll
    selected = Signal()  # a new scene or a new selection
    pictured = Signal(object)  # Frame, of any camera
    framed = Signal(object)  # Frame, of the feed's
    speed_set = Signal(float)
    rebuilt = Signal()  # `studio` is another one, or has another setup

    def __init__(self, parent: QObject, studio: Studio) -> None:
        super().__init__(parent)
        self.studio, self.jobs, self.notices = studio, Jobs(self), Notices(self)
        self.undo = QUndoStack(self, undoLimit=500)  # An edit may hold a whole table of meshes.
        self.report: Report | None = None
        self.scene: Scene | None = None
        self.target: SceneObject | None = None
        self.spent = False  # the object has been placed, so a new one is next
        self.locked = ""  # why the table must be left alone for now
        self.overhead = False  # The workspace looks with the overhead camera, and needs no other.
        self.kind = "mug"
        self.looked_at: float | None = None
        self.rng = np.random.default_rng()
        self.restock: Callable[[], object] = self.new_mess  # with what the workspace needs
        self.speed = 1.0
        self._announced, self._closing = studio.cell, list[threading.Thread]()
        self._summary: object = None
        self._heard: object = None
        # A job that was cancelled may have changed the setup all the same.
        self.jobs.changed.connect(lambda: None if self.jobs.busy(TABLE) else self.announce())
        self.jobs.changed.connect(self.changed)
        self.jobs.changed.connect(self._make_up_for_blank)
        self.jobs.failed.connect(self.notices.say)
        studio.on_frame.append(lambda frame: self.jobs.post(lambda: self.pictured.emit(frame)))
        self._timer = QTimer(self, interval=POLL_MS)
        self._timer.timeout.connect(self._poll)
        self._timer.start()

    def close(self) -> None:
        self.stop()
        self._timer.stop()
        self.undo.blockSignals(True)  # It announces its own clearing as it is destroyed.
        self.jobs.close()
        self.studio.close()
        for thread in self._closing:
            thread.join()

    def replace_studio(self, studio: Studio) -> threading.Thread:
        """A latched Stop carries over. Gives the thread that is closing the old one."""
        old, self.studio = self.studio, studio
        studio.control.listeners, old.control.listeners = old.control.listeners, []
        studio.on_frame = old.on_frame
        if self.stopped:
            self.stop()
        self.set_speed(self.speed)
        self._closing.append(closing := threading.Thread(target=old.close, name="closing"))
        closing.start()
        self.report = None
        self.undo.clear()
        self.announce()
        return closing

    def announce(self) -> None:
        """Tell the panels, if the studio or its setup is another one than they last heard of."""
        if self._announced is not self.studio.cell:
            self._announced, self.scene = self.studio.cell, None
            self.rebuilt.emit()
            self.show_scene(None)

    def stop(self) -> None:
        self.studio.control.stop()

    def resume(self) -> None:
        self.studio.control.send(Resume())

    def report_failure(self, reason: str) -> None:
        """Of a job that moved the arm. A stop has a notice of its own."""
        stopped = (report := self.studio.control.latest) and report.status.stopped == reason
        if reason != self.studio.control.failure:
            self.notices.say(
                "The job ended early, and will not go on by itself." if stopped else reason
            )

    def set_speed(self, share: float) -> None:
        self.speed = share
        self.studio.control.send(SetSpeed(share))
        self.speed_set.emit(share)

    @property
    def stopped(self) -> bool:
        return bool(self.report and self.report.status.stopped)

    @property
    def armed(self) -> bool:
        return self.report.status.armed if self.report else not self.studio.cell.live

    @property
    def immobile(self) -> str:
        """Why the arm takes no motion now; empty when it does."""
        if not self.armed:
            return "The arm is not armed. Press Arm first."
        return "The arm is stopped. Press Resume first." if self.stopped else ""

    def afresh(self, label: str, hint: str, act: Callable[[], object], step: int = 0) -> Next:
        """New objects: from the simulation by `act`, or on a real table, from the operator."""
        if self.studio.simulated:
            return Next(label, hint, act, step)
        return Next("Look again", f"{hint} Set the table by hand first.", self.look, step)

    @property
    def current(self) -> bool:
        """Whether the last look still shows the table."""
        return self.scene is not None and self.studio.is_current(self.scene)

    @property
    def hindrance(self) -> str:
        """Why the table cannot be looked at or changed now; empty when it can."""
        if self.studio.control.failure:
            return "The arm is not connected."
        if dead := self.studio.dead():
            return f"The {dead[0]} process has died. Restart it."
        return self.locked or ("Wait for the running job." if self.jobs.busy(TABLE) else "")

    def prerequisite(self) -> Next | None:
        """What must happen before an object can be taught or solved, if anything."""
        if running := self.jobs.running.get(TABLE):
            return Next(f"{running.label}…", "")
        if self.hindrance:
            return Next("Look", self.hindrance)
        fresh = f"New {self.kind}", lambda: self.new_object(self.kind)
        if self.spent:
            return self.afresh(fresh[0], "Start afresh with another object.", fresh[1])
        if self.report and self.report.status.grip is Grip.HOLDING:
            if not self.studio.simulated:
                return Next("Look", "The hand still holds something. Put it down by teleop.")
            return Next(
                "Put the object back",
                "The hand still holds it. This resets the simulation. Or use teleop.",
                self.put_back,
            )
        if self.scene is None or not self.current:
            return Next(
                "Look", "The table may have changed since the cameras last looked.", self.look
            )
        if not self.scene.arm_clear:
            hint = self.immobile or "It will move out of the cameras' way."
            return Next("Park the arm", hint, None if self.immobile else self.park)
        if not self.scene.objects:
            return self.afresh(fresh[0], "The cameras see no object on the table.", fresh[1])
        if self.target is None:
            return Next("Choose an object", "Click an object in a 3D pane.", step=1)
        return None

    def select(self, target: SceneObject | None) -> None:
        if target is not self.target and not self.hindrance:
            self.target, self.spent = target, False
            self.selected.emit()
            self.changed.emit()

    def show_scene(self, scene: Scene | None, spent: bool = False) -> None:
        """Take a new look as the present one. A lone object is selected at once."""
        self.scene, self.spent = scene, spent
        self.target = scene.objects[0] if scene and len(scene.objects) == 1 and not spent else None
        if scene:
            self.looked_at = time.monotonic()
        self.selected.emit()
        self.changed.emit()

    def use_overhead(self, overhead: bool) -> None:
        self.overhead = overhead
        self._make_up_for_blank()

    def _make_up_for_blank(self) -> None:
        if self.scene and not self.scene.frames and not self.overhead and not self.hindrance:
            self.show_scene(None)
            self.look()

    def look(self) -> None:
        self.change("Looking", lambda _: None)

    def park(self) -> None:
        self.change("Parking", self.studio.park)

    def put_back(self, then: Callable[[], object] = lambda: None) -> None:
        """Return the simulation to how it was set up."""
        if self.studio.simulated:
            self.change(
                "Resetting", lambda job: self.studio.set_table(job, self.studio.items), then
            )

    def new_object(self, kind: str, beside: bool = False, seed: int | None = None) -> None:
        """A procedural object, in place of those on the table or `beside` them."""
        self.kind, number = kind, int(self.rng.integers(2**32)) if seed is None else seed
        self._stage(lambda job: self.studio.sight.call(job, Sight.generate, kind, number), beside)

    def new_mess(self, count: int = 10, crowded: bool = False) -> None:
        """Boxes all over the mat, in place of what is on the table."""
        seed = int(self.rng.integers(2**32))
        self._set_up(lambda job: self.studio.sight.call(job, Sight.mess, count, crowded, seed))

    def new_scene(self, name: str) -> None:
        """One of the scenes for showing a preference."""
        seed = int(self.rng.integers(2**32))
        self._set_up(lambda job: self.studio.sight.call(job, Sight.scene, name, seed))

    def open_mesh(self, path: Path) -> None:
        self._stage(lambda job: self.studio.compute.call(job, Compute.load_shape, path), False)

    def set_items(self, items: tuple[Item, ...]) -> None:
        self.change("Setting the table", lambda job: self.studio.set_table(job, items))

    def restart(self, cameras: bool = False) -> None:
        def work(job: Job) -> None:
            self.studio.restart(job, cameras)
            self.studio.control.send(SetSpeed(self.speed))

        self.change("Restarting", work, self.announce)

    def _stage(self, make: Callable[[Job], Shape], beside: bool) -> None:
        poses = self.report.poses if self.report and beside else ()
        kept = [
            replace(item, pose=pose) for item, pose in zip(self.studio.items, poses, strict=False)
        ]

        self._set_up(lambda job: [*kept, upright(self.studio.cell, make(job), self.rng, kept)])

    def _set_up(self, make: Callable[[Job], list[Item]]) -> None:
        def work(job: Job) -> None:
            self.studio.set_table(job, make(job))

        def remember() -> None:
            if before:
                again, revert = (
                    partial(self.set_items, items) for items in (self.studio.items, before)
                )
                self.undo.push(Edit("change of objects", again, revert, first=lambda: None))

        if not self.studio.simulated:
            self.look()
            return
        before = self.studio.items
        self.change("Setting the table", work, remember)

    def change(
        self, label: str, work: Callable[[Job], object], then: Callable[[], object] = lambda: None
    ) -> None:
        """Do something to the table, and then look at it."""

        def work_and_look(job: Job) -> Scene | None:
            work(job)
            if not self.studio.cell.cameras:
                return None
            if self.overhead:  # A blank scene tells the workspace to take its own look.
                return Scene((), (), arm_clear=False, epoch=self.studio.epoch)
            return self.studio.observe(job)

        def done(scene: Scene | None) -> None:
            self.show_scene(scene)
            then()

        self.notices.say("")
        self.jobs.start(TABLE, label, work_and_look, done, failed=self.report_failure)

    def _share_escape(self) -> None:
        """Tell the control process which of our windows has the keyboard."""
        control, window = self.studio.control, QGuiApplication.focusWindow()
        if window and QGuiApplication.platformName() == "xcb":
            # X sends a key to the pane under the mouse, which is a window of its own.
            ids = [each.winId() for each in (window, *window.findChildren(QWindow))]
            was, self._heard = self._heard, (control, ids)
            for each in ids if was != self._heard else ():
                control.hear_escape(each)

    def _poll(self) -> None:
        self.studio.control.beat()
        self._share_escape()
        report, dead = self.studio.control.latest, self.studio.dead()
        if report is not None and report is not self.report:
            self.report = report
            self.reported.emit(report)
        status = self.report.status if self.report else None
        summary = (
            dead,
            self.current,
            status and (status.stopped, status.grip, status.armed, status.fault, status.paused),
        )
        if summary == self._summary:
            return
        self._summary = summary
        text = f"The {' and '.join(dead)} process has died. The project is safe."
        failure = self.studio.control.failure
        notice = Notice(
            failure or text, "bad", "Connect again" if failure else "Restart", self.restart
        )
        self.notices.set("dead", notice if dead else None)
        self.changed.emit()
