"""Turns a preference into a layout, out of knolling layouts. Importing this loads torch.

Pieces are named by their marks. Those that already follow the preference stay, and the rest are
laid out in the least room round them: a side of the mat, its middle, a strip, or a group's patch.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np

from studio.core.arrays import Array
from studio.core.errors import InputError
from studio.core.piece import Piece, Tabletop
from studio.core.preference import Preference
from studio.core.rect import Rect, bounds, stack
from studio.knolling.layout import lay_out
from studio.knolling.network import LayoutModel
from studio.knolling.wishes import Layout, Wishes
from studio.vpi.inference import settled
from studio.vpi.reading import CAPTIONS, GROUPINGS, Seen

GROWTH = 0.012
BETWEEN_GROUPS = 0.02  # on top of the gap


class _Arranger:
    def __init__(self, model: LayoutModel, table: Tabletop, gap: float) -> None:
        self._model, self._size, self._gap = model, table.size, gap
        self.taken, self.targets = list(table.fixed), dict[str, Rect]()

    def keep(self, pieces: Sequence[Piece]) -> None:
        self.targets |= {piece.name: piece.rect for piece in pieces}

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
            blanks = tuple(
                Piece(p.name, Rect(0, 0, 0, *side)) for p, side in zip(pieces, sides, strict=True)
            )
            wishes = Wishes(
                "own", self._gap, 0, mirrored(room), turned={p.name: False for p in pieces}
            )
            with suppress(InputError):
                layout = lay_out(self._model, Tabletop(blanks, self._size, taken), wishes)[0]
                self.targets |= {
                    p.name: p.rect.at(mirrored(bounds(layout.targets[p.name])).centre)
                    for p in pieces
                }
                return
        raise InputError("There is no room on the table to arrange the objects like that.")

    def growing(self, box: Array, by: tuple[float, float] = (1, 1)) -> Iterator[Array]:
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
    if not any(kinds.values()):
        raise InputError("No object has a category yet. Type each one's in the list.")
    groups: dict[str, list[Piece]] = {}
    for piece in table.pieces:
        groups.setdefault(kinds.get(piece.name) or f"\n{piece.name}", []).append(piece)
    shown, seeds = [str(move.source) for move in seen.residuals if not move.ignored], list[Piece]()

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
        arranger.fill([p for p in members if p not in near], arranger.growing(_box(near)))


def arrange(
    model: LayoutModel, table: Tabletop, seen: Seen, preference: Preference, gap: float
) -> Layout:
    """A target for every piece; its present place, for one that stays. None is turned."""
    if not table.pieces:
        raise InputError("There are no objects to arrange.")
    arranger, size, fine = (
        _Arranger(model, table, gap),
        table.size,
        set(map(str, settled(seen, preference))),
    )
    staying = [piece for piece in table.pieces if piece.name in fine]
    moving = [piece for piece in table.pieces if piece.name not in fine]
    try:
        if preference in GROUPINGS:
            _groups(arranger, table, seen, GROUPINGS[preference], fine)
            return Layout(arranger.targets)
        arranger.keep(staying)
        if "line" in preference:
            across = int(preference == "horizontal_line")
            thick = np.ptp(bounds(stack([p.rect for p in table.pieces])), axis=1)[:, across].max()
            level = np.median([p.rect[across] for p in staying or moving]).clip(
                thick / 2, size[across] - thick / 2
            )
            strip = _box(staying or moving[:1])
            strip[:, across] = level - thick / 2, level + thick / 2
            moving.sort(key=lambda piece: piece.rect[1 - across])
            arranger.fill(moving, arranger.growing(strip, (across, 1 - across)), across)
        elif preference == "center":
            arranger.fill(moving, arranger.growing(np.array([size / 2, size / 2])))
        else:
            axis, far = int(preference in ("top", "bottom")), preference in ("right", "bottom")
            edge = np.array([(0.0, 0.0), size])
            edge[:, axis] = far * size[axis]
            arranger.fill(
                moving,
                arranger.growing(edge, (1 - axis, axis)),
                mirror=far * (np.arange(2) == axis),
            )
    except InputError as error:
        raise InputError(f"{CAPTIONS[preference]}: {error}") from None
    return Layout(arranger.targets)
