"""What the Tidy workspace is arranging, and every undoable edit to it."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QObject, Signal

from studio.core.errors import InputError
from studio.core.piece import Piece, Tabletop, christened
from studio.core.rect import Rect, bounds, gaps
from studio.knolling.wishes import Wishes
from studio.ui.desk import Desk
from studio.ui.undo import Edit

SMALLEST = 0.003


class Draft(QObject):
    """The pieces and the wishes. Undo never brings back the pieces of an earlier look."""

    changed = Signal()
    selected = Signal()

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self._desk = desk
        self.table: Tabletop | None = None
        self.wishes = Wishes()
        self.selection = ""
        self.frozen = False  # while the arm carries it out
        self.target_of: Callable[[str], Rect | None] = lambda _: None
        self._set = self._look = 0  # counts of sets of objects, and of looks at them
        self._before_slide: Wishes | None = None

    @property
    def piece(self) -> Piece | None:
        return self.table.named(self.selection) if self.table else None

    def begin(self, table: Tabletop | None, wishes: Wishes | None = None) -> None:
        """With other objects. Only the style is kept."""
        self._set += 1
        self.wishes = wishes or Wishes(self.wishes.order, self.wishes.gap, self.wishes.variety)
        self.selection = ""
        self.see(table)

    def see(self, table: Tabletop | None) -> None:
        """Take a new look at the same objects."""
        self._look += 1
        self.table = table
        self.changed.emit()

    def select(self, name: str) -> None:
        if name != self.selection:
            self.selection = name
            self.selected.emit()

    def wish(self, text: str, **changes: object) -> None:
        self.edit(text, wishes=replace(self.wishes, **changes))  # type: ignore[arg-type]

    def slide(self, text: str, done: bool, **changes: float) -> None:
        """Follow a slider. Its whole drag is one edit."""
        before = self._before_slide or self.wishes
        after = replace(before, **changes)  # type: ignore[arg-type]
        self._before_slide, self.wishes = (None, before) if done else (before, after)
        if done and after != before:
            self.edit(text, wishes=after)
        else:
            self.changed.emit()

    def pin_at(self, name: str, rect: Rect, text: str = "move") -> None:
        """As near to `rect` as the table's edges allow."""
        assert self.table is not None
        low, high = bounds(rect)
        rect = rect.at(rect.centre - np.minimum(low, 0) - np.maximum(high - self.table.size, 0))
        wishes = replace(
            self.wishes,
            pinned={**self.wishes.pinned, name: rect},
            excluded=self.wishes.excluded - {name},
        )
        try:
            wishes.pins(self.table)
        except InputError as error:
            self._desk.notices.say(str(error), "warn")
        else:
            self.edit(f"{text} {name}", wishes=wishes)

    def toggle_pin(self) -> None:
        name = self.selection
        if name in self.wishes.pinned:
            self.wish(
                f"unpin {name}", pinned={k: v for k, v in self.wishes.pinned.items() if k != name}
            )
        elif target := self.target_of(name):
            self.pin_at(name, target, "pin")

    def turn(self) -> None:
        """By a quarter."""
        name = self.selection
        if pin := self.wishes.pinned.get(name):
            self.pin_at(name, pin._replace(yaw=(pin.yaw + np.pi / 2) % np.pi), "turn")
        elif target := self.target_of(name):
            self.wish(f"turn {name}", turned={**self.wishes.turned, name: not target.yaw})

    def toggle_excluded(self) -> None:
        verb = "include" if self.selection in self.wishes.excluded else "exclude"
        self.wish(f"{verb} {self.selection}", excluded=self.wishes.excluded ^ {self.selection})

    def release_all(self) -> None:
        self.wish("reset of the layout", region=None, pinned={}, turned={}, excluded=frozenset())

    def reorder(self, names: Sequence[str]) -> None:
        assert self.table is not None
        pieces = tuple(sorted(self.table.pieces, key=lambda piece: names.index(piece.name)))
        self.edit(
            "change of order", replace(self.table, pieces=pieces), replace(self.wishes, order="own")
        )

    def describe(self, name: str, text: str, **changes: object) -> None:
        assert self.table is not None
        pieces = tuple(replace(p, **changes) if p.name == name else p for p in self.table.pieces)  # type: ignore[arg-type]
        self.edit(text, replace(self.table, pieces=pieces))

    def correct(self, name: str, rect: Rect) -> None:
        if min(rect[3:]) >= SMALLEST:
            self.describe(name, f"correction of {name}", rect=rect, corrected=True)

    def add(self, rect: Rect) -> None:
        """An object that the detector missed. The next look measures its height."""
        assert self.table is not None
        table = self.table
        if min(rect[3:]) < SMALLEST:
            return
        top = float(np.median([p.top for p in table.pieces] or [0.015 if table.scene else 0]))
        drawn = Piece(
            "", rect, top, colour=table.colour_at(rect.centre), category="box", corrected=True
        )
        (piece,) = christened([drawn], table.pieces)
        fixed = tuple(other for other in table.fixed if gaps(other, rect) > -SMALLEST)
        self.selection = piece.name
        self.edit("new object", replace(table, pieces=(*table.pieces, piece), fixed=fixed))

    def remove(self) -> None:
        """A wrong detection. If the depth showed something there, the layout still avoids it."""
        if (table := self.table) and (gone := self.piece):
            pieces = tuple(piece for piece in table.pieces if piece is not gone)
            solid = (
                table.scene
                and not gone.corrected
                and all(gaps(gone.rect, p.rect) > -SMALLEST for p in pieces)
            )
            fixed = (*table.fixed, gone.rect) if solid else table.fixed
            self.edit(f"removal of {gone.name}", replace(table, pieces=pieces, fixed=fixed))

    def edit(self, text: str, table: Tabletop | None = None, wishes: Wishes | None = None) -> None:
        if not self.frozen and (table or wishes != self.wishes):
            apply = partial(self._apply, self._set, self._look)
            do, revert = (
                partial(apply, table, wishes),
                partial(apply, table and self.table, wishes and self.wishes),
            )
            self._desk.notices.say("")
            self._desk.undo.push(Edit(text, do, revert))

    def _apply(self, of_set: int, look: int, table: Tabletop | None, wishes: Wishes | None) -> None:
        if table and look == self._look:
            self.table = table
        if wishes and of_set == self._set:
            self.wishes = wishes
        self.changed.emit()
