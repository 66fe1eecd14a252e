"""A stored demo or run, at any of its moments. Nothing is simulated: all comes from its files."""

import base64
import io
from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image as Pillow

from studio.app.carry import Carry
from studio.app.ticks import Tick, poses_of
from studio.app.worlds import read_world
from studio.core.arrays import Image
from studio.core.errors import ProjectError
from studio.core.frame import Calibration
from studio.core.pose import Pose
from studio.core.scene import Scene, SceneObject
from studio.core.workcell import workcell_robots
from studio.motion.robot import load_robot
from studio.project.damage import reading
from studio.project.folder import StoredDemo, StoredTake
from studio.project.records import PoseRecord
from studio.project.setup import Setup
from studio.project.stages import Stage, read_stages
from studio.project.stream_reader import Stream
from studio.project.streams import STREAMS
from studio.project.takes import SETUP

if TYPE_CHECKING:
    pass

SAMPLES = 1200  # of the arm, for plotting a whole take


@dataclass(frozen=True, eq=False)
class Instant:
    time: float
    tick: Tick | None  # None in a demo that was imported without its motion
    poses: tuple[Pose, ...]  # of the simulated objects
    stage: Stage
    motion: Pose  # of the stage's target since it was seen, as the hand carried it
    pictures: dict[str, Image]  # each camera's newest


def setup_of(take: StoredTake) -> Setup:
    """As it was then. A take that has none was made at its arm's shipped table."""
    if (path := take.folder / SETUP).exists():
        with reading(path):
            (setup := Setup.model_validate_json(path.read_bytes())).workcell()
        return setup
    tables = {load_robot(arm).name: name for name, arm in workcell_robots().items()}
    return Setup.shipped(tables.get(take.record.robot, "panda-table"))


class Playback:
    """Raises `ProjectError` for a damaged take, when it is opened or where the damage is read."""

    def __init__(self, take: StoredTake) -> None:
        self.take, self.cell = take, setup_of(take).workcell()
        self.robot, self.items = load_robot(self.cell.robot), read_world(take.folder)
        self.stages = read_stages(take.folder) or [self._only_stage()]
        self.stream = stream = Stream(take.folder / STREAMS)
        try:
            with stream.reading():
                notes = list(stream.messages("event"))
                self.events = [(time, str(note["text"])) for time, note in notes]
                # Where the cameras found the hand on the held object, and when.
                self.regrasps = [
                    (time, PoseRecord.model_validate(note["grasp"]).pose())
                    for time, note in notes
                    if "grasp" in note
                ]
                later = [time for time, note in notes if note.get("stage")]
                self.starts = [0.0, *later][: len(self.stages)]  # of each stage
                # By their names, with the most filmed first.
                topics = [topic for topic in stream.topics if topic.startswith("camera")]
                topics.sort(key=lambda topic: -len(stream.times(topic)))
                self.cameras = {
                    topic.partition("/")[2] or str(stream.read(topic, 0)["frame_id"]): topic
                    for topic in topics
                }
        except ProjectError:
            stream.close()
            raise
        self.ticks = len(stream.times("arm"))
        self.seconds = float(stream.times("arm")[-1]) if self.ticks else 0.0

    @property
    def span(self) -> tuple[float, float]:
        """What the trim keeps."""
        start, end = self.take.review.trim_s or (0.0, self.seconds)
        return min(start, self.seconds), min(end, self.seconds)

    def close(self) -> None:
        self.stream.close()

    def calibration(self, camera: str) -> Calibration | None:
        """A wrist camera's is in the hand frame."""
        known = filter(None, (*self.cell.cameras, self.cell.overhead))
        return next((each for each in known if each.name == camera), None)

    def tick(self, time: float) -> Tick:
        return self.numbered(self.stream.number_at("arm", time))

    def numbered(self, number: int) -> Tick:
        with self.stream.reading():
            tick = Tick.of(float(self.stream.times("arm")[number]), self.stream.read("arm", number))
            if tick.joints.shape != self.robot.home.shape:
                raise ValueError(f"its joints are not those of the {self.robot.name}")
            return tick

    def poses(self, time: float) -> tuple[Pose, ...]:
        if not len(self.stream.times("objects")):
            return tuple(item.pose for item in self.items)
        with self.stream.reading():
            return poses_of(self.stream.read("objects", self.stream.number_at("objects", time)))

    def jpeg(self, camera: str, number: int) -> bytes:
        with self.stream.reading():
            return base64.b64decode(self.stream.read(self.cameras[camera], number)["data"])

    def picture(self, camera: str, number: int) -> Image:
        content = io.BytesIO(self.jpeg(camera, number))
        with self.stream.reading(), Pillow.open(content, formats=["JPEG"]) as file:
            return np.asarray(file.convert("RGB"))

    def at(self, time: float, cameras: int = 2) -> Instant:
        index, tick = self._stage_at(time), self.tick(time) if self.ticks else None
        motion, (times, carries) = Pose(), self._carries[index]
        if tick and (number := bisect_right(times, tick.time)):
            carry = carries[number - 1]
            motion = (carry.after(tick) if carry.holding else carry).motion
        pictures = {
            name: self.picture(name, self.stream.number_at(topic, time))
            for name, topic in list(self.cameras.items())[:cameras]
        }
        return Instant(time, tick, self.poses(time), self.stages[index], motion, pictures)

    @cached_property
    def samples(self) -> dict[int, Tick]:
        """Evenly over the whole take, by their numbers."""
        numbers = np.linspace(0, self.ticks - 1, min(self.ticks, SAMPLES)).round().astype(int)
        return {number: self.numbered(number) for number in numbers.tolist()}

    @cached_property
    def _turning_points(self) -> list[Tick]:
        """The first tick, and those just before and after each change of the grip."""
        found = [self.numbered(0)] if self.ticks else []
        for (low, before), (high, after) in pairwise(self.samples.items()):
            while (grip := before.grip) is not after.grip:
                low += bisect_left(
                    range(low, high),
                    True,
                    key=lambda n: self.numbered(n).grip is not grip,
                )
                before = self.numbered(low)
                found += [self.numbered(low - 1), before]
        return found

    @cached_property
    def _carries(self) -> list[tuple[list[float], list[Carry]]]:
        """For each stage: when its target was grasped or let go, and its state from then on."""
        changes = [(list[float](), list[Carry]()) for _ in self.stages]
        for tick in self._turning_points:
            index = self._stage_at(tick.time)
            if target := self.stages[index].target:
                times, carries = changes[index]
                carries.append((carries[-1] if carries else Carry(target.points)).after(tick))
                times.append(tick.time)
        return changes

    def _stage_at(self, time: float) -> int:
        return max(bisect_right(self.starts, time) - 1, 0)

    def _only_stage(self) -> Stage:
        take = self.take
        target = SceneObject("object", take.demo.cloud) if isinstance(take, StoredDemo) else None
        return Stage(Scene(tuple(filter(None, [target])), (), True, epoch=-1), target)
