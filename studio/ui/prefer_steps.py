"""What the Prefer workspace's primary button does next, or why it cannot."""

from typing import TYPE_CHECKING

from studio.ui.desk import Desk, Next
from studio.ui.jobs import TABLE
from studio.ui.overhead import is_current, recovery
from studio.vpi.reading import CAPTIONS

if TYPE_CHECKING:
    from studio.ui.preferring import Preferring

STEPS = ("Set a scene", "Click an object, then a place", "Check the preference", "Finish")
FINISH = "Finish for me"


def next_step(flow: "Preferring", desk: Desk) -> Next:
    story, moves = flow.story, flow.moves
    if flow.finishing or moves.moving:
        hint = "Esc stops the arm at once." + " Further clicks are queued." * (not flow.finishing)
        return Next(
            "Finishing…" if flow.finishing else "Moving…", hint, step=3 if flow.finishing else 1
        )
    if running := desk.jobs.running.get("open") or desk.jobs.running.get(TABLE):
        return Next(f"{running.label}…", "")
    if flow.offline:
        hint = "These pictures are not of the arm's table. Their preference carries over."
        return Next("Use on the table", hint, flow.back_to_camera, 2)
    if first := recovery(desk, moves.preferrer.tidier, flow.table, flow.park):
        return first
    if flow.table is None and desk.studio.simulated:
        return Next("New scene", "Or press Capture, to use the table as it is.", flow.new_scene)
    if not is_current(desk, flow.table):
        return Next("Capture", "The table may have changed. Take a picture of it.", flow.capture, 1)
    if not flow.table or (len(flow.staying) + len(flow.leaving) < 2 and flow.left is None):
        return desk.afresh(
            "New scene", "A preference needs several objects on the table.", flow.new_scene
        )
    if desk.immobile:
        return Next(FINISH, desk.immobile, step=1)
    if moves.returns:
        hint = f"It is out of the sequence. The arm can put object {moves.returns[-1][0]} back."
        return Next("Move it back", hint, moves.move_back, 1)
    if flow.left is not None:
        if flow.left:
            return Next("Capture", "Move the rest by hand, as the ghosts show.", flow.capture, 3)
        return desk.afresh("New scene", "The table is finished.", flow.new_scene, len(STEPS))
    if not story.reading and not desk.jobs.busy("read"):
        return desk.afresh("New scene", "These pictures could not be read.", flow.new_scene)
    if not story.ready or desk.jobs.busy("arrange") or moves.queue or flow.stowing.due:
        return Next(FINISH, "Reading the pictures…", step=1)
    away, wares = len(flow.leaving), stowage.wares if (stowage := flow.stowing.stowage) else ()
    doubts = "".join(f" Object {w.name} {w.fate}." for w in wares if w.is_doubtful or not w.skill)
    if away and len(flow.staying) < 2:
        return Next(FINISH, f"The arm will put {away} away, as drawn.{doubts}", flow.finish, 2)
    if not story.preference:
        asking = "It is unclear which you mean. Choose one below, or show another move."
        then = "Then press Capture." if moves.by_hand else "The arm will move it there."
        hint = asking if flow.layouts else f"Click an object, and then a place. {then}"
        return Next(FINISH, hint, step=2 if flow.layouts else 1)
    if not flow.layout:
        return Next(FINISH, flow.problem, step=2)
    if not (count := len(flow.waiting(flow.layout))) and not away:
        return desk.afresh(
            "New scene",
            "Every object follows the preference already.",
            flow.new_scene,
            len(STEPS),
        )
    acts = " and ".join([f"put {away} away"] * (away > 0) + [f"move {count} more"] * (count > 0))
    hint = f"{CAPTIONS[story.preference]}: the arm will {acts}, as drawn.{doubts}"
    return Next(FINISH, hint, flow.finish, 2)
