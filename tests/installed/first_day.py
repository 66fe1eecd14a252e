"""Does all three jobs in the window of an installed studio. For `.ci/installed`."""

import json
import subprocess
import sys
from pathlib import Path


def in_the_window(project):
    import numpy as np
    from PySide6.QtCore import QEventLoop, Qt, QTimer
    from PySide6.QtTest import QTest
    from PySide6.QtWidgets import QPushButton

    from studio.ui.launch import open_window

    window = open_window(project, patience=60)[1]  # A traced one must not pass for frozen.
    desk, library, primary = window.desk, window.library, window.inspector.primary
    desk.rng = np.random.default_rng(0)

    def until(condition):
        for _ in range(1500):
            QTimer.singleShot(200, (loop := QEventLoop()).quit)  # QTest's waits keep the GIL.
            loop.exec()
            if condition():
                return
        raise SystemExit(
            f"Stuck at '{primary.text()}': {window.inspector.hint.text()} {desk.notices.shown}"
        )

    def idle():
        return not (desk.jobs.running or window.preferring.moves.moving)

    def press(text):
        until(lambda: primary.text().startswith(text) and primary.isEnabled() and idle())
        QTest.mouseClick(primary, Qt.MouseButton.LeftButton)
        until(idle)
        print(text, [notice.text for notice in desk.notices.shown.values()], flush=True)

    until(lambda: desk.scene and library.skill and idle())
    desk.new_object("mug", seed=7)
    for step in ("Solve", "Execute"):
        press(step)

    window.commands["Tidy workspace"].trigger()
    until(idle)
    desk.new_mess(3)
    press("Tidy")

    window.commands["Prefer workspace"].trigger()
    until(idle)
    (preferring := window.preferring).new_scene("block")
    until(lambda: idle() and preferring.story.ready)
    for y in (0.05, 0.18, 0.11):
        piece = max(preferring.table.pieces, key=lambda each: each.rect.x)
        preferring.click(piece.rect.centre)
        preferring.click(np.array([0.03, y]))
        until(lambda: idle() and preferring.story.ready)
    if not preferring.story.preference:  # The left edge and a column are much the same.
        asked = (b for b in window.findChildren(QPushButton) if b.isVisible() and "?" in b.text())
        QTest.mouseClick(next(asked), Qt.MouseButton.LeftButton)
    press("Finish")
    window.close()


def command(*words):
    done = subprocess.run(["studio", "--json", *words], stdout=subprocess.PIPE, check=False)
    assert done.returncode == 0, done.stdout.decode()
    return json.loads(done.stdout)


if __name__ == "__main__":
    import studio
    from studio.project.starter import STARTER

    assert Path(studio.__file__).is_relative_to(sys.prefix), studio.__file__
    assert STARTER.is_relative_to(sys.prefix), STARTER
    project = sys.argv[1]
    command("doctor")
    command("skill", "export", "mug-on-rack", packed := str(Path.home() / ".cache" / "mug.skill"))
    command("skill", "import", packed, "--project", project)
    in_the_window(Path(project))
    runs = [
        take for take in command("runs", "list", "--project", project) if take["result"] != "demo"
    ]
    print(found := [(run["name"], run["result"]) for run in reversed(runs)])
    assert {name for name, result in found if result == "worked"} >= {
        "mug-on-rack",
        "Tidy",
        "Prefer",
    }
