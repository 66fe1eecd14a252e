"""One take as it is recorded: every tick, event, frame and stage goes to its `Recording`."""

import io
import threading
from collections.abc import Callable
from functools import partial
from typing import Any

from PIL import Image as Pillow

from studio.app.messages import Report
from studio.app.ticks import arm_fields, object_fields
from studio.control.commands import Status
from studio.control.events import events
from studio.core.arrays import Image
from studio.core.frame import Frame
from studio.core.pose import Pose
from studio.project.recording import Recording
from studio.project.stages import Stage, stage_files
from studio.project.stream_reader import Stream
from studio.project.takes import RunRecord

JPEG_QUALITY = 85
MOST_HOURS = 2  # so that a take that was forgotten cannot fill the disk


def _frame_fields(name: str, colour: Image) -> dict[str, Any]:
    Pillow.fromarray(colour).save(jpeg := io.BytesIO(), "JPEG", quality=JPEG_QUALITY)
    return {"frame_id": name, "format": "jpeg", "data": jpeg.getvalue()}


class Tape:
    """Nothing here waits for the disk, or encodes: the recording's own thread does that."""

    def __init__(self, recording: Recording, record: RunRecord) -> None:
        self.recording, self.record = recording, record
        self.began: float | None = None  # by the arm's clock
        self.seconds = 0.0
        self.moved = False
        self.followers: list[Callable[[Report], None]] = []
        self._stages, self._beginning = 0, "Began"
        self._last: Status | None = None
        self._objects: object = None  # as last written
        self._lock = threading.Lock()

    def continue_from(self, stream: Stream) -> None:
        """Begin with a copy of an earlier take. Call it before the first report."""
        for topic in stream.topics:
            for time, fields in stream.messages(topic):
                self.recording.add(topic, time, partial(dict, fields))
                self.seconds = max(self.seconds, time)
                if self.recording.crowded:
                    self.recording.flush()
        self.seconds, self._beginning = self.seconds + 0.001, "Took over"

    def on_report(self, report: Report) -> None:
        status = report.status
        with self._lock:
            if self.began is None:
                self.began = status.time - self.seconds
            was, self.seconds = self.seconds, status.time - self.began
            if was <= 3600 * MOST_HOURS < self.seconds:
                self.note(f"Nothing is recorded past {MOST_HOURS} hours")
                self.recording.cut()
            self.recording.add("arm", self.seconds, partial(arm_fields, status))
            if report.poses:
                self.recording.add("objects", self.seconds, partial(self._if_moved, report.poses))
            for text in events(self._last, status) if self._last else ():
                self.note(text)
            self._last, self.moved = status, self.moved or status.busy
        for follow in self.followers:
            follow(report)

    def on_frame(self, frame: Frame, still: bool = False) -> None:
        """A `still` was taken earlier, of a table that has not changed since."""
        if still or (self.began is not None and frame.time >= self.began):
            time = self.seconds if still or self.began is None else frame.time - self.began
            name = frame.calibration.name
            self.recording.add(f"camera/{name}", time, partial(_frame_fields, name, frame.colour))

    def note(self, text: str, **more: object) -> None:
        self.recording.add("event", self.seconds, lambda: {"text": text, **more})

    def add_stage(self, stage: Stage) -> None:
        number, self._stages = self._stages, self._stages + 1
        self.recording.put(partial(stage_files, number, stage))
        self.note(f"Move {number + 1}" if number else self._beginning, stage=number)
        for frame in stage.scene.frames:
            self.on_frame(frame, still=True)

    def revise_stage(self, stage: Stage) -> None:
        self.recording.put(partial(stage_files, self._stages - 1, stage))
        self.note("Planned again")

    def _if_moved(self, poses: tuple[Pose, ...]) -> dict[str, Any] | None:
        fields, before = object_fields(poses), self._objects
        self._objects = fields
        return None if fields == before else fields
