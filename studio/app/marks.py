"""Joins a picture's numbered marks to the pieces on the mat."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from studio.app.stowage import Stowage
from studio.core.arrays import Array
from studio.core.piece import Piece, Tabletop
from studio.core.rect import Rect, bounds
from studio.vpi.reading import Picture, Seen

PICTURE_WIDTH = 0.4  # Pictures from a folder have no scale. Their ghosts are drawn at this one.


def to_mat(table: Tabletop, pixel: Sequence[float]) -> Array:
    assert table.picture is not None
    assert table.view is not None
    point: Array = (
        bounds(table.view)[0] + np.add(pixel, 0.5) * table.view.length / table.picture.shape[1]
    )
    return point


def table_in(picture: Picture, seen: Seen) -> Tabletop:
    """What a picture shows, as if from above, for drawing layouts on. No arm can work from it."""
    scale = PICTURE_WIDTH / picture.colour.shape[1]
    (low, high), whole = scale * seen.table, scale * np.array(picture.colour.shape[1::-1])
    table = Tabletop((), high - low, (), picture.colour, Rect.between(-low, whole - low))
    pieces = tuple(
        Piece(
            str(n),
            Rect(0, 0, 0, *(scale * side for side in seen.things[n].size)).at(to_mat(table, at)),
            colour=seen.things[n].rgb,
            form="lump",
        )
        for n, at in seen.places[-1].items()
    )
    return replace(table, pieces=pieces)


def numbered(table: Tabletop, seen: Seen) -> Tabletop:
    """With each piece named by its mark in the last picture. One without a mark is left alone."""
    from scipy.optimize import linear_sum_assignment  # slow to load

    marks = {number: to_mat(table, at) for number, at in seen.places[-1].items()}
    apart = np.array(
        [[np.linalg.norm(p.rect.centre - at) for at in marks.values()] for p in table.pieces]
    )
    pairs = zip(*linear_sum_assignment(apart.reshape(len(table.pieces), len(marks))), strict=True)
    names = {
        int(a): str(list(marks)[b]) for a, b in pairs if apart[a, b] < table.pieces[a].rect.length
    }
    pieces = tuple(replace(table.pieces[index], name=name) for index, name in names.items())
    others = (piece.rect for index, piece in enumerate(table.pieces) if index not in names)
    return replace(table, pieces=pieces, fixed=(*table.fixed, *others))


def set_aside(table: Tabletop, seen: Seen, stowage: Stowage | None) -> tuple[int, ...]:
    """The marks of the wares that leave a `numbered` table, or that stand beside its mat."""
    if not (stowage and stowage.wares):
        return ()
    staying = {piece.name for piece in stowage.cleared(table).pieces}
    return tuple(sorted(number for number in seen.places[-1] if str(number) not in staying))
