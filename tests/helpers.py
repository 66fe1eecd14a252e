import numpy as np
from hypothesis import strategies as st

from studio.core.pose import Pose
from studio.ndf.dataset import make_example
from studio.sim.procedural import generate
from studio.sim.shape import Item

ROOMY_MUG = 7  # the seed of a plain mug with a large handle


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
