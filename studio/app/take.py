"""Records one demonstration, whoever drives the arm."""

import io
import threading
from collections import deque
from datetime import UTC, datetime
from typing import Literal

import numpy as np
from PIL import Image

from studio.app.messages import Report
from studio.control.commands import Grip, Status
from studio.core.arrays import Array
from studio.core.errors import InputError
from studio.core.frame import Frame
from studio.core.pose import Pose
from studio.core.scene import Scene, SceneObject
from studio.core.site import Site, find_site
from studio.core.workcell import Fixture
from studio.project.folder import DemoFiles
from studio.project.records import DemoRecord, PoseRecord, SiteRecord
from studio.project.streams import StreamWriter

MAX_SECONDS = 30 * 60
NEAR_OBJECT = 0.04  # A grasp farther than this from the object's points caught something else.
WAY_IN = 0.05  # how far back along the hand's path the approach is taken from
THUMBNAIL = 128
RECENT = 2400  # statuses kept for plotting: 20 s


def _encoded(image: Image.Image, kind: str) -> bytes:
    image.save(buffer := io.BytesIO(), kind)
    return buffer.getvalue()


class Take:
    """Follows the object through every grasp and release, from the arm's reports."""

    def __init__(self, scene: Scene, target: SceneObject, fixture: Fixture, robot: str) -> None:
        self.scene, self.target, self.fixture, self._robot = scene, target, fixture, robot
        self.recent = deque[Status](maxlen=RECENT)
        self.began = self.seconds = 0.0  # by the arm's clock
        self.grasp: Pose | None = None  # the last successful one, in the cloud's frame
        self.holding = False
        self.motion = Pose()  # of the object, since its cloud was taken
        self.spoiled = ""  # why the take cannot be used, whatever happens next
        self._release: Pose | None = None
        self._site: Site | None = None
        self._width = 0.0
        self._streams, self._lock = StreamWriter(), threading.Lock()
        self._created = datetime.now(UTC)

    @property
    def missing(self) -> str:
        """What stands between this take and a demo; empty when it can be kept."""
        if self.spoiled:
            return self.spoiled
        if self.grasp is None:
            return "Grasp the object first."
        if not self._site:
            return f"Bring the object to the {self.fixture.name}, and let go of it there."
        return ""

    def points(self) -> Array:
        """Where the object's points are now."""
        return self.motion.apply(self.target.points)

    def on_report(self, report: Report) -> None:
        status = report.status
        if self.seconds > MAX_SECONDS:
            if not self._site:
                self.spoiled = f"A take can last {MAX_SECONDS // 60} minutes. Re-record."
            return
        self._record(status)
        holding = status.grip is Grip.HOLDING
        if holding and not self.holding:
            grasp = self.motion.inverse() @ status.hand
            if np.linalg.norm(self.target.points - grasp.position, axis=1).min() > NEAR_OBJECT:
                return
            self.grasp, self._width, self._site = grasp, status.width, None
        if holding and self.grasp:
            self.motion = status.hand @ self.grasp.inverse()
        elif self.holding and status.grip is Grip.LOST:
            self.spoiled = "The object slipped, so its place is no longer known. Re-record."
        elif self.holding:
            self._release = status.hand
            ways = (
                earlier.hand.position - status.hand.position for earlier in reversed(self.recent)
            )
            way_in = next((way for way in ways if np.linalg.norm(way) > WAY_IN), np.zeros(3))
            self._site = find_site(self.fixture, self.points(), way_in)
        self.holding = holding

    def correct(self, grasp: Pose) -> None:
        """The cameras have found the hand at `grasp` on the object that it holds."""
        if self.holding:
            self.grasp = grasp

    def on_frame(self, frame: Frame) -> None:
        if self.recent and self.seconds <= MAX_SECONDS:
            jpeg = _encoded(Image.fromarray(frame.colour), "JPEG")
            fields = {"frame_id": frame.calibration.name, "format": "jpeg", "data": jpeg}
            with self._lock:
                self._streams.add("camera", frame.time - self.began, fields)

    def files(self, source: Literal["teleop", "scripted"]) -> DemoFiles:
        """The finished demo. Nothing more is recorded after this."""
        if self.missing or self.grasp is None or self._release is None or self._site is None:
            raise InputError(self.missing)
        record = DemoRecord(
            created=self._created,
            source=source,
            robot=self._robot,
            simulated=True,
            seconds=self.seconds,
            grasp=PoseRecord.of(self.grasp),
            anchor=PoseRecord.of(self.motion.inverse() @ self._site.on(self.fixture).anchor),
            release=PoseRecord.of(self._release),
            width_m=self._width,
            site=SiteRecord.of(self._site),
        )
        return DemoFiles(record, self.target.points, self._thumbnail(), self._streams.finish())

    def _thumbnail(self) -> bytes:
        """The object, from the camera that sees it widest."""
        views = [
            (frame.calibration.project(self.target.points), frame) for frame in self.scene.frames
        ]
        pixels, frame = max(views, key=lambda view: np.ptp(view[0][:, 0]) / np.ptp(view[0][:, 1]))
        low, high = pixels.min(axis=0), pixels.max(axis=0)
        (x, y), half = (low + high) / 2, 0.65 * (high - low).max()
        crop = Image.fromarray(frame.colour).crop((x - half, y - half, x + half, y + half))
        return _encoded(crop.resize((THUMBNAIL, THUMBNAIL), Image.Resampling.LANCZOS), "PNG")

    def _record(self, status: Status) -> None:
        if not self.recent:
            self.began = status.time
        self.seconds = status.time - self.began
        self.recent.append(status)
        arrays = {
            "joints": status.joints,
            "commanded": status.commanded,
            "hand_position": status.hand.position,
            "hand_quaternion_xyzw": status.hand.quaternion_xyzw,
        }
        fields = {name: values.round(5).tolist() for name, values in arrays.items()}
        grip = {"width": round(status.width, 5), "grip": status.grip.value}
        with self._lock:
            self._streams.add("arm", self.seconds, fields | grip)
