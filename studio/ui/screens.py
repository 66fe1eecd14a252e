"""Saves pictures of the real window, in every state of the tour. `bench screens` runs this."""

import json
import time
from pathlib import Path

import numpy as np
from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QGuiApplication, QPixmap
from PySide6.QtWidgets import QDialog, QWidget

from studio.control.commands import SetSpeed
from studio.ui.launch import open_window
from studio.ui.measure import spin
from studio.ui.tour import Tour
from studio.ui.viewpoint import Viewpoint

LAPTOP, DESKTOP = QSize(1366, 768), QSize(1920, 1080)
DIALOGS = {"commands": "Commands…", "shortcuts": "Keyboard shortcuts", "help": "How it works"}
SEED = 3


def _grab(widget: QWidget) -> QPixmap:
    """From the screen, once the widget has settled there."""
    end = time.monotonic() + 0.45
    spin(lambda: time.monotonic() > end)
    return QGuiApplication.primaryScreen().grabWindow(widget.winId())


def main(_launched: float, folder: str, *wanted: str) -> None:
    """`wanted` names workspaces, or is "readme". At 200% there is only the laptop's size."""
    window = open_window(None, patience=60)[1]  # A change of theme outlasts the heartbeat.
    desk, scale, saved = window.desk, round(window.devicePixelRatioF()), list[str]()
    sizes = {"200%": LAPTOP} if scale > 1 else {"1366": LAPTOP, "1920": DESKTOP}
    themes = ["dark", "light"]

    def save(picture: QPixmap, name: str) -> None:
        saved.append(path := str(Path(folder, f"{name}.png")))
        if not picture.save(path):
            raise OSError(f"{path} could not be written.")

    def visit(workspace: str, state: str) -> None:
        desk.studio.control.send(SetSpeed(0.02))
        for theme in themes:
            if window.theme.name != theme:
                window.theme.use(theme)
            for name, size in sizes.items():
                window.resize(size)
                save(_grab(window), f"{workspace}-{state}-{theme}-{name}")
        themes.reverse()
        window.resize(LAPTOP)
        desk.studio.control.send(SetSpeed(desk.speed))

    window.move(0, 0)
    spin(lambda: desk.target and window.library.skill and not desk.jobs.running)
    tour = Tour(window, SEED, visit)
    if wanted == ("readme",):
        tour.do("", lambda: desk.new_object("mug", seed=SEED))
        tour.do("", window.solving.solve)
        window.panes.main.look(Viewpoint(np.array([0.42, 0.06, 0.28]), -0.42, 0.3, 0.78))
        tour.do("", int)
        smooth = Qt.TransformationMode.SmoothTransformation
        save(_grab(window).scaledToWidth(LAPTOP.width(), smooth), "window")
    else:
        for name, command in DIALOGS.items():
            window.commands[command].trigger()
            (dialog,) = [each for each in window.findChildren(QDialog) if each.isVisible()]
            save(_grab(dialog), f"{name}-{100 * scale}%")
            dialog.close()
        for workspace in wanted:
            tour.walk(workspace)
    window.close()
    print(json.dumps({"saved": saved}))
