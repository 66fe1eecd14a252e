"""One table, all three methods: whether each object truly ends where the preview showed it."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field
from time import perf_counter
from typing import Any

import numpy as np
from numpy.random import Generator, default_rng

from studio.app.job import Job
from studio.app.preferrer import Preferrer
from studio.app.stowage import Stowage
from studio.app.studio import Studio
from studio.bench.scoring import off, rate, true_rect
from studio.bench.tasks import TASKS, Truth
from studio.bench.world import world_of
from studio.core.arrays import Array
from studio.core.errors import InputError, PlanError, StudioError
from studio.core.piece import Piece, Tabletop
from studio.core.pose import Pose
from studio.core.preference import Preference
from studio.knolling.wishes import Layout
from studio.perception.verification import Verdict
from studio.project.folder import Project, Skill
from studio.project.starter import STARTER
from studio.sim.mixed import mixed_table
from studio.sim.shape import Item
from studio.vpi.reading import Picture

SHOWN: tuple[Preference, ...] = (
    "left", "right", "top", "bottom", "center", "horizontal_line", "vertical_line",
)  # fmt: skip
MOST_MOVES = 3
BOX_WITHIN, BOX_WITHIN_TURN, SHELF_WITHIN = 0.006, np.radians(10), 0.02
_TASKS = {task.kind: task for task in TASKS.values()}


@dataclass(frozen=True)
class Ending:
    """Of one object. `name` is the studio's for it, and `miss` its distance from its ghost."""

    kind: str
    name: str = ""
    failure: str = ""
    miss: float | None = None


@dataclass
class Trial:
    endings: list[Ending] = field(default_factory=list)
    verdicts: Mapping[str, Verdict] = field(default_factory=dict)
    moves: int = 0
    refused_moves: int = 0
    inferred: bool = False
    preview_seconds: float = 0.0
    arm_seconds: float = 0.0


def _kind(item: Item) -> str:
    return item.shape.name.split()[0]


def _wishes(
    table: Tabletop, boxes: Sequence[Piece], preference: Preference, rng: Generator
) -> Iterator[tuple[str, Array]]:
    """The clicks of an operator with a 4 mm tremor: the worst-placed boxes first."""
    axis, shares = (
        int(preference in ("top", "bottom", "horizontal_line")),
        np.zeros((len(boxes), 2)),
    )
    places = np.array([piece.rect.centre for piece in boxes]) / table.size
    if preference == "center":
        away = np.linalg.norm(places - 0.5, axis=1)
        shares[:] = np.resize([(0.5, 0.4), (0.4, 0.57), (0.6, 0.57)], shares.shape)
    else:
        level = {"left": 0.12, "top": 0.12, "right": 0.88, "bottom": 0.88}.get(preference)
        level = level or places[np.abs(places[:, axis] - 0.5).argmin(), axis]
        away = np.abs(places[:, axis] - level)
        free, there = np.linspace(0.12, 0.88, 5), places[away < 0.12, 1 - axis]
        room = np.abs(free[:, None] - there).min(axis=1, initial=0.2) + 0.01 * rng.random(len(free))
        shares[:, 1 - axis] = np.resize(free[np.argsort(-room)], len(boxes))
        shares[:, axis] = level + ("line" not in preference) * rng.uniform(-0.05, 0.1, len(boxes))
    for index, share in zip(np.argsort(-away), shares, strict=True):
        yield boxes[index].name, share * table.size + 0.004 * rng.normal(size=2)


def _ware_ending(studio: Studio, index: int, start: Pose, stowage: Stowage) -> Ending:
    item, world, mat = studio.items[index], world_of(studio), studio.cell.mat
    kind, centre = _kind(item), mat.from_world(start.position)
    near = [w for w in stowage.wares if np.linalg.norm(w.piece.rect.centre - centre) < 0.04]
    if not near:
        return Ending(kind, "", "not seen as one object")
    ware, task = near[0], _TASKS[kind]
    if not (ware.skill and ware.solution):
        return Ending(kind, ware.name, "previewed to stay: no skill was sure of it")
    if ware.skill.record.fixture != task.fixture:
        return Ending(kind, ware.name, "previewed on the wrong fixture")
    if ware.berth is None or ware.ghost is None:
        return Ending(kind, ware.name, f"previewed to stay: {ware.obstacle}")
    if not Truth(task, item.shape, studio.robot.max_width).is_done(world, ware.berth, index):
        return Ending(kind, ware.name, "not on its peg" if kind == "mug" else "not on the shelf")
    middle = (world.poses()[index] @ start.inverse()).apply(ware.solution.body.mean(axis=0))
    miss = float(np.linalg.norm(middle - ware.ghost.mean(axis=0)))
    return Ending(kind, ware.name, "off its ghost" * (kind != "mug" and miss > SHELF_WITHIN), miss)


def _box_ending(studio: Studio, index: int, start: Pose, table: Tabletop, layout: Layout) -> Ending:
    mat, pose = studio.cell.mat, world_of(studio).poses()[index]
    was = mat.from_world(start.position)
    near = [p for p in table.pieces if np.linalg.norm(p.rect.centre - was) < 0.01]
    if not near or (target := layout.targets.get(name := near[0].name)) is None:
        return Ending("box", "", "not in the layout")
    miss, turn = off(true_rect(mat, studio.items[index].shape, pose), target, BOX_WITHIN)
    right = miss <= BOX_WITHIN and turn <= BOX_WITHIN_TURN
    return Ending("box", name, "" if right else "off its ghost", miss)


def run_trial(studio: Studio, skills: Sequence[Skill], seed: int, number: int) -> Trial:
    """The operator shows two moves, a third if need be, and names the preference if that fails.
    They correct nothing else, and accept the preview."""
    job, rng, world, trial = Job(), default_rng([seed, number]), world_of(studio), Trial()
    preferrer, preference = Preferrer(studio), SHOWN[number % len(SHOWN)]
    studio.resume(job)
    studio.set_table(job, mixed_table(studio.cell, rng))
    began = perf_counter()
    stowage = preferrer.stower.preview(job, skills)
    trial.preview_seconds, looks = perf_counter() - began, [preferrer.tidier.look(job)]
    boxes = [piece for piece in looks[0].pieces if not stowage.ware_at(piece.rect)]

    def pictures() -> list[Picture]:
        return [Picture(look.picture) for look in looks if look.picture is not None]

    for name, place in _wishes(looks[0], boxes, preference, rng):
        try:
            looks.append(preferrer.move(job, looks[-1], name, place, skills))
        except (InputError, PlanError):
            trial.refused_moves += 1
            if (scene := looks[-1].scene) and not studio.is_current(scene):  # It failed half way.
                looks.append(preferrer.tidier.look(job, looks[-1].pieces))
            continue
        trial.moves += 1
        reading, _ = preferrer.read_table(job, pictures(), looks[-1], stowage)
        trial.inferred = reading.preference == preference
        if trial.moves >= MOST_MOVES or (trial.moves > 1 and trial.inferred):
            break
    (reading, table), layout = preferrer.read_table(job, pictures(), looks[-1], stowage), Layout({})
    with suppress(InputError):
        layout = preferrer.arrange(job, table, reading.seen, preference, stowage)
    starts, began, ended = world.poses(), studio.report(job).status.time, ""
    try:
        trial.verdicts, _ = preferrer.finish(job, table, layout, skills, stowage)
    except StudioError as error:
        ended = f"the job ended early: {error}"
    trial.arm_seconds = studio.report(job).status.time - began
    studio.pause(job, 2.0)
    for index, (item, start) in enumerate(zip(studio.items, starts, strict=True)):
        if _kind(item) == "box":
            ending = _box_ending(studio, index, start, table, layout)
        else:
            ending = _ware_ending(studio, index, start, stowage)
        verdict = trial.verdicts.get(ending.name)
        if ending.failure and not ending.failure.startswith("previewed"):
            said = ended or (verdict.message if verdict else "not reported")
            ending = Ending(ending.kind, ending.name, f"{ending.failure} ({said})", ending.miss)
        trial.endings.append(ending)
    return trial


def _of_kind(endings: Sequence[Ending]) -> dict[str, Any]:
    misses = [1000 * each.miss for each in endings if not each.failure and each.miss is not None]
    return {
        "objects": len(endings),
        "as_previewed": len(misses),
        "mean_mm": round(float(np.mean(misses)), 1) if misses else None,
        "max_mm": round(max(misses), 1) if misses else None,
        "failures": dict(Counter(each.failure for each in endings if each.failure)),
    }


def bench_mixed(trials: int, seed: int, report: Callable[[str], None]) -> dict[str, Any]:
    skills, done = Project(STARTER).skills(), list[Trial]()
    with closing(Studio()) as studio:
        for number in range(trials):
            try:
                trial = run_trial(studio, skills, seed, number)
            except StudioError as error:
                why = f"the job ended before the preview: {error}"
                trial = Trial([Ending(_kind(item), "", why) for item in studio.items])
            done.append(trial)
            failures = "; ".join(f"{e.kind}: {e.failure}" for e in trial.endings if e.failure)
            report(f"{number + 1}/{trials}: {len(trial.endings)} objects, {failures or 'ok'}")
    endings = [ending for trial in done for ending in trial.endings]
    share, interval, _ = rate([ending.failure for ending in endings])
    reported = [
        (verdict.outcome == "worked", not ending.failure)
        for trial in done
        for ending in trial.endings
        if (verdict := trial.verdicts.get(ending.name))
        and not ending.failure.startswith("previewed")
    ]
    return {
        "trials": trials,
        "seed": seed,
        "objects": len(endings),
        "as_previewed": share,
        "interval_95": interval,
        "whole_scenes": sum(not any(e.failure for e in trial.endings) for trial in done),
        "kinds": {
            kind: _of_kind([ending for ending in endings if ending.kind == kind])
            for kind in ("box", "mug", "bowl", "bottle")
        },
        "reports": {
            "right": sum(said == true for said, true in reported),
            "false_success": reported.count((True, False)),
            "false_failure": reported.count((False, True)),
        },
        "inferred": sum(trial.inferred for trial in done),
        "moves_shown": dict(Counter(trial.moves for trial in done)),
        "moves_refused": sum(trial.refused_moves for trial in done),
        "preview_seconds_median": round(float(np.median([t.preview_seconds for t in done])), 1),
        "arm_seconds_mean": round(float(np.mean([trial.arm_seconds for trial in done])), 1),
    }
