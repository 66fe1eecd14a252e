"""The probability that a solve is right: logistic regression on what the solver noticed."""

import json
from collections.abc import Mapping, Sequence
from functools import cache

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from studio.core.arrays import Array
from studio.core.errors import ModelError
from studio.core.paths import NDF_MODEL

CALIBRATION = NDF_MODEL.with_name("ndf-confidence.json")
# Without a loop to prove it, a slim box can pass for a bottle. There the odds are divided by this.
CAUTION = 3
Evidence = Mapping[str, float]  # The larger each figure, the more doubt.


def probability(evidence: Evidence, weights: Evidence) -> float:
    return float(expit(weights["bias"] - sum(weights[name] * x for name, x in evidence.items())))


@cache
def shipped_weights(contact: str) -> Evidence:
    """A peg has a calibration of its own, since a loop round it is strong evidence."""
    try:
        weights: Evidence = json.loads(CALIBRATION.read_bytes())[
            "peg" if contact == "peg" else "surface"
        ]
    except (OSError, ValueError, KeyError) as error:
        raise ModelError(
            f"The confidence model {CALIBRATION} is missing or damaged. Restore it from the "
            "repository."
        ) from error
    return weights


def calibrate(
    evidence: Sequence[Evidence], right: Sequence[bool], contact: str
) -> dict[str, float]:
    """The likeliest weights, lightly shrunk, under which more doubt never raises confidence."""
    names = list(evidence[0])
    table = np.array([[row[name] for name in names] for row in evidence])
    mean, spread, sign = table.mean(axis=0), table.std(axis=0) + 1e-9, np.where(right, 1, -1)

    def surprise(weights: Array) -> float:
        odds = weights[0] - (table - mean) / spread @ weights[1:]
        return float(0.1 * weights[1:] @ weights[1:] - log_expit(sign * odds).sum())

    bounds = [(-np.inf, np.inf), *[(0.0, np.inf)] * len(names)]
    fitted = minimize(surprise, np.zeros(len(bounds)), bounds=bounds).x
    slopes = fitted[1:] / spread
    bias = fitted[0] + mean @ slopes - np.log(CAUTION) * (contact != "peg")
    weights = zip(["bias", *names], [bias, *slopes], strict=True)
    return {name: round(float(weight), 3) for name, weight in weights}
