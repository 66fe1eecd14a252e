"""Names an object's colour and shape, from its pixels."""

from dataclasses import dataclass

import cv2
import numpy as np
from scipy import ndimage

from studio.core.arrays import Array, Image, Mask, unit
from studio.core.colour import Colour, colour_name
from studio.vpi.foreground import Foreground, morph, parts

OBLONG, SLANT = 1.35, 0.1
SAME_HUE = 0.97  # the cosine between two colours
STEP = 6.0  # in lightness, from a top to a side


@dataclass(frozen=True, eq=False)
class Look:
    colour: str
    shape: str
    rgb: Colour
    palette: Array  # a histogram, for telling it from others
    area: int


def _main_colour(pixels: Array) -> Array:
    """Of its commonest hue, so that a label, a lid or a highlight does not count."""
    hue, saturation, value = cv2.cvtColor(pixels[None] / np.float32(255), cv2.COLOR_RGB2HSV)[0].T
    chroma = saturation * value
    if (coloured := (chroma > 0.12) & (saturation > 0.35)).mean() < 0.25:
        return np.asarray(np.median(pixels, axis=0))
    apart = np.abs((hue[coloured] - np.arange(0, 360, 5)[:, None] + 180) % 360 - 180)
    near = apart[((apart < 15) * chroma[coloured]).sum(axis=1).argmax()] < 15
    return np.asarray(np.median(pixels[coloured][near], axis=0))


def shape_name(mask: Mask) -> str:
    fine = (
        cv2.GaussianBlur(
            cv2.resize(np.pad(mask, 3).astype(np.float32), None, fx=4, fy=4), (0, 0), 2
        )
        > 0.5
    )
    outline = max(
        cv2.findContours(fine.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0], key=len
    )
    hull = cv2.convexHull(outline)
    area, short = cv2.contourArea(hull), min(cv2.minAreaRect(hull)[1])
    if cv2.contourArea(outline) < 0.84 * area:
        dents = cv2.convexityDefects(
            outline, np.sort(cv2.convexHull(outline, returnPoints=False), axis=0)
        )
        count = int((dents.reshape(-1, 4)[:, 3] / 256 > 0.08 * short).sum())
        return (
            "cross"
            if count == 4 and cv2.contourArea(outline) > 0.68 * area
            else "star"
            if count > 3
            else "irregular shape"
        )
    if area > 0.76 * cv2.minEnclosingTriangle(hull.astype(np.float32))[0]:
        return "triangle"
    # Stretched until it is equally wide each way, a box at a slant has right angles again.
    spreads, axes = np.linalg.eigh(np.cov(np.argwhere(fine)[:, ::-1].T))
    even = (hull[:, 0] @ axes / np.sqrt(spreads)).astype(np.float32)
    short, long = np.sqrt(spreads)
    long /= 1 + SLANT * axes[0, 1] ** 8  # A slant widens things across the picture.
    if cv2.contourArea(even) > 0.87 * np.prod(cv2.minAreaRect(even)[1]):
        return "rectangle" if long > OBLONG * short else "square"
    # The largest polygon of few corners fills all of a polygon, but not of an ellipse.
    corners = cv2.approxPolyDP(hull, 0.025 * cv2.arcLength(hull, True), True)
    if len(corners) <= 6 and cv2.contourArea(corners) > 0.915 * area:
        return {5: "pentagon", 6: "hexagon"}.get(
            len(corners), "rectangle" if long > OBLONG * short else "square"
        )
    return "oval" if long > OBLONG * short else "circle"


def _outline(mask: Mask, image: Image, lab: Array, rgb: Array) -> str:
    """A plain object's flat top has its true outline. Its sides and its shadow do not."""
    own = mask & (unit(image) @ unit(rgb) > SAME_HUE)
    whole = np.asarray(
        ndimage.binary_fill_holes(max(parts(own, 0.5 * mask.sum()), key=np.sum, default=mask))
    )
    light = np.quantile(lab[whole, 0], [0.3, 0.5, 0.7, 0.85])
    faces = (whole & (np.abs(lab[..., 0] - level) < 1.8) for level in light)
    top = max(
        (p for face in faces for p in parts(face, 0.38 * whole.sum())), key=np.sum, default=whole
    )
    shape, all_of_it = shape_name(top), shape_name(whole)
    # A round thing has no flat top, only a lit part that fades away.
    beside = whole & morph(top, cv2.MORPH_DILATE, 2) & ~top
    edged = beside.any() and np.median(np.abs(lab[beside, 0] - lab[top, 0].mean())) > STEP
    return (
        all_of_it
        if shape == "irregular shape" or (all_of_it in ("oval", "circle") and not edged)
        else shape
    )


def describe(seen: Foreground, mask: Mask) -> Look:
    x, y, width, height = cv2.boundingRect(mask.view(np.uint8))
    crop = np.s_[y : y + height, x : x + width]
    mask, lab = np.ascontiguousarray(mask[crop]), seen.lab[crop]
    core = (
        inner
        if (inner := morph(np.pad(mask, 2), cv2.MORPH_ERODE, 2)[2:-2, 2:-2]).sum() > 8
        else mask
    )
    rgb = _main_colour(seen.image[crop][core].astype(np.float32))
    bins = np.histogramdd(
        lab[core].clip((0, -70, -70), (100, 70, 70)), (3, 7, 7), [(0, 100), (-70, 70), (-70, 70)]
    )[0]
    palette = cv2.GaussianBlur(bins.transpose(1, 2, 0).copy(), (3, 3), 0.6).ravel()
    red, green, blue = rgb.round().astype(int).tolist()
    return Look(
        colour_name((red, green, blue)),
        _outline(mask, seen.image[crop], lab, rgb),
        (red, green, blue),
        palette / max(palette.sum(), 1),
        int(mask.sum()),
    )


def unlikeness(a: Look, b: Look) -> float:
    """0 for the same look, and about 1 for another colour. Perspective may change the size."""
    colours = (
        1 - np.sqrt(a.palette * b.palette).sum() + 0.002 * np.abs(np.subtract(a.rgb, b.rgb)).max()
    )
    return float(colours + 0.2 * abs(np.log(a.area / b.area)) + 0.15 * (a.shape != b.shape))
