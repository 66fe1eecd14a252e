"""The compute service's share of tidying. Each function is called like one of its methods.

The window imports this module only to name them, so the heavy imports are inside.
"""

from collections.abc import Generator, Sequence
from functools import cache
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

from studio.app.compute import Compute
from studio.core.arrays import Array
from studio.core.fingers import Fingers
from studio.core.paths import DETECTOR_MODEL, LAYOUT_MODEL
from studio.core.piece import Piece, Tabletop
from studio.core.scene import Scene
from studio.knolling.controller import Controller
from studio.knolling.moves import Action, Outcome
from studio.knolling.wishes import Layout, Wishes, check_count

if TYPE_CHECKING:
    from studio.knolling.network import LayoutModel
    from studio.perception.detector import Detector


@cache
def detector() -> "Detector":
    from studio.perception.detector import Detector

    return Detector(DETECTOR_MODEL)


@cache
def layout_model() -> "LayoutModel":
    """On the CPU always: its steps are too small to gain from a GPU."""
    from studio.knolling.network import LayoutModel
    from studio.learning.weights import load_weights

    return load_weights(LayoutModel(), LAYOUT_MODEL, "layout model", "train layout")


def fingers(compute: Compute) -> Generator[str, None, Fingers]:
    from studio.motion.hulls import measure_fingers

    yield "Measuring the gripper"
    return measure_fingers(compute.robot)


def survey(
    compute: Compute, scene: Scene, known: Sequence[Piece], joints: Array, width: float, lumps: bool
) -> Generator[str, None, Tabletop]:
    yield "Finding objects"
    compute.use_torch()
    from studio.motion.hulls import arm_solids
    from studio.perception.lumps import as_lumps
    from studio.perception.survey import Survey

    (frame,), arm = scene.frames, arm_solids(compute.robot, joints, width)
    look = Survey(frame, compute.cell)
    if lumps:
        return as_lumps(look.table((), (), arm, scene), compute.cell.mat, known)
    return look.table(detector().guess(look.seamed()), known, arm, scene)


def read_file(compute: Compute, path: Path, width: float) -> Generator[str, None, Tabletop]:
    """A list of sizes, or a photo that spans `width` of the table."""
    from studio.project.images import read_image
    from studio.project.sizes import SUFFIXES, read_sizes

    yield f"Reading {path.name}"
    if path.suffix.lower() in SUFFIXES:
        pieces = tuple(piece for _, piece in read_sizes(path))
        check_count(len(pieces))
        return Tabletop(pieces, compute.cell.mat.size)
    image = read_image(path)[0]
    yield "Finding objects"
    compute.use_torch()
    from studio.perception.survey import read_photo

    return read_photo(image, detector().detect(image), width / image.shape[1])


def lay_out(
    compute: Compute, table: Tabletop, wishes: Wishes
) -> Generator[str, None, list[Layout]]:
    yield "Laying out"
    compute.use_torch()
    from studio.knolling.layout import lay_out

    return lay_out(layout_model(), table, wishes)


def forecast(_: Compute, job: Controller, table: Tabletop) -> Generator[str, None, Outcome]:
    return (yield from job.forecast(table))


def option(
    _: Compute, job: Controller, table: Tabletop, doubt: float, rank: int
) -> Generator[str, None, Action | None]:
    """The controller's best move but `rank`."""
    yield "Choosing a move"
    return next(islice(job.options(table, doubt), rank, None), None)
