"""Resamples demos and successful runs into the episodes of a LeRobot dataset."""

import re
from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from PIL import Image as Pillow

from studio.app.catalogue import Entry
from studio.app.filming import SIMULATED_CAMERAS
from studio.app.playback import Playback
from studio.app.ticks import Tick
from studio.control.commands import Grip
from studio.core.arrays import Array, Image
from studio.core.errors import InputError, StudioError
from studio.core.frame import Calibration
from studio.project.records import PoseRecord
from studio.sim.shape import Snapshot

if TYPE_CHECKING:
    from studio.project.lerobot import Columns

MOST_FPS, WIDTHS = 60, (64, 1920)
STALE = 0.5  # A real camera that gave no frame for this long spoils its episode.
_POSE_NAMES = ["x", "y", "z", "qx", "qy", "qz", "qw"]


@dataclass(frozen=True)
class Sampling:
    """With `cameras` None, those that most takes have. With none, the dataset has no videos."""

    fps: int = 10
    width: int = 320
    cameras: tuple[str, ...] | None = None

    def __post_init__(self) -> None:
        if not 1 <= self.fps <= MOST_FPS:
            raise InputError(f"A dataset can have 1 to {MOST_FPS} frames a second.")
        if self.width % 2 or not WIDTHS[0] <= self.width <= WIDTHS[1]:
            raise InputError(f"The width must be an even number from {WIDTHS[0]} to {WIDTHS[1]}.")


def _cameras(playback: Playback, every: bool) -> list[str]:
    """Those whose pictures the take can give: `every` one, or those that it gives by default."""
    names = [camera.name for camera in playback.cell.cameras]
    if playback.items:
        above = [playback.cell.overhead.name] if playback.cell.overhead else []
        return list(dict.fromkeys(names + above)) if every else names[:SIMULATED_CAMERAS]
    return [name for name in (playback.cameras if every else names) if name in playback.cameras]


def _rendered(
    playback: Playback, ticks: Sequence[Tick], cameras: Sequence[Calibration]
) -> Iterator[list[Image]]:
    """From the stored states, so that each picture is of exactly its frame's moment."""
    from studio.sim.cameras import Mirror

    with closing(Mirror(playback.cell)) as mirror:
        mirror.stock(playback.items)
        for tick in ticks:
            mirror.show(Snapshot(tick.time, tick.joints, tick.width, playback.poses(tick.time)))
            yield [mirror.render(camera.at(tick.hand)).colour for camera in cameras]


def _nearest(playback: Playback, camera: str, times: Array) -> tuple[list[int], float]:
    """For each time, the camera's nearest frame; and the farthest that any of those is off."""
    stamps = playback.stream.times(playback.cameras[camera])
    numbers = np.searchsorted((stamps[1:] + stamps[:-1]) / 2, times)
    return numbers.tolist(), float(np.abs(stamps[numbers] - times).max())


def _recorded(
    playback: Playback, times: Array, cameras: Sequence[Calibration]
) -> Iterator[list[Image]]:
    for numbers in zip(*(_nearest(playback, c.name, times)[0] for c in cameras), strict=True):
        yield [
            np.asarray(Pillow.fromarray(playback.picture(c.name, n)).resize((c.width, c.height)))
            for c, n in zip(cameras, numbers, strict=True)
        ]


def _columns(now: Sequence[Tick], then: Sequence[Tick], simulated: bool) -> "Columns":
    rows = {
        "observation.state": [(*tick.joints, tick.width) for tick in now],
        "action": [(*t.commanded, t.width if t.grip is Grip.OPEN else 0.0) for t in then],
        "hand_pose": [(*tick.hand.position, *tick.hand.quaternion_xyzw) for tick in now],
    }
    numbers = {key: np.array(values, np.float32) for key, values in rows.items()}
    return numbers | {"simulated": np.full(len(now), simulated)}


def _described(camera: Calibration) -> dict[str, Any]:
    return {
        "name": camera.name, "width": camera.width, "height": camera.height,
        "focal_px": camera.focal, "centre_px": camera.centre,
        "frame": "hand" if camera.on_wrist else "world",
        "pose": PoseRecord.of(camera.pose).model_dump(),
    }  # fmt: skip


class Episodes:
    """One dataset has one arm and one set of cameras. Takes that do not fit are `skipped`."""

    def __init__(self, entries: Sequence[Entry], sampling: Sampling) -> None:
        self._entries, self._sampling = entries, sampling
        self.skipped: dict[str, str] = {}

    def write(self, folder: Path) -> Generator[str | float, None, dict[str, Any]]:
        from studio.project.lerobot import Dataset

        usable, robot, joints, sizes = yield from self._survey()
        keys = list[str]()
        for name in sizes:
            key = "observation.images." + re.sub(r"\W+", "_", name, flags=re.ASCII).strip("_")
            keys.append(f"{key}_{len(keys)}" if key in keys or key.endswith(".") else key)
        state = [*(f"joint_{number + 1}" for number in range(joints)), "gripper"]
        names = {"observation.state": state, "action": state, "hand_pose": _POSE_NAMES}
        videos, notes = dict(zip(keys, sizes.values(), strict=True)), []
        with closing(Dataset(folder, self._sampling.fps, robot, names, videos)) as dataset:
            for number, entry in enumerate(usable):
                yield f"Episode {number + 1} of {len(usable)}"
                dataset.begin_episode()
                try:
                    with closing(Playback(entry.take)) as playback:
                        columns, pictures, note = self._sample(playback, sizes)
                        for index, shots in enumerate(pictures):
                            dataset.add_pictures(dict(zip(keys, shots, strict=True)))
                            if keys and index % 5 == 0:
                                yield (number + index / len(columns["action"])) / len(usable)
                except StudioError as error:
                    self.skipped[entry.id] = str(error)
                    continue
                note["cameras"] = dict(zip(keys, note["cameras"], strict=True))
                kind = "demo" if entry.result == "demo" else "run"
                notes.append(
                    {"episode_index": dataset.episodes, "id": entry.id, "kind": kind} | note
                )
                dataset.end_episode(entry.name, columns)
                yield (number + 1) / len(usable)
            self._require(notes)
            dataset.finish({"tabletop_studio": {"episodes": notes}})
            return {"episodes": dataset.episodes, "frames": dataset.frames, "videos": keys}

    def _require(self, usable: Sequence[object]) -> None:
        if not usable:
            why = " ".join(why for why, _ in Counter(self.skipped.values()).most_common(3))
            raise InputError(f"There is no demo or successful run to export. {why}".strip())

    def _survey(
        self,
    ) -> Generator[str, None, tuple[list[Entry], str, int, dict[str, tuple[int, int]]]]:
        """The takes that can be used, their arm and its joints, and each camera's size."""
        wanted, width = self._sampling.cameras, self._sampling.width
        kinds: dict[Entry, tuple[str, tuple[str, ...]]] = {}
        shapes: dict[tuple[str, tuple[str, ...]], tuple[int, dict[str, tuple[int, int]]]] = {}
        for number, entry in enumerate(self._entries):
            yield f"Reading take {number + 1} of {len(self._entries)}"
            try:
                if entry.result not in ("demo", "worked"):
                    raise InputError("Only demos and successful runs are exported.")
                with closing(Playback(entry.take)) as playback:
                    eyes = self._eyes(playback, wanted)
                    kinds[entry] = playback.robot.name, tuple(eye.name for eye in eyes)
                    sizes = {
                        e.name: (width, 2 * round(width * e.height / e.width / 2)) for e in eyes
                    }
                    shapes[kinds[entry]] = len(playback.robot.home), sizes
            except StudioError as error:
                self.skipped[entry.id] = str(error)
        self._require(list(kinds))
        ((robot, cameras), _), *_ = Counter(kinds.values()).most_common()
        for entry, (arm, eyes_of) in kinds.items():
            if (arm, eyes_of) != (robot, cameras):
                self.skipped[entry.id] = (
                    f"It was made with the {arm}, and most takes with the {robot}."
                    if arm != robot
                    else f"Most takes have other cameras: {', '.join(cameras)}."
                )
        return [e for e in kinds if e.id not in self.skipped], robot, *shapes[robot, cameras]

    def _eyes(self, playback: Playback, wanted: Sequence[str] | None) -> list[Calibration]:
        if playback.span[1] - playback.span[0] < 1 / self._sampling.fps:
            raise InputError("It holds no motion of the arm.")
        has = _cameras(playback, wanted is not None)
        if not has and wanted != ():
            raise InputError("It has no camera frames. Export without video to include it.")
        eyes = [playback.calibration(n) for n in (has if wanted is None else wanted) if n in has]
        if None in eyes or (wanted and len(eyes) < len(wanted)):
            raise InputError(f"It lacks one of the cameras. It has: {', '.join(has)}.")
        return list(filter(None, eyes))

    def _sample(
        self, playback: Playback, sizes: dict[str, tuple[int, int]]
    ) -> tuple["Columns", Iterator[list[Image]], dict[str, Any]]:
        (start, end), fps, take = playback.span, self._sampling.fps, playback.take
        times = start + np.arange(int((end - start) * fps + 1e-6) + 1) / fps
        # The last of them is there only for the action of the one before it.
        ticks, times = [playback.tick(time) for time in times.tolist()], times[:-1]
        eyes = [eye.resized(*sizes[eye.name]) for eye in self._eyes(playback, tuple(sizes))]
        pictures, offset = iter([list[Image]()] * len(times)), 0.0
        if eyes and playback.items:
            pictures = _rendered(playback, ticks[:-1], eyes)
        elif eyes:
            pictures = _recorded(playback, times, eyes)
            offset = max(_nearest(playback, eye.name, times)[1] for eye in eyes)
            if offset > STALE:
                raise InputError(f"A camera gave no frame within {offset:.1f} s. Trim that part.")
        note = {
            "origin": "simulated" if take.record.simulated else "real",
            "created": take.record.created.isoformat(),
            "label": take.review.label,
            "span_s": [start, end],
            "worst_frame_offset_s": round(offset, 4),
            "cameras": list(map(_described, eyes)),
        }
        return _columns(ticks[:-1], ticks[1:], take.record.simulated), pictures, note
