"""Makes a demo of a take, whoever drives the arm."""

import io
from collections import deque
from dataclasses import replace
from typing import Literal

import numpy as np
from PIL import Image as Pillow

from studio.app.carry import Carry
from studio.app.messages import Report
from studio.app.ticks import Tick
from studio.control.commands import Status
from studio.core.arrays import Array, Image
from studio.core.errors import InputError
from studio.core.frame import Calibration
from studio.core.pose import Pose
from studio.core.scene import Scene, SceneObject
from studio.core.site import Site, find_site
from studio.core.workcell import Fixture
from studio.project.folder import DemoFiles
from studio.project.recording import Recording
from studio.project.records import DemoRecord, PoseRecord, SiteRecord
from studio.project.takes import RunRecord

WAY_IN = 0.05  # how far back along the hand's path the approach is taken from
THUMBNAIL = 128
RECENT = 2400  # statuses kept for plotting: 20 s

View = tuple[Calibration, Image]  # The picture may be smaller than the camera's own.


def thumbnail(points: Array, views: list[View]) -> bytes:
    """The object, from the camera that sees it widest."""
    picture = Pillow.new("RGB", (THUMBNAIL, THUMBNAIL), "grey")
    if seen := [(eye.project(points) * im.shape[1] / eye.width, im) for eye, im in views]:
        pixels, colour = max(seen, key=lambda view: np.ptp(view[0][:, 0]) / np.ptp(view[0][:, 1]))
        low, high = pixels.min(axis=0), pixels.max(axis=0)
        (x, y), half = (low + high) / 2, 0.65 * (high - low).max()
        crop = Pillow.fromarray(colour).crop((x - half, y - half, x + half, y + half))
        picture = crop.resize(picture.size, Pillow.Resampling.LANCZOS)
    picture.save(content := io.BytesIO(), "PNG")
    return content.getvalue()


class Take:
    """Follows the object from the arm's states alone: live ones, or stored ones."""

    def __init__(self, scene: Scene, target: SceneObject, fixture: Fixture) -> None:
        self.scene, self.target, self.fixture = scene, target, fixture
        self.head: RunRecord | None = None  # what was known when its recording began
        self.recording: Recording | None = None
        self.views: list[View] = [(frame.calibration, frame.colour) for frame in scene.frames]
        self.carry = Carry(target.points)
        self.recent = deque[Status](maxlen=RECENT)
        self.began = self.seconds = 0.0  # by the arm's clock
        self._trail = deque[Array](maxlen=RECENT)  # of the hand
        self._site: Site | None = None
        self._found: Pose | None = None

    @property
    def missing(self) -> str:
        """What stands between this take and a demo; empty when it can be kept."""
        if self.carry.slipped:
            return "The object slipped, so its place is no longer known. Re-record."
        if self.carry.grasp is None:
            return "Grasp the object first."
        if not self.carry.release:
            return f"Bring the object to the {self.fixture.name}, and let go of it there."
        if not self._site:
            return (
                f"It was let go away from the {self.fixture.name}. "
                "Grasp it again, or if it fell, re-record."
            )
        return ""

    def points(self) -> Array:
        """Where the object's points are now."""
        return self.carry.motion.apply(self.target.points)

    def on_report(self, report: Report) -> None:
        if not self.recent:
            self.began = report.status.time - self.seconds
        self.recent.append(report.status)
        self.follow(report.status, report.status.time - self.began)

    def follow(self, state: Status | Tick, seconds: float) -> None:
        self.seconds, carry = seconds, self.carry.after(state)
        self._trail.append(here := state.hand.position)
        if carry.release and self.carry.holding:
            ways = (earlier - here for earlier in reversed(self._trail))
            way_in = next((way for way in ways if np.linalg.norm(way) > WAY_IN), np.zeros(3))
            self._site = find_site(self.fixture, self.points(), way_in)
        if (found := self._found) and carry.holding:
            carry = replace(carry, grasp=found).after(state)
        self.carry, self._found = carry, None if found else self._found

    def correct(self, grasp: Pose) -> None:
        """The cameras have found the hand at `grasp` on the held object. From any thread."""
        self._found = grasp

    def files(self, source: Literal["teleop", "scripted"]) -> DemoFiles:
        """The finished demo."""
        carry, head = self.carry, self.head
        if (
            self.missing
            or head is None
            or carry.grasp is None
            or carry.release is None
            or not self._site
        ):
            raise InputError(self.missing)
        record = DemoRecord(
            created=head.created,
            source=source,
            robot=head.robot,
            simulated=head.simulated,
            seconds=self.seconds,
            grasp=PoseRecord.of(carry.grasp),
            anchor=PoseRecord.of(carry.motion.inverse() @ self._site.on(self.fixture).anchor),
            release=PoseRecord.of(carry.release),
            width_m=carry.width,
            site=SiteRecord.of(self._site),
            corrects=head.corrects,
        )
        picture = thumbnail(self.target.points, self.views)
        return DemoFiles(record, self.target.points, picture, self.recording or b"")
