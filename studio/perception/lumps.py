"""Objects of any shape as pieces, each with the antipodal grasp of its cloud."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from studio.core.arrays import Array
from studio.core.piece import Piece, Tabletop, christened
from studio.core.rect import Rect, axes, turn_between
from studio.core.workcell import Mat
from studio.perception.tracking import match

_YAWS = np.radians(np.arange(0, 180, 2))
UNSEEN = 0.0007  # of an outline, between a cloud's points


def _squeezed(flat: Array, like: Rect | None) -> Rect:
    """The rectangle whose width is the least. Parallel fingers that close along it meet the object
    on opposite sides, and do not turn it. Among equals, the most `like` an earlier one."""
    frames = axes(np.c_[np.zeros((len(_YAWS), 2)), _YAWS])
    local = flat @ frames.swapaxes(1, 2)  # (yaws, points, 2)
    low, high = local.min(axis=1), local.max(axis=1)
    turns = np.abs([turn_between(like.yaw, yaw) for yaw in _YAWS]) if like else 0
    best = int(((high - low)[:, 1] + 0.003 * turns).argmin())
    (x, y), (length, width) = (low + high)[best] / 2 @ frames[best], (high - low)[best]
    return Rect(float(x), float(y), float(_YAWS[best]), float(length), float(width)).grown(UNSEEN)


def as_lumps(table: Tabletop, mat: Mat, known: Sequence[Piece]) -> Tabletop:
    """With everything that stands on the mat of a surveyed `table` made a piece."""
    assert table.scene is not None
    flats, seen, fixed, rest = [], [], [], []
    for item, outline in zip(table.scene.objects, table.fixed, strict=True):
        if (np.abs(outline.centre - mat.size / 2) < mat.size / 2 + 0.01).all():
            flats.append(mat.from_world(item.points))
            rect, top = _squeezed(flats[-1], None), float(np.quantile(item.points[:, 2], 0.99))
            seen.append(Piece("", rect, top, colour=table.colour_at(rect.centre), form="lump"))
        else:
            fixed.append(outline)
            rest.append(item)
    pairs = match(known, seen)
    pieces = [
        replace(seen[b], name=known[a].name, rect=_squeezed(flats[b], known[a].rect))
        for a, b in pairs.items()
    ]
    pieces += christened([piece for b, piece in enumerate(seen) if b not in pairs.values()], known)
    return replace(
        table,
        pieces=tuple(pieces),
        fixed=tuple(fixed),
        scene=replace(table.scene, objects=tuple(rest)),
    )
