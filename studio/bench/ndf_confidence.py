"""`bench ndf-confidence`: whether the solver knows when it is wrong, and weights to make it so."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from studio.bench.ndf import Series
from studio.bench.ndf_trial import Case, Outcome
from studio.bench.tasks import Task
from studio.ndf.confidence import calibrate
from studio.ndf.recipe import Recipe
from studio.ndf.solution import CONFIDENT

WRONG = {
    "mug": ("cup", "canister", "bottle", "box"),
    "bowl": ("bottle", "box"),
    "bottle": ("bowl", "mug", "box"),
}
# What the weights are fitted to: poses, sensor and cameras.
_MIX = (
    ("upright", "clean", "four"), ("floating", "clean", "four"), ("upright", "stereo", "four"),
    ("floating", "stereo", "four"), ("upright", "stereo", "one"),
)  # fmt: skip


def _wrong_cases(series: Series) -> list[Case]:
    """Generated objects of the other kinds, in turn."""
    kinds = WRONG[series.task.kind]
    cases = []
    for index, kind in enumerate(kinds):
        trials = len(range(index, series.trials, len(kinds)))
        other = replace(series, task=replace(series.task, kind=kind), meshes=None, trials=trials)
        cases += [replace(case, truth=None) for case in other.cases()[0]]
    return cases


def _outcomes(series: Series, recipe: Recipe) -> list[Outcome]:
    return series.run({"": recipe}, series.cases()[0] + _wrong_cases(series))[""]


def _share(flags: Sequence[bool]) -> str:
    return f"{sum(flags)} of {len(flags)}"


def bench_confidence(series: Series, recipe: Recipe) -> dict[str, Any]:
    """As many right objects as wrong ones, judged by the paper's metric."""
    outcomes = _outcomes(series, recipe)
    right, wrong = outcomes[: series.trials], outcomes[series.trials :]
    errors = [(o.confidence - (not o.paper)) ** 2 for o in outcomes]
    return {
        "task": series.task.name,
        "seed": series.seed,
        "paper_metric": _share([not o.paper for o in right]),
        "restaged": sum(o.restaged for o in right),
        "right_confident": _share([o.confidence >= CONFIDENT for o in right]),
        "confident_succeeded": _share([not o.paper for o in right if o.confidence >= CONFIDENT]),
        "wrong_unconfident": _share([o.confidence < CONFIDENT for o in wrong]),
        "brier_score": round(float(np.mean(errors)), 4),
    }


def fit_confidence(series: Series, recipes: Mapping[Task, Recipe]) -> dict[str, dict[str, float]]:
    """Weights for each kind of contact, from trials of each task under mixed conditions."""
    found: dict[str, list[Outcome]] = {}
    for task, recipe in recipes.items():
        for index, (poses, sensor, cameras) in enumerate(_MIX):
            mixed = replace(series.conditions, poses=poses, sensor=sensor, cameras=cameras)  # type: ignore[arg-type]
            trials = max(series.trials // len(_MIX), 1)
            part = replace(
                series, task=task, conditions=mixed, trials=trials, seed=series.seed + index
            )
            # A skill may have a single demo, which every object resembles less.
            for demos in (recipe.demos, recipe.demos[index : index + 2]):
                part = replace(part, seed=part.seed + len(_MIX), trials=trials)
                outcomes = _outcomes(part, replace(recipe, demos=demos))
                found.setdefault(recipe.contact, []).extend(o for o in outcomes if o.evidence)
                trials = max(trials // 3, 1)
    return {
        contact: calibrate([o.evidence for o in outcomes], [not o.paper for o in outcomes], contact)
        for contact, outcomes in found.items()
    }
