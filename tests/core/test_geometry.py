import numpy as np
import pytest
from hypothesis import given
from numpy.testing import assert_allclose

from studio.core.arrays import thin
from studio.core.convex import Convex
from studio.core.pose import Pose
from tests.helpers import poses, vectors


@given(poses, poses, poses)
def test_poses_form_a_group(a, b, c):
    assert_allclose(((a @ b) @ c).matrix, (a @ (b @ c)).matrix, atol=1e-9)
    assert_allclose((a @ a.inverse()).matrix, np.eye(4), atol=1e-9)


@given(poses, poses)
def test_the_twist_between_poses_leads_from_one_to_the_other(a, b):
    assert_allclose(a.moved(a.twist_to(b)).matrix, b.matrix, atol=1e-8)


@given(poses)
def test_quaternions_round_trip(pose):
    assert_allclose(
        Pose.from_xyzw(pose.position, pose.quaternion_xyzw).matrix, pose.matrix, atol=1e-9
    )


def test_a_pose_cannot_be_changed():
    with pytest.raises(ValueError, match="read-only"):
        Pose().position[0] = 1


@given(vectors(0.3))
def test_distance_to_a_box_has_the_right_sign_and_never_overestimates(point):
    half = np.array([0.1, 0.05, 0.2])
    outside = np.abs(point) - half
    exact = np.linalg.norm(np.maximum(outside, 0)) + min(outside.max(), 0)
    (found,) = Convex.box(2 * half, (0, 0, 0)).distance(point[None], 1.0)
    assert min(exact, exact / np.sqrt(3)) - 1e-6 <= found <= exact + 1e-6


@given(vectors(0.2))
def test_a_camera_unprojects_what_it_projects(cell, offset):
    camera, point = cell.cameras[0], np.array([[0.5, 0, 0.1]]) + offset
    depth = camera.pose.inverse().apply(point)[:, 2]
    assert_allclose(camera.unproject(camera.project(point), depth), point, atol=1e-9)


def test_thinning_leaves_a_point_near_every_point():
    points = np.random.default_rng(0).uniform(0, 0.03, (3000, 3))
    kept = thin(points, 0.01)
    assert len(kept) == 27
    assert np.linalg.norm(points[:, None] - kept, axis=2).min(axis=1).max() < 0.01 * np.sqrt(3)
