"""Clicked moves: their queue, the pictures that they add, and their undoing."""

from collections import deque
from dataclasses import replace
from time import monotonic

import numpy as np
from PySide6.QtCore import QObject, Signal

from studio.app.job import Job
from studio.app.marks import numbered
from studio.app.preferrer import Preferrer
from studio.core.arrays import Array
from studio.core.piece import Tabletop
from studio.core.pose import Pose
from studio.core.rect import gaps
from studio.ui.desk import Desk
from studio.ui.jobs import TABLE
from studio.ui.library import Library
from studio.ui.overhead import is_current
from studio.ui.story import Story
from studio.ui.undo import Edit
from studio.vpi.reading import Picture

Move = tuple[str, Array]  # a piece's name, and a place on the mat


class Demonstrating(QObject):
    """Stop, Cancel and any failure empty the queue. Undo never moves the arm by itself."""

    changed = Signal()
    carried = Signal(object)  # Piece, as it was before the arm moved it

    def __init__(self, desk: Desk, library: Library, story: Story) -> None:
        super().__init__(desk)
        self._desk, self._library, self._story = desk, library, story
        self.preferrer = Preferrer(desk.studio)
        self.table: Tabletop | None = None
        self.selection = ""
        self.queue = deque[Move]()
        self.moving: Move | None = None
        self.returns: list[Move] = []  # of moves that were undone, the latest last
        self.by_hand = False
        self.shifted = False  # The simulation was set anew by hand, and waits for Capture.
        self._stops = 0
        story.read.connect(self._on_reading)
        story.changed.connect(lambda: None if story.reading else self.queue.clear())
        desk.changed.connect(self._on_desk)

    def reset(self, table: Tabletop | None) -> None:
        self.table, self.selection, self.returns = table, "", []
        self.queue.clear()

    def click(self, point: Array) -> None:
        """On an object, choose it. Anywhere else, have the chosen one put there."""
        under = [
            p.name
            for p in (self.table.pieces if self.table else ())
            if gaps((*point, 0, 0, 0), p.rect) <= 0.003
        ]
        if under or not self.selection:
            self.selection = under[0] if under and under[0] != self.selection else ""
        elif self.by_hand:
            self._shift(self.selection, point)
            self.selection = ""
        else:
            if not self.queue and not self.moving:
                self._stops = self._desk.studio.control.stops
            self.queue.append((self.selection, point))
            self.selection = ""
            self._advance()
        self.changed.emit()

    def unqueue(self) -> None:
        self.queue.pop()
        self.changed.emit()

    def move_back(self) -> None:
        self._start(self.returns[-1], recorded=False)

    def record(self, table: Tabletop, back: Move | None = None) -> None:
        """Add a look to the sequence. If that is undone, the arm offers to make the move `back`."""
        assert table.picture is not None
        story, picture, sequence, length = (
            self._story,
            Picture(table.picture),
            self._story.id,
            len(self._story.pictures),
        )
        self.table, self.returns, self._desk.looked_at = table, [], monotonic()

        def pending() -> bool:
            return back is None or bool(self.returns and self.returns[-1] is back)

        def undo() -> None:
            if story.id == sequence and story.pictures[-1] is picture:
                self.returns += [back] if back else []
                story.drop_last()

        def redo() -> None:
            if story.id == sequence and len(story.pictures) == length and pending():
                self.returns = self.returns[:-1] if back else self.returns
                story.append(picture)

        self._desk.undo.push(
            Edit("move" if back else "capture", redo, undo, lambda: story.append(picture))
        )

    def _shift(self, name: str, point: Array) -> None:
        """The operator's hand in the simulation."""
        desk, piece, mat = (
            self._desk,
            self.table and self.table.named(name),
            self._desk.studio.cell.mat,
        )
        if piece and desk.report and not desk.hindrance:
            poses = list(desk.report.poses)
            index = int(
                np.argmin(
                    [np.linalg.norm(mat.from_world(p.position) - piece.rect.centre) for p in poses]
                )
            )
            poses[index] = (
                Pose.of(mat.to_world(point) - mat.to_world(piece.rect.centre)) @ poses[index]
            )
            self.shifted = True
            desk.set_items(
                tuple(
                    replace(item, pose=pose)
                    for item, pose in zip(desk.studio.items, poses, strict=True)
                )
            )

    def _advance(self) -> None:
        desk = self._desk
        if self.queue and (desk.stopped or desk.studio.control.stops != self._stops):
            self.queue.clear()
        elif self.queue and not self.moving and self._story.ready:
            if desk.hindrance or not is_current(desk, self.table):
                self.queue.clear()
            else:
                self._start(self.queue.popleft(), recorded=True)

    def _start(self, move: Move, recorded: bool) -> None:
        table, preferrer, skills = self.table, self.preferrer, self._library.skills
        if not table or not (piece := table.named(move[0])):
            self.queue.clear()
            return

        def work(job: Job) -> Tabletop:
            return preferrer.move(job, table, *move, skills)

        def done(after: Tabletop) -> None:
            self.moving, self.table = None, after
            self.carried.emit(piece)
            if recorded:
                self.record(after, (piece.name, piece.rect.centre))
            else:
                self.returns.pop()
            self.changed.emit()

        self.moving = move
        self._desk.notices.say("")
        self._desk.jobs.start(TABLE, "Moving", work, done, failed=self._desk.report_failure)
        self.changed.emit()

    def _on_reading(self) -> None:
        last = self._story.pictures[-1].colour
        if self.table and self.table.scene and self.table.picture is last and self._story.reading:
            self.table = numbered(self.table, self._story.reading.seen)
        self._advance()

    def _on_desk(self) -> None:
        ended_early = self.moving and not self._desk.jobs.busy(TABLE)
        if ended_early or (self.queue and self._desk.stopped):
            self.moving = None if ended_early else self.moving
            self.queue.clear()
            self.changed.emit()
