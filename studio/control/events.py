"""What happened between two ticks, in words."""

from studio.control.commands import Grip, Status


def events(before: Status, after: Status) -> list[str]:
    stopped = after.stopped != before.stopped
    found = {
        "Armed" if after.armed else "Disarmed": after.armed != before.armed,
        f"Fault: {after.fault}": after.fault not in ("", before.fault, after.stopped),
        f"Held: {after.stopped}" if after.stopped else "Resumed": stopped,
        "Paused" if after.paused else "Going on": after.paused != before.paused and not stopped,
        after.problem: after.problem not in ("", before.problem, after.stopped),
        after.step: after.step not in ("", before.step),
        f"Holding something {1000 * after.width:.0f} mm wide": after.grip is Grip.HOLDING
        and before.grip is not Grip.HOLDING,
        "Moved by hand": after.handled > before.handled,
    }
    return [text for text, happened in found.items() if happened]
