"""The Python API: the window's use cases, for a script. `docs/python.md` is its manual."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path
from typing import Self

import numpy as np

from studio.app import placing, trials
from studio.app.catalogue import Entry, entries
from studio.app.compute import Compute
from studio.app.heartbeat import beating
from studio.app.job import Job
from studio.app.marks import table_in
from studio.app.preferrer import Preferrer
from studio.app.sight import Sight
from studio.app.stowage import Stowage
from studio.app.studio import Prepared, Studio
from studio.app.tidier import Tidier
from studio.control.commands import SetSpeed
from studio.core.errors import InputError
from studio.core.hardware import SIMULATOR
from studio.core.piece import Tabletop
from studio.core.preference import SCENES, Corrections, Preference
from studio.core.scene import Scene, SceneObject
from studio.core.workcell import workcell_robots
from studio.knolling.wishes import Layout, Wishes
from studio.ndf.solution import CONFIDENT, Solution
from studio.perception.verification import Verdict
from studio.project.folder import Project, Skill
from studio.project.pictures import read_pictures
from studio.project.sequences import read_labels
from studio.project.setup import load_setup
from studio.project.starter import own_starter
from studio.project.takes import Outcome
from studio.vpi.reading import CAPTIONS, Picture, Reading

Place = str | PathLike[str]


@dataclass(frozen=True, eq=False)
class Solved:
    """A skill's ranked poses on one object of a scene."""

    skill: Skill
    scene: Scene
    target: SceneObject
    solution: Solution

    @property
    def confidence(self) -> float:
        return self.solution.confidence


@dataclass(frozen=True, eq=False)
class Planned:
    """A checked motion. It can be executed until the table or the arm changes."""

    solved: Solved
    route: placing.Route

    @property
    def prepared(self) -> Prepared:
        """The first move, which is the only one unless the route has a `detour`."""
        return self.route.prepared

    @property
    def seconds(self) -> float:
        """At full speed, as far as it is planned."""
        return sum(plan.duration for plan in (self.prepared.plan, self.route.then) if plan)


@dataclass(frozen=True, eq=False)
class Inferred:
    """What some pictures say that their maker wants, and the table in the last of them."""

    reading: Reading
    table: Tabletop
    stowage: Stowage | None = None

    @property
    def preference(self) -> Preference | None:
        """None if it is unclear."""
        return self.reading.preference


@dataclass(frozen=True, eq=False)
class Arrangement:
    """Where each piece of a table is to go. Its moves are planned one by one, as they are made."""

    table: Tabletop
    layout: Layout
    wishes: Wishes | None  # None for a preference
    stowage: Stowage | None = None  # what is put away first


@dataclass(frozen=True)
class Result:
    outcome: Outcome
    message: str
    run: Path | None  # its folder; None if nothing had to move
    objects: Mapping[str, Verdict] = field(default_factory=dict)  # for a preference: one for each


class Session:
    """One open project and one arm. Use it in a `with` block, from one thread; `stop` from any."""

    def __init__(
        self,
        project: Place | None = None,
        *,
        table: str = "panda-table",
        driver: str = SIMULATOR,
        real_time: bool = False,
    ) -> None:
        """Opens the project, or creates it in a new folder. The default is the starter project.

        `table` and `driver` choose one of the setups that the window keeps. A simulation runs as
        fast as it can, unless in `real_time`. Opening never moves or arms the arm.
        """
        if table not in workcell_robots():
            raise InputError(f"There is no table '{table}'. Use: {', '.join(workcell_robots())}.")
        setup, self._job = load_setup(table, driver), Job()
        with ExitStack() as stack:
            root = own_starter() if project is None else Path(project)
            self.project = stack.enter_context(closing(Project(root, writable=True)))
            in_processes = real_time or not setup.simulated
            self._studio = studio = stack.enter_context(closing(Studio(in_processes, cell=setup)))
            studio.recorder.project = self.project
            if in_processes:
                stack.enter_context(beating(studio))
            studio.connect(self._job)
            self._tidier, self._preferrer = Tidier(studio), Preferrer(studio)
            self._closing = stack.pop_all()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Hold the arm, end the processes and let go of the project."""
        self._closing.close()

    def skills(self) -> list[str]:
        return [skill.record.name for skill in self.project.skills()]

    def takes(self) -> list[Entry]:
        """The demos and runs, newest first."""
        return [entry for entry in entries(self.project) if not entry.deleted]

    def put(self, what: Place, seed: int = 0) -> None:
        """Reset the simulation, with a generated "mug", "bowl" or "bottle", or a mesh file."""
        studio, job = self._studio, self._job
        if isinstance(what, str) and what in trials.KINDS:
            trials.stage_object(studio, job, what, seed)
        else:
            shape = studio.compute.call(job, Compute.load_shape, Path(what))
            trials.stage_object(studio, job, [shape], seed)

    def scatter(self, what: int | str, seed: int = 0) -> None:
        """Reset the simulation, with that many boxes, or with one of Prefer's scenes."""
        studio, job = self._studio, self._job
        if isinstance(what, str) and what in SCENES:
            studio.set_table(job, studio.sight.call(job, Sight.scene, what, seed))
        elif isinstance(what, int) and 1 <= what <= 20:
            studio.set_table(job, studio.sight.call(job, Sight.mess, what, False, seed))
        else:
            raise InputError(f"Scatter 1 to 20 boxes, or one of: {', '.join(SCENES)}.")

    def observe(self, around: bool = False) -> Scene:
        """Look with the depth cameras. The arm moves only to look `around` with wrist ones."""
        return self._studio.observe(self._job, around)

    def solve(self, skill: str, scene: Scene, target: SceneObject | None = None) -> Solved:
        """Without a `target`, the scene must have one object on the table. Nothing moves."""
        if target and target not in scene.objects:
            raise InputError("The target is not one of that scene's objects.")
        found, target = self.project.skill(skill), target or trials.lone_object(scene)
        return Solved(found, scene, target, self._studio.solve(self._job, found, target.points))

    def plan(self, solved: Solved) -> Planned:
        """Raises `PlanError` if no safe motion reaches the goal. Nothing moves."""
        studio, errand = self._studio, placing.errand_of(self._studio, solved.skill)
        found = solved.scene, solved.target, solved.solution
        return Planned(solved, placing.plan(studio, self._job, errand, *found))

    def survey(self, any_shape: bool = False) -> Tabletop:
        """Look at the mat from above: for small flat objects, or for those of `any_shape`."""
        return (self._preferrer.tidier if any_shape else self._tidier).look(self._job)

    def lay_out(
        self, table: Tabletop, order: str = "compact", gap: float | None = None
    ) -> Arrangement:
        """The best neat layout. The default `gap` is the least that the fingers need."""
        wishes = Wishes(order, self._tidier.fingers(self._job).least_gap if gap is None else gap)
        return Arrangement(table, self._tidier.lay_out(self._job, table, wishes)[0], wishes)

    def stow(
        self, earlier: Stowage | None = None, choices: Mapping[str, str | None] | None = None
    ) -> Stowage:
        """Which skill suits each large object, and where on its fixture it will go. Nothing moves.

        `choices` gives objects of an `earlier` one another skill, or None to stay on the table.
        A skill that is chosen is executed even if this preview shows it to be unsure.
        """
        skills = dict[str, Skill | None]()
        for name, skill in (choices or {}).items():
            if not (earlier and earlier.named(name)):
                raise InputError(f"The earlier stowage has no object '{name}'.")
            skills[name] = found = None if skill is None else self.project.skill(skill)
            if found and not self._preferrer.stower.usable([found]):
                raise InputError(f"The skill '{skill}' has no demos, or no fixture on this table.")
        return self._preferrer.stower.preview(self._job, self.project.skills(), earlier, skills)

    def infer_preference(
        self, shown: Place | Sequence[Tabletop], stowage: Stowage | None = None
    ) -> Inferred:
        """From a folder of pictures, or surveys for `any_shape` from before and after each move.

        What a `stowage` of the last survey puts away takes no part in the preference.
        """
        if isinstance(shown, str | PathLike):
            pictures, last = [Picture(*each) for each in read_pictures(Path(shown))[0]], None
        else:
            pictures = [Picture(each.picture) for each in shown if each.picture is not None]
            last = shown[-1] if shown else None
        if len(pictures) < 2:
            raise InputError("A move needs one picture before it, and one after it.")
        labels = read_labels(self.project)
        if last:
            return Inferred(
                *self._preferrer.read_table(self._job, pictures, last, stowage, labels), stowage
            )
        if stowage:
            raise InputError("A stowage is of the arm's table, and pictures in a folder are not.")
        reading = self._preferrer.read(self._job, pictures, Corrections(), labels)
        return Inferred(reading, table_in(pictures[-1], reading.seen))

    def arrange(self, inferred: Inferred, preference: Preference | None = None) -> Arrangement:
        """The layout that follows the inferred preference, or the one that is given."""
        if (preference := preference or inferred.preference) is None or preference not in CAPTIONS:
            raise InputError(f"The preference is unclear. Name one of: {', '.join(CAPTIONS)}.")
        table, seen, stowage = inferred.table, inferred.reading.seen, inferred.stowage
        layout = self._preferrer.arrange(self._job, table, seen, preference, stowage)
        return Arrangement(table, layout, None, stowage)

    def move(self, table: Tabletop, piece: str, place: tuple[float, float]) -> Tabletop:
        """Have the arm put a piece of a survey for `any_shape` near a place on the mat."""
        skills = self.project.skills()
        return self._preferrer.move(self._job, table, piece, np.array(place, float), skills)

    def execute(self, what: Planned | Arrangement, anyway: bool = False) -> Result:
        """Move the arm, look at the result, and record the run.

        Raises `MotionError`, with the arm holding, if the motion is refused or ends early. A
        solution that the skill doubts is refused, unless it is to be executed `anyway`.
        """
        studio, job, objects = self._studio, self._job, dict[str, Verdict]()
        if isinstance(what, Planned):
            if (confidence := what.solved.confidence) < CONFIDENT and not anyway:
                raise InputError(
                    f"The object matches the demos poorly (confidence {confidence:.2f}). "
                    "Check the plan, and pass anyway=True to execute it."
                )
            placing.carry_out(studio, job, what.route, what.solved.skill)
        elif what.wishes:
            self._tidier.run(job, what.table, what.layout, what.wishes)
        else:
            skills = self.project.skills()
            objects, _ = self._preferrer.finish(job, what.table, what.layout, skills, what.stowage)
        run = studio.recorder.last
        assert run is not None
        assert run.ending is not None
        return Result(*run.ending, run.stored.folder if run.stored else None, objects)

    def arm(self) -> None:
        """Allow a real arm to move, at a tenth of full speed. Until then, it refuses to."""
        self._studio.arm(self._job)

    def set_speed(self, share: float) -> None:
        """From 0.05 to 1, which is full speed."""
        self._studio.control.send(SetSpeed(share))

    def stop(self) -> None:
        """Hold the arm now, and refuse all motion until `resume`. It never blocks."""
        self._studio.control.stop()

    def resume(self) -> None:
        self._studio.resume(self._job)

    def park(self) -> None:
        """Take the empty hand home, by a planned path."""
        interrupted = (t for t in (self._tidier, self._preferrer.tidier) if t.interrupted)
        next(interrupted, self._studio).park(self._job)
