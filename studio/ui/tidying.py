"""The Tidy workspace's flow: objects from the camera or a file, a preview, and the job."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from time import monotonic

import numpy as np
from PySide6.QtCore import QObject, Signal

from studio.app import tidy_compute
from studio.app.job import Job
from studio.app.tidier import Step, Tidier
from studio.core.piece import Tabletop
from studio.knolling.moves import Outcome
from studio.knolling.wishes import Wishes
from studio.project.records import LayoutRecord
from studio.ui.desk import Desk, Next
from studio.ui.drafting import Draft
from studio.ui.jobs import TABLE
from studio.ui.overhead import is_current, recovery
from studio.ui.previewing import Preview

STEPS = ("Look at the table", "Choose and adjust a layout", "Tidy")
PHOTO_WIDTH = 0.41  # what a RealSense D435 sees from 0.4 m


class Tidying(QObject):
    """`source` names the file that the draft came from, and is empty for the camera."""

    changed = Signal()

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self._desk, self._tidier = desk, Tidier(desk.studio)
        self.draft = Draft(desk)
        self.preview = Preview(desk, self.draft, lambda: self._tidier)
        self.active, self.source, self.photo_width = False, "", PHOTO_WIDTH
        self.step: Step | None = None
        self.outcome: Outcome | None = None
        self.export: Callable[[], object] = lambda: None
        self._finger_gap: float | None = None
        self._seen: object = None  # the desk's scene, when the overhead camera last followed it
        self._items: object = None
        desk.changed.connect(self._on_desk)
        desk.rebuilt.connect(self._on_rebuilt)
        self.draft.changed.connect(self.changed)
        self.preview.changed.connect(self.changed)

    @property
    def running(self) -> bool:
        return self.draft.frozen

    @property
    def current(self) -> bool:
        """Whether the draft shows the arm's table as it is."""
        return is_current(self._desk, self.draft.table)

    @property
    def least_gap(self) -> float:
        return 0.0 if self.source else self._finger_gap or 0.0

    def activate(self, active: bool) -> None:
        if not active and not self.running:  # Teleop may take the arm off the stopped move's path.
            self._tidier.interrupted = None
        self.active = active
        self._on_desk()
        self.changed.emit()

    def next(self) -> Next:
        desk, table, preview = self._desk, self.draft.table, self.preview
        if self.running:
            return Next("Tidying…", "Esc stops the arm at once.", step=2)
        if running := desk.jobs.running.get("open") or (
            not self.source and desk.jobs.running.get(TABLE)
        ):
            return Next(f"{running.label}…", "")
        if not self.source and (first := self._prerequisite()):
            return first
        label = "Export…" if self.source else "Tidy"
        if not table or not table.pieces:
            return Next(label, "No object was found. Drag on the picture to outline one.", step=1)
        if preview.problem and preview.ready:
            return Next(label, preview.problem, step=1)
        if not preview.ready or not preview.layout or not (self.source or preview.forecast):
            return Next(label, "Laying out…", step=1)
        if not preview.forecast:
            return Next(label, "As PNG, SVG or CSV. No arm takes part.", self.export, 1)
        if not (moves := len(preview.forecast.actions)):
            hint = "Nothing more can be moved." if preview.forecast.left else "The table is tidy."
            return desk.afresh("New messy table", hint, desk.new_mess, len(STEPS))
        if desk.immobile:
            return Next(label, desk.immobile, step=1)
        aside = [n for n, move in enumerate(preview.forecast.actions, 1) if move.mode != "place"]
        hint = f"{moves} move{'s' * (moves > 1)}, as drawn. It looks again after each, and adapts."
        hint += f" These only make room: {', '.join(map(str, aside))}." * bool(aside)
        return Next(label, hint, self.run, 1)

    def look(self) -> None:
        """With the overhead camera. This leaves any file that was open."""
        self._see("Looking", lambda *_: None)

    def park(self) -> None:
        self._see("Parking", self._tidier.park)

    def open(self, path: Path) -> None:
        """A photo, or a list of sizes."""
        studio, width = self._desk.studio, self.photo_width

        def done(table: Tabletop) -> None:
            if self.running:  # The dialog was left open while a job began.
                self._desk.notices.say("Wait until the arm has finished.", "warn")
            else:
                self._leave_camera(path.name)
                self.draft.begin(table)

        self._desk.notices.say("")
        self._desk.jobs.start(
            "open",
            "Opening",
            lambda job: studio.compute.call(job, tidy_compute.read_file, path, width),
            done,
        )

    def set_photo_width(self, width: float) -> None:
        """A photo does not say how large things are."""
        table, self.photo_width = self.draft.table, width
        if table and table.view and self.source and abs(table.size[0] - width) > 1e-6:
            self.draft.begin(table.scaled(width / table.size[0]))

    def restore(self, record: LayoutRecord) -> None:
        """Pin the table's objects as in a saved layout, or if they are others, just show it."""
        from studio.perception.tracking import match  # slow to load

        saved, table = record.pieces(), self.draft.table
        pairs = match(saved, table.pieces) if table and self.current else {}
        if table and len(pairs) == len(saved) and record.gap_m >= self.least_gap:
            places = {table.pieces[b].name: saved[a].rect for a, b in pairs.items()}
            if all(
                np.allclose(table.pieces[b].rect[3:], saved[a].rect[3:], atol=0.0015)
                for a, b in pairs.items()
            ):
                pieces = tuple(
                    replace(p, rect=places.get(p.name, p.rect).at(p.rect.centre, p.rect.yaw))
                    for p in table.pieces
                )
                wishes = replace(
                    self.draft.wishes, gap=record.gap_m, pinned=places, excluded=frozenset()
                )
                self.draft.edit("use of a saved layout", replace(table, pieces=pieces), wishes)
                return
        self._leave_camera(record.name)
        pins = {piece.name: piece.rect for piece in saved}
        self.draft.begin(
            Tabletop(saved, np.array(record.table_m)), Wishes(gap=record.gap_m, pinned=pins)
        )
        self._desk.notices.say(
            "This layout is for other objects or another gripper, so it is only shown.", "info"
        )

    def record(self, name: str) -> LayoutRecord | None:
        table, layout = self.draft.table, self.preview.layout
        return (
            LayoutRecord.of(name, table, layout.targets, self.draft.wishes.gap)
            if table and layout
            else None
        )

    def run(self) -> None:
        desk, table, layout, wishes = (
            self._desk,
            self.draft.table,
            self.preview.layout,
            self.draft.wishes,
        )
        if self.next().act != self.run or not table or not layout:
            return

        tidier, self.draft.frozen, self.outcome = self._tidier, True, None
        desk.notices.say("")
        desk.jobs.start(
            TABLE,
            "Tidying",
            lambda job: tidier.run(job, table, layout, wishes),
            self._finished,
            self._on_partial,
            desk.report_failure,
        )
        self.changed.emit()

    def _prerequisite(self) -> Next | None:
        desk, table = self._desk, self.draft.table
        if first := recovery(desk, self._tidier, table, self.park):
            return first
        if table is None and desk.studio.simulated:
            return Next("New messy table", "Or press Look, to tidy it as it is.", desk.new_mess)
        if not table or not table.scene or not self.current:
            return Next(
                "Look", "The table may have changed since the camera last looked.", self.look
            )
        if not table.pieces:
            return desk.afresh(
                "New messy table",
                "There are no small objects to tidy. Or open a photo of your own table.",
                desk.new_mess,
            )
        return None

    def _see(self, label: str, first: Callable[[Job], object]) -> None:
        desk, tidier = self._desk, self._tidier
        same = self._items is desk.studio.items and not self.source and self.draft.table
        known = same.pieces if same else ()
        self._seen = desk.scene

        def work(job: Job) -> tuple[Tabletop, float]:
            first(job)
            return tidier.look(job, known), tidier.fingers(job).least_gap

        def done(result: tuple[Tabletop, float]) -> None:
            table, gap = result
            wanted = gap if self._finger_gap is None else max(gap, self.draft.wishes.gap)
            self._finger_gap, self._items, self.source, self.outcome = (
                gap,
                desk.studio.items,
                "",
                None,
            )
            self.draft.wishes, desk.looked_at = replace(self.draft.wishes, gap=wanted), monotonic()
            if not same:
                self.draft.begin(None)
            self.draft.see(table)

        desk.jobs.cancel("open")
        desk.jobs.start(TABLE, label, work, done)

    def _leave_camera(self, source: str) -> None:
        self.source, self.outcome, self._seen = source, None, self._desk.scene
        self.draft.begin(None)

    def _on_partial(self, item: Step | Tabletop) -> None:
        if isinstance(item, Step):
            self.step = item
            self.changed.emit()
        else:
            self._desk.looked_at = monotonic()
            self.draft.see(item)

    def _finished(self, result: tuple[Outcome, Tabletop]) -> None:
        outcome, _ = result
        self.outcome, self.preview.forecast = outcome, replace(outcome, actions=())
        left = self.preview.unholdable | dict(outcome.left)
        lines = [
            f"{name}: {why}."
            for name, why in left.items()
            if name not in self.draft.wishes.excluded
        ]
        placed, moves = len(outcome.placed), len(outcome.actions)
        head = f"{placed} of {placed + len(lines)} objects are in place, after {moves} moves."
        self._desk.notices.say("\n".join([head, *lines]), "warn" if lines else "good")

    def _on_desk(self) -> None:
        desk = self._desk
        if self.running and not desk.jobs.busy(TABLE):
            self.draft.frozen, self.step = False, None
            self.changed.emit()
        if self.active and desk.current and desk.scene is not self._seen and not desk.hindrance:
            self.look()

    def _on_rebuilt(self) -> None:
        self._tidier, self._finger_gap, self.source = Tidier(self._desk.studio), None, ""
        self.draft.begin(None)
