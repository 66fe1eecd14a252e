"""The hand-eye calibration of one camera, from its first sighting to the hover test."""

from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime

import numpy as np

from studio.app import setup_compute
from studio.app.job import Job
from studio.app.studio import Studio
from studio.control.commands import Reach
from studio.core.arrays import Array, unit
from studio.core.board import SQUARE, SQUARES, HandEye, Sighting
from studio.core.errors import InputError, MotionError
from studio.core.hardware import SIMULATOR
from studio.core.pose import Pose
from studio.core.workcell import simulated_cameras
from studio.project.setup import CalibrationRecord, Setup

POSES = 16
TURN, SHIFT = np.radians(22), 0.065  # the latter as a share of the workspace's length
PITCH, ROLL = np.radians([30, 26])  # for a wrist camera on five joints
STEADY = 0.3
HOVER = 0.02


def _down(studio: Studio, point: Array) -> Pose:
    """The hand at a point, turned as it is at home, where it points straight down."""
    return Pose.from_axes(point, studio.robot.hand(studio.robot.home).rotation[:, 0], (0, 0, -1))


def hover(job: Job, studio: Studio, point: Array) -> None:
    """Put the fingertips just over a point that a camera saw, for the operator to judge."""
    studio.go(job, "Hover", _down(studio, point + np.array([0, 0, HOVER])))


class Calibrator:
    """A fixed camera needs the board in the hand, and a wrist camera needs it on the table."""

    def __init__(self, studio: Studio, camera: str, square: float = SQUARE) -> None:
        self._studio, self.square = studio, square
        self.camera = next(each for each in studio.setup.cameras if each.name == camera)
        self.sightings: list[Sighting] = []
        self._start: Pose | None = None

    def begin(self, job: Job) -> None:
        """For a simulated camera, put the board up. Nothing moves."""
        if self.camera.device.driver != SIMULATOR:
            return
        cell, width = self._studio.cell, SQUARES[0] * self.square
        true = simulated_cameras(cell.name) | {c.name: c for c in self._studio.truth.cameras}
        eye, middle = true[self.camera.device.address], np.r_[cell.work_area.mean(axis=0), 0]
        if eye.on_wrist:
            board = Pose.from_axes(middle + np.array([0, 0, 0.001]), (0, -1, 0), (0, 0, -1))
            self._start = _down(
                self._studio,
                middle
                - _down(self._studio, 0 * middle).apply(eye.pose.position)
                + (0, 0, 2 * width),
            )
        else:
            middle[2] = 0.5 * cell.clear_height + 0.02
            outward = unit((eye.pose.position - middle) * (1, 1, 0) + (0.1, 0, 0))
            self._start = _down(self._studio, middle - 0.6 * width * outward)
            centre = middle + 0.3 * width * outward
            facing = Pose.from_axes(centre, eye.pose.rotation[:, 0], centre - eye.pose.position)
            board = self._start.inverse() @ facing
        self._studio.sight.call(job, setup_compute.show_board, board, not eye.on_wrist, self.square)

    def end(self, job: Job) -> None:
        self._studio.sight.call(job, setup_compute.hide_board)

    def capture(self, job: Job) -> Sighting:
        """Raises `InputError` if the board is not seen well, or the arm is not still."""
        studio, before = self._studio, self._studio.report(job)
        seen = studio.sight.call(job, setup_compute.sight_board, before.snapshot, self.camera.name)
        if (
            before.status.busy
            or np.abs(studio.report(job).status.joints - before.status.joints).max() > 0.004
        ):
            raise InputError("The arm moved during the picture. Let it come to rest first.")
        self.sightings.append(seen)
        return seen

    def sweep(self, job: Job) -> None:
        """Turn and shift the hand round where it is, by teleop, and capture at each pose."""
        studio, stops = self._studio, self._studio.control.stops
        if self._start:
            studio.go(job, "Show the board", self._start)
        first = self.capture(job).hand
        for number in range(POSES - 1):
            job.report(number / POSES)
            for share in (1.0, 0.6):  # If the board is out of sight, it tries nearer the start.
                self._reach(job, self._pose(first, number, share), stops)
                with suppress(InputError):
                    job.report(self.capture(job.quietly()))
                    break
        self._reach(job, first, stops)

    def solve(self, job: Job) -> HandEye:
        arguments = self.sightings, self.camera.on_wrist, self.square
        return self._studio.sight.call(job, setup_compute.calibrate, *arguments)

    def applied(self, found: HandEye) -> Setup:
        """The studio's setup, with this calibration in it."""
        setup = self._studio.setup
        parent = Pose.of(setup.fingertip) if self.camera.on_wrist else setup.base.pose().inverse()
        record = CalibrationRecord.of(
            replace(found.camera, pose=parent @ found.camera.pose),
            date=datetime.now(UTC),
            residual_mm=round(1000 * float(np.sqrt(np.square(found.residuals).mean())), 2),
        )
        return setup.with_camera(self.camera.name, calibration=record)

    def _reach(self, job: Job, pose: Pose, stops: int) -> None:
        """As far towards it as the arm can go, which serves as well."""
        studio = self._studio
        studio.require_no_stop(stops)
        try:
            studio.run(job.quietly(), Reach(pose))
        except MotionError:
            if (status := studio.report(job).status).stopped or not status.armed:
                raise
        studio.pause(job, STEADY)

    def _pose(self, first: Pose, index: int, share: float) -> Pose:
        """A wrist camera turns about the table under it, to keep the board in view."""
        reach = SHIFT * float(np.ptp(self._studio.cell.workspace[:, 0]))
        pivot = Pose.of(first.position * (1, 1, not self.camera.on_wrist))
        a, b = 2 * np.pi * index / (POSES - 1), 4 * np.pi * index / (POSES - 1)
        turn = Pose.turn(share * TURN * np.array([np.cos(a), np.sin(a), 1.3 * np.sin(b + 1)]))
        shift = reach * np.array([np.cos(b), np.sin(b), 0.4 + 0.6 * np.cos(1.5 * b)])
        if self.camera.on_wrist:
            shift *= (0.8, 0.8, 1)
        if self.camera.on_wrist and len(self._studio.robot.home) < 6:
            # It cannot tilt sideways, so it tilts fully within its own plane, and then rolls.
            across = unit(np.cross((0, 0, 1), first.position - self._studio.robot.base.position))
            tilt = Pose.turn(share * PITCH * np.cbrt(np.sin(a + 0.3)) * across)
            turn = tilt @ Pose.turn((0, 0, share * ROLL * np.sin(1.5 * b + 1)))
        return Pose.of(share * shift) @ pivot @ turn @ pivot.inverse() @ first
