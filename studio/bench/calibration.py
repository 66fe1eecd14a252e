"""`bench calibration`: how well the hand-eye wizard finds a simulated camera that was moved."""

from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.random import Generator

from studio.app.calibrator import Calibrator
from studio.app.job import Job
from studio.app.studio import Studio
from studio.core.hardware import SIMULATOR, Device
from studio.core.workcell import simulated_cameras
from studio.project.setup import Setup

HAND_NOISE = np.repeat([0.0003, np.radians(0.05)], 3)  # in what the arm says of its hand
CASES = {
    "Panda, fixed": ("panda-table", "front left", 0.04),
    "Panda, wrist": ("panda-table", "wrist", 0.04),
    "WidowX, fixed": ("wx200-table", "overhead", 0.02),
    "WidowX, wrist": ("wx200-table", "wrist", 0.02),
}


def recover(table: str, name: str, square: float, rng: Generator) -> tuple[float, float, float]:
    """The error in position and in angle, and the residual, after a bump of about 10 mm and 1°."""
    true = simulated_cameras(table)[name]
    true = replace(true, pose=true.pose.moved(rng.normal(size=6) * np.repeat([0.006, 0.01], 3)))
    camera = {"name": name, "device": Device(SIMULATOR, name), "on_wrist": true.on_wrist}
    setup, job = Setup.shipped(table).changed(cameras=[camera]), Job()
    with closing(Studio(cell=setup, truth=replace(setup.workcell(), cameras=(true,)))) as studio:
        wizard = Calibrator(studio, name, square)
        wizard.begin(job)
        wizard.sweep(job)
        wizard.sightings = [
            replace(s, hand=s.hand.moved(HAND_NOISE * rng.normal(size=6))) for s in wizard.sightings
        ]
        studio.configure(job, wizard.applied(found := wizard.solve(job)))
        shift, turn = np.linalg.norm(
            true.pose.twist_to(studio.cell.cameras[0].pose).reshape(2, 3), axis=1
        )
    return float(shift), float(turn), float(np.mean(found.residuals))


def bench_calibration(trials: int, seed: int, report: Callable[[str], None]) -> dict[str, Any]:
    rng, figures = np.random.default_rng(seed), {}
    for case, arguments in CASES.items():
        report(case)
        errors = np.array([recover(*arguments, rng) for _ in range(trials)]) * (
            1000,
            180 / np.pi,
            1000,
        )
        keys = "worst_mm", "worst_deg", "worst_residual_mm"
        figures[case] = dict(zip(keys, errors.max(axis=0).round(3).tolist(), strict=True))
    return figures
