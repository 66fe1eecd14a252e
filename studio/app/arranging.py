"""Turns a preference into a layout, out of knolling layouts. Importing this loads torch.

Pieces are named by their marks. Those that already follow the preference stay, and the rest are
laid out round them: along a side of the mat or a strip, or as a block by a group or the middle.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product
from statistics import median_low

import numpy as np

from studio.core.arrays import Array
from studio.core.errors import InputError
from studio.core.piece import LARGE, Piece, Tabletop
from studio.core.preference import Preference
from studio.core.rect import Rect, bounds, free_spots, gaps, nearest_square, stack
from studio.knolling.layout import lay_out
from studio.knolling.network import LayoutModel
from studio.knolling.wishes import Layout, Wishes
from studio.vpi.inference import settled
from studio.vpi.reading import CAPTIONS, GROUPINGS, Seen

IN_LINE = 0.014  # the least gap along a line, where the fingers stand on either side of it
STRAIGHT = 0.007  # A piece farther than this from a line is brought into it.
GROWTH, STEP = 0.012, 0.004  # of the rooms that are tried, and of the places for a block
BETWEEN_GROUPS = 0.02  # on top of the gap


class _Arranger:
    def __init__(self, model: LayoutModel, table: Tabletop, gap: float) -> None:
        self._model, self._size, self._gap = model, table.size, gap
        self.taken, self.targets = list(table.fixed), dict[str, Rect]()

    def keep(self, pieces: Sequence[Piece]) -> None:
        """Where they are. One with corners is squared, if there is room to turn it."""
        self.targets |= {piece.name: piece.rect for piece in pieces}
        for piece in (piece for piece in pieces if piece.cornered):
            rect = _squared(piece, nearest_square(piece.rect.yaw)).rect
            others = [*self.taken, *(r for name, r in self.targets.items() if name != piece.name)]
            if gaps(rect, stack(others)).min(initial=1) >= IN_LINE:
                self.targets[piece.name] = rect

    def fill(
        self,
        pieces: Sequence[Piece],
        rooms: Iterator[Array],
        across: int | None = None,
        mirror: Array | None = None,
    ) -> None:
        """In the first of the (2, 2) `rooms` that holds them. Each is as thick as the room along
        the axis `across`. With `mirror`, rows start from the far side along those axes."""
        if not pieces:
            return
        flip = np.zeros(2, bool) if mirror is None else mirror

        def mirrored(box: Array) -> Rect:
            return Rect.between(*np.where(flip, self._size - box, box))

        taken = tuple(map(mirrored, bounds(stack([*self.taken, *self.targets.values()]))))
        sides = np.ptp(bounds(stack([piece.rect for piece in pieces])), axis=1)
        for room in rooms:
            if across is not None:
                sides[:, across] = np.ptp(room[:, across])
            if (sides + self._gap).prod(axis=1).sum() > (np.ptp(room, axis=0) + self._gap).prod():
                continue
            with suppress(InputError):
                layout = self._knolled(pieces, sides, mirrored(room), taken)
                self.targets |= {
                    p.name: p.rect.at(mirrored(bounds(layout.targets[p.name])).centre)
                    for p in pieces
                }
                return
        raise InputError("They do not fit.")

    def gather(self, pieces: Sequence[Piece], anchor: Array) -> None:
        """As one knolled block, as near to `anchor` as there is room; or else as two."""
        if not pieces:
            return
        sides = np.ptp(bounds(stack([piece.rect for piece in pieces])), axis=1)
        block = self._knolled(pieces, sides, None, ())
        shifts = np.mgrid[0 : self._size[0] : STEP, 0 : self._size[1] : STEP].reshape(2, -1).T
        spots = np.pad(shifts, ((0, 0), (0, 3)))[:, None] + stack(list(block.targets.values()))
        taken = [*self.taken, *self.targets.values()]
        shifts = shifts[free_spots(spots, taken, self._size, self._gap)]
        if len(shifts):
            middles = shifts[:, None] + [rect.centre for rect in block.targets.values()]
            shift = shifts[((middles - anchor) ** 2).sum(axis=(1, 2)).argmin()]
            self.targets |= {
                p.name: p.rect.at(block.targets[p.name].centre + shift) for p in pieces
            }
        elif len(pieces) > 1:
            self.gather(pieces[::2], anchor)
            self.gather(pieces[1::2], anchor)
        else:
            raise InputError("It does not fit.")

    def _knolled(
        self, pieces: Sequence[Piece], sides: Array, room: Rect | None, taken: tuple[Rect, ...]
    ) -> Layout:
        """Of upright boxes with these (N, 2) sides, in the pieces' place."""
        blanks = tuple(
            Piece(p.name, Rect(0, 0, 0, *side)) for p, side in zip(pieces, sides, strict=True)
        )
        wishes = Wishes("own", self._gap, 0, room, turned={p.name: False for p in pieces})
        return lay_out(self._model, Tabletop(blanks, self._size, taken), wishes)[0]

    def growing(self, box: Array, by: tuple[float, float]) -> Iterator[Array]:
        for step in range(int(self._size.max() / GROWTH) + 2):
            yield (box + step * GROWTH * np.outer([-1, 1], by)).clip(0, self._size)


def _box(pieces: Sequence[Piece]) -> Array:
    return bounds(Layout({piece.name: piece.rect for piece in pieces}).box)


def _groups(
    arranger: _Arranger, table: Tabletop, seen: Seen, attribute: str, fine: set[str]
) -> None:
    kinds = {
        str(number): getattr(thing, attribute).casefold() for number, thing in seen.things.items()
    }
    groups: dict[str, list[Piece]] = {}
    for piece in table.pieces:
        groups.setdefault(kinds.get(piece.name) or f"\n{piece.name}", []).append(piece)
    shown, seeds = [str(move.source) for move in seen.meant], list[Piece]()

    def worth(piece: Piece) -> tuple[bool, int, float]:
        """As a group's seed: in place, moved last, and far from the other groups."""
        away = min(
            (np.linalg.norm(piece.rect.centre - s.rect.centre) for s in seeds),
            default=np.linalg.norm(piece.rect.centre - table.size / 2),
        )
        return (
            piece.name in fine,
            max((i + 1 for i, name in enumerate(shown) if name == piece.name), default=0),
            float(away),
        )

    staying = []
    for members in sorted(
        groups.values(), key=lambda each: max(map(worth, each))[:2], reverse=True
    ):
        seeds.append(seed := max(members, key=worth))
        reach = 2.5 * seed.rect.length
        near = [
            p
            for p in members
            if p.name in fine and np.linalg.norm(p.rect.centre - seed.rect.centre) < reach
        ]
        staying.append((members, near or [seed]))
        arranger.keep(staying[-1][1])
    fixed = list(arranger.taken)
    for members, near in staying:
        names = {piece.name for piece in members}
        others = [rect for name, rect in arranger.targets.items() if name not in names]
        arranger.taken = [*fixed, *(rect.grown(BETWEEN_GROUPS) for rect in others)]
        arranger.gather([_squared(p, 0) for p in members if p not in near], _box(near).mean(axis=0))


def _squared(piece: Piece, yaw: float) -> Piece:
    """Turned for its layout, if it is small. A skill carries a large one as it stands."""
    small = 0 < piece.top < LARGE and piece.rect.width < LARGE
    return replace(piece, rect=piece.rect._replace(yaw=yaw)) if small else piece


def _level(table: Tabletop, seen: Seen, near: set[str], across: int) -> float:
    """Where a line lies: through the middle one of the pieces that the operator put in it."""
    put = near & {str(move.source) for move in seen.meant}
    guides = [p for p in table.pieces if p.name in (put or near)] or table.pieces
    return median_low(piece.rect[across] for piece in guides)


def _arrange(
    arranger: _Arranger,
    table: Tabletop,
    seen: Seen,
    preference: Preference,
    near: set[str],
    fine: set[str],
) -> None:
    """Of the pieces that are `near` where they belong, those that are `fine` may stay."""
    size, yaw = table.size, np.pi / 2 * (preference == "vertical_line")
    if preference in GROUPINGS:
        _groups(arranger, table, seen, GROUPINGS[preference], fine)
        return
    across = int(preference == "horizontal_line")
    level = _level(table, seen, near, across) if "line" in preference else None
    staying = [
        piece
        for piece in table.pieces
        if piece.name in fine and (level is None or abs(piece.rect[across] - level) < STRAIGHT)
    ]
    moving = [_squared(piece, yaw) for piece in table.pieces if piece not in staying]
    arranger.keep(staying)
    if level is not None:
        sides = np.ptp(bounds(stack([p.rect for p in (*staying, *moving)])), axis=1)
        thick = sides[:, across].max()
        strip = _box(staying or moving[:1])
        strip[:, across] = np.clip(level, thick / 2, size[across] - thick / 2)
        strip[:, across] += (-thick / 2, thick / 2)
        moving.sort(key=lambda piece: piece.rect[1 - across])
        arranger.fill(moving, arranger.growing(strip, (across, 1 - across)), across)
    elif preference == "center":
        arranger.gather(moving, size / 2)
    else:
        axis, far = int(preference in ("top", "bottom")), preference in ("right", "bottom")
        edge = np.array([(0.0, 0.0), size])
        edge[:, axis] = far * size[axis]
        arranger.fill(
            moving, arranger.growing(edge, (1 - axis, axis)), mirror=far * (np.arange(2) == axis)
        )


def arrange(
    model: LayoutModel, table: Tabletop, seen: Seen, preference: Preference, gap: float
) -> Layout:
    """A target for every piece: its present place, for one that stays.

    If the rest do not fit, a line is closed up, and then the settled pieces are moved as well.
    """
    if not table.pieces:
        raise InputError("There are no objects to arrange.")
    if preference == "same_category" and not any(thing.category for thing in seen.things.values()):
        raise InputError("No object has a category yet. Type each one's in the list.")
    tried = (gap, min(gap, IN_LINE)) if "line" in preference else (gap,)
    near = set(map(str, settled(seen, preference)))
    for fine, each in product((near, set[str]()), tried):
        with suppress(InputError):
            _arrange(arranger := _Arranger(model, table, each), table, seen, preference, near, fine)
            return Layout(arranger.targets)
    raise InputError(f"{CAPTIONS[preference]}: the objects do not fit on the table like that.")
