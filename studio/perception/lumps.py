"""Objects of any shape as pieces, each with the antipodal grasp of its cloud."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from studio.core.arrays import Array, thin
from studio.core.colour import Colour, median_colour
from studio.core.piece import LARGE, Piece, Tabletop, christened
from studio.core.rect import Rect, axes, turn_between
from studio.core.scene import Scene, SceneObject
from studio.core.workcell import Mat
from studio.perception.tracking import match

_YAWS = np.radians(np.arange(0, 180, 2))
UNSEEN = 0.0007  # of an outline, between a cloud's points
CORNERED = 0.89  # of its rectangle is filled; a disc fills 0.79
WIDE = 0.09  # An object this wide each way is large, however low it is.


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


def _lumps(
    items: Sequence[SceneObject], colours: Sequence[Colour | None], mat: Mat, known: Sequence[Piece]
) -> dict[SceneObject, Piece]:
    """The `known` first, which keep their names."""
    flats, seen = [thin(mat.from_world(item.points), 0.0005) for item in items], []
    for item, flat, colour in zip(items, flats, colours, strict=True):
        rect, top = _squeezed(flat, None), float(np.quantile(item.points[:, 2], 0.99))
        area = cv2.contourArea(cv2.convexHull(flat.astype(np.float32)))
        cornered = bool(area > CORNERED * np.prod(rect.grown(-UNSEEN)[3:]))
        seen.append(Piece("", rect, top, colour=colour, form="lump", cornered=cornered))
    found = {
        items[b]: replace(seen[b], name=known[a].name, rect=_squeezed(flats[b], known[a].rect))
        for a, b in match(known, seen).items()
    }
    fresh = {piece.rect: (item, piece) for item, piece in zip(items, seen, strict=True)}
    named = christened([piece for item, piece in fresh.values() if item not in found], known)
    return found | {fresh[piece.rect][0]: piece for piece in named}


def as_lumps(table: Tabletop, mat: Mat, known: Sequence[Piece]) -> Tabletop:
    """With everything that stands on the mat of a surveyed `table` made a piece."""
    assert table.scene is not None
    outlines = dict(zip(table.scene.objects, table.fixed, strict=True))
    on_mat = [
        item
        for item, outline in outlines.items()
        if (np.abs(outline.centre - mat.size / 2) < mat.size / 2 + 0.01).all()
    ]
    colours = [table.colour_at(outlines.pop(item).centre) for item in on_mat]
    return replace(
        table,
        pieces=tuple(_lumps(on_mat, colours, mat, known).values()),
        fixed=tuple(outlines.values()),
        scene=replace(table.scene, objects=tuple(outlines)),
    )


def _colour(item: SceneObject, scene: Scene) -> Colour | None:
    """The median of the pixels that show it."""
    points, shown = item.points[::20], [np.zeros((0, 3), np.uint8)]
    for frame in scene.frames:
        camera = frame.calibration
        pixels = camera.project(points).round().astype(int)
        x, y = pixels.clip(0, (camera.width - 1, camera.height - 1)).T
        off = np.linalg.norm(camera.unproject(np.c_[x, y], frame.depth[y, x]) - points, axis=1)
        shown.append(frame.colour[y, x][off < 0.005])
    return median_colour(colours) if len(colours := np.vstack(shown)) else None


def large_lumps(scene: Scene, mat: Mat, known: Sequence[Piece]) -> dict[SceneObject, Piece]:
    """The large objects that stand anywhere on the table, each as a piece."""
    items = [
        item
        for item in scene.objects
        if item.on_table
        and (item.points[:, 2].max() > LARGE or np.ptp(item.points[:, :2], axis=0).min() > WIDE)
    ]
    return _lumps(items, [_colour(item, scene) for item in items], mat, known)
