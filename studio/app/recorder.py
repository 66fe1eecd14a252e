"""Records every execution into the open project, whichever job asks for it."""

import hashlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from studio.app.filming import Filming
from studio.app.tape import Tape
from studio.app.worlds import world_files
from studio.core.errors import CancelledError, ProjectError, StoppedError, StudioError
from studio.core.scene import Scene
from studio.core.seeds import SEEDS
from studio.project.folder import Project
from studio.project.recording import Recording
from studio.project.records import as_json
from studio.project.stages import Stage
from studio.project.stream_reader import Stream
from studio.project.takes import RUN, SETUP, Outcome, Purpose, RunRecord, StoredRun

if TYPE_CHECKING:
    from studio.app.station import Station

Save = Callable[[], StoredRun]


@lru_cache(16)
def _digest(path: Path, _changed: int) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def identities(models: Iterable[Path]) -> dict[str, str]:
    """Each model file's name and SHA-256. One that is missing was not used."""
    return {path.name: _digest(path, path.stat().st_mtime_ns) for path in models if path.is_file()}


@dataclass(eq=False)
class Running:
    """A run that is not over yet. `details` are fields of its record."""

    details: dict[str, Any]
    tape: Tape | None = None  # from its first stage on
    ending: tuple[Outcome, str] | None = None
    stored: StoredRun | None = None  # once it is over and saved

    def conclude(self, outcome: Outcome, message: str, after: Scene | None = None) -> None:
        self.ending = outcome, message
        if after and self.tape:
            for frame in after.frames:
                self.tape.on_frame(frame, still=True)


class Recorder:
    """One take at a time: a demo, or else a run. Without a `project`, runs are not recorded."""

    def __init__(self, studio: "Station") -> None:
        self._studio = studio
        self.project: Project | None = None
        self.tape: Tape | None = None
        self.standing: tuple[str, int] | None = None  # the last run's id, and the epoch at its end
        # Carries out a run's saving. The window's own keeps one that failed, to try again.
        self.keep: Callable[[Save], StoredRun | None] = lambda save: save()
        self.last: Running | None = None  # the one that ended most recently
        self._running: Running | None = None
        self._filming: Filming | None = None

    def begin(self, job: Purpose, earlier: Stream | None = None, **details: Any) -> Tape:
        """Record from the next tick on, after a copy of an `earlier` take."""
        studio, report = self._studio, self._studio.control.latest
        details["seeds"] = SEEDS | details.get("seeds", {})
        record = RunRecord(job=job, robot=studio.robot.name, simulated=studio.simulated, **details)
        setup, items, poses = studio.setup, studio.items, report.poses if report else ()

        def files() -> dict[str, bytes]:
            return {RUN: as_json(record), SETUP: as_json(setup)} | world_files(items, poses)

        tape = Tape(self.project.record(files) if self.project else Recording(None, files), record)
        if earlier:
            tape.continue_from(earlier)
        self.tape = tape
        if self.project:
            self._filming = Filming(studio, tape)
        studio.control.listeners.append(tape.on_report)
        return tape

    def end(self) -> None:
        """Never waits. The take stays where a crash would leave it, until it is saved."""
        if tape := self.tape:
            self.tape = None
            self._studio.control.listeners.remove(tape.on_report)
            tape.recording.end()
            if self._filming:
                self._filming.end()

    def close(self) -> None:
        tape = self.tape
        self.end()
        if tape:
            tape.recording.wait()
        if self._filming:
            self._filming.join()

    def stage(self, stage: Stage, revised: bool = False) -> None:
        """Add what is about to be executed to the run. The first one begins its recording."""
        if (running := self._running) and self.project and running.tape is self.tape:
            running.tape = running.tape or self.begin(**running.details)
            (running.tape.revise_stage if revised else running.tape.add_stage)(stage)

    @contextmanager
    def run(self, job: Purpose, models: Iterable[Path] = (), **details: Any) -> Iterator[Running]:
        """All that is executed in here is one run, however it ends. An inner one joins it."""
        if self._running:
            yield self._running
            return
        self._running = running = Running({"job": job, "models": identities(models), **details})
        stops = self._studio.control.stops
        try:
            yield running
        except BaseException as error:
            ours = isinstance(error, StudioError)
            if not isinstance(error, Exception) or isinstance(error, CancelledError):
                running.ending = "stopped", "It was cancelled."
            else:
                held = isinstance(error, StoppedError) or self._studio.control.stops != stops
                running.ending = (
                    "stopped" if held else "failed",
                    str(error) if ours else repr(error),
                )
            if running.tape and not running.tape.moved:  # It was refused: there is nothing to see.
                self.abandon(running.tape.recording)
                running.tape = None
            raise
        finally:
            self._running, self.last = None, running
            self._finish(running)

    def abandon(self, recording: Recording) -> None:
        """End the take, and leave nothing of it."""
        self.end()
        if self.project:
            self.project.abandon(recording)

    def _finish(self, running: Running) -> None:
        running.ending = running.ending or ("unseen", "It ran to its end, and was not checked.")
        if (tape := running.tape) is None or (project := self.project) is None:
            return
        outcome, message = running.ending
        tape.note(message)
        self.end()
        changes = {"seconds": tape.seconds, "outcome": outcome, "message": message}
        record = tape.record.model_copy(update=changes)

        def save() -> StoredRun:
            try:
                return project.add_run(tape.recording, record)
            except ProjectError as error:
                raise ProjectError(f"The run is not saved. {error}") from error

        if tape.recording.folder:
            self.standing = tape.recording.folder.name, self._studio.epoch
        running.stored = self.keep(save)
