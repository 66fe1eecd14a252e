"""Checks libraries, OpenGL, models and devices, and names each remedy."""

import ctypes
import os
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib import import_module
from typing import get_args

from studio.core.errors import StudioError
from studio.core.paths import NDF_MODEL, RESOURCES

_MODULES = [
    "numpy", "scipy", "torch", "studio.motion.bullet", "ompl", "ruckig", "trimesh", "manifold3d",
    "embreex", "vhacdx", "fpsample", "mcap", "pydantic", "safetensors", "pypcd4", "cv2", "openai",
]  # fmt: skip
_REINSTALL = "Delete .venv and start ./run again."


@dataclass(frozen=True)
class Finding:
    name: str
    ok: bool
    detail: str
    remedy: str = ""


def _missing_packages() -> list[str]:
    missing = []
    for line in (RESOURCES / "system-packages.txt").read_text().splitlines():
        if line.startswith("lib"):
            library, package = line.split()
            try:
                ctypes.CDLL(library)
            except OSError:
                missing.append(package)
    return missing


def _system() -> str:
    if missing := _missing_packages():
        raise StudioError(f"Libraries are missing. Run: sudo apt-get install {' '.join(missing)}")
    return "Qt's xcb and OpenGL libraries are there"


def require_display() -> None:
    """Explain, rather than let Qt abort, when no window can open."""
    if not os.environ.get("DISPLAY"):
        raise StudioError(
            "There is no display to open the window on: DISPLAY is not set. Start from a desktop "
            "(on Wayland, with XWayland), or under xvfb-run."
        )
    _system()


def with_display(command: list[str], screen: str = "") -> list[str]:
    """The command, under a virtual screen if a size is given for one or there is no real one."""
    if os.environ.get("DISPLAY") and not screen:
        return command
    if not shutil.which("xvfb-run"):
        raise StudioError("This needs a virtual screen. Run: sudo apt-get install xvfb xauth")
    server = f"--server-args=-screen 0 {screen or '1400x900'}x24"
    return ["xvfb-run", "--auto-servernum", server, *command]


def _libraries() -> str:
    for name in _MODULES:
        import_module(name)
    return f"all {len(_MODULES)} import"


def _opengl() -> str:
    # In a child, because Qt aborts the whole process when it cannot start.
    command = with_display([sys.executable, "-m", "studio.ui.opengl"])
    done = subprocess.run(
        command, capture_output=True, text=True, timeout=60, check=False, cwd=RESOURCES.parent
    )
    if done.returncode:
        raise StudioError((done.stderr or done.stdout).strip()[-400:])
    return done.stdout.strip() + ("" if os.environ.get("DISPLAY") else " (virtual screen)")


def _model() -> str:
    from studio.ndf.weights import load_field

    weights = list(load_field(NDF_MODEL).parameters())
    return f"{sum(w.numel() for w in weights):,} parameters, running on {weights[0].device}"


def _knolling_models() -> str:
    import numpy as np

    from studio.app.tidy_compute import detector, layout_model

    detector().detect(np.zeros((64, 64, 3), np.uint8))
    count = sum(weight.numel() for weight in layout_model().parameters())
    return f"the detector runs, and the layout model has {count:,} parameters"


def _skills() -> str:
    from studio.project.folder import Project
    from studio.project.starter import STARTER

    project = Project(STARTER)
    skills = project.skills()
    if project.damaged or not skills:
        raise StudioError(f"damaged: {', '.join(map(str, project.damaged)) or STARTER}")
    return ", ".join(f"{skill.record.name} ({len(skill.stored)} demos)" for skill in skills)


def _devices() -> str:
    from studio.app.job import Job
    from studio.app.studio import Studio

    studio = Studio()
    try:
        frames = studio.observe(Job()).frames
    finally:
        studio.close()
    if not all(frame.depth.any() for frame in frames):
        raise StudioError("a simulated camera gave no depth")
    return f"simulated {studio.robot.name} and {len(frames)} simulated depth cameras"


_CHECKS: list[tuple[str, Callable[[], str], str]] = [
    ("Python libraries", _libraries, _REINSTALL),
    ("System libraries", _system, "Install the packages named above."),
    ("OpenGL", _opengl, "Install a graphics driver, or Mesa: sudo apt-get install libgl1-mesa-dri"),
    ("Descriptor model", _model, "Restore it with: git checkout -- models"),
    ("Knolling models", _knolling_models, "Restore them with: git checkout -- models"),
    ("Starter skills", _skills, "Restore them with: git checkout -- resources"),
    ("Devices", _devices, _REINSTALL),
]


def _drivers() -> Iterator[Finding]:
    """A driver that is not installed is no fault: it is only explained."""
    from studio.devices.drivers import Kind, drivers

    for each in (d for kind in get_args(Kind) for d in drivers(kind).values() if d.caption):
        try:
            detail = each.missing or f"installed; found: {', '.join(each.find()) or 'none'}"
        except StudioError as error:
            detail = str(error)
        yield Finding(each.caption, True, detail)


def examine() -> list[Finding]:
    findings = []
    for name, check, remedy in _CHECKS:
        try:
            findings.append(Finding(name, True, check()))
        except Exception as error:  # Reporting whatever goes wrong is the job.
            findings.append(Finding(name, False, str(error), remedy))
    return [*findings, *_drivers()]
