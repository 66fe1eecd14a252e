"""Starts the application."""

import signal
import sys
import traceback
from pathlib import Path
from types import TracebackType

from PySide6.QtWidgets import QApplication

from studio.app.studio import Studio
from studio.core.errors import StudioError
from studio.ui import opengl
from studio.ui.window import Window


def open_window(project: Path | None) -> tuple[QApplication, Window]:
    sys.setswitchinterval(0.001)  # The window's thread asks for the GIL once for each event.
    opengl.prepare()
    application = QApplication(["Tabletop Studio"])
    application.setStyle("Fusion")
    if opengl.renderer() is None:
        raise StudioError("The 3D panes need OpenGL 3.2. `./run doctor` names the remedy.")
    window = Window(Studio(processes=True), project)

    def on_exception(
        kind: type[BaseException], error: BaseException, trace: TracebackType | None
    ) -> None:
        window.desk.stop()
        traceback.print_exception(kind, error, trace)
        window.desk.notices.say(f"Unexpected failure, so the arm was stopped: {error!r}")

    sys.excepthook = on_exception
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: window.desk.jobs.post(window.close))
    window.show()
    return application, window


def run_window(project: Path | None) -> int:
    application, _window = open_window(project)
    return application.exec()
