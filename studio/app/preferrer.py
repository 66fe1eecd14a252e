"""The use cases of showing a preference and having the table finished."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from studio.app import prefer_compute
from studio.app.job import Job
from studio.app.marks import numbered, set_aside
from studio.app.skills import fixture_of, model_of
from studio.app.stowage import Stowage, Ware
from studio.app.stower import Stower
from studio.app.studio import Studio
from studio.app.tidier import Tidier, bare, judged, try_move
from studio.core.arrays import Array, unit
from studio.core.errors import InputError, PlanError
from studio.core.goal import Placement
from studio.core.paths import LAYOUT_MODEL, NDF_MODEL
from studio.core.piece import LARGE, Piece, Tabletop
from studio.core.pose import Pose
from studio.core.preference import Corrections, Label, Preference
from studio.core.rect import Rect, free_spots, nearest_square
from studio.knolling.moves import NEARLY, Mode, in_place, miss
from studio.knolling.wishes import Layout, Wishes
from studio.perception.verification import Verdict
from studio.project.folder import Skill
from studio.vpi.reading import Picture, Reading, Seen

SPARE = 0.004  # on top of the fingers' gap, because these objects are gripped at any angle
FARTHEST_NUDGE = 0.07
INWARDS = 0.05  # from a place that the hand cannot get to, as beside something tall
MODELS = (LAYOUT_MODEL, NDF_MODEL)


def left_over(verdicts: Mapping[str, Verdict]) -> dict[str, str]:
    """The objects that are not known to be where the preview showed them, and why."""
    return {name: each.message for name, each in verdicts.items() if each.outcome != "worked"}


class Preferrer:
    """Moves objects of any shape, through the tidying controller or by a taught skill."""

    def __init__(self, studio: Studio) -> None:
        self.studio, self.tidier, self.stower = studio, Tidier(studio, lumps=True), Stower(studio)

    def read(
        self,
        job: Job,
        pictures: Sequence[Picture],
        corrections: Corrections,
        labels: Sequence[Label] = (),
    ) -> Reading:
        """With the built-in reasoner."""
        return self.studio.compute.call(job, prefer_compute.read, pictures, corrections, labels)

    def read_table(
        self,
        job: Job,
        pictures: Sequence[Picture],
        last: Tabletop,
        stowage: Stowage | None = None,
        labels: Sequence[Label] = (),
    ) -> tuple[Reading, Tabletop]:
        """Pictures of the arm's table, less what is put away; and the `last` look, numbered."""
        seen = self.studio.compute.call(job, prefer_compute.see, pictures)
        aside = set_aside(last := numbered(last, seen), seen, stowage)
        return self.read(job, pictures, Corrections(aside=aside), labels), last

    def arrange(
        self,
        job: Job,
        table: Tabletop,
        seen: Seen,
        preference: Preference,
        stowage: Stowage | None = None,
    ) -> Layout:
        """Of the pieces that the `stowage` leaves on the table."""
        gap = self.tidier.fingers(job).least_gap + SPARE if table.scene else SPARE
        table = bare(stowage.cleared(table) if stowage else table)
        return self.studio.compute.call(job, prefer_compute.arrange, table, seen, preference, gap)

    def move(
        self, job: Job, table: Tabletop, name: str, place: Array, skills: Sequence[Skill] = ()
    ) -> Tabletop:
        """Put one piece at the nearest spot to `place` that has room for the fingers.

        A small one with corners is put down square: by the lesser turn, or else by the other.
        """
        if (piece := table.named(name)) is None:
            raise InputError(f"The camera no longer sees object {name}.")
        yaws, square = [piece.rect.yaw], nearest_square(piece.rect.yaw)
        if piece.cornered and piece.top < LARGE:
            yaws = [square, square + np.pi / 2]
        tries = product((place, place + INWARDS * unit(table.size / 2 - place)), yaws)
        targets = [self._spot(job, table, piece, *each) for each in tries]
        if not any(targets[: len(yaws)]):
            raise InputError(f"There is no room for object {name} there, or it is out of reach.")
        with self.studio.recorder.run("move", MODELS) as run:
            for target in filter(None, targets):
                left, table = self._lay(job, table, {name: target}, skills, frozenset({"place"}))
                if not left:
                    break
            run.conclude(*judged(left))
        if left:
            raise PlanError(f"Move object {name} by hand, and press Capture: {left[name]}.")
        return table

    def finish(
        self,
        job: Job,
        table: Tabletop,
        layout: Layout,
        skills: Sequence[Skill] = (),
        stowage: Stowage | None = None,
    ) -> tuple[dict[str, Verdict], Tabletop]:
        """Put the wares away, and then lay out the rest. Gives a verdict on each object.

        The job is told of the verdicts as they come. Nothing is pushed, as some things roll.
        """
        studio, stops, verdicts = self.studio, self.studio.control.stops, dict[str, Verdict]()
        used = {w.skill.id: w.skill for w in stowage.leaving if w.skill} if stowage else {}
        models = [*MODELS, *filter(None, map(model_of, used.values()))]
        demos = [demo.id for skill in used.values() for demo in skill.demos]
        with studio.recorder.run("prefer", models, demos=demos) as run:
            if table.scene:
                studio.require_current(table.scene)
            if stowage and stowage.leaving:
                self.stower.run(job, stowage, verdicts)
                table = self.tidier.look(job.quietly(), stowage.cleared(table).pieces)
            studio.require_no_stop(stops)
            left, table = self._lay(job, table, layout.targets, skills)
            for name in layout.targets:
                verdicts[name] = (
                    Verdict("failed", f"It is not in its place: {left[name]}.")
                    if name in left
                    else Verdict("worked", "It is in its place.")
                )
            for ware in stowage.wares if stowage else ():
                stays = Verdict("failed" if ware.skill else "worked", f"It {ware.fate}.")
                verdicts.setdefault(ware.name, stays)
            run.conclude(*judged(left_over(verdicts)), table.scene)
        return verdicts, table

    def _spot(
        self, job: Job, table: Tabletop, piece: Piece, place: Array, yaw: float
    ) -> Rect | None:
        others = [*table.fixed, *(p.rect for p in table.pieces if p is not piece)]
        shifts = np.mgrid[-35:36, -35:36].reshape(2, -1).T * FARTHEST_NUDGE / 35
        shifts = shifts[np.linalg.norm(shifts, axis=1).argsort(kind="stable")]
        spots = np.pad(shifts, ((0, 0), (0, 3))) + piece.rect.at(place, yaw)
        free = free_spots(spots, others, table.size, self.tidier.fingers(job).least_gap)
        return Rect(*spots[free[0]].tolist()) if len(free) else None

    def _lay(
        self,
        job: Job,
        table: Tabletop,
        targets: Mapping[str, Rect],
        skills: Sequence[Skill],
        modes: frozenset[Mode] = frozenset({"place", "park"}),
    ) -> tuple[dict[str, str], Tabletop]:
        """Returns what is left to move by hand, and why."""
        stops, left = self.studio.control.stops, dict[str, str]()
        skilled = self._skilled(job, table, targets, skills)
        for _ in range(2):  # One kind of piece may stand where the other kind is to go.
            if small := {name: rect for name, rect in targets.items() if name not in skilled}:
                self.studio.require_no_stop(stops)
                outcome, table = self.tidier.run(job, table, Layout(small), Wishes(), modes)
                left = {name: left[name] for name in left.keys() & skilled} | dict(outcome.left)
            if not skilled:
                break
            for name, ware in sorted(skilled.items()):
                if (piece := table.named(name)) and not in_place(piece, targets[name]):
                    left[name] = self._carry(job, piece, targets[name], ware, skills, stops)
                    moved = replace(piece, rect=piece.rect if left[name] else targets[name])
                    expected = [moved if each is piece else each for each in table.pieces]
                    job.report(table := self.tidier.look(job.quietly(), expected))
        for name in skilled:
            near = (piece := table.named(name)) and miss(piece, targets[name]) < NEARLY
            left[name] = "" if near else left.get(name) or "it did not stay where it was put"
        return {name: why for name, why in left.items() if why}, table

    def _skilled(
        self, job: Job, table: Tabletop, targets: Mapping[str, Rect], skills: Sequence[Skill]
    ) -> dict[str, Ware]:
        """The large pieces that have to move, and that a skill is sure of."""
        unheld, tallest = self.tidier.unholdable(job, table), self.tidier.fingers(job).tallest
        large = [
            piece
            for piece in table.pieces
            if piece.name in targets
            and not in_place(piece, targets[piece.name])
            and (piece.name in unheld or piece.top > max(tallest, LARGE))
        ]
        if not (large and self.stower.usable(skills)):
            return {}
        _, seen = self.stower.look(job)
        wares = {
            piece.name: self.stower.recognise(job, ware, skills)
            for piece in large
            if (ware := seen.ware_at(piece.rect))
        }
        return {name: ware for name, ware in wares.items() if ware.skill}

    def _carry(
        self, job: Job, piece: Piece, target: Rect, was: Ware, skills: Sequence[Skill], stops: int
    ) -> str:
        """Across the table, with the grasps of its skill. Returns why it could not."""
        studio, mat = self.studio, self.studio.cell.mat
        scene, seen = self.stower.look(job, [was])
        ware = seen.ware_at(piece.rect)
        if not (ware and (ware := self.stower.recognise(job, ware, skills)).skill):
            return "no skill is sure of it"
        assert ware.skill is not None
        shift = mat.to_world(target.centre, 0.002) - mat.to_world(piece.rect.centre)
        ways = (Placement(Pose.of(shift), np.array([0, 0, 0.08])),)
        goal = replace(ware.goal(fixture_of(studio.cell, ware.skill)), placements=ways)
        try:
            prepared = studio.plan(job.quietly(), scene, goal)
        except PlanError as error:
            return error.reason
        job.report(f"move {piece.name} by its skill")
        return try_move(studio, job.quietly(), prepared, stops)
