"""Tells objects from the table and its surroundings, in one picture of any scene.

The background is whatever is large and changes smoothly, as tables, walls and soft shadows do. An
object is what edges cut off from it. Depth, where there is some, finds objects that have the
table's colour, rules out marks and glare, and parts objects that hide each other.
"""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy import ndimage

from studio.core.arrays import Array, Image, Indices, Mask, unit
from studio.core.errors import InputError
from studio.vpi.reading import Picture

SIDE = 480  # pixels along the longer side, as it is worked on
SMALLEST = 45  # pixels in an object
LARGE = 0.05  # of the picture: so large a smooth area is no object
EDGE = 2.2  # the least change from pixel to pixel that is an edge, in CIELAB units


@dataclass(frozen=True, eq=False)
class Foreground:
    image: Image
    lab: Array
    mask: Mask
    steps: Mask  # where the depth jumps
    table: Array  # (2, 2) corners


def disc(radius: int) -> Image:
    return np.asarray(cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (2 * radius + 1,) * 2), np.uint8)


def morph(mask: Mask, operation: int, radius: int) -> Mask:
    changed: Mask = cv2.morphologyEx(mask.view(np.uint8), operation, disc(radius)) > 0
    return changed


def parts(mask: Mask, least: float = SMALLEST) -> list[Mask]:
    """Connected areas, from the top of the picture down."""
    count, labels, stats, _ = cv2.connectedComponentsWithStats(mask.view(np.uint8), connectivity=4)
    return [labels == label for label in range(1, count) if stats[label, cv2.CC_STAT_AREA] >= least]


def to_lab(image: Image) -> Array:
    return np.asarray(cv2.cvtColor(image.astype(np.float32) / 255, cv2.COLOR_RGB2Lab), np.float32)


def _smooth_areas(lab: Array) -> Indices:
    """Labels, with 0 on the edges between them. A grained table raises what counts as an edge."""
    slopes = [cv2.Sobel(lab, cv2.CV_32F, *axis, scale=1 / 8) for axis in ((1, 0), (0, 1))]
    strength = np.sqrt((slopes[0] ** 2 + slopes[1] ** 2) @ np.array([0.5, 1, 1], np.float32))
    edges = morph(
        strength > max(EDGE, 2.2 * np.quantile(strength[::3, ::3], 0.7)), cv2.MORPH_CLOSE, 1
    )
    return np.asarray(cv2.connectedComponents((~edges).view(np.uint8), connectivity=4)[1], np.int32)


def _around(image: Image, known: Mask) -> Array:
    """The background's colour, continued under whatever is not `known` to be background."""
    small = cv2.resize(
        np.dstack([image * known[..., None], 255 * known]).astype(np.float32),
        None,
        fx=0.25,
        fy=0.25,
        interpolation=cv2.INTER_AREA,
    )
    blend = (
        cv2.GaussianBlur(small, (0, 0), 1)
        + 0.02 * cv2.GaussianBlur(small, (0, 0), 6)
        + 1e-4 * small.mean(axis=(0, 1))
    )
    return np.asarray(
        cv2.resize(255 * blend[..., :3] / (blend[..., 3:] + 1e-9), image.shape[1::-1]), np.float32
    )


def _by_colour(image: Image, lab: Array) -> tuple[Mask, Mask]:
    """The objects, and the table."""
    labels = _smooth_areas(lab)
    areas = np.bincount(labels.ravel()) / labels.size
    rim = np.bincount(
        np.concatenate([labels[0], labels[-1], labels[:, 0], labels[:, -1]]), minlength=len(areas)
    )
    large = (areas > LARGE) | (rim > 0.2 * min(labels.shape))
    large[0] = False
    central = (
        np.bincount(labels[len(labels) // 4 : -len(labels) // 4].ravel(), minlength=len(areas))
        * large
    )
    table, known = labels == central.argmax(), large[labels]
    if known.mean() < 0.4:  # A patterned cloth has no large areas, but a few colours cover it.
        shades = (lab // 10 + (0, 13, 13)).astype(int) @ (26 * 26, 26, 1)
        known = table = known | (np.bincount(shades.ravel())[shades] > LARGE * shades.size)
    if not table.any():
        raise InputError("No table can be made out in the picture. Use a plainer surface.")
    behind = _around(image, known)
    shade = image.sum(axis=2) / (behind.sum(axis=2) + 1)
    tint = np.linalg.norm(unit(image + 12.0) - unit(behind * shade[..., None] + 12.0), axis=2)
    # The table, in or out of a shadow, also where an edge or a ring of objects cuts it off.
    brightest = max(1.12, 1.08 * np.quantile(shade[known][::7], 0.995)) if known.any() else 1.12
    bare = (tint < 0.035) & (shade > 0.55) & (shade < brightest)
    reached = ndimage.binary_propagation(known, mask=known | bare)
    mask = ndimage.binary_fill_holes(morph(~reached, cv2.MORPH_OPEN, 2)) & ~known
    # Streaks of grain and glare are thin, and have the table's hue.
    grain = (tint < 0.06) & (shade > 0.55) & ~morph(mask, cv2.MORPH_OPEN, 4)
    for part in parts(mask):
        mask[part] = grain[part].mean() < 0.8
    # A grey thing on a grey table looks like a shadow, but has nothing beside it to cast one.
    for part in parts(morph(~known, cv2.MORPH_OPEN, 4), 3 * SMALLEST):
        if mask[part].mean() < 0.15 and np.median(np.abs(shade[part] - 1)) > 0.15:
            mask |= morph(part, cv2.MORPH_ERODE, 1)
    return mask, table


def _heights(depth: Array, table: Mask) -> Array | None:
    """Over the table, as a share of the camera's height. A plane's inverse depth is linear."""
    rows, columns = np.nonzero(table & (depth > 0))
    if len(rows) < 500:
        return None
    design, inverse = np.c_[columns, rows, np.ones(len(rows))][::23], 1 / depth[rows, columns][::23]
    near = np.ones(len(inverse), bool)
    for _ in range(4):
        plane = np.linalg.lstsq(design[near], inverse[near])[0]
        near = (misses := np.abs(design @ plane - inverse)) <= 2.5 * np.median(misses)
    y, x = np.indices(depth.shape)
    return np.where(depth > 0, 1 - depth * (plane[0] * x + plane[1] * y + plane[2]), np.nan)


def _with_depth(found: list[Mask], depth: Array, table: Mask, inside: Mask) -> list[Mask]:
    if (heights := _heights(depth, table)) is None:
        return found
    raised = heights > 0.008 + 6 * np.nanmedian(np.abs(heights[table]))
    solid = [part for part in found if (raised | np.isnan(heights))[part].mean() > 0.3]
    found = (
        solid if 2 * len(solid) > len(found) else found
    )  # Flat things are objects only among their like.
    taken = np.any([*found, 0 * table], axis=0)
    missed = parts(morph(raised, cv2.MORPH_OPEN, 3), 4 * SMALLEST)
    return found + [
        p for p in missed if inside[p].mean() > 0.85 and taken[p].mean() < 0.15 and p.mean() < LARGE
    ]


def find_foreground(picture: Picture) -> Foreground:
    scale = SIDE / max(picture.colour.shape)
    size = round(scale * picture.colour.shape[1]), max(round(scale * picture.colour.shape[0]), 8)
    image = np.asarray(cv2.resize(picture.colour, size, interpolation=cv2.INTER_AREA), np.uint8)
    lab = to_lab(np.asarray(cv2.medianBlur(image, 3), np.uint8))
    mask, table = _by_colour(image, lab)
    inside, points = np.zeros(table.shape, np.uint8), cv2.findNonZero(table.view(np.uint8))
    cv2.fillConvexPoly(inside, cv2.convexHull(points), (1,))
    found = [part for part in parts(mask) if inside[part].mean() > 0.3 and not _is_trim(part)]
    steps = np.zeros_like(mask)
    if picture.depth is not None:
        depth = np.asarray(
            cv2.resize(picture.depth.astype(np.float32), size, interpolation=cv2.INTER_NEAREST),
            np.float32,
        )
        found = _with_depth(found, depth, table, inside > 0)
        farthest, nearest = (
            cv2.dilate(depth, disc(1)),
            cv2.erode(np.where(depth > 0, depth, np.inf), disc(1)),
        )
        steps = farthest - nearest > 0.06 * depth + (depth == 0)
    x, y, width, height = cv2.boundingRect(points)
    return Foreground(
        image,
        lab,
        np.any([*found, 0 * mask], axis=0),
        steps,
        np.array([[x, y], [x + width, y + height]], float),
    )


def _is_trim(part: Mask) -> bool:
    """Tape, a frame or the table's edge: it runs along most of the picture, and is narrow."""
    _, _, width, height = cv2.boundingRect(part.view(np.uint8))
    return (
        max(width / part.shape[1], height / part.shape[0]) > 0.7
        and not morph(part, cv2.MORPH_ERODE, 9).any()
    )
