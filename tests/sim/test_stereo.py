import numpy as np
import pytest

from studio.sim.stereo import calibration_error, stereo_depth

WALL = np.full((200, 240), 0.8, np.float32)


def test_noise_grows_with_the_square_of_the_distance_and_patches_drop_out():
    near, far = (stereo_depth(WALL * k, 500, np.random.default_rng(0)) for k in (1, 2))
    assert near[near > 0].std() == pytest.approx(0.0015, rel=0.25)
    assert far[far > 0].std() == pytest.approx(4 * near[near > 0].std(), rel=0.1)
    assert 0.005 < (near == 0).mean() < 0.1


def test_edges_have_flying_pixels_and_a_shadow_on_one_side_and_slits_are_webbed():
    depth = WALL.copy()
    depth[:, 100:160] = 0.6
    depth[:, 130:134] = 0.8
    measured = stereo_depth(depth, 500, np.random.default_rng(0))
    assert (np.abs(measured[:, 158:162] - 0.7) < 0.08).mean() > 0.1
    assert (measured[:, 93:98] == 0).all()
    assert (measured[:, 163:168] > 0).mean() > 0.8
    assert (np.abs(measured[:, 131:133] - 0.6) < 0.01).mean() > 0.1


def test_a_calibration_error_moves_what_is_seen_by_three_millimetres():
    seen = np.array([0, 0, 0.8])
    moved = calibration_error(0.8, np.random.default_rng(0)).apply(seen)
    assert np.linalg.norm(moved - seen) == pytest.approx(0.003)
