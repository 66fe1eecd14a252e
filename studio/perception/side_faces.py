"""Takes side faces off outlines, in a photo that has no depth.

A camera that looks down sees the sides that face the middle of its picture. Lit like the top, such
a face is easily taken for part of it. Its width is its distance from the middle times a slope: the
ratio of the object's height to the camera's. Faces that show plainly give the slope for the rest.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from studio.core.arrays import Array, unit

STEEPEST = 0.08
FAINTEST = 4.0  # grey levels, and times the contrast elsewhere on the top
COLOURFUL = 0.15  # Less difference in hue from the table says nothing about where an object ends.
_ALONG = np.linspace(0.2, 0.8, 24)[:, None]


@dataclass(frozen=True, eq=False)
class _Face:
    distance: float  # of the side from the middle of the picture
    inward: Array
    room: float  # the most that may be taken off
    width: float | None  # if it shows
    included: bool  # in the outline


def _face(channels: Array, quad: Array, side: int, blur: float) -> _Face | None:
    start, end = quad[side], quad[(side + 1) % 4]
    to_centre = quad.mean(axis=0) - (start + end) / 2
    inward, half = unit(to_centre), float(np.linalg.norm(to_centre))
    distance = float((start - (np.array(channels.shape[1::-1]) - 1) / 2) @ inward)
    if (widest := min(STEEPEST * distance, 0.7 * half)) < blur:
        return None
    depths = np.arange(-widest - 3 * blur, 2 * half - 2 * blur, blur / 3)
    points = (start + _ALONG * (end - start))[:, None] + depths[:, None] * inward
    x, y = np.moveaxis(points.astype(np.float32), -1, 0)
    profile = np.median(
        cv2.remap(channels, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE), axis=0
    )
    if (depths > widest).sum() < 6:
        return None
    hues = unit(profile + 8)
    unlike = np.linalg.norm(hues - np.median(hues[depths > blur], axis=0), axis=1)
    if unlike[0] < COLOURFUL:
        return None
    silhouette = depths[(unlike > unlike[0] / 2) & (depths < blur)].max()
    if silhouette < -1.5 * blur:
        return _Face(distance, inward, widest, float(-silhouette), included=False)
    contrast, places = np.linalg.norm(profile[4:] - profile[:-4], axis=1), depths[2:-2]
    peaks = 1 + np.flatnonzero((contrast[1:-1] > contrast[:-2]) & (contrast[1:-1] >= contrast[2:]))
    least = FAINTEST * max(1, np.quantile(contrast[places > widest], 0.75) / 2)
    peaks = peaks[
        (places[peaks] > 1.5 * blur) & (places[peaks] <= widest) & (contrast[peaks] > least)
    ]
    width = float(places[peaks[contrast[peaks].argmax()]]) if len(peaks) else None
    return _Face(distance, inward, widest, width, included=True)


def without_side_faces(channels: Array, quads: Sequence[Array], blur: float) -> list[Array]:
    """The tops alone, of one photo's (4, 2) rectangles. `blur` is an edge's width in pixels."""
    faces = [[_face(channels, quad, side, blur) for side in range(4)] for quad in quads]
    # A face that does not show counts as none, so that flat things are left as they are.
    slopes = [
        (f.width or 0) / f.distance for each in faces for f in each if f and f.room > 4 * blur
    ]
    slope, tops = float(np.median(slopes or [0])), [quad.copy() for quad in quads]
    for top, each in zip(tops, faces, strict=True):
        for side, face in enumerate(each):
            if face and face.included:
                expected = min(slope * face.distance, face.room)
                believed = (
                    face.width if face.width and face.width < 2 * expected + 3 * blur else expected
                )
                top[[side, (side + 1) % 4]] += believed * face.inward
    return tops
