"""Fine-tunes the descriptor field on a folder of meshes. Training goes on when this is closed."""

from contextlib import closing, suppress
from itertools import count
from pathlib import Path

import numpy as np
from PySide6.QtWidgets import QDialog, QFormLayout, QSpinBox, QWidget

from studio.app.field_training import SCRATCH, TUNING, Course, Skipped, Trainer
from studio.app.job import Job
from studio.app.parallel import Pool
from studio.app.workers import ProcessWorker
from studio.core.errors import InputError
from studio.core.paths import NDF_MODEL, USER
from studio.ndf.solution import TrainingReport
from studio.ui.desk import Desk
from studio.ui.dialogs import ask_path
from studio.ui.library import Library
from studio.ui.plots import Plot
from studio.ui.theme import Theme
from studio.ui.widgets import button, column, combo, configured, label, row

KIND = "train"


def _model_for(folder: Path) -> tuple[Path, Course | None]:
    """The file of this folder's unfinished training, with its course; or else a free name."""
    for number in count(1):
        name = f"{folder.name[:60]}{f'-{number}' * (number > 1)}.safetensors"
        if not (path := USER.user_data_path / "models" / name).exists():
            break
        with suppress(InputError):
            course = Course.stored_in(path)
            if course.meshes == folder and course.done < course.steps:
                return path, course
    return path, None


class TrainingDialog(QDialog):
    """Not modal, so that Stop stays within reach."""

    def __init__(self, parent: QWidget, desk: Desk, library: Library, theme: Theme) -> None:
        super().__init__(parent)
        self.setWindowTitle("Train on meshes")
        self.resize(600, 480)
        self._desk, self._library = desk, library
        self._folder: Path | None = None
        self.out: Path | None = None
        self.reports: list[TrainingReport] = []
        self._skipped: list[str] = []
        self._problem = ""
        self._chosen, self.status = label(wrap=True), label(role="muted", wrap=True)
        self._choose = button("Choose…", lambda: ask_path(self, "Meshes", "", self._set_folder))
        self.base = combo(
            "Start from", ["The shipped model: minutes", "Random weights: about an hour"]
        )
        self.steps = configured(QSpinBox(), minimum=1, maximum=10**6, value=TUNING[1])
        self.steps.setAccessibleName("Steps")
        self.steps.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
        self.loss = Plot(theme, "LOSS over steps", "The loss appears here while it trains.")
        self.error = Plot(theme, "HELD-OUT ERROR · mm", "And the error on unseen meshes.")
        self.go = button("Start", self._go, "primary")
        self.use = button("Use for this skill", lambda: library.use_model(self.out))
        form, chooser = QFormLayout(), row(self._chosen, self._choose)
        chooser.setStretch(0, 1)
        form.addRow("Meshes", chooser)
        form.addRow("Start from", self.base)
        form.addRow("Steps", self.steps)
        plots = row(self.loss, self.error, spacing=14)
        layout = column(form, plots, self.status, row(None, self.use, self.go), spacing=10)
        for box, index in ((layout, 1), (plots, 0), (plots, 1)):
            box.setStretch(index, 1)
        layout.setContentsMargins(14, 14, 14, 14)
        self.setLayout(layout)
        self.go.setMinimumWidth(120)
        self.base.activated.connect(lambda i: self.steps.setValue((TUNING, SCRATCH)[i][1]))
        for signal in (desk.jobs.changed, desk.jobs.progressed, library.changed):
            signal.connect(self._refresh)
        self._refresh()

    @property
    def _unfinished(self) -> bool:
        return bool(self.reports) and self.reports[-1].step < self.steps.value()

    def _set_folder(self, folder: Path) -> None:
        self._folder, self._problem, self._skipped = folder.resolve(), "", []
        self.out, course = _model_for(self._folder)
        self.reports = [TrainingReport(*each) for each in course.history] if course else []
        if course:
            self.base.setCurrentIndex(course.base is None)
            self.steps.setValue(course.steps)
        self._plot()

    def _go(self) -> None:
        if self._desk.jobs.busy(KIND):
            self._desk.jobs.cancel(KIND)
            return
        assert self._folder is not None
        self._set_folder(self._folder)
        out, stored = _model_for(self._folder)
        steps, scratch = self.steps.value(), bool(self.base.currentIndex())
        shapes = min((SCRATCH if scratch else TUNING)[0], max(steps // 2, 10))
        course = stored or Course(
            meshes=self._folder, base=None if scratch else NDF_MODEL, shapes=shapes, steps=steps
        )

        def work(job: Job) -> None:
            with closing(ProcessWorker("training", Trainer)) as trainer:
                # One core, so that the window and the arm keep the rest.
                trainer.call(job, Trainer.train, out, course, Pool(1))

        self._desk.jobs.start(KIND, "Training", work, partial=self._on_item, failed=self._failed)

    def _failed(self, reason: str) -> None:
        self._problem = reason
        if not self.isVisible():
            self._desk.notices.say(f"Training failed. {reason}")

    def _on_item(self, item: Skipped | TrainingReport) -> None:
        if isinstance(item, Skipped):
            self._skipped.append(item.reason)
        elif not self.reports or item.step > self.reports[-1].step:
            self.reports.append(item)
            self._plot()

    def _plot(self) -> None:
        table = np.array(self.reports).reshape(-1, 3)
        for plot, index, colour in ((self.loss, 1, "accent"), (self.error, 2, "good")):
            if len(table):
                plot.set_range((0, self.steps.value()), (0, 1.1 * float(table[:, index].max())))
                plot.plot(table[:, 0], table[:, index, None], [colour])
            else:
                plot.clear()
        self._refresh()

    def _refresh(self) -> None:
        running = self._desk.jobs.running.get(KIND)
        self._chosen.setText(str(self._folder or "A folder of OBJ, STL, PLY or GLB files"))
        self.go.setText("Pause" if running else "Resume" if self._unfinished else "Start")
        self.go.setEnabled(self._folder is not None)
        self.go.setToolTip("" if self._folder else "Choose a folder first.")
        self._choose.setEnabled(not running)
        for setting in (self.base, self.steps):
            setting.setEnabled(not running and not self._unfinished)
        usable = len(self.reports) > 1 and self._library.skill is not None
        self.use.setEnabled(usable)
        self.use.setToolTip("" if usable else "This needs a skill, and some steps of training.")
        lines = [self._problem or (running.detail if running else "")]
        if self.reports and not self._problem and lines[0] in ("", "Training"):
            first, last = self.reports[0], self.reports[-1]
            lines = [
                f"Step {last.step} of {self.steps.value()}. The held-out error went from "
                f"{first.error_mm:.2f} to {last.error_mm:.2f} mm.",
                f"Saved in {self.out}",
            ]
        if self._skipped:
            lines += [f"{len(self._skipped)} skipped:", *self._skipped[:3]]
        self.status.setText("\n".join(lines) or "No labels are needed. Meshes may have holes.")
