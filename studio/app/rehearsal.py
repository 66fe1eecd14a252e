"""Runs a plan in PyBullet, among the perceived objects, before a real arm gets it."""

from collections.abc import Generator, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from studio.control.commands import Guard, Run
from studio.core.convex import patches
from studio.core.errors import PlanError
from studio.core.plan import Close, Plan
from studio.core.scene import SceneObject
from studio.core.workcell import Fixture

if TYPE_CHECKING:
    from studio.app.compute import Compute

TOUCH = 1.0  # newtons
PATCH = 0.04


def rehearse(
    compute: "Compute", plan: Plan, width: float, obstacles: Sequence[SceneObject]
) -> Generator[str, None, Plan]:
    """At full speed, under the governor and the connected model's limits.

    The object to be moved takes no part: a partial cloud says too little of how it would behave.
    """
    from studio.app.control_host import ControlHost
    from studio.app.messages import Envelope
    from studio.core.hardware import Device
    from studio.core.pose import Pose

    yield "Rehearsing"
    cell = replace(compute.cell, arm=Device(), live=False)
    seen = Fixture(
        "",
        "surface",
        Pose(),
        np.zeros(3),
        tuple(s for o in obstacles for s in patches(o.points, PATCH)),
    )
    host = ControlHost(cell, replace(cell, fixtures={**cell.fixtures, "": seen}))
    try:
        assert host.world is not None
        host.world.arm.reset(plan.moves[0].joints[0], width)
        host.controller.restart()
        steps = tuple(step for step in plan.steps if not isinstance(step, Close))
        for command in (Guard(tuple(obstacles)), Run(replace(plan, steps=steps))):
            host.receive(Envelope(0, 0, command))
        step, ticks = "", 0
        while (status := host.tick().status).busy and status.load < TOUCH:
            step, ticks = status.step, ticks + 1
            if ticks % 200 == 0:
                yield "Rehearsing"
    finally:
        host.close()
    if problem := status.problem or ("The arm touched something." if status.load >= TOUCH else ""):
        reason = f"its rehearsal failed at '{step}'"
        raise PlanError(
            f"The rehearsal failed at '{step}'. {problem} The arm has not moved.", reason
        )
    return replace(plan, rehearsed=compute.cell.stamp)
