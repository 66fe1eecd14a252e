"""The ranked candidates, which the operator can inspect, pick and veto."""

from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import (
    QHeaderView,
    QSizePolicy,
    QStackedWidget,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from studio.ndf.solution import ROLES, Choice, Solution
from studio.ui.actions import Actions
from studio.ui.solve_view import SolveView
from studio.ui.solving import Solving
from studio.ui.theme import Theme
from studio.ui.widgets import (
    action_button,
    column,
    configured,
    label,
    panel,
    row,
    tab_bar,
    when_empty,
)

_TIPS = "How unlike the demos it is; less is better", "How badly it fits the object's surface"

_NO_FIT = 0.05  # A larger misfit is a penalty, as for a hand under the table, and no distance.


class Candidates(QWidget):
    """Selecting a row shows that candidate in 3D."""

    def __init__(
        self, solving: Solving, view: SolveView, actions: Actions, theme: Theme, field: QWidget
    ) -> None:
        """`field` is the page of the last tab."""
        super().__init__()
        self._solving, self._view, self._actions, self._theme = solving, view, actions, theme
        self._listed: tuple[Solution | None, str] | None = None
        self.tabs = tab_bar("What is listed", "Grasps", "Placements", "Field")
        self.table = configured(QTreeWidget(), rootIsDecorated=False, uniformRowHeights=True)
        self.table.setAccessibleName("Candidates")
        self.table.setHeaderLabels(["Rank", "Distance", "Misfit", ""])
        self.table.header().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        for index, tip in enumerate(_TIPS, start=1):
            self.table.headerItem().setToolTip(index, tip)
        when_empty(self.table, "After Solve, the candidates are ranked here.")
        self.table.setMinimumHeight(70)
        self.table.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Ignored)
        self.table.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self._summary = label(role="muted", wrap=True)
        pick = actions.add(
            "Solve",
            "Pick or unpick the candidate",
            self._pick,
            "P",
            hindrance=self._hindrance,
        )
        veto = actions.add(
            "Solve", "Veto or allow the candidate", self._veto, "V", hindrance=self._hindrance
        )
        self.pick, self.veto = action_button(pick, "Pick"), action_button(veto, "Veto")
        ranking = column(self._summary, self.table, row(self.pick, self.veto))
        ranking.setStretch(1, 1)
        self._pages = QStackedWidget()
        for page in (panel(ranking), field):
            self._pages.addWidget(page)
        layout = column(self.tabs, self._pages)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self.tabs.currentChanged.connect(self._on_tab)
        self.table.itemSelectionChanged.connect(self._on_selection)
        solving.changed.connect(self._fill)
        theme.changed.connect(self._fill)
        self._fill()

    @property
    def _rank(self) -> int | None:
        return next((index.row() for index in self.table.selectedIndexes()), None)

    def _hindrance(self) -> str:
        if self._solving.executing:
            return "The plan is being executed."
        return (
            "" if self._rank is not None and self.table.isVisible() else "Select a candidate first."
        )

    def _pick(self) -> None:
        role, rank = self._view.role, self._rank
        old = self._solving.choices[role]
        choice = Choice(None if old.picked == rank else rank, old.vetoed - {rank})
        self._solving.choose(role, choice, "pick candidate")

    def _veto(self) -> None:
        role, rank = self._view.role, self._rank
        if rank is not None:
            old = self._solving.choices[role]
            choice = replace(
                old, vetoed=old.vetoed ^ {rank}, picked=None if old.picked == rank else old.picked
            )
            self._solving.choose(role, choice, "veto candidate")

    def _on_tab(self, index: int) -> None:
        self._pages.setCurrentIndex(index >= len(ROLES))
        self._view.role = ROLES[index % len(ROLES)]
        self._fill()
        self._view.show()

    def _on_selection(self) -> None:
        self._view.show(inspected=self._rank)
        self._actions.refresh()

    def _fill(self) -> None:
        solution, role, prepared = self._solving.solution, self._view.role, self._solving.prepared
        if (solution, role) != self._listed:
            self._listed = solution, role
            self.table.clear()
            for rank, c in enumerate(solution.candidates[role] if solution else ()):
                misfit = f"{1000 * c.misfit:.1f} mm" if c.misfit < _NO_FIT else "no fit"
                QTreeWidgetItem(self.table, [str(rank + 1), f"{c.loss:.2f}", misfit])
        self._summary.setVisible(solution is not None)
        if solution is None:
            return
        self._summary.setText(
            f"Confidence {solution.confidence:.2f}, solved in {solution.seconds:.2f} s. "
            "The object is yellow where it matches the demos."
        )
        used = prepared and (prepared.plan.grasp if role == "grasp" else prepared.plan.placement)
        choice = self._solving.choices[role]
        for rank in range(self.table.topLevelItemCount()):
            states = [
                (rank in choice.vetoed, "vetoed", "bad"),
                (rank == choice.picked, "picked", "good"),
                (bool(used and used.source == rank), "in plan", "good"),
                (True, "", "text"),
            ]
            text, colour = next((text, colour) for holds, text, colour in states if holds)
            if item := self.table.topLevelItem(rank):
                item.setText(3, text)
                item.setForeground(3, QColor(self._theme[colour]))
