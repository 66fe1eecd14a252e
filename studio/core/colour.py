"""Colours, and their everyday names."""

import colorsys

import numpy as np
from numpy.typing import ArrayLike

Colour = tuple[int, int, int]
# Where each hue ends, in degrees.
_HUES = {
    "red": 13, "orange": 40, "yellow": 68, "green": 165, "cyan": 192, "blue": 255, "purple": 310,
    "pink": 343,
}  # fmt: skip
NAMES = (*_HUES, "brown", "white", "grey", "black")


def colour_name(rgb: Colour) -> str:
    """One of `NAMES`."""
    hue, saturation, value = colorsys.rgb_to_hsv(*(part / 255 for part in rgb))
    if saturation < 0.2 or value < 0.14:
        return "black" if value < 0.25 else "grey" if value < 0.8 else "white"
    name = next((name for name, end in _HUES.items() if 360 * hue < end), "red")
    if name == "red" and saturation < 0.45 and value > 0.8:
        return "pink"
    return "brown" if name == "orange" and value < 0.55 else name


def median_colour(pixels: ArrayLike) -> Colour:
    """Of (N, 3) pixels."""
    red, green, blue = np.median(np.asarray(pixels), axis=0).astype(int).tolist()
    return red, green, blue
