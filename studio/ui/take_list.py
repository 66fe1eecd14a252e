"""The list of demos and runs, with its filters and the success rates under it."""

from typing import Any

from PySide6.QtCore import (
    QAbstractTableModel,
    QItemSelection,
    QItemSelectionModel,
    QModelIndex,
    QPersistentModelIndex,
    Qt,
)
from PySide6.QtGui import QColor
from PySide6.QtWidgets import (
    QHeaderView,
    QLineEdit,
    QTableView,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from studio.app.catalogue import Entry, Rate, rates
from studio.ui.actions import Actions
from studio.ui.library import Library
from studio.ui.reviewing import Reviewing
from studio.ui.theme import Theme
from studio.ui.widgets import action_button, column, combo, configured, label, row

COLOURS = {"demo": "accent", "worked": "good", "failed": "bad"}  # The rest are warnings.
_COLUMNS = {"When": 98, "Skill or job": 0, "Result": 86, "Arm": 42, "Label": 68}  # and widths
_KINDS: dict[str, dict[str, Any]] = {
    "All takes": {},
    "Demos": {"results": ("demo",)},
    "Runs": {"results": ("worked", "failed", "unseen", "stopped", "interrupted")},
    "Worked": {"results": ("worked",)},
    "Failed": {"results": ("failed",)},
    "No verdict": {"results": ("unseen", "stopped", "interrupted")},
    "Deleted": {"deleted": True},
}
_ORIGINS = {"Any arm": None, "Real": "real", "Simulated": "simulated"}
Index = QModelIndex | QPersistentModelIndex


class _Rows(QAbstractTableModel):
    def __init__(self, parent: QWidget, theme: Theme) -> None:
        super().__init__(parent)
        self._theme = theme
        self.entries: list[Entry] = []

    def use(self, entries: list[Entry]) -> None:
        self.beginResetModel()
        self.entries = entries
        self.endResetModel()

    def rowCount(self, parent: Index | None = None) -> int:
        return len(self.entries)

    def columnCount(self, parent: Index | None = None) -> int:
        return len(_COLUMNS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> str | None:
        shown = role == Qt.ItemDataRole.DisplayRole and orientation == Qt.Orientation.Horizontal
        return list(_COLUMNS)[section] if shown else None

    def data(self, index: Index, role: int = 0) -> str | QColor | None:
        if role == Qt.ItemDataRole.DisplayRole:
            entry = self.entries[index.row()]
            when = f"{entry.take.record.created.astimezone():%d %b %H:%M}"
            arm = "real" if entry.origin == "real" else "sim"
            return (when, entry.name, entry.result, arm, entry.take.review.label)[index.column()]
        if role == Qt.ItemDataRole.ForegroundRole and index.column() == 2:
            return QColor(self._theme[COLOURS.get(self.entries[index.row()].result, "warn")])
        return None


class _Table(QTableView):
    def keyboardSearch(self, search: str) -> None:
        """Letters are the window's keys. One that is disabled must not select another take."""


def _share(rate: Rate | None) -> str:
    if rate is None or not rate.judged:
        return "–"
    return f"{rate.worked / rate.judged:.0%}  ({rate.worked} of {rate.judged})"


class TakeList(QWidget):
    def __init__(
        self, library: Library, reviewing: Reviewing, actions: Actions, theme: Theme
    ) -> None:
        super().__init__()
        self.setObjectName("panel")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self._library, self._reviewing, self._filling = library, reviewing, False
        self.names, self.kinds = combo("Skill or job"), combo("Kind of take", _KINDS)
        self.origins = combo("Real or simulated", _ORIGINS)
        self.search = QLineEdit(placeholderText="Search labels, notes and messages")
        self.search.setAccessibleName("Search")
        self._count = label(role="muted")
        self._rows = _Rows(self, theme)
        self.table = table = configured(_Table(), showGrid=False, wordWrap=False)
        table.setAccessibleName("Demos and runs")
        table.setModel(self._rows)
        table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        table.setTabKeyNavigation(False)
        table.verticalHeader().hide()
        table.verticalHeader().setDefaultSectionSize(22)
        header = configured(table.horizontalHeader(), highlightSections=False)
        header.setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        for number, width in enumerate(_COLUMNS.values()):
            header.resizeSection(number, width)
        header.setSectionResizeMode(1, QHeaderView.ResizeMode.Stretch)
        self._empty = label(role="muted", wrap=True)
        self._empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.rates = configured(QTreeWidget(), rootIsDecorated=False, uniformRowHeights=True)
        self.rates.setHeaderLabels(["SUCCESS RATE", "Simulated", "Real"])
        self.rates.header().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.rates.setSelectionMode(QTreeWidget.SelectionMode.NoSelection)
        self.rates.setAccessibleName("Success rates")
        self.rates.setToolTip("Runs with no verdict do not count. Yours counts over the studio's.")
        layout = column(row(self.names, self.kinds, self.origins), row(self.search, self._count))
        for part in (table, self._empty):
            layout.addWidget(part, 1)
        layout.addWidget(self.rates)
        export = action_button(actions["Export a LeRobot dataset…"], "Export a dataset…")
        layout.addLayout(row(export, action_button(actions["Trial series…"], "Trial series…")))
        layout.setContentsMargins(8, 8, 8, 8)
        self.setLayout(layout)
        for box in (self.names, self.kinds, self.origins):
            box.activated.connect(self._narrow)
        self.search.textChanged.connect(self._narrow)
        self.search.returnPressed.connect(table.setFocus)
        table.selectionModel().selectionChanged.connect(self._on_selection)
        reviewing.listed.connect(self._fill)
        reviewing.changed.connect(self._mirror_selection)

    def _narrow(self) -> None:
        self._reviewing.narrow(
            **{"results": (), "deleted": False} | _KINDS[self.kinds.currentText()],
            name=self.names.currentData() or "",
            origin=_ORIGINS[self.origins.currentText()],
            text=self.search.text(),
        )

    def _on_selection(self) -> None:
        if not self._filling:
            self._reviewing.select([self._rows.entries[number] for number in self._selected()])

    def _selected(self) -> list[int]:
        parts = self.table.selectionModel().selection().toList()
        return sorted({n for part in parts for n in range(part.top(), part.bottom() + 1)})

    def _mirror_selection(self) -> None:
        homes, rows = {entry.home for entry in self._reviewing.selection}, self._rows
        wanted = [n for n, entry in enumerate(rows.entries) if entry.home in homes] if homes else []
        if wanted != self._selected():
            selection, flags = QItemSelection(), QItemSelectionModel.SelectionFlag
            for number in wanted:
                selection.select(rows.index(number, 0), rows.index(number, len(_COLUMNS) - 1))
            self._filling = True
            self.table.selectionModel().select(selection, flags.ClearAndSelect)
            for number in wanted[:1]:
                self.table.selectionModel().setCurrentIndex(rows.index(number, 0), flags.NoUpdate)
            self._filling = False

    def _fill(self) -> None:
        shown, every = self._reviewing.shown, self._library.entries
        self._filling = True
        self._rows.use(shown)
        self._filling = False
        self._mirror_selection()
        self._count.setText(f"{len(shown)} take{'s' * (len(shown) != 1)}")
        self.table.setVisible(bool(shown))
        self._empty.setVisible(not shown)
        self._empty.setText(
            "No take matches these filters."
            if every
            else "No takes yet. Every demo and every execution will appear here."
        )
        chosen = self._reviewing.filter.name
        self.names.clear()
        self.names.addItem("All skills", "")
        for name in sorted({entry.name for entry in every} | {chosen} - {""}, key=str.casefold):
            self.names.addItem(name, name)
        self.names.setCurrentIndex(self.names.findData(chosen))
        found = {(rate.name, rate.origin): rate for rate in rates(every)}
        self.rates.clear()
        for name in dict.fromkeys(name for name, _ in found):
            shares = (_share(found.get((name, origin))) for origin in ("simulated", "real"))
            QTreeWidgetItem(self.rates, [name, *shares])
        self.rates.setFixedHeight(26 + 20 * min(self.rates.topLevelItemCount(), 3))
        self.rates.setVisible(bool(found))
