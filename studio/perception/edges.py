"""Finds the edges near a quadrilateral's sides in an image, to a fraction of a pixel."""

import cv2
import numpy as np

from studio.core.arrays import Array, unit
from studio.core.rect import Rect, axes

STEP = 0.5
FAINT = 20  # An edge of this contrast, in grey levels, counts as much as the side that was given.
_ALONG = np.linspace(-1, 1, 12)
_ACROSS = np.arange(-12, 13) * STEP
_BETWEEN = (_ACROSS[2:] + _ACROSS[:-2]) / 2
_LEANS = np.linspace(-1.5, 1.5, 7)  # how far a side's end may be off, against its middle


def find_edges(channels: Array, quad: Array, trust: float, straight: float) -> tuple[Array, Array]:
    """(4, 12, 2) pixels on the edges along each side, and (4, 12) weights.

    `channels` is (H, W, C) float32, and `quad` (4, 2) pixels, good to about `trust` pixels. Only
    the middle of each side is used: the share `straight` of it.
    """
    scale, ends = max(trust / 1.5, 1), np.roll(quad, -1, axis=0)
    stations = ((quad + ends)[:, None] + straight * _ALONG[:, None] * (ends - quad)[:, None]) / 2
    normals = unit(ends - quad)[:, ::-1] * (scale, -scale)
    offsets = _LEANS[:, None, None] * _ALONG[:, None] + _ACROSS  # (leans, along, across)
    points = stations[:, None, :, None] + offsets[..., None] * normals[:, None, None, None]
    x, y = np.moveaxis(points.reshape(-1, len(_ACROSS), 2).astype(np.float32), -1, 0)
    samples = cv2.remap(channels, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    change = (samples[:, 2:] - samples[:, :-2]).astype(np.float32)
    strength = np.sqrt(np.einsum("ijk,ijk->ij", change, change)).reshape(*points.shape[:3], -1)
    prior = np.exp(-0.5 * (_BETWEEN**2 + 0.3 * _LEANS[:, None] ** 2) * (scale / trust) ** 2)
    scores = np.sqrt(strength).mean(axis=2) ** 2 * prior
    lean, peak = np.unravel_index(scores.reshape(4, -1).argmax(axis=1), prior.shape)
    window = strength[np.arange(4), lean] ** 2 * (
        np.abs(_BETWEEN - _BETWEEN[peak, None, None]) <= 1.1
    )
    energy = window.sum(axis=2) + 1e-6
    weights = energy / (energy + FAINT**2)
    found = weights * (_LEANS[lean, None] * _ALONG + window @ _BETWEEN / energy)
    return stations + found[..., None] * normals[:, None], weights + 1e-3


def fit_rect(points: Array, weights: Array) -> Rect:
    """To (4, N, 2) points along its four sides, by total least squares."""
    places = points @ [1, 1j]
    middles = (weights * places).sum(axis=1) / weights.sum(axis=1)
    scatter = (weights * (places - middles[:, None]) ** 2).sum(axis=1)
    yaw = float(np.angle(scatter @ [1, -1, 1, -1]) / 2)  # along sides 0 and 2
    local = middles * np.exp(-1j * yaw)
    spans = np.array([local.real[[1, 3]], local.imag[[0, 2]]])
    x, y = (spans.mean(axis=1) @ axes((0, 0, yaw))).tolist()
    length, width = np.ptp(spans, axis=1).tolist()
    return (
        Rect(x, y, yaw, length, width)
        if length >= width
        else Rect(x, y, yaw + np.pi / 2, width, length)
    )
