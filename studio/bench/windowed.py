"""Runs a benchmark in the real window, in a process and user folders of its own."""

import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from studio.app.doctor import with_display
from studio.core.errors import StudioError
from studio.core.paths import RESOURCES


def _start() -> None:
    """Become the window's process. The clock starts here, once any virtual screen is up."""
    # Not `-m`: spawned children import the main module again, and would each load the window.
    module, *arguments = sys.argv[1:]
    program = f"from studio.ui.{module} import main; main({time.monotonic()}, *{arguments!r})"
    os.execv(sys.executable, [sys.executable, "-c", program])


def user_folders(home: str) -> dict[str, str]:
    """The environment of a new user, whose folders are all in this one."""
    return {f"XDG_{kind}_HOME": f"{home}/{kind}" for kind in ("DATA", "CONFIG", "CACHE", "STATE")}


def _left_in(group: int, patience: float) -> list[psutil.Process]:
    """The processes of a group that outlast this many seconds."""
    end = time.monotonic() + patience
    while True:
        members = []
        for process in psutil.process_iter():
            with suppress(OSError, psutil.Error):
                if os.getpgid(process.pid) == group and process.status() != psutil.STATUS_ZOMBIE:
                    members.append(process)
        if not members or time.monotonic() > end:
            return members
        time.sleep(0.1)


def in_window(
    module: str, *arguments: str, killed: bool = False, screen: str = "", scale: int = 1,
    report: Callable[[str], None] | None = None,
) -> dict[str, Any]:  # fmt: skip
    """What the `main` of a module in `studio.ui` prints. Its lines after ">" go to `report`.

    With that, or if it ends `killed`, also its "log" and how many "orphans" it left. One that
    presses keys must have a virtual `screen`, such as "1400x900", away from the desktop.
    """
    command = with_display([sys.executable, "-m", __name__, module, *arguments], screen)
    with tempfile.TemporaryDirectory() as home, open(f"{home}/log", "w+") as output:
        window = subprocess.Popen(
            command, env=os.environ | user_folders(home) | {"QT_SCALE_FACTOR": str(scale)},
            cwd=RESOURCES.parent, stdin=subprocess.DEVNULL, stdout=output, stderr=output,
            process_group=0,
        )  # fmt: skip
        try:
            with open(output.name, errors="replace") as lines:
                while window.poll() is None:
                    time.sleep(0.2)
                    for line in lines.readlines():
                        if report and line.startswith("> "):
                            report(line[2:].rstrip())
            orphans = len(_left_in(window.pid, 5))
        finally:
            for number in (signal.SIGTERM, signal.SIGKILL):
                with suppress(ProcessLookupError):
                    os.killpg(window.pid, number)
                _left_in(window.pid, 3)
            window.wait()
        log = Path(output.name).read_text(errors="replace")
    results = [line for line in log.splitlines() if line.startswith("{")]
    if (window.returncode and not killed) or not results:
        raise StudioError(f"The window ended with code {window.returncode}: {log[-4000:]}")
    figures: dict[str, Any] = json.loads(results[-1])
    return figures | ({"log": log, "orphans": orphans} if killed or report else {})


if __name__ == "__main__":
    _start()
