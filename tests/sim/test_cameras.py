from contextlib import closing

import numpy as np
import pytest

from studio.core.workcell import simulated_cameras
from studio.sim import cameras
from studio.sim.shape import Snapshot
from tests.helpers import standing


@pytest.mark.parametrize("name", ["front left", "overhead", "wrist"])
def test_what_moves_is_drawn_whole_and_leaves_no_trace(cell, robot, monkeypatch, name):
    lens = simulated_cameras(cell.name)[name].resized(160, 120)
    here, there = standing("mug", 1, 0.42, 0.1), standing("mug", 1, 0.6, -0.17)

    def pictures(mirror, *items):
        mirror.stock([here])
        for item in items:
            mirror.show(Snapshot(0, robot.home, 0.08, (item.pose,)))
            yield mirror.render(lens.at(mirror.hand)).depth

    with closing(cameras.Mirror(cell)) as used, closing(cameras.Mirror(cell)) as fresh:
        first, second = pictures(used, here, there)
        monkeypatch.setattr(cameras, "_window", lambda *_: np.s_[0:120, 0:160])
        (whole,) = pictures(fresh, there)
    assert (np.abs(first - whole) > 0.001).sum() > 100
    assert (np.abs(second - whole) > 0.001).sum() < 5
