"""Any gamepad that SDL knows, through pygame-ce. Hold the left bumper to move; A grips."""

import os
from typing import Any

import numpy as np

from studio.core.errors import DeviceError
from studio.core.hardware import Device
from studio.devices.drivers import Driver
from studio.devices.input import InputState


def _library() -> tuple[Any, Any]:
    os.environ |= {
        "SDL_VIDEODRIVER": "dummy",  # SDL has no window here, and so never the focus.
        "SDL_JOYSTICK_ALLOW_BACKGROUND_EVENTS": "1",
        "SDL_NO_SIGNAL_HANDLERS": "1",
        "PYGAME_HIDE_SUPPORT_PROMPT": "1",
    }
    import pygame
    from pygame._sdl2 import controller

    pygame.display.init()
    pygame.joystick.init()
    controller.init()
    pygame.event.clear()  # This is also what makes SDL look at its devices.
    return pygame, controller


def _pads() -> dict[int, str]:
    pygame, controller = _library()
    indices = filter(controller.is_controller, range(controller.get_count()))
    return {index: pygame.joystick.Joystick(index).get_name() for index in indices}


class Gamepad:
    """Left stick: along the table. Triggers: height. Right stick: turn and tip. D-pad: roll."""

    def __init__(self, device: Device) -> None:
        self._pygame, controller = _library()
        found = [index for index, name in _pads().items() if device.address in ("", name)]
        if not found:
            raise DeviceError("No gamepad is plugged in.")
        self._pad = controller.Controller(found[0])

    def poll(self) -> InputState:
        self._pygame.event.clear()
        if not self._pad.attached():
            raise DeviceError("The gamepad was unplugged.")

        def axis(name: str) -> float:
            return float(
                self._pad.get_axis(getattr(self._pygame, f"CONTROLLER_AXIS_{name}")) / 32767
            )

        def down(name: str) -> bool:
            return bool(self._pad.get_button(getattr(self._pygame, f"CONTROLLER_BUTTON_{name}")))

        axes = [
            -axis("LEFTY"), -axis("LEFTX"), axis("TRIGGERRIGHT") - axis("TRIGGERLEFT"),
            0.6 * (down("DPAD_RIGHT") - down("DPAD_LEFT")), -axis("RIGHTY"), -axis("RIGHTX"),
        ]  # fmt: skip
        return InputState(np.clip(axes, -1, 1), down("LEFTSHOULDER"), down("A"))

    def close(self) -> None:
        self._pad.quit()


DRIVER = Driver(
    "Gamepad", Gamepad, lambda: list(_pads().values()), library="pygame", extra="gamepad"
)
