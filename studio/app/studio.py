"""The use cases: observe, teach, solve, plan, execute, verify.

Every slow method blocks and takes a `Job`. The window calls them on worker threads.
"""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from studio.app.compute import Compute, Posture
from studio.app.job import Job
from studio.app.ndf_compute import find_in_hand, follow
from studio.app.recorder import Recorder, Running
from studio.app.sight import Sight, View
from studio.app.skills import declared_fixture, model_of, recipe_of
from studio.app.station import Station
from studio.app.take import Take
from studio.control.commands import Grip, Run, Status
from studio.core.arrays import Array, thin
from studio.core.errors import MotionError, PlanError
from studio.core.frame import Frame
from studio.core.goal import Goal, Grasp, Push
from studio.core.plan import Expected, Plan
from studio.core.pose import Pose
from studio.core.scene import Scene, SceneObject
from studio.core.workcell import Fixture
from studio.ndf.solution import Followed, Solution
from studio.perception.verification import Verdict, verify
from studio.project.folder import Skill
from studio.project.records import PoseRecord
from studio.project.stages import Stage
from studio.project.stream_reader import Stream

TOLERABLE = 0.004  # a shift in the hand that the first plan can bear, if there is no other
TIPPED = np.radians(15)
STEADY = 0.2  # before a wrist camera looks
AFTERWARDS = 0.5  # after parking, before the second look


@dataclass(frozen=True, eq=False)
class Prepared:
    """A plan, with the scene that it is safe in."""

    plan: Plan
    scene: Scene
    goal: Goal | Push

    @property
    def others(self) -> tuple[SceneObject, ...]:
        return self.scene.others(*self.goal.touched)

    @property
    def stage(self) -> Stage:
        target = self.goal.target if isinstance(self.goal, Goal) else None
        return Stage(self.scene, target, self.goal, self.plan)

    @property
    def expected(self) -> Expected:
        points, plan = thin(np.vstack([item.points for item in self.goal.touched]), 0.01), self.plan
        if isinstance(self.goal, Push):
            swept = points + np.linspace(0, 1, 8)[:, None, None] * self.goal.shift
            return Expected(displaced=swept.reshape(-1, 3))
        assert plan.grasp is not None
        assert plan.placement is not None
        ends = np.vstack([points, plan.placement.motion.apply(points)])
        return Expected(plan.grasp.pose.inverse().apply(points), ends)


def _pauses(plan: Plan) -> tuple[str, ...]:
    """The steps after which to look in the hand. Tipping an object lets its weight turn it."""
    tips = plan.placement and plan.placement.motion.rotation[2, 2] < np.cos(TIPPED)
    return ("Lift", "Carry") if tips else ("Lift",)


class Studio(Station):
    """One workcell, simulated or real."""

    @cached_property
    def recorder(self) -> Recorder:
        return Recorder(self)

    def close(self) -> None:
        self.control.stop()
        self.recorder.close()
        super().close()

    def observe(self, job: Job, around: bool = False) -> Scene:
        """Look with every camera, and find the objects.

        Only if asked to look `around` does the arm move: to each saved look, and then home.
        """
        wrists, views = (
            [camera.name for camera in self.cell.cameras if camera.on_wrist],
            list[View](),
        )
        if around and wrists and self.cell.looks:
            stops = self.control.stops
            for posture in (*self.cell.looks, self.robot.home):
                self.go(job, "Look round", posture, self._look(job, views), stops)
                self.pause(job, STEADY)
                if posture is not self.robot.home:
                    snapshot = self.report(job).snapshot
                    views += [(self.glance(job, name, small=False), snapshot) for name in wrists]
        return self._look(job, views)

    def glance(self, job: Job, camera: int | str, small: bool = True) -> Frame:
        """One frame from a fused camera by its number, or from any by its name."""
        name = camera if isinstance(camera, str) else self.cell.cameras[camera].name
        return self.sight.call(job, Sight.glance, self.report(job).snapshot, name, small)

    def go(
        self,
        job: Job,
        label: str,
        goal: Array | Pose,
        scene: Scene | None = None,
        stops: int | None = None,
    ) -> None:
        """Take the empty hand to a posture or a pose, by a planned path, after a look if need be.

        An arm that has no camera yet keeps clear of what its setup describes, and nothing else.
        """
        status, stops = self._empty_handed(job), self.control.stops if stops is None else stops
        scene = scene or (
            self.observe(job) if self.cell.cameras else Scene((), (), True, self.epoch)
        )
        with self.planning(job, scene):
            plan = self.compute.call(
                job, Compute.go, label, goal, status.joints, status.width, scene.others()
            )
        self.require_current(scene)
        self.require_no_stop(stops)
        self.guard(scene.others(), None)
        self.run(job, Run(plan), scene=scene)

    def park(self, job: Job) -> None:
        """Look, then take the arm home by a planned path."""
        self.go(job, "Park", self.robot.home)

    def withdraw(self, job: Job, scene: Scene, grasp: Grasp | None = None) -> None:
        """Go straight up from among low objects, and then home.

        If the hand is still at a `grasp` that failed or was stopped, it opens first.
        """
        status, stops = self._empty_handed(job), self.control.stops
        there = grasp and np.linalg.norm(status.hand.position - grasp.pose.position) < 0.005
        width = grasp.opening if grasp and there else status.width
        plan = self.compute.call(job, Compute.withdraw, status.joints, width, scene.others())
        self.require_no_stop(stops)
        self.guard(
            [o for o in scene.others() if o.points[:, 2].max() > status.hand.position[2] + 0.02],
            None,
        )
        self.run(job, Run(plan))

    def begin_take(
        self, skill: Skill, scene: Scene, target: SceneObject, corrects: str = ""
    ) -> Take:
        """Start recording. Drive the arm in any way, then call `end_take`."""
        self.require_current(scene)
        if not scene.arm_clear:
            raise MotionError("The arm was in the cameras' way. Park it and look again.")
        take = Take(scene, target, declared_fixture(self.cell, skill))
        self.record_take(take, skill, corrects)
        return take

    def record_take(
        self, take: Take, skill: Skill, corrects: str, earlier: Stream | None = None
    ) -> None:
        """From the next tick on. A correction begins with the `earlier` streams of its run."""
        self.guard(take.scene.others(take.target), take.fixture)
        names = {"skill": skill.record.name, "skill_id": skill.id, "corrects": corrects}
        tape = self.recorder.begin("teach", earlier, **names)
        take.head, take.recording = tape.record, tape.recording
        tape.add_stage(Stage(take.scene, take.target))
        tape.followers.append(take.on_report)

    def end_take(self, take: Take) -> None:
        """It is on the disk as an interrupted take until it is saved or abandoned."""
        if self.recorder.tape and self.recorder.tape.recording is take.recording:
            self.recorder.end()

    def posture(
        self, job: Job, pose: Pose, objects: Sequence[SceneObject], held: Array | None
    ) -> Posture:
        """Whether the hand can be at `pose`, among `objects` and with `held` points in it."""
        status = self.report(job).status
        return self.compute.call(
            job, Compute.posture, pose, status.joints, status.width, objects, held
        )

    def warm_up(self, job: Job, skill: Skill) -> None:
        """Load the model and encode the demos now, so that `solve` need not."""
        self.compute.call(job, Compute.encode, recipe_of(self.cell, skill))

    def solve(self, job: Job, skill: Skill, cloud: Array) -> Solution:
        """Search for the skill's poses, on a cloud in the world. The job sees every iteration."""
        return self.compute.call(job, Compute.solve, recipe_of(self.cell, skill), cloud, True)

    def follow(self, job: Job, skill: Skill, cloud: Array) -> Followed:
        """The skill's poses on the next cloud of a moving object."""
        return self.compute.call(job, follow, recipe_of(self.cell, skill), cloud)

    def plan(self, job: Job, scene: Scene, goal: Goal | Push) -> Prepared:
        """Choose a grasp and a placement and plan the motion, or raise `PlanError`."""
        self.require_current(scene)
        status, others = self._empty_handed(job), scene.others(*goal.touched)
        with self.planning(job, scene):
            plan = self.compute.call(job, Compute.plan, goal, status.joints, status.width, others)
            return Prepared(self.rehearsed(job, plan, others), scene, goal)

    def execute(self, job: Job, prepared: Prepared, look_in_hand: bool = True) -> None:
        """If the goal has a `body`, the arm pauses on its way while the cameras find it.

        Should it have shifted in the hand, the rest is planned again, and reported to the job.
        """
        self.require_current(prepared.scene)
        with self.recorder.run("script"):  # unless it is part of another run, or of a take
            self.recorder.stage(prepared.stage)
            self._execute(job, prepared, look_in_hand)

    def _execute(self, job: Job, prepared: Prepared, look_in_hand: bool) -> None:
        self.guard(prepared.others, None)
        goal, stops, done = prepared.goal, self.control.stops, 0
        looks = look_in_hand and isinstance(goal, Goal) and goal.body is not None
        for label in (*(_pauses(prepared.plan) if looks else ()), None):
            steps = prepared.plan.steps
            end = [step.label for step in steps].index(label) + 1 if label else len(steps)
            self.require_no_stop(stops)
            part = Run(replace(prepared.plan, steps=steps[done:end]))
            shares = (
                Plan(steps[:count]).duration / prepared.plan.duration for count in (done, end)
            )
            self.run(
                job.between(*shares), part, prepared.expected, None if done else prepared.scene
            )
            if label:
                prepared, done = self._corrected(job, prepared, end), end

    def _corrected(self, job: Job, prepared: Prepared, done: int) -> Prepared:
        """With the steps after those `done` planned again, if the object has shifted."""
        plan, goal = prepared.plan, prepared.goal
        assert isinstance(goal, Goal)
        assert goal.body is not None
        assert plan.grasp is not None
        job.report("Look in the hand")
        joints = self.report(job).status.joints
        surface = np.vstack([goal.body, goal.backs])
        if not (seen := self.look_in_hand(job.quietly(), surface, plan.grasp.pose)):
            return prepared
        grasp = replace(plan.grasp, pose=seen)
        try:
            rest = self.compute.call(
                job.quietly(), Compute.place_held, goal, grasp, joints, prepared.others
            )
        except PlanError as error:
            shift = (seen @ plan.grasp.pose.inverse()).apply(goal.body) - goal.body
            if np.linalg.norm(shift, axis=1).mean() > TOLERABLE:
                raise MotionError(f"{error} The arm still holds it.") from error
            return prepared
        prepared = replace(prepared, plan=replace(rest, steps=plan.steps[:done] + rest.steps))
        job.report(prepared)
        self.recorder.stage(prepared.stage, revised=True)
        return prepared

    def look_in_hand(self, job: Job, points: Array, grasp: Pose) -> Pose | None:
        """Where the resting hand is among the held object's `points`, if it is not at `grasp`."""
        hand, scene = self.report(job).status.hand, self.observe(job)
        if not self.is_current(scene):
            return None
        seen = self.compute.call(job, find_in_hand, points, grasp, hand, scene.objects)
        if seen and (tape := self.recorder.tape) and self.is_current(scene):
            tape.note("It has shifted in the hand", grasp=PoseRecord.of(seen).model_dump())
        return seen

    def recording_skill(
        self, skill: Skill, confidence: float, **details: Any
    ) -> AbstractContextManager[Running]:
        """All that is executed in this context is one run of the skill."""
        return self.recorder.run(
            "solve", [model_of(skill) or self._model], skill=skill.record.name, skill_id=skill.id,
            demos=[demo.id for demo in skill.demos], confidence=confidence, **details,
        )  # fmt: skip

    def verify(self, job: Job, prepared: Prepared, fixture: Fixture) -> tuple[Verdict, Scene]:
        """Look again, and say whether the object is where it should be."""
        assert prepared.plan.placement is not None
        after = self.look_again(job, self.control.stops)
        (target,) = prepared.goal.touched
        placed = prepared.plan.placement.motion.apply(target.points)
        return verify(prepared.scene, target, placed, fixture, after), after

    def look_again(self, job: Job, stops: int) -> Scene:
        """After a move. Wrist cameras alone look round, unless Stop was pressed since `stops`."""
        self.pause(job, AFTERWARDS)
        if around := self.cell.wrist_only:
            self.require_no_stop(stops)
        return self.observe(job, around)

    def _empty_handed(self, job: Job) -> Status:
        status = self.report(job).status
        if status.grip is Grip.HOLDING:
            raise MotionError("The hand is holding something. Put it down by teleop first.")
        return status

    def _look(self, job: Job, earlier: Sequence[View]) -> Scene:
        snapshot = self.report(job).snapshot
        return self.sight.call(job, Sight.observe, snapshot, self.epoch, earlier)
