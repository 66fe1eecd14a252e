"""A project's sequences of pictures, its named preferences, and the operator's categories."""

import io
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image as Pillow

from studio.core.arrays import Array, Image
from studio.core.preference import Label
from studio.project.folder import Project
from studio.project.images import read_image
from studio.project.pictures import read_depth
from studio.project.records import LabelRecord, PreferenceRecord, SequenceRecord
from studio.project.store import Stored

Shot = tuple[Image, Array | None]  # colour, and depth in metres


@dataclass(frozen=True)
class Shelf:
    """All of it, as it is on the disk."""

    sequences: Sequence[Stored[SequenceRecord]] = ()
    preferences: Sequence[Stored[PreferenceRecord]] = ()
    labels: tuple[Label, ...] = ()

    @classmethod
    def of(cls, project: Project) -> "Shelf":
        return cls(
            project.items("sequence", SequenceRecord),
            project.items("preference", PreferenceRecord),
            read_labels(project),
        )


def read_labels(project: Project) -> tuple[Label, ...]:
    """The newest first."""
    return tuple(stored.record.label for stored in project.items("label", LabelRecord))


def _png(array: Image | Array) -> bytes:
    Pillow.fromarray(array).save(content := io.BytesIO(), "PNG", compress_level=1)
    return content.getvalue()


def save_sequence(
    project: Project, sequence_id: str, record: SequenceRecord, shots: Sequence[Shot]
) -> None:
    """Pictures never change, so only new ones are written."""
    folder, files = project.root / "sequences" / sequence_id, {}
    for name, (colour, depth) in zip(record.pictures, shots, strict=True):
        if not (folder / f"{name}.png").exists():
            if depth is not None:
                files[f"depth_{name}.png"] = _png(np.round(1000 * depth).astype(np.uint16))  # type: ignore[arg-type]
            files[f"{name}.png"] = _png(colour)
    project.put("sequence", sequence_id, record, files)


def load_shots(folder: Path, record: SequenceRecord) -> list[Shot]:
    shots = []
    for name in record.pictures:
        colour, depth = read_image(folder / f"{name}.png")[0], folder / f"depth_{name}.png"
        shots.append((colour, read_depth(depth, colour.shape) if depth.exists() else None))
    return shots
