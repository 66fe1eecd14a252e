"""From camera to finished table, scored against the simulator's truth."""

from collections import Counter
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.random import default_rng

from studio.app.job import Job
from studio.app.studio import Studio
from studio.app.tidier import Tidier
from studio.bench.scoring import off, rate, true_rect
from studio.bench.world import world_of
from studio.core.errors import StudioError
from studio.core.pose import Pose
from studio.core.rect import Rect
from studio.knolling.controller import TRIES
from studio.knolling.moves import Mode
from studio.knolling.wishes import Wishes
from studio.motion.ik import postures
from studio.sim.inaccuracy import Inaccuracy
from studio.sim.sundries import TOUCHING, box, messy_table

OBJECTS = 10
WITHIN, WITHIN_TURN = 0.003, np.radians(5)
ARM_ERROR = (0.005, 0.008)


@dataclass(frozen=True)
class Conditions:
    cell: str = "wx200-table"
    scenes: str = (
        "mixed"  # a third touching; or all "touching"; or "bulky", with a box too wide to hold
    )
    inaccurate: bool = False
    without: tuple[Mode, ...] = ()


@dataclass
class Trial:
    failure: str = ""
    touching: bool = False
    seen: list[tuple[float, float]] = field(default_factory=list)  # each object's miss and turn
    ended: list[tuple[float, float]] = field(default_factory=list)
    modes: Counter[Mode] = field(default_factory=Counter)
    seconds: float = 0.0


def _true_rects(studio: Studio) -> list[Rect]:
    pairs = zip(studio.items, world_of(studio).poses(), strict=True)
    return [true_rect(studio.cell.mat, item.shape, pose) for item, pose in pairs]


def run_trial(studio: Studio, conditions: Conditions, seed: int, number: int) -> Trial:
    job, rng, mat, world = Job(), default_rng([seed, number]), studio.cell.mat, world_of(studio)
    things = [box(rng) for _ in range(OBJECTS)]
    if conditions.scenes == "bulky":
        sides = studio.robot.max_width + np.sort(rng.uniform(0.003, 0.015, 2))[::-1]
        things.insert(0, replace(box(rng), rect=Rect(0, 0, 0, *sides)))
    trial = Trial(
        touching=conditions.scenes == "touching"
        or (conditions.scenes == "mixed" and number % 3 == 2)
    )
    items, tidier = messy_table(mat, things, rng, TOUCHING * trial.touching), Tidier(studio)
    if conditions.inaccurate:
        middle = Pose.of(
            mat.to_world(mat.size / 2, 0.02), studio.robot.hand(studio.robot.home).rotation
        )
        posture = postures(studio.robot, middle, studio.robot.home)[0]
        world.arm.inaccuracy = Inaccuracy(studio.robot, posture, rng.uniform(*ARM_ERROR), rng)
    studio.resume(job)
    studio.set_table(job, items)
    table, start, began = (
        tidier.look(job),
        _true_rects(studio),
        studio.report(job).status.time,
    )
    if len(table.pieces) != len(things):
        trial.failure = f"detection: {len(table.pieces)} objects seen"
        return trial
    nearest = [min(table.pieces, key=lambda piece: off(true, piece.rect)[0]) for true in start]
    trial.seen = [off(true, piece.rect) for true, piece in zip(start, nearest, strict=True)]
    wishes = Wishes(gap=tidier.fingers(job).least_gap)
    try:
        layout = tidier.lay_out(job, table, wishes)[0]
        outcome, _ = tidier.run(
            job, table, layout, wishes, frozenset(TRIES) - set(conditions.without)
        )
    except StudioError as error:
        trial.failure = f"stopped: {error}"
        return trial
    trial.seconds, trial.modes = (
        studio.report(job).status.time - began,
        Counter(a.mode for a in outcome.actions),
    )
    studio.pause(job, 2.0)
    for true, piece in list(zip(_true_rects(studio), nearest, strict=True))[-OBJECTS:]:
        target = layout.targets.get(piece.name)
        trial.ended.append(off(true, target) if target else (np.inf, np.inf))
    if not all(miss <= WITHIN and turn <= WITHIN_TURN for miss, turn in trial.ended):
        trial.failure = (
            f"left: {next(iter(outcome.left.values()))}"
            if outcome.left
            else "off target, unnoticed"
        )
    return trial


def _summary(errors: list[tuple[float, float]]) -> dict[str, float]:
    miss, turn = np.array(errors or [(0.0, 0.0)]).T * [[1000], [180 / np.pi]]
    figures = {
        "mean_mm": miss.mean(),
        "max_mm": miss.max(),
        "mean_deg": turn.mean(),
        "max_deg": turn.max(),
    }
    return {key: round(float(value), 2) for key, value in figures.items()}


def bench_tidying(
    conditions: Conditions, trials: int, seed: int, report: Callable[[str], None]
) -> dict[str, Any]:
    done: list[Trial] = []
    with closing(Studio(cell=conditions.cell)) as studio:
        for number in range(trials):
            done.append(trial := run_trial(studio, conditions, seed, number))
            moves = ", ".join(f"{count} {mode}" for mode, count in trial.modes.items())
            report(f"{number + 1}/{trials}: {trial.failure or 'ok'} ({moves})")
    good = [trial for trial in done if not trial.failure]
    share, interval, failures = rate([trial.failure for trial in done])
    return {
        "arm": studio.robot.name,
        "trials": trials,
        "executed": share,
        "interval_95": interval,
        "failures": failures,
        "moves": dict(sum((trial.modes for trial in done), Counter[Mode]())),
        "scenes_with": dict(Counter(mode for trial in done for mode in trial.modes)),
        "arm_seconds_mean": round(float(np.mean([trial.seconds for trial in good])), 1)
        if good
        else None,
        "final_error_of_successes": _summary([error for trial in good for error in trial.ended]),
        "detection_error_touching": _summary(
            [e for trial in done if trial.touching for e in trial.seen]
        ),
    }
