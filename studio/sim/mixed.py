"""A table for all three methods: small boxes on the mat, and kitchenware on and around it."""

import colorsys

import numpy as np
from numpy.random import Generator

from studio.core.arrays import Array
from studio.core.errors import InputError
from studio.core.pose import Pose
from studio.core.workcell import Workcell
from studio.sim.procedural import generate
from studio.sim.props import PAINTS
from studio.sim.shape import Item, Shape
from studio.sim.sundries import box, scatter

BOXES = 5
WIDEST_BOWL = 0.16  # so that two share the shelf with a bottle
BEYOND_THE_MAT = 0.2
REACH = (0.34, 0.66)  # from the arm's base
# Free table round each piece of kitchenware: to a fixture, to another, and to a box's centre.
FROM_FIXTURES, FROM_EACH_OTHER, FROM_BOXES = 0.05, 0.05, 0.11


def _kitchenware(kind: str, rng: Generator) -> Shape:
    while True:
        shape = generate(kind, int(rng.integers(2**32)))
        if kind != "bowl" or 2 * shape.radius <= WIDEST_BOWL:
            return shape


def _boxes(cell: Workcell, rng: Generator) -> list[Item]:
    """Each of its own colour, with room for the fingers round it."""
    things = [box(rng) for _ in range(BOXES)]
    placed = scatter(things, cell.mat.size, rng, apart=0.035)
    paints = rng.permutation(list(PAINTS.values())).tolist()
    return [thing.item(cell.mat, tuple(rgb)) for thing, rgb in zip(placed, paints, strict=False)]


def _spots(cell: Workcell, rng: Generator) -> tuple[Array, Array]:
    """Random places in reach, and how much free table each has round it."""
    low, high = cell.mat.to_world(np.array([(0, 0), cell.mat.size]))[:, :2]
    spots = rng.uniform(low - BEYOND_THE_MAT, high + BEYOND_THE_MAT, (3000, 2))
    away = np.linalg.norm(spots, axis=1)
    spots = spots[(away > REACH[0]) & (away < REACH[1])]
    to_fixtures = [
        np.linalg.norm(spots - spots.clip(solid.low[:2], solid.high[:2]), axis=1)
        for fixture in cell.fixtures.values()
        for solid in fixture.solids
    ]
    return spots, np.min(to_fixtures, axis=0) - FROM_FIXTURES


def mixed_table(cell: Workcell, rng: Generator) -> list[Item]:
    """Two mugs, a bowl, a bottle, in half the scenes one more of those two, and then the boxes."""
    if not {"rack", "shelf"} <= cell.fixtures.keys():
        raise InputError("The mixed scene needs a rack and a shelf, as on the Panda's table.")
    kinds = ["mug", "mug", "bowl", "bottle", *[rng.choice(["bowl", "bottle"])] * rng.integers(2)]
    shapes = sorted((_kitchenware(kind, rng) for kind in kinds), key=lambda shape: -shape.radius)
    for _ in range(500):
        boxes, items, (spots, room) = _boxes(cell, rng), list[Item](), _spots(cell, rng)
        for each in boxes:
            away = np.linalg.norm(spots - each.pose.position[:2], axis=1)
            room = np.minimum(room, away - FROM_BOXES)
        for shape in shapes:
            if not len(free := spots[room > shape.radius]):
                break
            pose = Pose.of((*free[0], 0.0015)) @ Pose.turn((0, 0, rng.uniform(0, 2 * np.pi)))
            items.append(Item(shape, pose, colorsys.hsv_to_rgb(rng.random(), 0.45, 0.85)))
            away = np.linalg.norm(spots - free[0], axis=1)
            room = np.minimum(room, away - shape.radius - FROM_EACH_OTHER)
        if len(items) + len(boxes) == len(shapes) + BOXES:
            return items + boxes
    raise InputError("There is no room on this table for the mixed scene.")
