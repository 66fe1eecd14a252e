"""From detections to pieces on a mat: with depth from the overhead camera, or from a photo."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product

import cv2
import numpy as np

from studio.core.arrays import Array, Image, thin, unit
from studio.core.colour import Colour, median_colour
from studio.core.convex import Convex
from studio.core.frame import Frame
from studio.core.piece import Piece, Tabletop, christened
from studio.core.pose import Pose
from studio.core.rect import Rect, axes, corners, gaps, stack
from studio.core.scene import Scene, SceneObject
from studio.core.workcell import Workcell
from studio.perception import tracking
from studio.perception.detector import STRAIGHT, Detection
from studio.perception.edges import find_edges, fit_rect
from studio.perception.grouping import split
from studio.perception.segmentation import TABLE_MARGIN, VOXEL, loose_points, table_heights

FLAT = 0.0015  # A detection no higher than this is a mark on the table.
TALL = 0.06  # Anything higher is an obstacle, or the arm.
STEP = 0.0006  # Heights that differ by less are level, if the depth is free of noise.
AROUND = 0.003  # Points this near a piece belong to it.
_HIDDEN = np.arange(0.0006, 0.008, 0.0002)  # how much of a piece a neighbour may hide
_GRID = np.mgrid[0.1:0.9:9j, 0.1:0.9:9j].reshape(2, -1).T


def _at(image: Array | Image, pixels: Array) -> Array:
    x, y = np.moveaxis(pixels.round().astype(int).clip(0, np.array(image.shape[1::-1]) - 1), -1, 0)
    return np.asarray(image[y, x], float)


def _inside(image: Array | Image, quad: Array) -> Array:
    """The values at a grid of pixels in a quadrilateral."""
    return _at(image, quad[0] + _GRID @ (quad[[1, 3]] - quad[0]))


def _colour(image: Image, quad: Array) -> Colour:
    return median_colour(_inside(image, quad))


def read_photo(image: Image, found: Sequence[Detection], metres_per_pixel: float) -> Tabletop:
    """The whole photo is the mat. It is taken to look straight down."""
    pieces = [
        Piece(
            "",
            Rect.fit((d.quad + 0.5) * metres_per_pixel),
            0,
            0,
            _colour(image, d.quad),
            d.form,
            d.form,
            d.confidence,
        )
        for d in found
    ]
    size = np.array(image.shape[1::-1]) * metres_per_pixel
    return Tabletop(tuple(christened(pieces)), size, (), image, Rect.between((0, 0), size))


class Survey:
    """One overhead frame, with each pixel's height over the table."""

    def __init__(self, frame: Frame, cell: Workcell) -> None:
        self._frame, self._cell, self._mat, self._camera = frame, cell, cell.mat, frame.calibration
        self._points = frame.points()
        self._heights = np.full(frame.depth.shape, np.nan, np.float32)
        self._point_heights = table_heights(self._points)
        self._heights[np.isfinite(frame.depth) & (frame.depth > 0)] = self._point_heights
        noise = float(np.median(np.abs(self._point_heights[::37]))) if len(self._points) else 0.0
        self._step = STEP + 4 * noise

    def seamed(self) -> Image:
        """The colour image, darkened along steps in height, which part things of one colour."""
        steps = cv2.morphologyEx(np.nan_to_num(self._heights), cv2.MORPH_GRADIENT, np.ones((2, 2)))
        light = 1 - 0.45 * np.clip(steps / self._step - 0.5, 0, 1)
        image: Image = (self._frame.colour * light[..., None].astype(np.float32)).astype(np.uint8)
        return image

    def table(
        self,
        found: Sequence[Detection],
        known: Sequence[Piece],
        arm: Sequence[tuple[Pose, Convex]],
        scene: Scene,
    ) -> Tabletop:
        """`known` pieces, each where it is expected, keep their names. `scene` gets the rest."""
        seen = [piece for detection in found if (piece := self._measure(detection))]
        seen = [self._completed(piece, seen) for piece in seen]
        # The operator's outline outranks the detector's, for as long as the piece is there.
        kept = {old.name: new for old in known if old.corrected and (new := self._confirm(old))}
        seen = [p for p in seen if not any(_same_place(p, other) for other in kept.values())]
        sought = [piece for piece in known if piece.name not in kept]
        pairs = tracking.match(sought, seen)
        kept |= {sought[a].name: tracking.updated(sought[a], seen[b]) for a, b in pairs.items()}
        for old in sought:  # The detector may miss what the depth still shows.
            new = None if old.name in kept else self._confirm(old)
            if new and not any(_same_place(new, other) for other in kept.values()):
                kept[old.name] = new
        pieces = [kept[old.name] for old in known if old.name in kept]
        fresh = [p for i, p in enumerate(seen) if i not in pairs.values()]
        fresh = [p for p in fresh if not any(_same_place(p, other) for other in pieces)]
        pieces = _stacked([*pieces, *christened(fresh, known)])
        others = self._others(pieces, arm)
        # The floor of a mug is no piece, however much it looks like one from above.
        if within := [p for p in pieces if any(self._is_within(p, other) for other in others)]:
            pieces = [piece for piece in pieces if piece not in within]
            others = self._others(pieces, arm)
        fixed = [cv2.minAreaRect(self._mat.from_world(o.points).astype(np.float32)) for o in others]
        rects = tuple(Rect(x, y, float(np.radians(turn)), *sides) for (x, y), sides, turn in fixed)
        return Tabletop(
            tuple(pieces),
            self._mat.size,
            rects,
            *self._picture(pieces),
            replace(scene, objects=others),
        )

    def _measure(self, detection: Detection) -> Piece | None:
        heights = _inside(self._heights, detection.quad)
        if np.isnan(heights).all():
            return None
        rod = detection.form == "rod"
        top = float(np.nanquantile(heights, 0.9 if rod else 0.4, method="lower"))
        if not FLAT < top < TALL:
            return None
        low = np.maximum(detection.quad.min(axis=0) - 24, 0).astype(int)
        high = (detection.quad.max(axis=0) + 25).astype(int)
        crop = np.s_[low[1] : high[1], low[0] : high[0]]
        # Only the top is kept, or a rod's upper half, so that no side face passes for it.
        off = np.abs(self._heights[crop] - top) - rod * top / 2
        upper = np.nan_to_num(np.clip(1.5 - off / self._step, 0, 1))[..., None]
        channels = (upper * np.dstack([self._frame.colour[crop], np.full(off.shape, 255)])).astype(
            np.float32
        )
        pixels, weights = find_edges(
            channels, detection.quad - low, 2.5 * detection.trust, STRAIGHT[detection.form]
        )
        pixels = pixels + low
        outward = 2 * unit(pixels - detection.quad.mean(axis=0))
        # An edge with something higher beyond it may be that thing's, and hide the true one.
        weights[_at(self._heights, pixels + outward) > top + self._step] *= 0.01
        levels = np.fmin(_at(self._heights, pixels - outward / 2), top).clip(
            top / 2 if rod else top
        )
        eye = self._camera.pose.position
        rays = self._camera.unproject(pixels.reshape(-1, 2), np.ones(weights.size)) - eye
        on_mat = self._mat.from_world(eye + rays * (levels.reshape(-1, 1) - eye[2]) / rays[:, 2:])
        rect, colour = (
            fit_rect(on_mat.reshape(pixels.shape), weights),
            _colour(self._frame.colour, detection.quad),
        )
        return Piece("", rect, top, 0, colour, detection.form, detection.form, detection.confidence)

    def _completed(self, piece: Piece, pieces: Sequence[Piece]) -> Piece:
        """Where a taller neighbour hides a whole side, the piece is taken to reach up to it."""
        rect, taller = piece.rect, stack([p.rect for p in pieces if p.top > piece.top + self._step])
        if gaps(rect, taller).min(initial=1) > _HIDDEN[-1]:
            return piece
        for axis, sign in product((0, 1), (-1, 1)):
            out, along = sign * axes(rect)[axis], axes(rect)[1 - axis] * rect[4 - axis]
            spots = (
                rect.centre
                + (rect[3 + axis] / 2 + _HIDDEN[:, None, None]) * out
                + _GRID[:9, 1:] * along
                - along / 2
            )
            pixels = self._camera.project(self._mat.to_world(spots.reshape(-1, 2), piece.top))
            hidden = (_at(self._heights, pixels) > piece.top + self._step).reshape(spots.shape[:2])
            free = gaps(np.pad(spots, ((0, 0), (0, 0), (0, 3)))[:, :, None], taller).min(axis=2) > 0
            more = float(
                _HIDDEN[np.logical_and.accumulate((hidden & free).all(axis=1))].max(initial=0)
            )
            grown = (
                rect._replace(width=rect.width + more)
                if axis
                else rect._replace(length=rect.length + more)
            )
            rect = grown.at(rect.centre + out * more / 2)
        return replace(piece, rect=Rect.fit(corners(rect)))

    def _confirm(self, piece: Piece) -> Piece | None:
        """The piece, if something of its outline stands where it is expected."""
        quad = self._camera.project(self._mat.to_world(corners(piece.rect), piece.top))
        new = self._measure(Detection(quad, piece.confidence, piece.form, 1.5))
        if new is None or (_inside(self._heights, quad) > new.top - 0.002).mean() < 0.85:
            return None
        if not piece.corrected and abs(new.top - piece.top) > 0.002:
            return None
        return replace(tracking.updated(piece, new), colour=piece.colour or new.colour)

    def _others(
        self, pieces: Sequence[Piece], arm: Sequence[tuple[Pose, Convex]]
    ) -> tuple[SceneObject, ...]:
        """What stands on the table besides the pieces, the fixtures and the arm."""
        points = thin(self._points[self._point_heights > TABLE_MARGIN], VOXEL)
        for piece in pieces:
            local = (self._mat.from_world(points) - piece.rect.centre) @ axes(piece.rect).T
            beside = (np.abs(local) > np.array(piece.rect[3:]) / 2 + AROUND).any(axis=1)
            points = points[beside | (points[:, 2] > piece.top + AROUND)]
        groups = split(loose_points(points, self._cell, arm), least=25)
        return tuple(SceneObject("something else on the table", group) for group in groups)

    def _is_within(self, piece: Piece, other: SceneObject) -> bool:
        walls = other.points[other.points[:, 2] > piece.top + AROUND]
        if len(walls) < 10:
            return False
        outline = cv2.convexHull(self._mat.from_world(walls).astype(np.float32))
        return cv2.pointPolygonTest(outline, piece.rect[:2], False) > 0

    def _picture(self, pieces: Sequence[Piece]) -> tuple[Image, Rect]:
        """The mat and its surroundings from straight above, true at the height of most tops."""
        view, pixel = Rect.between((0, 0), self._mat.size).grown(0.02), 0.0005
        level = float(np.median([piece.top for piece in pieces] or [0.015]))
        source = self._camera.project(self._mat.to_world(corners(view), level))
        target = (corners(view) - corners(view)[0]) / pixel - 0.5
        warp = cv2.getPerspectiveTransform(source.astype(np.float32), target.astype(np.float32))
        size = round(view.length / pixel), round(view.width / pixel)
        return np.asarray(cv2.warpPerspective(self._frame.colour, warp, size), np.uint8), view


def _same_place(a: Piece, b: Piece) -> bool:
    return abs(a.top - b.top) < 0.004 and bool(
        gaps(a.rect, b.rect) < -0.3 * min(a.rect.width, b.rect.width)
    )


def _stacked(pieces: Sequence[Piece]) -> list[Piece]:
    """Each with its `base` on the highest piece that it clearly lies over."""
    rects, tops = stack([piece.rect for piece in pieces]), np.array([piece.top for piece in pieces])
    under = (gaps(rects[:, None], rects) < -0.004) & (tops < tops[:, None] - 0.004)
    return [
        replace(p, base=float(tops[row].max(initial=0)))
        for p, row in zip(pieces, under, strict=True)
    ]
