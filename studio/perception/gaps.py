"""Narrow gaps that a camera sees through, such as a handle's hole. Stereo depth bridges them."""

import cv2
import numpy as np
from scipy import ndimage

from studio.core.arrays import Array, Image, Mask
from studio.core.frame import Calibration

_WIDEST, _SURROUND, _PATCH = 11, 51, 5  # pixels
_ALIKE = 45  # the distance in RGB, of 255, within which two colours may be the same


def find_gaps(colour: Image, table: Mask, over: Mask) -> tuple[Mask, Mask]:
    """The gaps, where the table shows between two things, and their edges that gave no depth.

    `table` and `over` are what the depth says. Colour overrules it only near things that are
    plainly not of the table's colour, so a white mug on a white table keeps its rim.
    """
    picture, box = colour.astype(np.float32), (_SURROUND, _SURROUND)
    bare = ndimage.minimum_filter(table, _WIDEST).astype(np.float32)  # An object's foot is low too.
    share = cv2.blur(bare, box)
    behind = cv2.blur(picture * bare[..., None], box) / (share[..., None] + 1e-6)
    contrast = np.linalg.norm(picture - behind, axis=2) * ~table
    disc = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (_WIDEST, _WIDEST))
    beside = cv2.morphologyEx(contrast, cv2.MORPH_CLOSE, disc)
    gaps = (beside > _ALIKE) & (contrast < np.minimum(beside / 2, _ALIKE))
    patches = ndimage.minimum_filter(over & (contrast < _ALIKE) & ~gaps, _PATCH)
    telling = (share > 0.1) & ~ndimage.maximum_filter(patches, _SURROUND)
    gaps &= table | telling
    edges = ndimage.maximum_filter(gaps, _PATCH) & ~gaps & ~over & telling & (contrast > _ALIKE)
    return gaps, edges


def edge_points(edges: Mask, depth: Array, lens: Calibration) -> Array:
    """Thin bars lose most of their readings. Each gets the depth of what stands nearest it."""
    away, (rows, columns) = ndimage.distance_transform_edt(depth == 0, return_indices=True)
    edges = edges & (away <= _PATCH)
    pixels = np.argwhere(edges)[:, ::-1].astype(float)
    return lens.unproject(pixels, depth[rows[edges], columns[edges]])


def in_gaps(points: Array, lens: Calibration, gaps: Mask) -> Mask:
    """Which of the points this camera sees through."""
    columns, rows = lens.project(points).T
    seen = ndimage.map_coordinates(gaps.astype(np.float32), (rows, columns), order=1)
    return np.asarray((seen > 0.6) & (lens.pose.inverse().apply(points)[:, 2] > 0))
