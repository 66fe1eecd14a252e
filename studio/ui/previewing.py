"""Keeps layouts and their forecast up to date with the draft."""

from collections.abc import Callable

from PySide6.QtCore import QObject, Signal

from studio.app.job import Job
from studio.app.tidier import Tidier
from studio.knolling.moves import Outcome
from studio.knolling.wishes import Layout
from studio.ui.desk import Desk
from studio.ui.drafting import Draft
from studio.ui.undo import Edit


class Preview(QObject):
    """While a slider moves, the last layouts stay on show, and `ready` is false."""

    changed = Signal()

    def __init__(self, desk: Desk, draft: Draft, tidier: Callable[[], Tidier]) -> None:
        super().__init__(desk)
        self._desk, self._draft, self._tidier = desk, draft, tidier
        self.layouts: list[Layout] = []
        self.forecast: Outcome | None = None
        self.unholdable: dict[str, str] = {}
        self.problem = ""
        self._index, self._outdated = 0, False
        draft.changed.connect(self._on_draft)
        draft.target_of = lambda name: self.layout.targets.get(name) if self.layout else None

    @property
    def index(self) -> int:
        return min(self._index, len(self.layouts) - 1)

    @property
    def layout(self) -> Layout | None:
        return self.layouts[self.index] if self.layouts else None

    @property
    def ready(self) -> bool:
        return not (self._outdated or self._desk.jobs.busy("layout", "forecast"))

    def choose(self, index: int) -> None:
        if index != self.index and not self._draft.frozen:
            old = self._index
            self._desk.undo.push(
                Edit("choice of layout", lambda: self._use(index), lambda: self._use(old))
            )

    def _use(self, index: int) -> None:
        self._index = index
        self._foresee()

    def _on_draft(self) -> None:
        """Edits made during a layout job are skipped, all but the last."""
        draft, jobs = self._draft, self._desk.jobs
        if draft.frozen:
            return
        jobs.cancel("forecast")
        self.forecast, self._outdated = None, jobs.busy("layout")
        if not (table := draft.table) or not table.pieces:
            jobs.cancel("layout")
            self.layouts, self.unholdable, self.problem = [], {}, ""
            self._index, self._outdated = 0, False
        elif not self._outdated or jobs.running["layout"].job.cancelled:
            tidier, wishes, self._outdated = self._tidier(), draft.wishes, False

            def work(job: Job) -> tuple[list[Layout], dict[str, str]]:
                return tidier.lay_out(job, table, wishes), tidier.unholdable(job, table)

            jobs.start(
                "layout",
                "",
                work,
                lambda made: self._take(*made, ""),
                failed=lambda why: self._take([], {}, why),
            )
        self.changed.emit()

    def _take(self, layouts: list[Layout], unholdable: dict[str, str], problem: str) -> None:
        self.layouts, self.unholdable, self.problem = layouts, unholdable, problem
        if self._outdated:
            self._on_draft()
        else:
            self._foresee()

    def _foresee(self) -> None:
        table, wishes, layout, tidier = (
            self._draft.table,
            self._draft.wishes,
            self.layout,
            self._tidier(),
        )
        self.forecast = None
        if table and table.scene and layout and not self._desk.jobs.busy("layout"):
            self._desk.jobs.start(
                "forecast",
                "",
                lambda job: tidier.forecast(job, table, layout, wishes),
                self._foreseen,
            )
        self.changed.emit()

    def _foreseen(self, forecast: Outcome) -> None:
        self.forecast = forecast
        self.changed.emit()
