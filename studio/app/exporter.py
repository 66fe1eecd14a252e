"""The export service. The window runs it in a low-priority process of its own.

It opens the project for reading only, and its outputs appear whole or not at all.
"""

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from studio.app.catalogue import Entry, entries, find
from studio.app.episodes import Episodes, Sampling
from studio.app.playback import Playback
from studio.app.skill_exchange import skill_package
from studio.core.errors import InputError
from studio.core.files import making, replacing, write_atomically, writing
from studio.project.folder import Project
from studio.project.setup import FixtureRecord
from studio.project.skill_file import SUFFIX, skill_bytes

Progress = Generator[str | float, None, dict[str, Any]]


@contextmanager
def _writing(root: Path, target: Path) -> Iterator[None]:
    if target.resolve().is_relative_to(root.resolve()):
        raise InputError(f"{target} is inside the project. Export to another folder.")
    with writing(target):
        yield


def _entry(root: Path, take_id: str) -> Entry:
    return find(entries(Project(root)), take_id)


class Exporter:
    """Each method is a generator: it streams progress, and can be dropped between yields."""

    def lerobot(self, root: Path, ids: Sequence[str], target: Path, sampling: Sampling) -> Progress:
        """The episodes come oldest first."""
        wanted = set(ids)
        chosen = [e for e in entries(Project(root))[::-1] if e.id in wanted and not e.deleted]
        episodes = Episodes(chosen, sampling)
        with _writing(root, target):
            if target.exists() and (not target.is_dir() or any(target.iterdir())):
                raise InputError(f"{target} exists already. Name a new or an empty folder.")
            with making(target.resolve()) as folder:
                figures = yield from episodes.write(folder)
        skipped = [{"id": take, "reason": why} for take, why in episodes.skipped.items()]
        return {"dataset": str(target), **figures, "skipped": skipped}

    def mcap(self, root: Path, take_id: str, target: Path) -> Progress:
        from studio.app.foxglove_file import write_foxglove

        yield "Writing the take"
        entry = _entry(root, take_id)
        with (
            closing(Playback(entry.take)) as take,
            _writing(root, target),
            replacing(target) as file,
        ):
            yield from write_foxglove(take, file)
        return {"id": entry.id, "file": str(target)}

    def ply(self, root: Path, take_id: str, target: Path) -> Progress:
        """The object of a take with one move; else all that the cameras first saw."""
        import trimesh

        yield "Writing the cloud"
        entry = _entry(root, take_id)
        with closing(Playback(entry.take)) as playback:
            first, *later = playback.stages
        objects = (first.target,) if first.target and not later else first.scene.objects
        if not objects:
            raise InputError("That take has no cloud.")
        points = np.vstack([each.points for each in objects])
        with _writing(root, target):
            write_atomically(target, trimesh.exchange.ply.export_ply(trimesh.PointCloud(points)))
        return {"id": entry.id, "file": str(target), "points": len(points)}

    def skill(
        self, root: Path, name: str, target: Path, spares: Sequence[FixtureRecord] = ()
    ) -> Progress:
        yield "Packing the skill"
        if target.suffix.lower() != SUFFIX:
            raise InputError(f"The name of a skill file must end in {SUFFIX}.")
        package = skill_package(Project(root).skill(name), spares)
        with _writing(root, target):
            write_atomically(target, skill_bytes(package))
        return {"skill": package.about.skill.name, "file": str(target), "demos": len(package.demos)}

    def ready(self) -> Generator[str, None, None]:
        """Returns once the call before it has ended, and has cleared up after itself."""
        yield "Ready"

    def close(self) -> None:
        """It holds nothing between calls."""
