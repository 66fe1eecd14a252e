"""The use cases: observe, teach, solve, plan, execute, verify.

Every slow method blocks and takes a `Job`. The window calls them on worker threads.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from studio.app.compute import Compute, Posture
from studio.app.control_link import ControlLink, LocalControl, ProcessControl
from studio.app.job import Job
from studio.app.messages import STOP_PRESSED, Report, SetTable
from studio.app.sight import Sight
from studio.app.take import Take
from studio.app.workers import LocalWorker, ProcessWorker, Worker
from studio.control.commands import Grip, Guard, Halt, Motion, Resume, Run, Status
from studio.core.arrays import Array
from studio.core.errors import CancelledError, InputError, MotionError
from studio.core.frame import Frame
from studio.core.goal import Goal, Grasp, Push
from studio.core.paths import NDF_MODEL
from studio.core.plan import Plan
from studio.core.pose import Pose
from studio.core.scene import Scene, SceneObject
from studio.core.workcell import Fixture, Workcell, load_workcell
from studio.motion.robot import load_robot
from studio.ndf.solution import Solution
from studio.perception.verification import Verdict, verify
from studio.project.folder import Skill
from studio.sim.shape import Item

SETTLE = 0.3  # for objects that have just been put down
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


def fixture_of(cell: Workcell, skill: Skill) -> Fixture:
    if (fixture := cell.fixtures.get(skill.record.fixture)) is None:
        raise InputError(
            f"The skill '{skill.record.name}' needs a fixture named '{skill.record.fixture}'. "
            f"This table has: {', '.join(cell.fixtures) or 'none'}."
        )
    return fixture


class Studio:
    """One simulated workcell.

    With `processes`, control, compute and cameras each get a child process, time is real, and
    the caller must keep calling `control.beat()`. Without, all runs here, as fast as it can.
    """

    def __init__(
        self,
        processes: bool = False,
        model: Path = NDF_MODEL,
        cell: str = "panda-table",
        started: bool = True,
    ) -> None:
        """Unless `started`, the processes wait for `start`."""
        self._started = started
        self.cell = load_workcell(cell)
        self.robot = load_robot(self.cell.robot)
        self.items: tuple[Item, ...] = ()
        self._processes, self._model, self.epoch = processes, model, 0
        self.control, self.sight, self.compute = self._control(), self._sight(), self._compute()

    def start(self) -> None:
        self._started = True
        for part in (self.control, self.sight, self.compute):
            if isinstance(part, ProcessControl | ProcessWorker):
                part.start()

    def close(self) -> None:
        """Hold the arm, then end everything."""
        for part in (self.control, self.sight, self.compute):
            part.close()

    def dead(self) -> list[str]:
        """The names of the processes that have died."""
        parts = {
            "control": self.control.alive,
            "camera": self.sight.alive,
            "compute": self.compute.alive,
        }
        return [name for name, alive in parts.items() if not alive]

    def restart(self, job: Job) -> None:
        """Replace the dead processes. A new control process starts the simulation afresh."""
        if not self.compute.alive:
            self.compute.close()
            self.compute = self._compute()
        if not self.sight.alive:
            self.sight.close()
            self.sight = self._sight()
            self.sight.call(job, Sight.stock, self.items)
        if not self.control.alive:
            old, self.control = self.control, self._control()
            self.control.listeners = old.listeners
            old.close()
            self.set_table(job, self.items)

    def set_table(self, job: Job, items: Sequence[Item]) -> None:
        """Start the simulation afresh, with the arm at home."""
        self.epoch += 1
        self.items = tuple(items)
        self.control.send(Guard())
        ticket = self.control.send(SetTable(self.items))
        self.sight.call(Job(), Sight.stock, self.items)
        self.control.wait(job, lambda report: report.ticket >= ticket)
        self.pause(job, SETTLE)

    def report(self, job: Job) -> Report:
        return self.control.wait(job, lambda _: True)

    def pause(self, job: Job, seconds: float) -> None:
        end = self.report(job).status.time + seconds
        self.control.wait(job, lambda report: report.status.time >= end)

    def observe(self, job: Job) -> Scene:
        """Look with every camera, and find the objects."""
        return self.sight.call(job, Sight.observe, self.report(job).snapshot, self.epoch)

    def glance(self, job: Job, camera: int) -> Frame:
        return self.sight.call(job, Sight.glance, self.report(job).snapshot, camera)

    def is_current(self, scene: Scene) -> bool:
        """False once the arm has moved, or the table has been set, since `scene` was seen."""
        return scene.epoch == self.epoch

    def guard(self, obstacles: Sequence[SceneObject], fixture: Fixture | None) -> None:
        """Tell the governor what to keep clear of, and which fixture teleop may touch."""
        self.control.send(Guard(tuple(obstacles), fixture.name if fixture else None))

    def move(self, motion: Motion) -> int:
        """Send a motion without waiting for it."""
        self.epoch += 1
        return self.control.send(motion)

    def run(self, job: Job, motion: Motion) -> None:
        """Carry out a motion, or raise `MotionError` with the arm holding."""
        if self.report(job).status.busy:
            raise MotionError("The arm is still moving.")
        job.check()
        ticket, shown = self.move(motion), ("", 0.0)

        def ended(report: Report) -> bool:
            nonlocal shown
            status = report.status
            if report.ticket >= ticket and (status.step, round(status.progress, 2)) != shown:
                shown = status.step, round(status.progress, 2)
                job.report(shown[0])
                job.report(shown[1])
            return report.ticket >= ticket and not status.busy

        try:
            status = self.control.wait(job, ended).status
        except (CancelledError, KeyboardInterrupt):
            self.control.send(Halt())
            raise
        if status.problem:
            raise MotionError(status.problem)

    def resume(self, job: Job) -> None:
        """Clear the latch after a stop. Nothing moves."""
        ticket = self.control.send(Resume())
        self.control.wait(job, lambda report: report.ticket >= ticket)

    def park(self, job: Job) -> None:
        """Look, then take the arm home by a planned path."""
        status, stops = self._empty_handed(job), self.control.stops
        scene = self.observe(job)
        plan = self.compute.call(job, Compute.park, status.joints, status.width, scene.objects)
        self.require_current(scene)
        self.require_no_stop(stops)
        self.guard(scene.objects, None)
        self.run(job, Run(plan))

    def withdraw(self, job: Job, scene: Scene, grasp: Grasp | None = None) -> None:
        """Go straight up from among low objects, and then home.

        If the hand is still at a `grasp` that failed or was stopped, it opens first.
        """
        status, stops = self._empty_handed(job), self.control.stops
        there = grasp and np.linalg.norm(status.hand.position - grasp.pose.position) < 0.005
        width = grasp.opening if grasp and there else status.width
        plan = self.compute.call(job, Compute.withdraw, status.joints, width, scene.objects)
        self.require_no_stop(stops)
        self.guard(
            [o for o in scene.objects if o.points[:, 2].max() > status.hand.position[2] + 0.02],
            None,
        )
        self.run(job, Run(plan))

    def begin_take(self, skill: Skill, scene: Scene, target: SceneObject) -> Take:
        """Start recording. Drive the arm in any way, then call `end_take`."""
        self.require_current(scene)
        if not scene.arm_clear:
            raise MotionError("The arm was in the cameras' way. Park it and look again.")
        take = Take(scene, target, fixture_of(self.cell, skill), self.robot.name)
        self.guard(scene.others(target), take.fixture)
        self.control.listeners.append(take.on_report)
        return take

    def end_take(self, take: Take) -> None:
        self.control.listeners.remove(take.on_report)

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
        self.compute.call(job, Compute.encode, skill.demos, fixture_of(self.cell, skill).contact)

    def solve(self, job: Job, skill: Skill, cloud: Array) -> Solution:
        """Search for the skill's poses. The job is told of every iteration."""
        contact = fixture_of(self.cell, skill).contact
        return self.compute.call(job, Compute.solve, skill.demos, contact, cloud)

    def plan(self, job: Job, scene: Scene, goal: Goal | Push) -> Prepared:
        """Choose a grasp and a placement and plan the motion, or raise `PlanError`."""
        self.require_current(scene)
        status, others = self._empty_handed(job), scene.others(*goal.touched)
        plan = self.compute.call(job, Compute.plan, goal, status.joints, status.width, others)
        return Prepared(plan, scene, goal)

    def execute(self, job: Job, prepared: Prepared) -> None:
        self.require_current(prepared.scene)
        self.guard(prepared.others, None)
        self.run(job, Run(prepared.plan))

    def verify(self, job: Job, prepared: Prepared, fixture: Fixture) -> tuple[Verdict, Scene]:
        """Look again, and say whether the object is where it should be."""
        assert prepared.plan.placement is not None
        self.pause(job, AFTERWARDS)
        after = self.observe(job)
        (target,) = prepared.goal.touched
        placed = prepared.plan.placement.motion.apply(target.points)
        return verify(prepared.scene, target, placed, fixture, after), after

    def _empty_handed(self, job: Job) -> Status:
        status = self.report(job).status
        if status.grip is Grip.HOLDING:
            raise MotionError("The hand is holding something. Put it down by teleop first.")
        return status

    def require_no_stop(self, stops: int) -> None:
        """End a job if Stop was pressed since `control.stops` was read, even if Resume followed."""
        if self.control.stops != stops:
            raise MotionError(STOP_PRESSED)

    def require_current(self, scene: Scene) -> None:
        if not self.is_current(scene):
            raise MotionError("The table may have changed since the last look. Look again.")

    def _control(self) -> ControlLink:
        return (
            ProcessControl(self.cell, self._started) if self._processes else LocalControl(self.cell)
        )

    def _sight(self) -> Worker[Sight]:
        make = partial(Sight, self.cell)
        return (
            ProcessWorker("camera", make, self._started) if self._processes else LocalWorker(make)
        )

    def _compute(self) -> Worker[Compute]:
        make = partial(Compute, self.cell, self._model)
        return (
            ProcessWorker("compute", make, self._started) if self._processes else LocalWorker(make)
        )
