"""Presses Esc on the X server, as a keyboard would. Its process loads no Qt."""

import time
from multiprocessing.connection import Connection
from typing import Any

from Xlib import X
from Xlib.display import Display
from Xlib.ext.xtest import fake_input
from Xlib.XK import string_to_keysym


def press_escape(connection: "Connection[Any, Any]") -> None:
    """For each delay that it is sent: waits so long, presses, and answers with when that was."""
    display = Display()
    key = display.keysym_to_keycode(string_to_keysym("Escape"))
    while True:
        time.sleep(connection.recv())
        pressed = time.monotonic()
        for kind in (X.KeyPress, X.KeyRelease):
            fake_input(display, kind, key)
        display.sync()
        connection.send(pressed)
