"""`bench vpi`: the paper's two success rates. `docs/benchmarks.md` defines them."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.random import Generator, default_rng

from studio.app.job import Job
from studio.bench.showing import ATTRIBUTES, Film, can_show, demonstrate, film
from studio.core.errors import StudioError
from studio.core.preference import SCENES, Corrections, Label, Preference
from studio.motion.bullet import Bullet
from studio.sim.props import HOUSEHOLD, PAINTS, Prop, choose
from studio.vpi.mdpe import mdpe
from studio.vpi.reading import CAPTIONS, Reading, Seen, relation_of
from studio.vpi.reasoner import Reasoner

if TYPE_CHECKING:
    from studio.vpi.covr import Chain

NEAR = 20  # pixels between an object and a residual's point for it
TASKS: dict[str, list[Preference]] = {
    "block": [name for name in CAPTIONS if name not in ATTRIBUTES],
    "polygon": ["same_color", "same_shape"],
    "household": ["same_color", "same_shape", "same_category", "horizontal_line", "vertical_line"],
}
# As if the operator had named each household object's category once, beforehand.
LABELS = [
    Label(p.colour, p.outline, (round(230 * r), round(230 * g), round(230 * b)), p.category)
    for p in HOUSEHOLD
    for r, g, b in [PAINTS[p.colour]]
]

Method = Callable[[Film, Reading], tuple[Seen | None, Preference | None]]


def residual_score(seen: Seen, props: list[Prop], shown: Film) -> float:
    """The mean share of seven elements that are right: which object moved, its colour and its
    shape; the same of the object that it was put nearest to; and the relation."""
    scores = []
    for step, (before, after) in enumerate(
        zip(shown.places, shown.places[1:], strict=False), start=1
    ):
        source = int(np.abs(after - before).sum(axis=1).argmax())
        target = int(np.argsort(np.linalg.norm(after - after[source], axis=1))[1])
        moves = [move for move in seen.residuals if move.step == step]
        right = 0
        for move in moves:
            right += move.relation == relation_of(tuple(after[source]), tuple(after[target]))
            for number, index in ((move.source, source), (move.target, target)):
                if number is not None and number in seen.places[step]:
                    thing, there = (
                        seen.things[number],
                        np.linalg.norm(seen.places[step][number] - after[index]) < NEAR,
                    )
                    right += (
                        int(there)
                        + (thing.colour == props[index].colour)
                        + (thing.shape == props[index].outline)
                    )
        scores.append(right / 7 / max(len(moves), 1))
    return float(np.mean(scores))


def sequence(
    bullet: Bullet, task: str, preference: Preference | None, rng: Generator
) -> tuple[list[Prop], Film]:
    props = choose(task, rng)
    while preference and not can_show(props, preference):
        props = choose(task, rng)
    return props, film(bullet, props, demonstrate(props, preference, rng), rng)


def language_methods(chain: "Chain") -> dict[str, Method]:
    from studio.vpi.baselines import language_to_reward, naive

    def covr(shown: Film, built_in: Reading) -> tuple[Seen, Preference | None]:
        reading = Job().drain(chain.read(shown.pictures, built_in.seen, Corrections()))
        return reading.seen, reading.preference

    return {
        "covr": covr,
        "mllm-naive": lambda shown, built_in: Job().drain(
            naive(chain.model, shown.pictures, built_in.seen)
        ),
        "mllm-l2r": lambda shown, _: (
            None,
            Job().drain(language_to_reward(chain.model, shown.pictures)),
        ),
    }


def bench_vpi(
    trials: int, seed: int, others: dict[str, Method], report: Callable[[str], None]
) -> dict[str, Any]:
    """`others` are further methods. They get the built-in reading only for its numbered marks."""
    bullet, seconds, mistakes = Bullet(), [], Counter[str]()
    scores: dict[tuple[str, str, str], list[float]] = defaultdict(list)
    methods: dict[str, Method] = {
        "built-in": lambda _, reading: (reading.seen, reading.preference),
        "mdpe": lambda _, reading: (None, mdpe(reading.seen)),
    }
    for index, task in enumerate([*TASKS, "random"]):
        for trial in range(trials):
            rng, scene = (
                default_rng([seed, index, trial]),
                task if task in TASKS else SCENES[trial % 3],
            )
            truth = TASKS[task][trial % len(TASKS[task])] if task in TASKS else None
            props, shown = sequence(bullet, scene, truth, rng)
            reasoner, labels = Reasoner(), LABELS if scene == "household" else []
            Job().drain(reasoner.see(shown.pictures[:-1]))
            began = time.perf_counter()
            reading = Job().drain(reasoner.read(shown.pictures, Corrections(), labels))
            seconds.append(time.perf_counter() - began)
            plain = replace(reading, seen=Job().drain(reasoner.see(shown.pictures)))
            for name, method in (methods | (others if truth else {})).items():
                try:
                    seen, answer = method(shown, plain if name in others else reading)
                except StudioError as error:  # A failed call is a wrong answer.
                    report(f"{name}: {error}")
                    seen, answer = None, None
                    scores[name, "sr_vrd", task].append(0)
                if seen:
                    scores[name, "sr_vrd", task].append(residual_score(seen, props, shown))
                scores[name, "sr_prd", task].append(answer == truth)
            if reading.preference != truth:
                mistakes[
                    f"{task}: {truth or 'unclear'} read as {reading.preference or 'unclear'}"
                ] += 1
            report(f"{task} {trial + 1}/{trials}: {truth}, read as {reading.preference}")
    bullet.disconnect()

    def rates(name: str) -> dict[str, dict[str, float]]:
        return {
            metric: {
                task: round(float(np.mean(got)), 3)
                for task in TASKS
                if (got := scores[name, metric, task])
            }
            for metric in ("sr_vrd", "sr_prd")
        }

    return {
        "trials": trials,
        "seed": seed,
        **rates("built-in"),
        "unclear_on_random": float(np.mean(scores["built-in", "sr_prd", "random"])),
        "ms_per_added_move": round(1000 * float(np.median(seconds)), 1),
        "mistakes": dict(mistakes),
        "baselines": {name: rates(name) for name in ("mdpe", *others)},
    }
