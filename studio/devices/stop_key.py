"""Hears Esc straight from the X server, so that Stop never waits for the window's event loop."""

import logging
import threading
from collections.abc import Callable

import Xlib.threaded  # noqa: F401  It gives each connection a lock.
from Xlib import X, error
from Xlib.display import Display
from Xlib.XK import string_to_keysym

_ESC = string_to_keysym("Escape")


class StopKey:
    """Calls `stop` on a thread of its own. It hears the given windows' keys, and no others.

    The windows still get every key. While one of them has grabbed the keyboard, for a menu, it
    alone does.
    """

    def __init__(self, stop: Callable[[], object]) -> None:
        self._stop = stop
        self._display: Display | None = None
        try:
            self._display = Display()
        except (error.DisplayError, error.ConnectionClosedError, OSError) as problem:
            logging.warning("Esc will have to wait for the window: %s", problem)
        else:
            self._display.set_error_handler(lambda *_: None)  # A dialog may have closed by now.
            threading.Thread(target=self._listen, args=(self._display,), daemon=True).start()

    def add(self, window: int) -> None:
        if display := self._display:
            try:
                heard = display.create_resource_object("window", window)
                heard.change_attributes(event_mask=X.KeyPressMask)
                display.flush()
            except error.ConnectionClosedError:
                self._display = None

    def _listen(self, display: Display) -> None:
        try:
            while True:
                event = display.next_event()
                if event.type == X.MappingNotify:
                    display.refresh_keyboard_mapping(event)
                elif (
                    event.type == X.KeyPress and display.keycode_to_keysym(event.detail, 0) == _ESC
                ):
                    self._stop()
        except error.ConnectionClosedError:
            self._stop()  # Nobody can see the arm's window any more.
