"""The use cases of showing a preference and having the table finished."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from studio.app import prefer_compute
from studio.app.job import Job
from studio.app.studio import Studio
from studio.app.tidier import Tidier, bare, judged
from studio.core.arrays import Array
from studio.core.errors import InputError, PlanError
from studio.core.goal import Goal, Placement
from studio.core.paths import LAYOUT_MODEL, NDF_MODEL
from studio.core.piece import Piece, Tabletop
from studio.core.pose import Pose
from studio.core.preference import Corrections, Label, Preference
from studio.core.rect import Rect, bounds, gaps, stack
from studio.core.scene import Scene
from studio.knolling.moves import Mode, in_place
from studio.knolling.wishes import Layout, Wishes
from studio.ndf.solution import CONFIDENT
from studio.project.folder import Skill
from studio.vpi.reading import Picture, Reading, Seen

SPARE = 0.004  # on top of the fingers' gap, because these objects are gripped at any angle
PICTURE_WIDTH = 0.4  # Pictures from a folder have no scale. Their ghosts are drawn at this one.
FARTHEST_NUDGE = 0.07


def to_mat(table: Tabletop, pixel: Sequence[float]) -> Array:
    assert table.picture is not None
    assert table.view is not None
    point: Array = (
        bounds(table.view)[0] + np.add(pixel, 0.5) * table.view.length / table.picture.shape[1]
    )
    return point


def table_in(picture: Picture, seen: Seen) -> Tabletop:
    """What a picture shows, as if from above, for drawing layouts on. No arm can work from it."""
    scale = PICTURE_WIDTH / picture.colour.shape[1]
    (low, high), whole = scale * seen.table, scale * np.array(picture.colour.shape[1::-1])
    table = Tabletop((), high - low, (), picture.colour, Rect.between(-low, whole - low))
    pieces = tuple(
        Piece(
            str(n),
            Rect(0, 0, 0, *(scale * side for side in seen.things[n].size)).at(to_mat(table, at)),
            colour=seen.things[n].rgb,
            form="lump",
        )
        for n, at in seen.places[-1].items()
    )
    return replace(table, pieces=pieces)


def numbered(table: Tabletop, seen: Seen) -> Tabletop:
    """With each piece named by its mark in the last picture. One without a mark is left alone."""
    from scipy.optimize import linear_sum_assignment  # slow to load

    marks = {number: to_mat(table, at) for number, at in seen.places[-1].items()}
    apart = np.array(
        [[np.linalg.norm(p.rect.centre - at) for at in marks.values()] for p in table.pieces]
    )
    pairs = zip(*linear_sum_assignment(apart.reshape(len(table.pieces), len(marks))), strict=True)
    names = {
        int(a): str(list(marks)[b]) for a, b in pairs if apart[a, b] < table.pieces[a].rect.length
    }
    pieces = tuple(replace(table.pieces[index], name=name) for index, name in names.items())
    others = (piece.rect for index, piece in enumerate(table.pieces) if index not in names)
    return replace(table, pieces=pieces, fixed=(*table.fixed, *others))


class Preferrer:
    """Moves objects of any shape, through the tidying controller or by a taught skill."""

    def __init__(self, studio: Studio) -> None:
        self.studio, self.tidier = studio, Tidier(studio, lumps=True)

    def read(
        self,
        job: Job,
        pictures: Sequence[Picture],
        corrections: Corrections,
        labels: Sequence[Label] = (),
    ) -> Reading:
        """With the built-in reasoner."""
        return self.studio.compute.call(job, prefer_compute.read, pictures, corrections, labels)

    def arrange(self, job: Job, table: Tabletop, seen: Seen, preference: Preference) -> Layout:
        gap = self.tidier.fingers(job).least_gap + SPARE if table.scene else SPARE
        return self.studio.compute.call(
            job, prefer_compute.arrange, bare(table), seen, preference, gap
        )

    def move(
        self, job: Job, table: Tabletop, name: str, place: Array, skills: Sequence[Skill] = ()
    ) -> Tabletop:
        """Put one piece at the nearest spot to `place` that has room for the fingers."""
        if (piece := table.named(name)) is None:
            raise InputError(f"The camera no longer sees object {name}.")
        others = stack([*table.fixed, *(p.rect for p in table.pieces if p is not piece)])
        shifts = np.mgrid[-35:36, -35:36].reshape(2, -1).T * FARTHEST_NUDGE / 35
        spots = np.c_[place + shifts, np.tile(piece.rect[2:], (len(shifts), 1))]
        free = (
            gaps(spots[:, None], others).min(axis=1, initial=1)
            >= self.tidier.fingers(job).least_gap
        )
        free &= (bounds(spots)[:, 0] >= 0).all(axis=1) & (bounds(spots)[:, 1] <= table.size).all(
            axis=1
        )
        if not free.any():
            raise InputError(f"There is no room for object {name} there, or it is out of reach.")
        target = piece.rect.at(spots[free][np.linalg.norm(shifts[free], axis=1).argmin(), :2])
        with self.studio.recorder.run("move"):
            left, table = self.finish(
                job, table, Layout({name: target}), skills, frozenset({"place"})
            )
        if left:
            raise PlanError(f"Move object {name} by hand, and press Capture: {left[name]}.")
        return table

    def finish(
        self, job: Job, table: Tabletop, layout: Layout, skills: Sequence[Skill] = (),
        modes: frozenset[Mode] = frozenset({"place", "park"}),
    ) -> tuple[dict[str, str], Tabletop]:  # fmt: skip
        """Returns what is left to move by hand, and why. Nothing is pushed, as some things roll."""
        with self.studio.recorder.run("prefer", [LAYOUT_MODEL, NDF_MODEL]) as run:
            left, table = self._finish(job, table, layout, skills, modes)
            run.conclude(*judged(left))
        return left, table

    def _finish(
        self,
        job: Job,
        table: Tabletop,
        layout: Layout,
        skills: Sequence[Skill],
        modes: frozenset[Mode],
    ) -> tuple[dict[str, str], Tabletop]:
        stops, fingers, left = self.studio.control.stops, self.tidier.fingers(job), dict[str, str]()
        unheld = self.tidier.unholdable(job, table)
        waiting = [
            p
            for p in table.pieces
            if p.name in layout.targets and not in_place(p, layout.targets[p.name])
        ]
        large = [p for p in waiting if p.name in unheld or p.top > max(fingers.tallest, 0.045)]
        skilled = {p.name for p in large if self._by_skill(job, p, p.rect, skills)}
        for _ in range(2):  # One kind of piece may stand where the other kind is to go.
            if targets := {
                name: rect for name, rect in layout.targets.items() if name not in skilled
            }:
                self.studio.require_no_stop(stops)
                outcome, table = self.tidier.run(job, table, Layout(targets), Wishes(), modes)
                left = {name: why for name, why in left.items() if name in skilled} | dict(
                    outcome.left
                )
            if not skilled:
                break
            for name in sorted(skilled):
                if (piece := table.named(name)) and not in_place(piece, layout.targets[name]):
                    left[name] = self._carry(job, piece, layout.targets, skills, stops)
                    expected = [
                        replace(p, rect=layout.targets[name])
                        if p is piece and not left[name]
                        else p
                        for p in table.pieces
                    ]
                    job.report(table := self.tidier.look(job.quietly(), expected))
        for name in skilled:
            piece = table.named(name)
            near = piece and np.linalg.norm(piece.rect.centre - layout.targets[name].centre) < 0.012
            left[name] = "" if near else left.get(name) or "it did not stay where it was put"
        return {name: why for name, why in left.items() if why}, table

    def _by_skill(
        self, job: Job, piece: Piece, target: Rect, skills: Sequence[Skill]
    ) -> tuple[Scene, Goal] | None:
        """With the grasps of the skill that is surest of the piece, if any is."""
        studio, mat, job = self.studio, self.studio.cell.mat, job.quietly()
        if not (
            usable := [s for s in skills if s.stored and s.record.fixture in studio.cell.fixtures]
        ):
            return None
        scene = studio.observe(job)
        found = min(
            scene.objects,
            key=lambda o: np.linalg.norm(mat.from_world(o.points.mean(axis=0)) - piece.rect.centre),
            default=None,
        )
        if found is None:
            return None
        solution, skill = max(
            ((studio.solve(job, s, found.points), s) for s in usable),
            key=lambda pair: pair[0].confidence,
        )
        if solution.confidence < CONFIDENT:
            return None
        goal = solution.goal(
            found, studio.cell.fixtures[skill.record.fixture], skill.record.force_n
        )
        shift = mat.to_world(target.centre, 0.002) - mat.to_world(piece.rect.centre)
        return scene, replace(goal, placements=(Placement(Pose.of(shift), np.array([0, 0, 0.08])),))

    def _carry(
        self,
        job: Job,
        piece: Piece,
        targets: Mapping[str, Rect],
        skills: Sequence[Skill],
        stops: int,
    ) -> str:
        """Returns why it could not."""
        if (made := self._by_skill(job, piece, targets[piece.name], skills)) is None:
            return "no skill is sure of it"
        try:
            prepared = self.studio.plan(job.quietly(), *made)
        except PlanError as error:
            return error.reason
        self.studio.require_no_stop(stops)
        job.report(f"move {piece.name} by its skill")
        self.studio.execute(job.quietly(), prepared)
        return ""
