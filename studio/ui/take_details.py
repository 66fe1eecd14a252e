"""The selected take in the inspector: what lies behind it, and the operator's say about it."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QLineEdit, QListWidget, QListWidgetItem, QSizePolicy, QWidget

from studio.app.catalogue import Entry
from studio.project.folder import StoredDemo
from studio.project.records import MAX_NAME
from studio.project.takes import MAX_NOTE, Mark
from studio.ui.actions import Actions
from studio.ui.reviewing import Reviewing
from studio.ui.theme import Theme
from studio.ui.widgets import action_button, column, configured, label, leave_on_enter, panel, row


def _facts(entry: Entry) -> str:
    take, record = entry.take, entry.take.record
    lines = [
        f"{record.created.astimezone():%Y-%m-%d %H:%M:%S} · {entry.id}",
        f"{entry.origin.capitalize()} {record.robot} · {record.seconds:.1f} s",
    ]
    if isinstance(take, StoredDemo):
        lines[1] += f" · {take.record.source}"
        return "\n".join(lines + [f"Corrects the run {record.corrects}"] * bool(record.corrects))
    run = take.record
    behind = [f"{len(run.demos)} demo{'s' * (len(run.demos) != 1)}"] * bool(run.demos)
    behind += [] if run.confidence is None else [f"confidence {run.confidence:.0%}"]
    behind += [f"{name.partition('.')[0]} {digest[:7]}" for name, digest in run.models.items()]
    return "\n".join(filter(None, [*lines, " · ".join(behind)]))


def _field(hint: str, most: int) -> QLineEdit:
    field = QLineEdit(placeholderText=hint, maxLength=most)
    field.setAccessibleName(hint.partition(":")[0])
    leave_on_enter(field)
    return field


class TakeDetails(QWidget):
    def __init__(self, reviewing: Reviewing, actions: Actions, theme: Theme) -> None:
        super().__init__()
        self._reviewing, self._theme = reviewing, theme
        self._typed_for: Entry | None = None
        self._listed: object = None
        self._moments: list[tuple[float, str, Mark | None]] = []
        self.title, self.facts = label(role="title", wrap=True), label(role="muted", wrap=True)
        self.message = label(wrap=True)
        self.facts.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.label, self.note = _field("Label", MAX_NAME), _field("Note", MAX_NOTE)
        self.mark = _field("Mark this moment: type, then Enter", MAX_NOTE)
        self.moments = configured(QListWidget(), uniformItemSizes=True, minimumHeight=44)
        self.moments.setAccessibleName("Events and marks")
        self.moments.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.moments.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.moments.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        for text in (self.title, self.facts, self.message):  # A long word must not widen the dock.
            text.setMinimumWidth(1)

        def buttons(*pairs: str, heading: str = "") -> QWidget:
            """Each button's text, and then its action's name."""
            named = zip(pairs[::2], pairs[1::2], strict=True)
            made = row(*(action_button(actions[name], text, False) for text, name in named))
            return panel(column(*[label(heading, "heading")] * bool(heading), made, spacing=3))

        self._for_runs = buttons(
            "It worked", "It worked", "It failed", "It failed", heading="YOUR VERDICT"
        )
        self._amends = buttons("Solve again", "Solve again", "Take over", "Take over by teleop")
        self._for_demos = buttons(
            "Grasp", "Move the grasp", "Placement", "Move the placement",
            "Reset", "Reset the poses",
            heading="CORRECT BY DRAGGING IN 3D",
        )  # fmt: skip
        self._present = buttons("Export…", "Export the take…", "Delete", "Delete the takes")
        self._deleted = buttons("Restore", "Restore the takes")
        names = row(self.label, self.note)
        names.setStretch(0, 2)
        names.setStretch(1, 3)
        self._edits = panel(column(names, self.mark))
        layout = column(
            self.title, self.facts, self.message, self._for_runs, self._amends, self._for_demos,
            self._edits,
        )  # fmt: skip
        layout.addWidget(self.moments, 100)
        layout.addStretch(1)
        layout.addLayout(column(self._present, self._deleted))
        self.setLayout(layout)
        self.label.editingFinished.connect(self.commit)
        self.note.editingFinished.connect(self.commit)
        self.mark.returnPressed.connect(self._add_mark)
        self.moments.itemPressed.connect(self._seek)
        self.moments.currentRowChanged.connect(self._seek)
        reviewing.changed.connect(self._refresh)
        theme.changed.connect(self._list_moments)

    @property
    def selected_mark(self) -> Mark | None:
        number = self.moments.currentRow()
        return self._moments[number][2] if 0 <= number < len(self._moments) else None

    def commit(self) -> None:
        """What was typed goes to the take that it was typed for, whichever is selected by now."""
        for name, field in (("label", self.label), ("note", self.note)):
            if field.isModified() and self._typed_for:
                field.setModified(False)
                self._reviewing.edit(name, self._typed_for, **{name: field.text()})

    def _add_mark(self) -> None:
        self._reviewing.mark(self.mark.text())
        self.mark.clear()

    def _seek(self) -> None:
        if 0 <= (number := self.moments.currentRow()) < len(self._moments):
            self._reviewing.seek(self._moments[number][0])

    def _refresh(self) -> None:
        reviewing, entry, count = (
            self._reviewing,
            self._reviewing.entry,
            len(self._reviewing.selection),
        )
        if self._typed_for and (not entry or entry.home != self._typed_for.home):
            self.commit()
        self._typed_for, review = entry, reviewing.review
        for field, text in ((self.label, review.label), (self.note, review.note)):
            if not field.isModified() and field.text() != text:
                field.setText(text)
                field.setCursorPosition(0)
        take = entry.take if entry else None
        run = None if isinstance(take, StoredDemo) else take
        editable, deleted = bool(entry and not entry.deleted), reviewing.filter.deleted
        self.title.setText(
            f"{'Run' if run else 'Demo'}: {entry.name}" if entry else f"{count} takes" * bool(count)
        )
        hint = "Each demo and each run is a take. Select one to replay, judge, trim or export it."
        self.facts.setText(_facts(entry) if entry else hint * (not count))
        said = run and (run.record.message or "It was interrupted, and recovered.")
        yours = f" Your verdict: it {review.verdict}." if review.verdict else ""
        self.message.setText(f"{said}{yours}" if said else "")
        shown: dict[QWidget, object] = {
            self.message: said, self._for_runs: editable and run, self._edits: editable,
            self._amends: editable and run and run.record.job == "solve", self.moments: entry,
            self._for_demos: editable and not run, self._present: count and not deleted,
            self._deleted: count and deleted,
        }  # fmt: skip
        for widget, visible in shown.items():
            widget.setVisible(bool(visible))
        if (listed := (reviewing.playback, review.marks)) != self._listed:
            self._listed = listed
            self._list_moments()

    def _list_moments(self) -> None:
        playback, marks = self._reviewing.playback, self._reviewing.review.marks
        self.moments.clear()
        self._moments = [(mark.time_s, mark.text, mark) for mark in marks]
        self._moments += [(*event, None) for event in playback.events] if playback else []
        self._moments.sort(key=lambda moment: moment[0])
        for time, text, mark in self._moments:
            item = QListWidgetItem(f"{time:.1f} s   {'◆ ' * bool(mark)}{text}", self.moments)
            item.setForeground(QColor(self._theme["warn" if mark else "muted"]))
