"""`bench ndf`: success on unseen objects. `docs/benchmarks.md` defines the figures."""

import statistics
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator

from studio.app.parallel import Pool
from studio.bench.ndf_trial import Case, Conditions, Outcome, Trials
from studio.bench.scoring import rate
from studio.bench.tasks import Task, Truth
from studio.core.demo import QUERY_SIGMA
from studio.core.errors import InputError
from studio.core.workcell import load_workcell
from studio.motion.robot import load_robot
from studio.ndf.queries import Queries
from studio.ndf.recipe import Recipe
from studio.ndf.solution import CONFIDENT
from studio.project.meshes import mesh_paths, read_mesh
from studio.sim.decomposition import decompose
from studio.sim.procedural import generate
from studio.sim.shape import Shape
from studio.sim.staging import floating, resting, upright

SCALES = (0.85, 1.15)
_POSES = {"upright": upright, "resting": resting, "floating": floating}
_CLUTTER = ("box", "bottle", "cup", "box", "mug")


@dataclass(frozen=True)
class Series:
    """Some trials of one task."""

    task: Task
    trials: int
    seed: int
    conditions: Conditions
    meshes: Path | None
    pool: Pool
    report: Callable[[str], None]

    def cases(self) -> tuple[list[Case], list[str]]:
        """The tables to work on, and what was excluded on the way."""
        rng, cell = np.random.default_rng(self.seed), load_workcell()
        max_width, shapes = load_robot(cell.robot).max_width, self._shapes(rng)
        cases, objects, poses = list[Case](), list[str](), list[str]()
        while len(cases) < self.trials:
            truth = Truth(self.task, shape := next(shapes), max_width)
            # Past a tenth of all objects, an impossible one counts as a failure.
            if (why := truth.exclusion()) and 9 * (len(objects) + 1) <= self.trials:
                objects.append(f"{shape.name}: {why}")
                continue
            items = [_POSES[self.conditions.poses](cell, shape, rng)]
            if truth.offers_no_grasp(items[0].pose):
                poses.append(f"{shape.name}: upside down, it offers no grasp")
                if len(poses) > 50 * self.trials:
                    raise InputError("These objects never come to rest in a pose with a grasp.")
                continue
            for index in range(self.conditions.clutter):
                other = generate(_CLUTTER[index % len(_CLUTTER)], int(rng.integers(2**32)))
                items.append(upright(cell, other, rng, items))
            cases.append(Case(tuple(items), truth, int(rng.integers(2**32))))
        return cases, objects + poses

    def run(self, recipes: Mapping[str, Recipe], cases: Sequence[Case]) -> dict[str, list[Outcome]]:
        """Each recipe's outcomes, in the order of the cases."""
        outcomes: dict[str, list[Outcome]] = {name: [] for name in recipes}
        with closing(Trials(self.task, recipes, self.task.force, self.conditions)) as trials:
            for number, found in enumerate(self.pool.map(trials, cases)):
                for name, outcome in found.items():
                    outcomes[name].append(outcome)
                first = next(iter(found.values()))
                self.report(
                    f"{number + 1}/{len(cases)} {cases[number].items[0].shape.name}: confidence "
                    f"{first.confidence:.2f}, paper metric {first.paper or 'ok'}, "
                    f"executed {first.executed or 'ok'}. {first.reason}"
                )
        return outcomes

    def _shapes(self, rng: Generator) -> Iterator[Shape]:
        """Procedural objects that training never saw, or a folder's meshes at random scales."""
        if self.meshes is None:
            while True:
                yield generate(self.task.kind, int(rng.integers(2**32)), varied=True)
        folder = self.meshes / self.task.kind
        paths = mesh_paths(folder if folder.is_dir() else self.meshes)[: 2 * self.trials]
        self.report(f"Splitting {len(paths)} meshes into convex parts")
        shapes = [decompose(path.stem, read_mesh(path)) for path in paths]
        for index in count():
            yield shapes[index % len(shapes)].scaled(rng.uniform(*SCALES))


def bench_ndf(series: Series, recipe: Recipe) -> dict[str, Any]:
    """Run the trials, and return the figures."""
    cases, excluded = series.cases()
    outcomes = series.run({"": recipe}, cases)[""]
    rates = {"paper_metric": rate([o.paper for o in outcomes])}
    if series.conditions.execute:
        rates["executed"] = rate([o.executed for o in outcomes])
    seconds = [o.seconds for o in outcomes if o.seconds is not None]
    verdicts = [o.verdict_right for o in outcomes if o.verdict_right is not None]
    sure = [o for o in outcomes if o.confidence >= CONFIDENT]
    return {
        "task": series.task.name,
        **asdict(series.conditions),
        "demos": len(recipe.demos),
        "seed": series.seed,
        "trials": series.trials,
        "paper_metric": rates["paper_metric"][0],
        "executed": rates["executed"][0] if "executed" in rates else None,
        "interval_95": {name: figures[1] for name, figures in rates.items()},
        "excluded": excluded,
        "failures": {name: figures[2] for name, figures in rates.items()},
        "restaged": sum(o.restaged for o in outcomes),
        "detours": dict(Counter(o.detour for o in outcomes if o.detour)),
        "confident": len(sure),
        "confident_successes": {
            "paper_metric": sum(not o.paper for o in sure),
            "executed": sum(not o.executed for o in sure) if "executed" in rates else None,
        },
        "verdicts_right": f"{sum(verdicts)} of {len(verdicts)}",
        "solve_seconds_median": round(statistics.median(seconds), 3) if seconds else None,
        "solve_seconds_max": round(max(seconds), 3) if seconds else None,
    }


def bench_ablations(series: Series, recipe: Recipe) -> list[dict[str, Any]]:
    """The paper's ablations, each on the same clouds."""

    def scaled(factor: float) -> Recipe:
        queries = Queries(factor * QUERY_SIGMA)
        return replace(recipe, grasp_queries=queries, anchor_queries=queries)

    recipes = {
        "as shipped": recipe,
        "first layer": replace(recipe, layers="first"),
        "last layer": replace(recipe, layers="last"),
        **{f"queries × {factor:g}": scaled(factor) for factor in (0.1, 5.0)},
        **{f"demos: {n}": replace(recipe, demos=recipe.demos[:n]) for n in (1, 5)},
    }
    rows = []
    for name, outcomes in series.run(recipes, series.cases()[0]).items():
        share, interval, failures = rate([o.paper for o in outcomes])
        rows.append({
            "variant": name, "trials": series.trials, "paper_metric": share,
            "interval_95": interval, "failures": failures,
        })  # fmt: skip
    return rows
