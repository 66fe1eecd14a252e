"""Several objects on one fixture."""

from itertools import combinations

import numpy as np
import pytest

from studio.core.berths import at_rest, berths
from studio.core.convex import Convex


def test_each_peg_is_offered_until_something_hangs_on_it(cell):
    rack = cell.fixtures["rack"]
    near, far = berths(rack, 0.05, [], last=True)
    assert near is rack
    assert far.anchor.position == pytest.approx(rack.anchor.position * (1, -1, 1) + (0, 0.8, 0))
    assert far.solids[0].distance(far.anchor.apply([(0.04, 0, 0)]), 1.0) < 0
    (free,) = berths(rack, 0.05, [near.anchor.apply([(0, 0, 0.01)])], last=True)
    assert free.solids[0] is far.solids[0]


def test_a_shelf_is_filled_without_overlaps_until_there_is_no_room(cell):
    shelf, taken, placed = cell.fixtures["shelf"], [], []
    for radius in (0.08, 0.07, 0.04):
        centre = next(berths(shelf, radius, taken, last=radius == 0.04)).anchor.position
        assert (np.abs(centre - shelf.anchor.position)[:2] + 0.79 * radius < (0.16, 0.12)).all()
        taken.append(centre + Convex.rod((0, 0, 0), (0, 0, 0.05), radius).mesh.vertices)
        placed.append((centre, radius))
    for (a, first), (b, second) in combinations(placed, 2):
        assert np.linalg.norm(a - b) > first + second + 0.015
    assert not list(berths(shelf, 0.08, taken, last=True))


def test_a_ghost_hangs_under_its_peg(cell):
    rack = cell.fixtures["rack"]
    held_level = rack.anchor.apply(Convex.box((0.02, 0.02, 0.02), (0, 0.06, 0)).mesh.vertices)
    middle = at_rest(rack, held_level).mean(axis=0)
    assert middle == pytest.approx(rack.anchor.position - (0, 0, 0.06))
