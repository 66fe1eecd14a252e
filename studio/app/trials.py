"""Trials of a skill: one from the look to the verdict, a series of them, and a simulated night."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path

import numpy as np

from studio.app import placing
from studio.app.compute import Compute
from studio.app.job import Job
from studio.app.sight import Sight
from studio.app.studio import Studio
from studio.core.errors import InputError, MotionError, PlanError
from studio.core.scene import Scene, SceneObject
from studio.ndf.solution import CONFIDENT
from studio.project.folder import Skill, new_id
from studio.project.stages import Stage
from studio.project.takes import Outcome, StoredRun
from studio.sim.shape import Shape
from studio.sim.staging import upright

KINDS = ("mug", "bowl", "bottle")
GIVE_UP = 3
CRUMB = 0.2  # of the largest object's points


@dataclass
class Series:
    """The count of a series. Only the operator's confirmation starts each of its trials."""

    skill_id: str
    trials: int
    give_up: int = GIVE_UP  # after this many failures in a row
    id: str = field(default_factory=new_id)
    outcomes: list[Outcome] = field(default_factory=list)

    @property
    def worked(self) -> int:
        return self.outcomes.count("worked")

    @property
    def ending(self) -> str:
        """Why it is over; empty while it is not."""
        failures = len(list(takewhile(lambda each: each != "worked", reversed(self.outcomes))))
        if len(self.outcomes) >= self.trials:
            return "The series is complete."
        return f"The series stopped after {failures} failures in a row." * (
            failures >= self.give_up
        )


def kind_for(skill: Skill) -> str:
    """The generated objects that its name speaks of, if any."""
    return next((kind for kind in KINDS if kind in skill.record.name.casefold()), "")


def lone_object(scene: Scene) -> SceneObject:
    """The one that stands on the table. Those on a fixture are left alone."""
    loose = [each for each in scene.objects if each.on_table]
    loose = [each for each in loose if len(each.points) > CRUMB * len(loose[0].points)]
    if len(loose) != 1:
        raise InputError(f"A trial needs one object on the table. The cameras see {len(loose)}.")
    return loose[0]


def attempt(
    studio: Studio, job: Job, skill: Skill, series: str, seeds: Mapping[str, int] | None = None
) -> StoredRun | None:
    """Look, solve, plan, execute and verify. None, if the run could not be saved.

    An object that the skill doubts, or that no plan reaches, makes a failed run with no motion.
    """
    stops, errand, quiet = studio.control.stops, placing.errand_of(studio, skill), job.quietly()
    job.report("Looking")
    if not (scene := studio.observe(quiet, studio.cell.wrist_only)).arm_clear:
        raise MotionError("The arm is in the cameras' way. Park it first.")
    target = lone_object(scene)
    job.report("Solving")
    solution = studio.solve(quiet, skill, target.points)
    details = {"series": series, "seeds": dict(seeds or {})}
    try:
        with studio.recording_skill(skill, solution.confidence, **details) as run:
            try:
                if solution.confidence < CONFIDENT:
                    raise PlanError("The object matches the demos poorly, so nothing moved.")
                route = placing.plan(studio, job, errand, scene, target, solution)
            except PlanError as error:
                goal = solution.goal(target, errand.fixture, errand.force)
                studio.recorder.stage(Stage(scene, target, goal))
                studio.pause(job, 0.05)  # so that the run shows how the arm stood
                run.conclude("failed", str(error))
            else:
                studio.require_no_stop(stops)
                placing.carry_out(studio, job, route, skill)
    except MotionError:
        if run.stored is None:
            raise
    return run.stored


def _meshes(studio: Studio, job: Job, folder: Path) -> list[Shape]:
    from studio.project.meshes import SUFFIXES  # It loads trimesh, which the window does without.

    paths = sorted(path for path in folder.glob("[!.]*") if path.suffix.lower() in SUFFIXES)
    if not paths:
        raise InputError(
            f"'{folder}' is neither one of {', '.join(KINDS)}, "
            f"nor a folder of mesh files ({', '.join(SUFFIXES)})."
        )
    return [studio.compute.call(job, Compute.load_shape, path) for path in paths]


def stage_object(studio: Studio, job: Job, source: str | Sequence[Shape], seed: int) -> None:
    """Reset the simulation, with one object of a kind, or one of some shapes."""
    rng = np.random.default_rng(seed)
    if isinstance(source, str):
        shape = studio.sight.call(job, Sight.generate, source, seed)
    else:
        shape = source[int(rng.integers(len(source)))]
    studio.set_table(job, [upright(studio.cell, shape, rng)])


def generate(
    studio: Studio, job: Job, skill: Skill, objects: str, series: Series, seed: int | None
) -> Iterator[StoredRun]:
    """Simulated trials with nobody watching. `objects` is a kind, or a folder of meshes."""
    if not studio.simulated:
        raise InputError("Runs are generated in simulation only.")
    if not (objects := objects or kind_for(skill)):
        raise InputError(f"Say which objects to use: {', '.join(KINDS)}, or a folder of meshes.")
    source = objects if objects in KINDS else _meshes(studio, job, Path(objects))
    seeds = np.random.default_rng(seed)
    while not series.ending:
        stage_object(studio, job, source, table := int(seeds.integers(2**32)))
        studio.resume(job)  # after the governor has ended the last one
        try:
            run = attempt(studio, job, skill, series.id, {"table": table})
        except InputError:  # The cameras saw no usable object, so there is no scene to keep.
            if not series.outcomes:
                raise
            run = None
        series.outcomes.append(run.outcome if run else "unseen")
        yield from filter(None, [run])
