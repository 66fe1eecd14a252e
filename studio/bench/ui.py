"""`bench ui`: a first start of the window, in a process and user folders of its own."""

import json
import os
import subprocess
import sys
import tempfile
import time
from typing import Any

from studio.app.doctor import with_display
from studio.core.errors import StudioError
from studio.core.paths import RESOURCES


def _start() -> None:
    """Become the window's process. The clock starts here, once any virtual screen is up."""
    # Not `-m`: spawned children import the main module again, and would each load the window.
    module, *arguments = sys.argv[1:]
    program = f"from studio.ui.{module} import main; main({time.monotonic()}, *{arguments!r})"
    os.execv(sys.executable, [sys.executable, "-c", program])


def bench_ui() -> dict[str, Any]:
    return in_window("measure")


def in_window(
    module: str, *arguments: str, killed: bool = False, virtual: bool = False
) -> dict[str, Any]:
    """What the `main` of a module in `studio.ui` prints, and if it ends `killed`, its "log".

    One that presses keys on the X server must have a `virtual` screen, away from the desktop.
    """
    with tempfile.TemporaryDirectory() as home:
        folders = {f"XDG_{kind}_HOME": f"{home}/{kind}" for kind in ("DATA", "CONFIG", "CACHE")}
        done = subprocess.run(
            with_display([sys.executable, "-m", "studio.bench.ui", module, *arguments], virtual),
            env=os.environ | folders, cwd=RESOURCES.parent,
            capture_output=True, text=True, check=False,
        )  # fmt: skip
    results = [line for line in done.stdout.splitlines() if line.startswith("{")]
    if (done.returncode and not killed) or not results:
        raise StudioError(f"The window benchmark failed: {(done.stdout + done.stderr)[-1500:]}")
    figures: dict[str, Any] = json.loads(results[-1])
    return figures | ({"log": done.stdout + done.stderr} if killed else {})


if __name__ == "__main__":
    _start()
