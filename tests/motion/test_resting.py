import numpy as np
from hypothesis import given
from numpy.testing import assert_allclose

from studio.core.convex import Convex
from studio.motion.resting import rests
from tests.helpers import poses


@given(poses)
def test_a_box_rests_on_each_face_whatever_its_pose(pose):
    corners = pose.apply(Convex.box((0.04, 0.06, 0.1), (0, 0, 0)).mesh.vertices)
    found = rests(corners, pose.position)
    middles = [motion.apply(pose.position) for motion in found]
    assert_allclose(middles, [(0, 0, h) for h in (0.02, 0.02, 0.03, 0.03, 0.05, 0.05)], atol=1e-9)
    assert_allclose([motion.apply(corners)[:, 2].min() for motion in found], 0, atol=1e-9)


def test_a_face_that_it_would_topple_from_is_no_rest():
    foot = Convex.box((0.02, 0.02, 0.001), (0, 0, 0)).mesh.vertices
    leaning = np.vstack([foot, foot + np.array([0.08, 0, 0.1])])
    assert all(abs(rest.rotation[2, 2]) < 0.9 for rest in rests(leaning, leaning.mean(axis=0)))
