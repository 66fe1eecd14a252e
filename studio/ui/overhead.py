"""What must hold before the arm works from an overhead look."""

from collections.abc import Callable

from studio.app.tidier import Tidier
from studio.control.commands import Grip
from studio.core.piece import Tabletop
from studio.ui.desk import Desk, Next


def is_current(desk: Desk, table: Tabletop | None) -> bool:
    """Whether `table` shows the arm's table as it is."""
    return bool(table and table.scene and desk.studio.is_current(table.scene))


def recovery(
    desk: Desk, tidier: Tidier, table: Tabletop | None, park: Callable[[], object]
) -> Next | None:
    """The next step, if a process has died, or the arm is not at home with an empty hand."""
    holding = desk.report and desk.report.status.grip is Grip.HOLDING
    if desk.hindrance or (holding and not tidier.interrupted):
        return desk.prerequisite()
    in_view = table and table.scene and is_current(desk, table) and not table.scene.arm_clear
    if not (tidier.interrupted or in_view):
        return None
    if holding:
        label, hint = "Finish this move", "It will put down what it holds, as planned, and park."
    else:
        label, hint = "Park the arm", "It will go up, and out of the camera's way."
    return Next(label, desk.immobile) if desk.immobile else Next(label, hint, park)
