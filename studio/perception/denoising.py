"""Cleans a stereo camera's depth."""

from dataclasses import replace

import cv2
import numpy as np

from studio.core.frame import Frame


def denoised(frame: Frame, noise: float) -> Frame:
    """Without flying pixels, and smoothed within surfaces. `noise` is the depth's, in metres."""
    depth = np.nan_to_num(frame.depth, posinf=0).astype(np.float32)
    # A flying pixel has hardly a neighbour at its own depth. One on a thin handle has several.
    padded, (height, width) = np.pad(depth, 1), depth.shape
    company = sum(
        np.abs(padded[row : row + height, column : column + width] - depth) < 0.003 + 2 * noise
        for row in range(3)
        for column in range(3)
    )
    depth[np.asarray(company) < 5] = 0
    smooth = cv2.bilateralFilter(depth, 5, 0.002 + 2 * noise, 3)
    return replace(frame, depth=np.where(depth > 0, smooth, 0).astype(np.float32))
