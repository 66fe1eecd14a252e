from dataclasses import replace

import numpy as np
import pytest

from studio.core.convex import Convex
from studio.core.pose import Pose
from studio.core.site import find_site, usual
from studio.sim.procedural import generate
from studio.sim.truth import find_loop
from tests.helpers import ROOMY_MUG, seen_from_above

MUG, UP = seen_from_above("mug", ROOMY_MUG), np.array([0, 0, 0.06])


@pytest.fixture
def tree(cell):
    """A rack with a second, lower peg, which its declared anchor knows nothing of."""
    rack = cell.fixtures["rack"]
    return replace(
        rack, solids=(*rack.solids, Convex.rod((0.52, 0.4, 0.15), (0.66, 0.4, 0.15), 0.005))
    )


def test_the_peg_that_was_used_becomes_the_anchor_and_moves_with_its_fixture(tree):
    hung = Pose.of((0.61, 0.4, 0.15)) @ find_loop(generate("mug", ROOMY_MUG).mesh).frame.inverse()
    site = find_site(tree, hung.apply(MUG), np.array([0.06, 0, 0]))
    target = site.on(tree)
    assert (site.contact, target.solids[0]) == ("peg", tree.solids[-1])
    assert target.anchor.position == pytest.approx([0.61, 0.4, 0.15], abs=0.004)
    assert target.anchor.rotation[:, 0] == pytest.approx([1, 0, 0], abs=1e-3)
    shifted = site.on(replace(tree, anchor=Pose.of((0, -0.1, 0)) @ tree.anchor))
    assert shifted.anchor.position[1] == pytest.approx(0.3)


def test_a_level_top_is_a_surface_anything_else_a_seat_and_thin_air_nothing(cell):
    shelf = cell.fixtures["shelf"]
    stands = find_site(shelf, MUG + np.array([0.38, -0.45, 0.141]), UP)
    assert stands.contact == "surface"
    assert stands.on(shelf).anchor.position == pytest.approx([0.38, -0.45, 0.14], abs=0.015)
    leans = find_site(shelf, MUG + np.array([0.46, -0.24, 0.08]), UP)
    assert leans.contact == "seat"
    assert usual([leans, stands, stands]) is stands
    assert find_site(shelf, MUG + np.array([0.46, 0, 0.2]), UP) is None
