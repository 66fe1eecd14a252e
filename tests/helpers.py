import cv2
import numpy as np
import pytest
import trimesh
from hypothesis import strategies as st

from studio.core.pose import Pose
from studio.core.rect import Rect, corners
from studio.ndf.dataset import make_example
from studio.sim.procedural import generate
from studio.sim.shape import Item
from studio.sim.sundries import Sundry
from studio.sim.truth import find_loop

# For a test with deadlines, which a starved machine rightly misses. CI runs these on their own.
real_time = pytest.mark.flaky(reruns=2)
ROOMY_MUG = 7  # the seed of a plain mug with a large handle
DRAWN = Rect(150, 120, 0.4, 70, 40), Rect(420, 200, -1.1, 55, 30), Rect(260, 350, 0.1, 48, 38)


def vectors(limit, size=3):
    return st.lists(st.floats(-limit, limit), min_size=size, max_size=size).map(np.array)


poses = st.builds(lambda at, turn: Pose.of(at) @ Pose.turn(turn), vectors(2), vectors(3.2))


def standing(kind, seed, x=0.5, y=0.0, heading=0.0):
    return Item(generate(kind, seed), Pose.of((x, y, 0.0015)) @ Pose.turn((0, 0, heading)))


def seen_from_above(kind, seed):
    """A procedural object's cloud, as a ring of cameras would see it."""
    example = make_example(generate(kind, seed).mesh, seed)
    ring = (example.views[:, 2] > 0.35) & (example.views[:, 2] < 0.65)
    return example.surface[example.visible[ring].any(axis=0)].astype(float)


def boxes_on(mat, *things):
    """Rectangles become boxes 15 mm high. Each thing gets a colour of its own."""
    colours = (0.8, 0.2, 0.2), (0.2, 0.4, 0.8), (0.2, 0.7, 0.3), (0.9, 0.8, 0.2)
    things = [Sundry("box", thing, 0.015) if isinstance(thing, Rect) else thing for thing in things]
    return [thing.item(mat, colour) for thing, colour in zip(things, colours, strict=False)]


def drawing(scale=1):
    """`DRAWN` on a pale table, 640 × 480 pixels times `scale`."""
    fine = np.full((1920, 2560, 3), 200, np.uint8)
    for rect, colour in zip(DRAWN, ((190, 40, 40), (30, 90, 190), (40, 140, 60)), strict=True):
        cv2.fillConvexPoly(fine, (4 * corners(rect) - 0.5).round().astype(np.int32), colour)
    return cv2.resize(fine, None, fx=scale / 4, fy=scale / 4, interpolation=cv2.INTER_AREA)


def assert_hangs_and_grips(solution, seed, pose):
    mesh = generate("mug", seed).mesh
    surface = pose.apply(
        trimesh.sample.sample_surface(trimesh.Trimesh(mesh.vertices, mesh.faces), 40000, seed=0)[0]
    )
    to_peg = solution.best("anchor").inverse()
    assert np.linalg.norm(to_peg.apply(surface)[:, 1:], axis=1).min() > 0.005
    assert np.linalg.norm((to_peg @ pose).apply(find_loop(mesh).opening), axis=1).min() < 0.006
    x, y, z = np.abs(solution.best("grasp").inverse().apply(surface)).T
    beside_pads = y[(x < 0.009) & (z < 0.009)]
    assert (beside_pads < 0.008).any()
    assert not (np.abs(beside_pads - solution.opening / 2 - 0.007) < 0.007).any()
