"""The compute service's share of inferring a preference, and the language model's service.

The window imports this module only to name the functions, so the heavy imports are inside.
"""

from collections.abc import Generator, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from studio.app.compute import Compute
from studio.app.tidy_compute import layout_model
from studio.core.piece import Tabletop
from studio.core.preference import Corrections, Label, Preference
from studio.knolling.wishes import Layout
from studio.vpi.endpoint import Endpoint
from studio.vpi.reading import Picture, Reading, Seen

if TYPE_CHECKING:
    from studio.vpi.covr import Chain
    from studio.vpi.reasoner import Reasoner


@cache
def _reasoner() -> "Reasoner":
    from studio.vpi.reasoner import Reasoner

    return Reasoner()


def read(
    _: Compute, pictures: Sequence[Picture], corrections: Corrections, labels: Sequence[Label]
) -> Generator[str, None, Reading]:
    return (yield from _reasoner().read(pictures, corrections, labels))


def see(_: Compute, pictures: Sequence[Picture]) -> Generator[str, None, Seen]:
    return (yield from _reasoner().see(pictures))


def open_folder(_: Compute, folder: Path) -> Generator[str, None, list[Picture]]:
    from studio.project.pictures import read_pictures

    yield f"Reading {folder.name}"
    pictures = [Picture(*each) for each in read_pictures(folder)[0]]
    yield from _reasoner().see(pictures)
    return pictures


def arrange(
    compute: Compute, table: Tabletop, seen: Seen, preference: Preference, gap: float
) -> Generator[str, None, Layout]:
    yield "Laying out"
    compute.use_torch()
    from studio.app.arranging import arrange

    return arrange(layout_model(), table, seen, preference, gap)


class Language:
    """Its calls can take minutes, so it gets a process of its own."""

    def __init__(self) -> None:
        self._chains: dict[Endpoint, Chain] = {}

    def read(
        self,
        endpoint: Endpoint,
        pictures: Sequence[Picture],
        seen: Seen,
        corrections: Corrections,
        labels: Sequence[Label],
    ) -> Generator[str, None, Reading]:
        yield "Preparing the pictures"
        from studio.vpi.covr import Chain
        from studio.vpi.language import Model

        chain = self._chains.setdefault(endpoint, Chain(Model(endpoint)))
        return (yield from chain.read(pictures, seen, corrections, labels))

    def close(self) -> None:
        self._chains.clear()
