import numpy as np
import pytest
from scipy.special import expit

from studio.ndf.confidence import CAUTION, calibrate, probability


def test_calibration_finds_the_odds_errs_low_and_never_rewards_doubt():
    rng = np.random.default_rng(0)
    doubt, lure = rng.normal(size=(2, 4000))
    right = rng.random(4000) < expit(-2 * doubt + 0.3 * lure)
    weights = calibrate(
        [{"doubt": a, "lure": b} for a, b in zip(doubt, lure, strict=True)], right, "surface"
    )
    assert weights["doubt"] == pytest.approx(2, abs=0.2)
    assert weights["lure"] == 0
    assert probability({"doubt": 0, "lure": 0}, weights) == pytest.approx(
        1 / (1 + CAUTION), abs=0.03
    )
