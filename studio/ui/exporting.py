"""Exports from the window. Each runs in a low-priority process, while the work goes on."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from PySide6.QtWidgets import QCheckBox, QSpinBox, QWidget

from studio.app.catalogue import Entry
from studio.app.episodes import MOST_FPS, WIDTHS, Sampling
from studio.app.exporter import Exporter, Progress
from studio.app.job import Job
from studio.app.workers import ProcessWorker
from studio.core.errors import CancelledError, WorkerError
from studio.project.folder import Skill
from studio.project.skill_file import SUFFIX
from studio.ui.desk import Desk
from studio.ui.dialogs import FormDialog, ask_path, ask_target
from studio.ui.library import Library
from studio.ui.notices import Notice, Tone
from studio.ui.widgets import configured, label

_TAKES = {"mcap": "The take, for Foxglove (*.mcap)", "ply": "Its cloud (*.ply)"}
_SKILLS = f"Skills (*{SUFFIX})"


def _stem(name: str) -> str:
    """A name from the user is never a path."""
    return re.sub(r"[^\w-]+", "-", name).strip("-")[:60] or "export"


def _summary(target: Path, result: dict[str, Any]) -> tuple[str, Tone]:
    count, skipped = result.get("episodes"), result.get("skipped", ())
    what = f" {count} episode{'s' * (count != 1)}" if count else ""
    reasons = Counter(each["reason"] for each in skipped).most_common(3)
    lines = [f"Exported{what} to {target}.", *(f"{n} left out: {why}" for why, n in reasons)]
    return "\n".join(lines), "warn" if skipped else "good"


class DatasetDialog(FormDialog):
    def __init__(
        self, parent: QWidget, demos: int, runs: int, use: Callable[[Sampling], object]
    ) -> None:
        usual = Sampling()
        self.fps = configured(QSpinBox(), minimum=1, maximum=MOST_FPS, value=usual.fps)
        self.pixels = configured(QSpinBox(), minimum=WIDTHS[0], maximum=WIDTHS[1], singleStep=32)
        self.pixels.setValue(usual.width)
        self.video = configured(QCheckBox("With the cameras' videos"), checked=True)
        self.video.toggled.connect(self.pixels.setEnabled)
        rows = {
            "Demos": label(str(demos)),
            "Successful runs": label(str(runs)),
            "Frames a second": self.fps,
            "": self.video,
            "Their width in pixels": self.pixels,
        }

        def accept() -> None:
            cameras = None if self.video.isChecked() else ()
            use(Sampling(self.fps.value(), self.pixels.value(), cameras))

        super().__init__(parent, "Export a LeRobot dataset", rows, accept)


class Exporting:
    def __init__(self, window: QWidget, desk: Desk, library: Library) -> None:
        self._window, self._desk, self._library = window, desk, library

    def take(self, entry: Entry) -> None:
        def use(target: Path) -> None:
            method = Exporter.ply if target.suffix.lower() == ".ply" else Exporter.mcap
            self._start(target, method, entry.id, target)

        ask_target(self._window, "Export the take", f"{_stem(entry.name)}-{entry.id}", _TAKES, use)

    def dataset(self, entries: Sequence[Entry]) -> None:
        counts = Counter(entry.result for entry in entries)
        ids = [entry.id for entry in entries if entry.result in ("demo", "worked")]

        def ask(sampling: Sampling) -> None:
            ask_target(
                self._window, "Name the dataset's new folder", "dataset", {"": "A new folder (*)"},
                lambda target: self._start(target, Exporter.lerobot, ids, target, sampling),
            )  # fmt: skip

        DatasetDialog(self._window, counts["demo"], counts["worked"], ask).show()

    def skill(self, skill: Skill) -> None:
        def use(target: Path) -> None:
            spares = self._desk.studio.setup.fixtures
            self._start(target, Exporter.skill, skill.record.name, target, spares)

        name = _stem(skill.record.name)
        ask_target(self._window, "Export the skill", name, {SUFFIX[1:]: _SKILLS}, use)

    def import_skill(self) -> None:
        ask_path(self._window, "Import a skill", _SKILLS, self._library.import_skill)

    def _start(self, target: Path, method: Callable[..., Progress], *arguments: object) -> None:
        desk, project, library = self._desk, self._library.project, self._library
        if project is None:
            return

        def say(text: str, tone: Tone) -> None:
            dismiss = Notice(text, tone, "Dismiss", lambda: desk.notices.set("export", None))
            desk.notices.set("export", dismiss)

        def work(job: Job) -> dict[str, Any]:
            library.writer.settle()  # The export reads the disk, so the last edits must be there.
            worker = ProcessWorker("export", Exporter)
            try:
                return worker.call(job, method, project.root, *arguments)
            except CancelledError:
                with suppress(WorkerError):  # Its answer comes once it has cleared up.
                    worker.call(Job(), Exporter.ready)
                desk.jobs.post(lambda: say("The export was cancelled, and left nothing.", "info"))
                raise
            finally:
                worker.close()

        desk.notices.set("export", None)
        desk.jobs.start(
            f"export {target}", "Exporting", work, lambda result: say(*_summary(target, result)),
            failed=lambda problem: say(problem, "bad"),
        )  # fmt: skip
