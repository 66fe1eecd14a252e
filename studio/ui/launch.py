"""Starts the application."""

import gc
import signal
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication

from studio.core.errors import StudioError
from studio.ui import opengl

if TYPE_CHECKING:
    from studio.ui.window import Window


def open_window(
    project: Path | None, patience: float | None = None
) -> "tuple[QApplication, Window]":
    # What is loaded here lives as long as the window. Each sweep of it would stall for 0.1 s.
    gc.disable()
    from studio.app.studio import Studio
    from studio.project.setup import Setup, load_setup
    from studio.ui.failures import keep_log, report_unexpected
    from studio.ui.notices import Notice
    from studio.ui.window import Window

    sys.setswitchinterval(0.001)  # The window's thread asks for the GIL once for each event.
    opengl.prepare()
    application = QApplication(["Tabletop Studio"])
    application.setStyle("Fusion")
    if opengl.renderer() is None:
        raise StudioError("The 3D panes need OpenGL 3.2. `./run doctor` names the remedy.")
    try:  # It always starts in simulation: a real arm is connected only when that is asked for.
        setup, problem = load_setup("panda-table"), ""
    except StudioError as error:
        setup, problem = Setup.shipped(), str(error)
    studio = Studio(processes=True, cell=setup, started=False, patience=patience)
    window = Window(studio, project)
    window.desk.notices.set("setup", Notice(problem, "warn") if problem else None)

    keep_log()
    sys.excepthook = lambda _, error, __: report_unexpected(window.desk, error)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: window.desk.jobs.post(window.close))
    # Three processes starting up would slow the first frame by a second, so they wait for it,
    # and for the exposures that follow it.
    window.panes.main.plotter.frameSwapped.connect(
        lambda: QTimer.singleShot(0, window, studio.start), Qt.ConnectionType.SingleShotConnection
    )
    QTimer.singleShot(1500, window, studio.start)  # in case the window opens minimised
    window.show()
    gc.freeze()
    gc.enable()
    return application, window


def run_window(project: Path | None) -> int:
    application, _window = open_window(project)
    return application.exec()
