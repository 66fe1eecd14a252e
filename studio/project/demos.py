"""A stored demo. Its cloud is read when first used, so that a large project opens at once."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from pathlib import Path
from typing import IO, Any
from zipfile import ZipFile
from zlib import crc32

import numpy as np

from studio.core.arrays import Array
from studio.core.demo import Demo
from studio.core.errors import ProjectError
from studio.project.arrays import pack, unpack
from studio.project.damage import DAMAGE, cause_of
from studio.project.recording import Recording
from studio.project.records import DemoRecord, as_json
from studio.project.takes import UNREVIEWED, Review, read_review

DEMO, CLOUD, THUMBNAIL = "demo.json", "cloud.npz", "thumbnail.png"


@dataclass(frozen=True, eq=False)
class StoredDemo:
    """`record` is as recorded. `demo` has the poses that the review has corrected."""

    folder: Path
    record: DemoRecord
    demo: Demo
    review: Review = UNREVIEWED

    @property
    def thumbnail(self) -> Path:
        return self.folder / THUMBNAIL


@dataclass(frozen=True, eq=False)
class DemoFiles:
    """Everything that a new demo's folder will hold."""

    record: DemoRecord
    cloud: Array
    thumbnail: bytes
    streams: bytes | Recording

    def contents(self) -> dict[str, bytes]:
        """All but the streams. The record comes last."""
        cloud = pack({"points": self.cloud.astype(np.float32)})
        return {CLOUD: cloud, THUMBNAIL: self.thumbnail, DEMO: as_json(self.record)}


def read_points(file: Path | IO[bytes]) -> Array:
    points: Array = unpack(file)["points"].astype(np.float64)
    if points.ndim != 2 or points.shape[1] != 3 or not len(points):
        raise ValueError(f"{CLOUD} does not hold N×3 points")
    return points


class _UnreadDemo(Demo):
    """Has no `cloud` until that is asked for. Another process gets a plain `Demo`."""

    def __getattr__(self, name: str) -> Array:
        if name != "cloud":
            raise AttributeError(name)
        cloud: Array = vars(self).setdefault("cloud", vars(self)["read"]())
        return cloud

    def __reduce__(self) -> tuple[Any, ...]:
        return Demo, tuple(getattr(self, field.name) for field in fields(self))


def read_demo(folder: Path, note_damage: Callable[[Path, str], None]) -> StoredDemo:
    """Raises one of `DAMAGE`. Damage deep in the cloud is noted, and raised, when that is read."""

    def read_cloud() -> Array:
        try:
            return read_points(folder / CLOUD)
        except DAMAGE as error:
            note_damage(folder, cause_of(error))
            raise ProjectError(f"{folder / CLOUD} is damaged: {cause_of(error)}.") from error

    record = DemoRecord.model_validate_json((folder / DEMO).read_bytes())
    with ZipFile(folder / CLOUD) as archive:
        archive.getinfo("points.npy")
    review, demo_id = read_review(folder), folder.name
    if review.grasp or review.anchor:  # Encoded skills are remembered by their demos' ids.
        demo_id += f"+{crc32(review.model_dump_json(include={'grasp', 'anchor'}).encode()):08x}"
    poses = (review.grasp or record.grasp).pose(), (review.anchor or record.anchor).pose()
    demo = _UnreadDemo(demo_id, np.zeros(0), *poses, record.width_m)
    del vars(demo)["cloud"]
    vars(demo)["read"] = read_cloud
    return StoredDemo(folder, record, demo, review)
