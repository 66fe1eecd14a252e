"""The tidying use cases: look, lay out, forecast and run. The window calls them on threads."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from studio.app import tidy_compute
from studio.app.job import Job
from studio.app.sight import Sight
from studio.app.studio import Prepared, Studio
from studio.control.commands import Grip, Run
from studio.core.errors import InputError, MotionError, PlanError
from studio.core.fingers import Fingers
from studio.core.paths import DETECTOR_MODEL, LAYOUT_MODEL
from studio.core.piece import Piece, Tabletop
from studio.core.plan import Plan
from studio.core.rect import gaps, stack, turn_between
from studio.core.scene import SceneObject
from studio.knolling.aim import Aim
from studio.knolling.controller import TRIES, Controller
from studio.knolling.goals import Goals
from studio.knolling.grips import can_push, why_unholdable
from studio.knolling.moves import Action, Mode, Outcome
from studio.knolling.wishes import Layout, Wishes
from studio.project.takes import Judgement

MOST_REFUSALS = 12  # by the planner, for one move
AT_HOME = 0.05
LOW = 0.035  # The hand passes over anything that is lower.


@dataclass(frozen=True, eq=False)
class Step:
    """Reported to the job just before the arm carries it out."""

    number: int
    action: Action
    plan: Plan


def bare(table: Tabletop) -> Tabletop:
    """Without the images, which are slow to send to another process."""
    return replace(table, picture=None, scene=None)


def judged(left: Mapping[str, str]) -> tuple[Judgement, str]:
    """An arrangement's outcome, from the pieces that are not in their places, and why."""
    if left:
        causes = "; ".join(f"{name} ({why.rstrip('.')})" for name, why in left.items())
        return "failed", f"Not in place: {causes}."
    return "worked", "It worked: every object is in its place."


def try_move(studio: Studio, job: Job, prepared: Prepared, stops: int) -> str:
    """Execute. Returns what went wrong with the grip, once the arm has let go and is at home."""
    try:
        studio.require_no_stop(stops)
        studio.execute(job, prepared)
    except MotionError:
        status = studio.report(job).status
        if status.stopped or status.grip not in (Grip.MISSED, Grip.LOST):
            raise
        studio.require_no_stop(stops)
        studio.withdraw(job, prepared.scene, prepared.plan.grasp)
        return "the grasp missed" if status.grip is Grip.MISSED else "it slipped out of the fingers"
    return ""


class Tidier:
    """Tidies one studio's mat. It remembers how far off that arm has been."""

    def __init__(self, studio: Studio, lumps: bool = False) -> None:
        """With `lumps`, it takes objects of any shape from the depth, and not from the detector."""
        self._lumps = lumps
        self.studio, self.aim = studio, Aim(studio.cell.mat.size)
        self.interrupted: Prepared | None = None  # the move under way, or that Stop ended
        self._fingers: Fingers | None = None
        self._around: tuple[SceneObject, ...] = ()  # as when the last run or parking began

    def fingers(self, job: Job) -> Fingers:
        self._fingers = self._fingers or self.studio.compute.call(job, tidy_compute.fingers)
        return self._fingers

    def look(self, job: Job, known: Sequence[Piece] = ()) -> Tabletop:
        """With the overhead camera. Pieces that are `known` keep their names and corrections."""
        studio, epoch = self.studio, self.studio.epoch
        snapshot = studio.report(job).snapshot
        scene = studio.sight.call(job, Sight.overhead, snapshot, epoch)
        if parked := bool(np.abs(snapshot.joints - studio.robot.home).max() < AT_HOME):
            self.interrupted = None
        scene = replace(scene, arm_clear=parked)
        return studio.compute.call(
            job, tidy_compute.survey, scene, known, snapshot.joints, snapshot.width, self._lumps
        )

    def park(self, job: Job) -> None:
        """Take the arm home from wherever a stopped job left it.

        If it holds a piece, it first takes that the rest of the way.
        """
        from studio.motion.timing import rest_of

        studio, stops, status = (
            self.studio,
            self.studio.control.stops,
            self.studio.report(job).status,
        )
        if self.interrupted and status.grip is Grip.HOLDING:
            studio.guard(self.interrupted.others, None)
            studio.run(
                job,
                Run(rest_of(studio.robot, self.interrupted.plan, status.joints)),
                self.interrupted.expected,
            )
        else:
            self._look_round(job, table := self.look(job))
            scene = self._goals(job, table).scene
            studio.require_no_stop(stops)
            studio.withdraw(job, scene, self.interrupted.plan.grasp if self.interrupted else None)
        self.interrupted = None

    def unholdable(self, job: Job, table: Tabletop) -> dict[str, str]:
        """The pieces that this gripper cannot pick up, and why. None, if no arm is to be used."""
        pieces = table.pieces if table.scene else ()
        return {p.name: why for p in pieces if (why := why_unholdable(p, self.fingers(job)))}

    def lay_out(self, job: Job, table: Tabletop, wishes: Wishes) -> list[Layout]:
        """Pieces that are too wide to hold get no place, and will be swept aside if in the way.
        Others that cannot be held stay where they are."""
        if table.scene:
            fingers = self.fingers(job)
            if wishes.gap < fingers.least_gap - 1e-9:
                raise InputError(
                    f"The fingers need gaps of {1000 * fingers.least_gap:.0f} mm or more."
                )
            unheld = self.unholdable(job, table).keys() - wishes.excluded
            pushable = {p.name for p in table.pieces if p.name in unheld and can_push(p, fingers)}
            table = replace(table, pieces=tuple(p for p in table.pieces if p.name not in pushable))
            wishes = replace(wishes, excluded=wishes.excluded | unheld)
        return self.studio.compute.call(job, tidy_compute.lay_out, bare(table), wishes)

    def forecast(self, job: Job, table: Tabletop, layout: Layout, wishes: Wishes) -> Outcome:
        """The moves that `run` would make if each went as meant. The arm's reach is not checked."""
        controller = Controller(layout.targets, self.fingers(job), wishes.excluded)
        return self.studio.compute.call(job, tidy_compute.forecast, controller, bare(table))

    def run(
        self,
        job: Job,
        table: Tabletop,
        layout: Layout,
        wishes: Wishes,
        modes: frozenset[Mode] = frozenset(TRIES),
    ) -> tuple[Outcome, Tabletop]:
        """Move, look, and choose again, until nothing useful is left to try.

        The job is told of each `Step` and each new `Tabletop`. Stop ends it with `MotionError`.
        """
        with self.studio.recorder.run("tidy", [DETECTOR_MODEL, LAYOUT_MODEL]) as run:
            outcome, table = self._run(job, table, layout, wishes, modes)
            run.conclude(*judged(outcome.left), table.scene)
        return outcome, table

    def _run(
        self, job: Job, table: Tabletop, layout: Layout, wishes: Wishes, modes: frozenset[Mode]
    ) -> tuple[Outcome, Tabletop]:
        studio, stops, quiet = self.studio, self.studio.control.stops, job.quietly()
        if table.scene is None or not table.scene.arm_clear:
            raise MotionError("Tidying needs a look from the overhead camera, with the arm parked.")
        studio.require_current(table.scene)
        controller = Controller(layout.targets, self.fingers(job), wishes.excluded, modes)
        expected = table.pieces
        agreed = set(layout.targets) if self._lumps else {piece.name for piece in expected}
        table = self.look(quiet, expected)  # Someone may have moved things since the preview.
        self._look_round(quiet, table)
        while True:
            # What has turned up since the preview was never agreed to, so it is not touched.
            controller.untouchable |= {piece.name for piece in table.pieces} - agreed
            job.report(table)
            job.report(len(controller.placed(table)) / len(layout.targets))
            if (chosen := self._choose(quiet, controller, table)) is None:
                return controller.outcome(table), table
            action, prepared = chosen
            controller.done.append(action)
            job.report(Step(len(controller.done), action, prepared.plan))
            job.report(f"{action.mode} {action.name}")
            if trouble := self._execute(quiet, prepared, stops):
                controller.troubles[action.name] = trouble
            unseen = tuple(piece for piece in expected if not table.named(piece.name))
            expected = (*(table.pieces if trouble else action.after(table.pieces)), *unseen)
            table = self.look(quiet, expected)
            if action.grip and not trouble and (landed := table.named(action.name)):
                controller.troubles.pop(action.name, None)
                meant = action.ends[action.name]
                meant = meant._replace(
                    yaw=action.start.yaw + turn_between(action.start.yaw, meant.yaw)
                )
                rect = (
                    landed.rect._replace(yaw=meant.yaw)
                    if landed.form in ("disc", "lump")
                    else landed.rect
                )
                self.aim.learn(action.start, meant, rect, action.grip.axis)

    def _goals(self, job: Job, table: Tabletop) -> Goals:
        assert table.scene is not None
        scene = replace(table.scene, obstacles=(*table.scene.obstacles, *self._around))
        mat, force = self.studio.cell.mat, self.studio.robot.max_force
        return Goals(replace(table, scene=scene), mat, self.fingers(job), self.aim, force)

    def _choose(
        self, job: Job, controller: Controller, table: Tabletop
    ) -> tuple[Action, Prepared] | None:
        """The best move that the planner accepts."""
        studio, goals = self.studio, self._goals(job, table)
        for rank in range(MOST_REFUSALS):
            action = studio.compute.call(
                job, tidy_compute.option, controller, bare(table), self.aim.doubt, rank
            )
            if action is None:
                break
            try:
                return action, studio.plan(job, goals.scene, goals.of(action))
            except PlanError as error:
                controller.troubles[action.name] = error.reason
        return None

    def _execute(self, job: Job, prepared: Prepared, stops: int) -> str:
        self.studio.require_no_stop(stops)
        self.interrupted = prepared
        trouble = try_move(self.studio, job, prepared, stops)
        self.interrupted = None
        return trouble

    def _look_round(self, job: Job, table: Tabletop) -> None:
        """The hand is wide, so tall things matter that stand outside the overhead camera's view."""
        studio, rects = self.studio, stack([piece.rect for piece in table.pieces])

        def is_piece(item: SceneObject) -> bool:
            spots = np.pad(studio.cell.mat.from_world(item.points[::20]), ((0, 0), (0, 3)))
            return bool((gaps(spots[:, None], rects).min(axis=1, initial=1) < 0.01).mean() > 0.8)

        overhead = studio.cell.overhead
        if overhead and any(camera.name != overhead.name for camera in studio.cell.cameras):
            self._around = tuple(
                SceneObject("something tall beside it", item.points)
                for item in studio.observe(job).objects
                if item.points[:, 2].max() > LOW and not is_piece(item)
            )
