import gc
import threading

import numpy as np
import psutil
import pytest
from PySide6.QtWidgets import QApplication

from studio.app.studio import Studio
from studio.ui.window import Window
from tests.ui.operator import Operator


@pytest.fixture
def start(qtbot, tmp_path, monkeypatch):
    """Opens the window as on a first start. A test that leaks a thread or a process fails."""
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    threads, windows = set(threading.enumerate()), []

    def open_window(project=None, cell="panda-table"):
        # As at a real start. A busy machine must not pass for a frozen window, hence the patience.
        gc.collect()
        gc.freeze()
        window = Window(Studio(processes=True, cell=cell, patience=5), project)
        windows.append(window)
        window.show()
        qtbot.waitExposed(window)
        window.activateWindow()
        qtbot.waitUntil(lambda: QApplication.activeWindow() is window)
        operator = Operator(qtbot, window)
        operator.until(lambda: window.desk.scene and not window.desk.jobs.running)
        window.desk.rng = np.random.default_rng(0)
        return operator

    yield open_window
    for window in windows:
        window.close()
        window.deleteLater()
    qtbot.wait(50)
    gc.unfreeze()
    assert set(threading.enumerate()) <= threads
    assert not [p for p in psutil.Process().children() if "spawn_main" in " ".join(p.cmdline())]


@pytest.fixture
def operator(start):
    return start()
