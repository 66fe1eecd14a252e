"""Tabletop Studio: teach a tabletop robot arm by showing it.

`studio.open()` starts the Python API, which `docs/python.md` describes. Its libraries are loaded
when it is first used, and not by `import studio`.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from studio.core.errors import InputError, MotionError, PlanError, ProjectError, StudioError

if TYPE_CHECKING:
    from studio.app.session import Arrangement, Inferred, Planned, Result, Session, Solved

    open = Session

__all__ = [
    "Arrangement", "Inferred", "InputError", "MotionError", "PlanError", "Planned",
    "ProjectError", "Result", "Session", "Solved", "StudioError", "open",
]  # fmt: skip

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'studio' has no attribute '{name}'")
        return getattr(import_module("studio.app.session"), "Session" if name == "open" else name)
