"""The Prefer workspace's flow: a scene, some moves, the preference, and finishing the table."""

from collections.abc import Callable
from pathlib import Path
from time import monotonic

from PySide6.QtCore import QObject, Signal

from studio.app import prefer_compute
from studio.app.job import Job
from studio.app.marks import set_aside, table_in
from studio.app.preferrer import Preferrer, left_over
from studio.app.stowage import Ware
from studio.core.arrays import Array
from studio.core.errors import InputError
from studio.core.piece import Piece, Tabletop
from studio.core.preference import Preference
from studio.knolling.moves import in_place
from studio.knolling.wishes import Layout
from studio.perception.verification import Verdict
from studio.project.records import SequenceRecord
from studio.project.sequences import load_shots
from studio.project.store import Stored
from studio.ui.demonstrating import Demonstrating
from studio.ui.desk import Desk, Next
from studio.ui.jobs import TABLE
from studio.ui.library import Library
from studio.ui.overhead import is_current
from studio.ui.prefer_steps import next_step
from studio.ui.story import Story
from studio.ui.stowing import Stowing
from studio.vpi.reading import Picture


class Preferring(QObject):
    """While `offline`, the pictures are from a folder or the project, and no arm takes part."""

    changed = Signal()

    def __init__(self, desk: Desk, library: Library) -> None:
        super().__init__(desk)
        self._desk, self._library = desk, library
        self.story = Story(desk, library)
        self.moves = Demonstrating(desk, library, self.story)
        self.stowing = Stowing(desk, library)
        self.layouts: dict[Preference, Layout] = {}  # of the preference, or the two leading ones
        self.verdicts: dict[str, Verdict] = {}  # on each object, as finishing goes on
        self.active = self.offline = self.finishing = False
        self.left: dict[str, str] | None = None  # after finishing: what to move by hand, and why
        self.scene, self.problem = "block", ""
        self._seen: object = None
        self.story.read.connect(self._lay_out)
        self.story.changed.connect(self.changed)
        self.moves.changed.connect(self.changed)
        self.moves.changed.connect(self._preview_if_due)
        self.moves.carried.connect(self._on_carried)
        self.stowing.changed.connect(self._on_stowing)
        desk.changed.connect(self._on_desk)
        desk.rebuilt.connect(self._on_rebuilt)

    @property
    def table(self) -> Tabletop | None:
        return self.moves.table

    @property
    def layout(self) -> Layout | None:
        """It is empty if putting things away leaves too little for a preference."""
        if self.leaving and len(self.staying) < 2:
            return Layout({})
        return self.layouts.get(preference) if (preference := self.story.preference) else None

    @property
    def leaving(self) -> list[Ware]:
        """The objects that are yet to be put away."""
        stowage, done = self.stowing.stowage, self.verdicts.keys() - left_over(self.verdicts).keys()
        return [ware for ware in stowage.leaving if ware.name not in done] if stowage else []

    @property
    def staying(self) -> tuple[Piece, ...]:
        """The objects on the mat that are not."""
        table, stowage = self.table, self.stowing.stowage
        return (stowage.cleared(table) if stowage else table).pieces if table else ()

    def waiting(self, layout: Layout) -> list[str]:
        pieces = self.table.pieces if self.table else ()
        return [
            p.name
            for p in pieces
            if p.name in layout.targets and not in_place(p, layout.targets[p.name])
        ]

    def activate(self, active: bool) -> None:
        self.active = active
        if not active:
            self.moves.queue.clear()
            if not self._desk.jobs.busy(TABLE):
                self.moves.preferrer.tidier.interrupted = None
        self._on_desk()
        self.changed.emit()

    def next(self) -> Next:
        return next_step(self, self._desk)

    def click(self, point: Array) -> None:
        """On the mat. It is only ever acted on when the hint says that it will be."""
        desk, moves = self._desk, self.moves
        busy = (
            (desk.hindrance and not moves.moving)
            or desk.immobile
            or moves.returns
            or self.left is not None
        )
        known = self.story.reading and (
            moves.moving or moves.by_hand or is_current(desk, self.table)
        )
        if known and not (self.offline or busy):
            moves.click(point)

    def new_scene(self, scene: str = "") -> None:
        self.scene = scene or self.scene
        self._desk.new_scene(self.scene)

    def capture(self) -> None:
        self._look("Capturing", lambda _: None, go_on=self.left is None and not self.offline)

    def park(self) -> None:
        self._look("Parking", self.moves.preferrer.tidier.park, go_on=self.left is None)

    def back_to_camera(self) -> None:
        self._look("Looking", lambda _: None, go_on=False)

    def open_folder(self, folder: Path) -> None:
        compute = self._desk.studio.compute
        self._open(
            lambda job: compute.call(job, prefer_compute.open_folder, folder),
            lambda pictures: self.story.begin(folder.name, pictures),
        )

    def open_saved(self, stored: Stored[SequenceRecord]) -> None:
        self._open(
            lambda _: [Picture(*shot) for shot in load_shots(stored.folder, stored.record)],
            lambda pictures: self.story.resume(stored.folder.name, stored.record, pictures),
        )

    def finish(self) -> None:
        desk, table, layout, skills = self._desk, self.table, self.layout, self._library.skills
        if self.next().act != self.finish or not table or not layout:
            return

        def on_partial(item: object) -> None:
            if isinstance(item, Tabletop):
                self.moves.table, desk.looked_at = item, monotonic()
            elif isinstance(item, dict):
                self.verdicts = item
            self.changed.emit()

        def done(result: tuple[dict[str, Verdict], Tabletop]) -> None:
            self.verdicts, self.moves.table = result
            self.left = left = left_over(self.verdicts)
            count = (
                f"{len(self.verdicts) - len(left)} of {len(self.verdicts)} objects are in place."
            )
            steps = [f"Move {name} by hand. {why}" for name, why in left.items()]
            desk.notices.say(
                "\n".join([count, *steps]) if left else f"The table is finished: {count}",
                "warn" if left else "good",
            )
            self.changed.emit()

        stowage = self.stowing.stowage
        preferrer, self.finishing, self.moves.selection = self.moves.preferrer, True, ""
        desk.jobs.cancel("ask")  # A late answer must not change the ghosts under the arm.
        desk.notices.say("")
        desk.jobs.start(
            TABLE,
            "Finishing",
            lambda job: preferrer.finish(job, table, layout, skills, stowage),
            done,
            on_partial,
            desk.report_failure,
        )
        self.left = {}  # Whatever happens, the arm's own moves are no part of the demonstration.
        self.changed.emit()

    def _open(
        self, work: Callable[[Job], list[Picture]], use: Callable[[list[Picture]], object]
    ) -> None:
        def done(pictures: list[Picture]) -> None:
            if self._desk.hindrance:
                self._desk.notices.say(self._desk.hindrance, "warn")
                return
            self._begin(None, offline=True)
            use(pictures)

        self._desk.notices.say("")
        self._desk.jobs.start("open", "Opening", work, done)

    def _look(
        self, label: str, first: Callable[[Job], object], go_on: bool, carry: bool = True
    ) -> None:
        """The look is added to the sequence if it is to `go_on`, and else begins another."""
        tidier, old = self.moves.preferrer.tidier, self.table if go_on else None
        self._seen = self._desk.scene

        def work(job: Job) -> Tabletop:
            first(job)
            return tidier.look(job, old.pieces if old else ())

        def done(table: Tabletop) -> None:
            assert table.picture is not None
            if old and table.scene and table.scene.arm_clear and not _same(old, table):
                self.moves.record(table)
            elif old:
                self.moves.table = table
            else:
                preference = self.story.preference
                self._begin(table, keep_choices=carry)
                self.story.begin(
                    f"{self.scene.capitalize()} scene",
                    [Picture(table.picture)],
                    preference if carry else None,
                )
            self.stowing.due = True
            self._preview_if_due()

        self._desk.notices.say("")
        self._desk.jobs.start(TABLE, label, work, done)

    def _begin(
        self, table: Tabletop | None, offline: bool = False, keep_choices: bool = False
    ) -> None:
        """Forget what belonged to the last sequence."""
        self.offline, self.left, self.layouts, self.verdicts = offline, None, {}, {}
        self.story.reading = None
        self.moves.reset(table)
        if not keep_choices:
            self.stowing.reset()

    def _preview_if_due(self) -> None:
        desk, table, moves = self._desk, self.table, self.moves
        waits = desk.hindrance or moves.queue or moves.moving or self.left is not None
        in_view = table and table.scene and table.scene.arm_clear and is_current(desk, table)
        if self.stowing.due and self.active and in_view and not waits:
            self.stowing.preview()

    def _on_carried(self, piece: Piece) -> None:
        if (stowage := self.stowing.stowage) and stowage.ware_at(piece.rect):
            self.stowing.due = True

    def _on_stowing(self) -> None:
        self._preview_if_due()
        self._lay_out()
        self.changed.emit()

    def _lay_out(self) -> None:
        story, preferrer, stowage = self.story, self.moves.preferrer, self.stowing.stowage
        if story.reading is None or self.left is not None:
            return
        seen = story.reading.seen
        if self.offline:
            self.moves.table = table_in(story.pictures[-1], seen)
        elif self.stowing.previewing:
            return
        elif self.table and (aside := set_aside(self.table, seen, stowage)) != seen.aside:
            story.set_aside(aside)
            return
        table, problems = self.table, list[str]()
        wanted = (
            [story.preference] if story.preference else story.reading.leaders * bool(seen.residuals)
        )

        if not self.staying:
            wanted = []

        def work(job: Job) -> dict[Preference, Layout]:
            layouts = {}
            for preference in wanted:
                assert table is not None
                try:
                    layouts[preference] = preferrer.arrange(job, table, seen, preference, stowage)
                except InputError as error:
                    problems.append(str(error))
            return layouts

        def done(layouts: dict[Preference, Layout]) -> None:
            self.layouts, self.problem = layouts, " ".join(problems)
            self.changed.emit()

        self._desk.jobs.start("arrange", "", work, done)

    def _on_desk(self) -> None:
        desk = self._desk
        if self.finishing and not desk.jobs.busy(TABLE):
            self.finishing = False
            self.changed.emit()
        if self.active and desk.current and desk.scene is not self._seen and not desk.hindrance:
            if self.moves.shifted:
                self._seen, self.moves.shifted = desk.scene, False
            else:
                self._look("Looking", lambda _: None, go_on=False, carry=False)
        self._preview_if_due()

    def _on_rebuilt(self) -> None:
        self.moves.preferrer = Preferrer(self._desk.studio)
        self._begin(None)
        self.story.begin("", [])


def _same(old: Tabletop, new: Tabletop) -> bool:
    return len(old.pieces) == len(new.pieces) and all(
        (was := old.named(p.name)) and in_place(p, was.rect) for p in new.pieces
    )
