"""Changes which arm the desk works with, and that arm's setup."""

import threading
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from studio.app.job import Job
from studio.app.studio import Studio
from studio.core.errors import StudioError
from studio.core.hardware import Device
from studio.project.setup import Setup, load_setup, save_setup
from studio.ui.jobs import TABLE
from studio.ui.undo import Edit

if TYPE_CHECKING:
    from studio.ui.desk import Desk


class Rig:
    def __init__(self, desk: "Desk") -> None:
        self._desk, self._announced = desk, desk.studio.cell
        self._closing: list[threading.Thread] = []
        # A job that was cancelled may have changed the setup all the same.
        desk.jobs.changed.connect(lambda: None if desk.jobs.busy(TABLE) else self.announce())

    def close(self) -> None:
        """Wait for the studios that were replaced to end."""
        for thread in self._closing:
            thread.join()

    def use(self, table: str, arm: Device | None = None) -> None:
        """Start afresh with another arm, simulated unless named. A latched Stop carries over."""
        desk = self._desk
        old, arm = desk.studio, arm or Device()
        if (desk.hindrance and not old.dead()) or (
            (table, arm) == (old.setup.table, old.setup.arm) and not old.dead()
        ):
            return
        try:
            setup = load_setup(table, arm.driver).changed(arm=arm)
        except StudioError as error:
            desk.notices.say(str(error))
            return
        desk.jobs.cancel(*desk.jobs.running)
        desk.studio = studio = Studio(
            processes=True, cell=setup, started=old.simulated, patience=old.patience
        )
        studio.control.listeners, old.control.listeners = old.control.listeners, []
        studio.on_frame = old.on_frame
        if desk.stopped:
            desk.stop()
        desk.set_speed(desk.speed)
        self._closing.append(closing := threading.Thread(target=old.close, name="closing"))
        closing.start()
        desk.report = None
        desk.undo.clear()
        self.announce()

        def connect(job: Job) -> None:
            if not old.simulated:
                closing.join()  # The old one may have the same devices open.
                studio.start()
            studio.connect(job)
            if not studio.simulated:
                save_setup(studio.setup)

        def done(_: None) -> None:
            self.announce()
            desk.restock()

        if old.simulated and studio.simulated:
            desk.restock()
        else:
            desk.notices.say("")
            desk.jobs.start(TABLE, "Connecting", connect, done, failed=desk.report_failure)

    def edit(self, text: str, make: Callable[[Job], Setup | tuple[Setup, str]]) -> None:
        """Change the setup undoably, and save it. `make` may also give something to say."""
        desk = self._desk
        studio, before = desk.studio, desk.studio.setup

        def work(job: Job) -> str:
            made = make(job)
            setup, said = made if isinstance(made, tuple) else (made, "")
            try:
                studio.configure(job, setup)
            finally:  # It may have been taken by then, even if a process has died.
                if studio.setup is not before:
                    save_setup(studio.setup)
            return said

        def done(said: str) -> None:
            if text:
                again, revert = (partial(self._put_setup, each) for each in (studio.setup, before))
                desk.undo.push(Edit(text, again, revert, first=lambda: None))
            self.announce()
            desk.notices.say(said, "good")

        desk.notices.say(desk.hindrance, "warn")
        if not desk.hindrance:
            desk.jobs.start(TABLE, "Applying the setup", work, done)

    def _put_setup(self, setup: Setup) -> None:
        self.edit("", lambda _: setup)

    def announce(self) -> None:
        """Tell the panels, if the studio or its setup is another one than they last heard of."""
        desk = self._desk
        if self._announced is not desk.studio.cell:
            self._announced, desk.scene = desk.studio.cell, None
            desk.rebuilt.emit()
            desk.show_scene(None)
