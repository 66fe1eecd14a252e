"""An arm, its cameras and the compute service: their processes, their setup, and safe motion."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

from studio.app.compute import Compute
from studio.app.control_link import ControlLink, LocalControl, ProcessControl
from studio.app.job import Job
from studio.app.messages import SILENT, STOP_PRESSED, Report, SetTable, UseCell
from studio.app.rehearsal import rehearse
from studio.app.sight import Sight
from studio.app.watch import Watch
from studio.app.workers import LocalWorker, ProcessWorker, Worker
from studio.control.commands import Command, Enable, Guard, Halt, Motion, Release, Resume, Run
from studio.control.controller import BLIND
from studio.core.errors import (
    CancelledError,
    DeviceError,
    InputError,
    MotionError,
    PlanError,
    StoppedError,
)
from studio.core.frame import Frame
from studio.core.hardware import Mount
from studio.core.paths import NDF_MODEL
from studio.core.plan import Expected, Plan
from studio.core.scene import Scene, SceneObject
from studio.core.workcell import Fixture, Workcell
from studio.motion.robot import load_robot
from studio.project.setup import Setup
from studio.sim.shape import Item

SETTLE = 0.3  # for objects that have just been put down


class Station:
    """With `processes`, control, compute and cameras each get a child process, time is real, and
    the caller must keep calling `control.beat()`. Without, all runs here, as fast as it can; only
    a real arm's control loop still gets its process.
    """

    def __init__(
        self,
        processes: bool = False,
        model: Path = NDF_MODEL,
        cell: str | Setup = "panda-table",
        started: bool = True,
        truth: Workcell | None = None,
        patience: float | None = None,
    ) -> None:
        """`cell` is a setup, or a shipped one's name. Unless `started`, processes wait for `start`.

        `truth` is what the simulation really has, where that is not what the setup says.
        `patience` replaces the heartbeat's and the cameras' time-outs, for tests.
        """
        self._started, self._processes, self._model = started, processes, model
        self.patience, self._epoch, self._obstacles = patience, 0, tuple[SceneObject, ...]()
        self.items: tuple[Item, ...] = ()
        self.on_frame: list[Callable[[Frame], None]] = []  # get the frames that guard a live plan
        self.running: Plan | None = None
        self._adopt(cell if isinstance(cell, Setup) else Setup.shipped(cell), truth)
        self.control, self.sight, self.compute = self._control(), self._sight(), self._compute()

    @property
    def simulated(self) -> bool:
        return self.setup.simulated

    @property
    def epoch(self) -> int:
        """Grows whenever the arm moves, by command or by hand, or the table or the setup is set."""
        return self._epoch + (report.status.handled if (report := self.control.latest) else 0)

    def start(self) -> None:
        self._started = True
        for part in (self.control, self.sight, self.compute):
            if isinstance(part, ProcessControl | ProcessWorker):
                part.child.start()

    def close(self) -> None:
        """Hold the arm, then end everything."""
        for part in (self.control, self.sight, self.compute):
            part.close()

    def dead(self) -> list[str]:
        """The names of the processes that have died."""
        parts = {"control": self.control, "camera": self.sight, "compute": self.compute}
        return [name for name, part in parts.items() if not part.alive]

    def restart(self, job: Job, cameras: bool = False) -> None:
        """Replace the dead processes, and the `cameras`' one if it is to be. A new control process
        starts the simulation afresh, or connects to the real arm again, unarmed."""
        if not self.compute.alive:
            self.compute.close()
            self.compute = self._compute()
        if cameras or not self.sight.alive:
            old, self.sight = self.sight, self._sight()
            old.close()
            self.sight.call(job, Sight.stock, self.items)
        if not self.control.alive:
            self._epoch = self.epoch + 1
            ended, self.control = self.control, self._control()
            self.control.listeners = ended.listeners
            ended.close()
            if self.simulated:
                self.set_table(job, self.items)
            else:
                self.connect(job)

    def connect(self, job: Job) -> None:
        """Wait for the arm's first report, and take the limits that it gives. Nothing moves."""
        if (limits := self.report(job).limits) != self.setup.limits:
            self.configure(job, self.setup.changed(limits=limits))

    def configure(self, job: Job, setup: Setup, truth: Workcell | None = None) -> None:
        """Use another setup of the same arm. Every earlier scene and plan is void after this."""
        if setup.arm != self.setup.arm or setup.table != self.setup.table:
            raise InputError("Another arm needs a studio of its own.")
        report = self.control.wait(job, lambda report: not report.status.busy)
        self._adopt(setup.changed(limits=report.limits), truth or self._given_truth)
        self._epoch += 1
        whole = Job()  # The parts must not be left with different setups.
        self._tell(whole, UseCell(self.cell, self.truth))
        self.sight.call(whole, Sight.use, self.cell, self.truth)
        self.compute.replace(partial(Compute, self.cell, self._model))

    def set_table(self, job: Job, items: Sequence[Item]) -> None:
        """Start the simulation afresh, with the arm at home."""
        if not self.simulated:
            raise InputError("The arm is real, so objects have to be put on its table by hand.")
        self._epoch += 1
        self.items = tuple(items)
        self.guard((), None)
        ticket = self.control.send(SetTable(self.items))
        self.sight.call(Job(), Sight.stock, self.items)
        self.control.wait(job, lambda report: report.ticket >= ticket)
        self.pause(job, SETTLE)

    def report(self, job: Job) -> Report:
        return self.control.wait(job, lambda _: True)

    def pause(self, job: Job, seconds: float) -> None:
        end = self.report(job).status.time + seconds
        self.control.wait(job, lambda report: report.status.time >= end)

    def arm(self, job: Job) -> None:
        """Allow a live arm to move, at a tenth of full speed. It also recovers from a fault."""
        self.connect(job)
        if not (status := self._tell(job, Enable()).status).armed:
            raise DeviceError(status.fault or STOP_PRESSED)

    def torque_off(self, job: Job) -> None:
        """Disarm. An arm that would fall must be at its rest."""
        if (status := self._tell(job, Release()).status).armed:
            raise MotionError(status.problem or "The arm is still moving.")

    def resume(self, job: Job) -> None:
        """Clear the latch after a stop. Nothing moves."""
        self._tell(job, Resume())

    def guard(self, obstacles: Sequence[SceneObject], fixture: Fixture | str | None) -> None:
        """Say what to keep clear of, and the fixture or "table" that teleop may touch."""
        self._obstacles = tuple(obstacles)
        name = fixture.name if isinstance(fixture, Fixture) else fixture
        self.control.send(Guard(self._obstacles, name))

    def move(self, motion: Motion) -> int:
        """Send a motion without waiting for it."""
        self._epoch += 1
        return self.control.send(motion)

    def rehearsed(self, job: Job, plan: Plan, obstacles: Sequence[SceneObject]) -> Plan:
        """For a live arm, the plan once it has passed in PyBullet, or else `PlanError`."""
        if not self.cell.live or not plan.moves or plan.rehearsed:
            return plan
        return self.compute.call(job, rehearse, plan, self.report(job).status.width, obstacles)

    def check(self, job: Job, scene: Scene) -> None:
        """For a live arm, raise `MotionError` unless the cameras see the setup and this scene."""
        if self.cell.live:
            self.sight.call(job, Sight.check, self.report(job).snapshot, scene.frames)

    @contextmanager
    def planning(self, job: Job, scene: Scene) -> Iterator[None]:
        """If no plan is found in here, a bumped camera is named rather than what it made up.

        A plan that is found has its cameras checked when it is run.
        """
        try:
            yield
        except PlanError:
            self.check(job, scene)
            raise

    def run(
        self, job: Job, motion: Motion, expected: Expected | None = None, scene: Scene | None = None
    ) -> None:
        """Carry out a motion, or raise `MotionError` with the arm holding.

        A live arm's plan is rehearsed, its `scene` is checked, and the cameras watch its way.
        """
        if (status := self.report(job).status).busy:
            raise MotionError("The arm is still moving.")
        watch, stops = None, self.control.stops
        if isinstance(motion, Run) and motion.plan.moves and self.cell.live and status.armed:
            motion = Run(self.rehearsed(job, motion.plan, self._obstacles))
            if scene:
                self.check(job, scene)
            if self.cell.cameras:
                expected = (expected or Expected()).among(self._obstacles)
                watch = Watch(job, self.control, self.sight, motion.plan, expected, self._show)
            self.require_no_stop(stops)
        job.check()
        ticket, shown = self.move(motion), ("", 0.0)

        def ended(report: Report) -> bool:
            nonlocal shown
            status = report.status
            if report.ticket >= ticket and (status.step, round(status.progress, 2)) != shown:
                shown = status.step, round(status.progress, 2)
                job.report(shown[0])
                job.report(shown[1])
            if report.ticket >= ticket and status.busy and watch:
                watch.go_on(status)
            return report.ticket >= ticket and not status.busy

        self.running = motion.plan if isinstance(motion, Run) else None
        try:
            status = self.control.wait(job, ended).status
        except (CancelledError, KeyboardInterrupt):
            self.control.send(Halt())
            raise
        except MotionError:  # The watch has raised the alarm.
            self._tell(job, Halt())
            raise
        finally:
            self.running = None
        if status.problem in (STOP_PRESSED, SILENT, BLIND):
            raise StoppedError(status.problem)
        if status.problem:
            raise MotionError(status.problem)

    def is_current(self, scene: Scene) -> bool:
        """False once the arm has moved, or the table or setup has been set, since `scene`."""
        return scene.epoch == self.epoch

    def require_current(self, scene: Scene) -> None:
        if not self.is_current(scene):
            raise MotionError("The table may have changed since the last look. Look again.")

    def require_no_stop(self, stops: int) -> None:
        """End a job if Stop was pressed since `control.stops` was read, even if Resume followed."""
        if self.control.stops != stops:
            raise StoppedError(STOP_PRESSED)

    def _show(self, frame: Frame) -> None:
        for listener in tuple(self.on_frame):
            listener(frame)

    def _tell(self, job: Job, command: Command | UseCell) -> Report:
        ticket = self.control.send(command)
        return self.control.wait(job, lambda r: r.ticket >= ticket and not r.status.arming)

    def _adopt(self, setup: Setup, truth: Workcell | None) -> None:
        self.cell, self.setup, self._given_truth = setup.workcell(), setup, truth
        self.robot = load_robot(self.cell.robot)
        self.truth = truth or replace(
            self.cell, robot=Mount(self.cell.robot.description), cameras=()
        )

    def _control(self) -> ControlLink:
        if self._processes or not self.simulated:
            return ProcessControl(self.cell, self.truth, self.patience, self._started)
        return LocalControl(self.cell, self.truth)

    def _sight(self) -> Worker[Sight]:
        make = partial(Sight, self.cell, self.truth)
        if not self._processes:
            return LocalWorker(make)
        return ProcessWorker("camera", make, self._started, 2 if self.cell.live else 10)

    def _compute(self) -> Worker[Compute]:
        make = partial(Compute, self.cell, self._model)
        return (
            ProcessWorker("compute", make, self._started) if self._processes else LocalWorker(make)
        )
