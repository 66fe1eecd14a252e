"""Moves a quadrilateral's sides onto the nearest edges in an image, to a fraction of a pixel."""

import cv2
import numpy as np

from studio.core.arrays import Array

STEP = 0.5
_ALONG = np.linspace(-1, 1, 12)
_ACROSS = np.arange(-12, 13) * STEP
_BETWEEN = (_ACROSS[2:] + _ACROSS[:-2]) / 2
_LEANS = np.linspace(-1.5, 1.5, 7)  # how far a side's end may be off, against its middle


def refine(channels: Array, quad: Array, trust: float, straight: float) -> Array:
    """`channels` is (H, W, C) float32, and `quad` (4, 2) pixels, good to about `trust` pixels.

    Only the middle of each side is used: the share `straight` of it.
    """
    scale = max(trust / 1.5, 1)
    ends = np.roll(quad, -1, axis=0)
    middles, halves = (quad + ends) / 2, (ends - quad) / 2 * straight
    normals = halves[:, ::-1] * (1, -1) / np.linalg.norm(halves, axis=1, keepdims=True) * scale
    offsets = _LEANS[:, None, None] * _ALONG[:, None] + _ACROSS  # (leans, along, across)
    points = (
        (middles[:, None] + _ALONG[:, None] * halves[:, None])[:, None, :, None]
        + offsets[..., None] * normals[:, None, None, None]
    ).astype(np.float32)
    flat = points.reshape(-1, len(_ACROSS), 2)
    samples = cv2.remap(
        channels, flat[..., 0], flat[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE
    )
    change = (samples[:, 2:] - samples[:, :-2]).astype(np.float32)
    strength = np.sqrt(np.einsum("ijk,ijk->ij", change, change)).reshape(*points.shape[:3], -1)
    prior = np.exp(-0.5 * (_BETWEEN**2 + 0.3 * _LEANS[:, None] ** 2) * (scale / trust) ** 2)
    scores = np.sqrt(strength).mean(axis=2) ** 2 * prior
    lines = []
    for side in range(4):
        lean, peak = np.unravel_index(scores[side].argmax(), prior.shape)
        window = strength[side, lean] ** 2 * (np.abs(_BETWEEN - _BETWEEN[peak]) <= 1.1)
        weights = window.sum(axis=1) + 1e-6
        found = _LEANS[lean] * _ALONG + window @ _BETWEEN / weights
        # Where the edge is faint, the fit falls back on the quadrilateral that was given.
        weights = np.minimum(weights, np.median(weights)) / 400
        shift = weights @ found / (weights.sum() + 1)
        tilt = (weights * _ALONG) @ (found - shift) / (weights @ _ALONG**2 + 1)
        a, b = (
            np.r_[middles[side] + s * halves[side] + (shift + s * tilt) * normals[side], 1]
            for s in (-1, 1)
        )
        lines.append(np.cross(a, b))
    meetings = np.cross(np.roll(lines, 1, axis=0), lines)
    refined: Array = meetings[:, :2] / meetings[:, 2:]
    return refined if np.abs(refined - quad).max() < 8 * scale else quad
