"""Changes which arm the desk works with, and that arm's setup."""

from collections.abc import Callable
from functools import partial

from studio.app.job import Job
from studio.app.studio import Studio
from studio.core.errors import StudioError
from studio.core.hardware import Device
from studio.project.setup import Setup, load_setup, save_setup
from studio.ui.desk import Desk
from studio.ui.jobs import TABLE
from studio.ui.undo import Edit


def use_arm(desk: Desk, table: str, arm: Device | None = None) -> None:
    """Start afresh with another arm, simulated unless named."""
    old, arm = desk.studio, arm or Device()
    if not old.dead() and (desk.hindrance or (table, arm) == (old.setup.table, old.setup.arm)):
        return
    try:
        setup = load_setup(table, arm.driver).changed(arm=arm)
    except StudioError as error:
        desk.notices.say(str(error))
        return
    desk.jobs.cancel(*desk.jobs.running)
    studio = Studio(processes=True, cell=setup, started=old.simulated, patience=old.patience)
    closing = desk.replace_studio(studio)

    def connect(job: Job) -> None:
        if not old.simulated:
            closing.join()  # The old one may have the same devices open.
            studio.start()
        studio.connect(job)
        if not studio.simulated:
            save_setup(studio.setup)

    def done(_: None) -> None:
        desk.announce()
        desk.restock()

    if old.simulated and studio.simulated:
        desk.restock()
    else:
        desk.notices.say("")
        desk.jobs.start(TABLE, "Connecting", connect, done, failed=desk.report_failure)


def edit_setup(desk: Desk, text: str, make: Callable[[Job], Setup | tuple[Setup, str]]) -> None:
    """Change the setup undoably, and save it. `make` may also give something to say."""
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

    def put(setup: Setup) -> None:
        edit_setup(desk, "", lambda _: setup)

    def done(said: str) -> None:
        if text:
            again, revert = (partial(put, each) for each in (studio.setup, before))
            desk.undo.push(Edit(text, again, revert, first=lambda: None))
        desk.announce()
        desk.notices.say(said, "good")

    desk.notices.say(desk.hindrance, "warn")
    if not desk.hindrance:
        desk.jobs.start(TABLE, "Applying the setup", work, done)
