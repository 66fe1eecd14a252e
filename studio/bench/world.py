"""The benchmarks' door to the simulator's truth."""

from studio.app.control_link import LocalControl
from studio.app.studio import Studio
from studio.sim.world import World


def world_of(studio: Studio) -> World:
    """The physics behind a studio that runs in this process."""
    assert isinstance(studio.control, LocalControl)
    assert studio.control.host.world is not None
    return studio.control.host.world
