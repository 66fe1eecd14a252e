"""Every driver by name: the built-in ones, and those that other packages register."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from importlib.util import find_spec
from typing import Any, Literal

from studio.core.errors import DeviceError

Kind = Literal["arms", "cameras", "inputs"]
_BUILT_IN: dict[Kind, tuple[str, ...]] = {
    "arms": ("franka", "widowx"),
    "cameras": ("realsense",),
    "inputs": ("spacemouse", "gamepad"),
}


@dataclass(frozen=True)
class Driver:
    """`open` gets the `Device`, and for an arm its `Robot` too. Opening must move nothing."""

    caption: str
    open: Callable[..., Any]
    find: Callable[[], list[str]] = list  # the addresses of those plugged in
    table: str = ""  # for an arm, the workcell that its setup begins as
    address: str = ""  # what an address is, to prompt with
    library: str = ""  # the module that it needs
    extra: str = ""  # and the extra that installs it

    @property
    def missing(self) -> str:
        """What to do before it can be used, if anything."""
        if not self.library or find_spec(self.library):
            return ""
        return (
            f"The {self.caption} driver is not installed. In the project's folder, run: "
            f".venv/bin/pip install -e '.[{self.extra}]'"
        )


@cache
def drivers(kind: Kind) -> dict[str, Driver]:
    """Importing a driver's module does not import its vendor's library."""
    found = {name: import_module(f"studio.devices.{name}").DRIVER for name in _BUILT_IN[kind]}
    for entry in entry_points(group=f"tabletop_studio.{kind}"):
        try:
            found.setdefault(entry.name, entry.load())
        except Exception:  # One broken package must not take the others with it.
            logging.getLogger(__name__).exception("The driver '%s' cannot be loaded", entry.name)
    return found


def driver(kind: Kind, name: str) -> Driver:
    """Raises `DeviceError` unless it is ready for use."""
    if (found := drivers(kind).get(name)) is None:
        raise DeviceError(f"There is no driver '{name}'. Choose from: {', '.join(drivers(kind))}.")
    if found.missing:
        raise DeviceError(found.missing)
    return found
