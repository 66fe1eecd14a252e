"""Puts a table's large objects away, each by the skill that suits it: first as a preview."""

from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from studio.app.job import Job
from studio.app.skills import fixture_of, recipe_of
from studio.app.stowage import Stowage, Ware
from studio.app.studio import Studio
from studio.app.tidier import try_move
from studio.core.berths import at_rest, berths
from studio.core.errors import MotionError, PlanError
from studio.core.scene import Scene, SceneObject
from studio.knolling.moves import NEARLY, miss
from studio.ndf.solution import CONFIDENT
from studio.perception.verification import Verdict, share_on
from studio.project.folder import Skill

MOST_BERTHS = 3  # that the planner is asked about, for one object
TRIES = 2
NEAR_GHOST = 0.025


class Stower:
    def __init__(self, studio: Studio) -> None:
        self._studio = studio

    def usable(self, skills: Sequence[Skill]) -> list[Skill]:
        """Those with demos and a fixture on this table. Skills for a peg come first."""
        cell = self._studio.cell
        found = [s for s in skills if s.stored and s.record.fixture in cell.fixtures]
        return sorted(found, key=lambda skill: fixture_of(cell, skill).contact != "peg")

    def look(
        self, job: Job, known: Sequence[Ware] = (), scene: Scene | None = None
    ) -> tuple[Scene, Stowage]:
        """The wares on the table, and a scene that names them. The `known` keep their names, and
        unless they have moved, the solutions that were tried."""
        from studio.perception.lumps import large_lumps  # slow to load

        studio, old = self._studio, {ware.name: ware for ware in known}
        scene = scene if scene and studio.is_current(scene) else studio.observe(job.quietly())
        if not scene.arm_clear:
            raise MotionError("The arm is in the cameras' way. Park it first.")
        found, wares = large_lumps(scene, studio.cell.mat, [ware.piece for ware in known]), []
        for item, piece in found.items():
            ware = Ware(piece, SceneObject(f"object {piece.name}", item.points))
            was = old.get(piece.name)
            wares.append(replace(ware, tried=was.tried) if was and was.is_still(item) else ware)
        rest = [SceneObject("another object", o.points) for o in scene.objects if o not in found]
        scene = replace(scene, objects=(*(ware.item for ware in wares), *rest))
        return scene, Stowage(tuple(wares), studio.cell.mat)

    def recognise(self, job: Job, ware: Ware, skills: Sequence[Skill]) -> Ware:
        """With the skill that is surest of it, if any is sure.

        A shelf's skill may be sure of a mug, but a peg's is only of a loop, so that one wins.
        """
        sure = []
        for skill in self.usable(skills):
            ware = self._solved(job, ware, skill)
            if ware.confidence >= CONFIDENT:
                if fixture_of(self._studio.cell, skill).contact == "peg":
                    return ware
                sure.append(ware)
        best = max(sure, key=lambda each: each.confidence, default=None)
        return self._solved(job, ware, best.skill if best else None)

    def preview(
        self,
        job: Job,
        skills: Sequence[Skill],
        earlier: Stowage | None = None,
        choices: Mapping[str, Skill | None] | None = None,
        scene: Scene | None = None,
    ) -> Stowage:
        """Look, give each ware a skill and a berth, and plan every move. Nothing moves.

        The operator's `choices` are for wares of the `earlier` preview, by name.
        """
        scene, found = self.look(job, earlier.wares if earlier else (), scene)
        usable, wares = {skill.id: skill for skill in self.usable(skills)}, []
        for ware in found.wares:
            job.report(f"Recognising object {ware.name}")
            if choices and ware.name in choices:
                skill = usable.get(chosen.id) if (chosen := choices[ware.name]) else None
                wares.append(self._solved(job, replace(ware, chosen=True), skill))
            else:
                wares.append(self.recognise(job, ware, skills))
        return replace(found, wares=self._berthed(job, scene, wares))

    def run(self, job: Job, stowage: Stowage, verdicts: dict[str, Verdict]) -> None:
        """Make the previewed moves, and keep the `verdicts` up to date. What fails is tried again
        after the others, if it is still on the table. Stop ends it with `MotionError`."""
        studio, stops = self._studio, self._studio.control.stops
        waiting, known, scene = deque(stowage.leaving * TRIES), list(stowage.wares), None
        while waiting:
            agreed = waiting.popleft()
            if (verdict := verdicts.get(agreed.name)) and verdict.outcome == "worked":
                continue
            scene, seen = self.look(job, known, scene)
            if (ware := seen.named(agreed.name)) is None:
                gone = Verdict("failed", "The cameras no longer see it on the table.")
                verdicts.setdefault(agreed.name, gone)
                continue
            job.report(f"Putting object {ware.name} away")
            ware = self._solved(job, ware, agreed.skill)
            verdicts[ware.name], scene = self._put_away(job.quietly(), scene, ware, agreed, stops)
            known = [ware if each.name == ware.name else each for each in known]
            if verdicts[ware.name].outcome == "worked":
                known.remove(ware)
            if tape := studio.recorder.tape:
                tape.note(f"{ware.name}: {verdicts[ware.name].message}")
            job.report(dict(verdicts))
        scene = scene if scene and studio.is_current(scene) else studio.observe(job.quietly())
        for ware in stowage.leaving:
            if verdicts[ware.name].outcome == "worked" and not _is_there(ware, scene):
                verdicts[ware.name] = Verdict("failed", "It is no longer where it was put.")

    def _solved(self, job: Job, ware: Ware, skill: Skill | None) -> Ware:
        if skill is None:
            return replace(ware, skill=None, solution=None)
        key = recipe_of(self._studio.cell, skill).key
        solution = ware.tried.get(key) or self._studio.solve(job.quietly(), skill, ware.item.points)
        return replace(ware, tried={**ware.tried, key: solution}, skill=skill, solution=solution)

    def _berthed(self, job: Job, scene: Scene, wares: Sequence[Ware]) -> tuple[Ware, ...]:
        """The widest go first. Each is planned among the ghosts of those before it, and one that
        cannot be is tried again when another has gone."""
        waiting = deque(sorted((w for w in wares if w.skill), key=lambda w: -w.piece.rect.width))
        done, refused = list[Ware](), 0
        while refused < len(waiting):
            ware = waiting.popleft()
            job.report(f"Planning object {ware.name}")
            ware = self._with_berth(job, scene, ware, waiting)
            if ware.ghost is None:
                waiting.append(ware)
                refused += 1
                continue
            done.append(ware)
            ghost, refused = SceneObject(ware.item.name, ware.ghost), 0
            objects = tuple(ghost if item is ware.item else item for item in scene.objects)
            scene = replace(scene, objects=objects)
        return (*done, *waiting, *(ware for ware in wares if not ware.skill))

    def _with_berth(self, job: Job, scene: Scene, ware: Ware, later: Sequence[Ware]) -> Ware:
        assert ware.skill is not None
        assert ware.solution is not None
        fixture, solution = fixture_of(self._studio.cell, ware.skill), ware.solution
        local = solution.best("anchor").inverse().apply(solution.body)
        radius = float(np.linalg.norm(local[:, :2], axis=1).max())
        taken = [item.points for item in scene.others(ware.item)]
        last = not any(w.skill and w.skill.record.fixture == fixture.name for w in later)
        obstacle = f"there is no room on the {fixture.name}"
        for berth in islice(berths(fixture, radius, taken, last), MOST_BERTHS):
            try:
                placement = self._studio.plan(job.quietly(), scene, ware.goal(berth)).plan.placement
            except PlanError as error:
                obstacle = error.reason
                continue
            assert placement is not None
            ghost = at_rest(berth, placement.motion.apply(solution.body))
            turned_over = berth.contact == "surface" and bool(placement.motion.rotation[2, 2] < 0)
            return replace(ware, berth=berth, ghost=ghost, turned_over=turned_over, obstacle="")
        return replace(ware, obstacle=obstacle)

    def _put_away(
        self, job: Job, scene: Scene, ware: Ware, agreed: Ware, stops: int
    ) -> tuple[Verdict, Scene]:
        """`agreed` is the ware as it was previewed. The scene that is returned may be stale."""
        assert agreed.berth is not None
        asked = agreed.chosen and agreed.confidence < CONFIDENT
        asked = asked and miss(ware.piece, agreed.piece.rect) < NEARLY
        if ware.confidence < CONFIDENT and not asked:
            return Verdict("failed", "It has moved, and its skill is now unsure of it."), scene
        try:
            prepared = self._studio.plan(job, scene, ware.goal(agreed.berth))
        except PlanError as error:
            return Verdict("failed", f"It cannot be moved: {error.reason}."), scene
        if trouble := try_move(self._studio, job, prepared, stops):
            return Verdict("failed", f"It failed: {trouble}."), scene
        verdict, after = self._studio.verify(job, prepared, agreed.berth)
        there = Verdict("worked", f"It is on the {agreed.berth.name}.")
        return there if verdict.outcome == "worked" else verdict, after


def _is_there(ware: Ware, scene: Scene) -> bool:
    """Whether most of some object lies on its ghost."""
    assert ware.ghost is not None
    return any(share_on(item, ware.ghost, NEAR_GHOST) > 0.4 for item in scene.objects)
