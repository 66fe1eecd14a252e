"""The Teach workspace's panels: teleop controls, the demo list, and the take's plot."""

import numpy as np
from PySide6.QtCore import QSize, Qt, QTimer
from PySide6.QtGui import QColor, QIcon
from PySide6.QtWidgets import QListWidget, QListWidgetItem, QSizePolicy, QWidget

from studio.project.folder import IN_USE, StoredDemo
from studio.ui.actions import Actions, unless
from studio.ui.audit import Audit
from studio.ui.desk import Desk
from studio.ui.inspector import Workspace
from studio.ui.keyboard import key_legend
from studio.ui.library import Library
from studio.ui.panes import Panes
from studio.ui.plots import Plot
from studio.ui.teaching import STEPS, Teaching
from studio.ui.teleop import Teleop
from studio.ui.theme import Theme
from studio.ui.widgets import action_button, column, configured, label, panel, row

PLOT_MS = 250


class DemoList(QWidget):
    """The chosen skill's demos, as thumbnails."""

    def __init__(self, library: Library, audit: Audit, theme: Theme) -> None:
        super().__init__()
        self._library, self._audit, self._theme = library, audit, theme
        self._shown: list[StoredDemo] = []
        self.list = configured(
            QListWidget(), iconSize=QSize(88, 88), viewMode=QListWidget.ViewMode.IconMode
        )
        self.list.setAccessibleName("Demos")
        self.list.setGridSize(QSize(100, 116))
        self.list.setUniformItemSizes(True)
        self.list.setWrapping(False)
        self.list.setMovement(QListWidget.Movement.Static)
        self.list.setHorizontalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self._empty = label(
            "No demos yet. Grasp the object, place it, and press Enter.", "muted", True
        )
        self._empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.verdict = label(role="muted")
        self.verdict.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        heading = row(label("DEMOS", "heading"), self.verdict, spacing=12)
        heading.setStretch(1, 1)
        layout = column(heading, spacing=2)
        layout.addWidget(self.list, 1)
        layout.addWidget(self._empty, 1)
        self.setLayout(layout)
        library.changed.connect(self._fill)
        audit.changed.connect(lambda: self._annotate(-IN_USE))
        theme.changed.connect(lambda: self._annotate())
        bar = self.list.horizontalScrollBar()
        bar.rangeChanged.connect(lambda _, end: bar.setValue(end))  # The newest stays in view.

    @property
    def selected(self) -> StoredDemo | None:
        rows = [index.row() for index in self.list.selectedIndexes()]
        return self._shown[rows[0]] if rows and rows[0] < len(self._shown) else None

    def _fill(self) -> None:
        skill = self._library.skill
        shown, before = list(skill.stored) if skill else [], self._shown
        owners = [owner.id for owner, _ in [*self._library.takes.demos.values()]]
        saving = owners.count(skill.id) if skill else 0
        self._shown = shown
        # Hundreds of items are slow to make, so those at the start that are the same stay.
        pairs = enumerate(zip(shown, before, strict=False))
        same = next(
            (n for n, (a, b) in pairs if a.folder != b.folder), min(len(shown), len(before))
        )
        if same == len(shown) == len(before) and self.list.count() == same + saving and same:
            return
        self.list.model().removeRows(same, self.list.count() - same)
        for stored in shown[same:]:
            QListWidgetItem(QIcon(str(stored.thumbnail)), "", self.list)
        self._annotate()
        for _ in range(saving):
            QListWidgetItem(self._theme.icon("content-save-outline", "muted"), "Saving…", self.list)
        self.list.setVisible(self.list.count() > 0)
        self._empty.setVisible(self.list.count() == 0)

    def _annotate(self, first: int = 0) -> None:
        """Give each demo its leave-one-out error, as far as those are known."""
        unused = max(len(self._shown) - IN_USE, 0)
        errors = dict(enumerate(self._audit.errors, start=unused))
        odd = (unused + np.flatnonzero(self._audit.flagged)).tolist()
        for index, stored in list(enumerate(self._shown))[first:]:
            record, item = stored.record, self.list.item(index)
            text: str = "not in use" if index < unused else record.source
            when = f"{record.created.astimezone():%Y-%m-%d %H:%M}"
            tip = f"{when}, {record.source}, {record.seconds:.0f} s"
            if index in errors:
                text = f"{1000 * errors[index].worst:.0f} mm{' !' * (index in odd)}"
                for role, (distance, angle) in errors[index].misses.items():
                    tip += (
                        f"\nThe other demos put its {role} {1000 * distance:.0f} mm "
                        f"and {np.degrees(angle):.0f}° away."
                    )
            item.setText(f"{index + 1} · {text}")
            item.setToolTip(tip)
            item.setForeground(QColor(self._theme["bad" if index in odd else "text"]))
        names = ", ".join(str(index + 1) for index in odd)
        self.verdict.setText(
            f"Disagrees with the rest: demo {names}" if odd
            else "mm: each one's error, when solved from the others" if errors else ""
        )  # fmt: skip
        self.verdict.setStyleSheet(f"color: {self._theme['bad' if odd else 'muted']};")


class TakePlot(Plot):
    """The hand's place and the fingers' width over the last seconds of the take."""

    def __init__(self, theme: Theme, teaching: Teaching) -> None:
        legend = [("x", "x"), ("y", "y"), ("z", "z"), ("fingers", "warn")]
        super().__init__(theme, "HAND · mm, by the second", "Move the arm to start a take.", legend)
        self._teaching, self._plotted = teaching, False
        self._timer = QTimer(self, interval=PLOT_MS)
        self._timer.timeout.connect(self._refresh)
        self._timer.start()

    def _refresh(self) -> None:
        take = self._teaching.take
        if take and len(take.recent) > 1:
            recent = list(take.recent)[::-10][::-1]
            times = np.array([status.time for status in recent]) - take.began
            values = 1000 * np.array([(*status.hand.position, status.width) for status in recent])
            self.plot(times, values, ["x", "y", "z", "warn"])
        elif self._plotted:
            self.clear()
        self._plotted = take is not None


def teach_workspace(
    desk: Desk,
    library: Library,
    teaching: Teaching,
    teleop: Teleop,
    panes: Panes,
    actions: Actions,
    theme: Theme,
) -> Workspace:
    audit = Audit(desk, library)
    demos = DemoList(library, audit, theme)

    elsewhere = actions.needs("Teach")
    without_take = unless(lambda: teaching.take, "No take is being recorded.")
    without_demo = actions.needs("Teach", unless(lambda: demos.selected, "Select a demo first."))

    def delete() -> None:
        if demos.selected:
            library.delete(demos.selected)

    def activate(active: bool) -> None:
        teleop.activate(active)
        audit.activate(active)
        panes.use_tool(teleop.gizmo if active else None)

    add = actions.add
    add("Teach", "Start or keep a take", teaching.advance, "Return Enter", hindrance=elsewhere)
    again = add("Teach", "Re-record", teaching.rerecord, "R", hindrance=without_take)
    discard = add(
        "Teach", "Discard the take", teaching.discard, "Backspace", hindrance=without_take
    )
    remove = add("Teach", "Delete the selected demo", delete, "Del", hindrance=without_demo)
    actions.menus["Teach"].addSeparator()
    grip = add("Teach", "Close or open the fingers\tSpace", teleop.toggle_grip, hindrance=elsewhere)
    half = add(
        "Teach", "Open half-way only", teleop.set_narrow, "G", hindrance=elsewhere, toggle=True
    )
    fine = add(
        "Teach",
        "Fine steps: 1 mm and 1°, not 10 mm and 5°",
        teleop.set_fine,
        "F",
        hindrance=elsewhere,
        toggle=True,
    )
    tool = add(
        "Teach",
        "Move in the tool frame",
        teleop.set_tool_frame,
        "T",
        hindrance=elsewhere,
        toggle=True,
    )
    recording = panes.badge("● RECORDING")
    desk.changed.connect(lambda: recording.setVisible(teaching.take is not None))
    demos.list.itemSelectionChanged.connect(actions.refresh)
    demos.list.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
    demos.list.addAction(remove)
    details = column(
        row(action_button(again, "Re-record"), action_button(discard, "Discard")),
        label("DRIVE THE ARM", "heading"),
        key_legend(),
        row(action_button(grip, "Grip  (Space)"), action_button(half, "Half open")),
        row(action_button(fine, "Fine steps"), action_button(tool, "Tool frame")),
        label(
            "Or drag the arrows and rings on the hand. The line under it shows where it would "
            "come down, and Alt+4 adds views from above and the side.",
            "muted",
            True,
        ),
        None,
        spacing=8,
    )
    timeline = row(demos, TakePlot(theme, teaching), spacing=16)
    timeline.setStretch(0, 3)
    timeline.setStretch(1, 2)
    return Workspace(
        "Teach",
        "hand-back-right-outline",
        STEPS,
        teaching.next,
        activate,
        panel(details),
        panel(timeline, 12),
    )
