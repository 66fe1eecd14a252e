"""Draws a calibration board into a simulated frame, with a real camera's blur and noise."""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator

from studio.core.arrays import Image
from studio.core.frame import Frame
from studio.core.pose import Pose

FINE = 3  # samples along a pixel
BLUR, NOISE = 0.6, 4.0  # pixels, and levels


def with_board(frame: Frame, picture: Image, pose: Pose, width: float, rng: Generator) -> Frame:
    """The `picture` is `width` across, and centred on `pose`. Nearer things hide it."""
    camera, size = frame.calibration, np.array(picture.shape[::-1])
    outline = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * size
    rim = pose.apply(np.c_[(outline - size / 2) * width / size[0], np.zeros(4)])
    local = camera.pose.inverse() @ pose
    if camera.pose.inverse().apply(rim)[:, 2].min() < 0.02:
        return frame
    target = (camera.project(rim) + 0.5) * FINE - 0.5
    warp = cv2.getPerspectiveTransform(
        (outline - 0.5).astype(np.float32), target.astype(np.float32)
    )
    facing = local.position @ local.rotation[:, 2] > 0
    paper = np.dstack(
        [30 + 0.75 * (picture if facing else 255 + 0.0 * picture), np.ones(picture.shape)]
    )
    fine = cv2.warpPerspective(
        paper.astype(np.float32), warp, (FINE * camera.width, FINE * camera.height)
    )
    ink, cover = cv2.split(
        cv2.resize(fine, (camera.width, camera.height), interpolation=cv2.INTER_AREA)
    )
    rows, columns = np.indices(frame.depth.shape)
    rays = np.dstack(
        [(np.dstack([columns, rows]) - camera.centre) / camera.focal, np.ones(rows.shape)]
    )
    depth = (local.position @ local.rotation[:, 2]) / (rays @ local.rotation[:, 2] + 1e-12)
    shown = (frame.depth == 0) | (depth < frame.depth + 0.001)
    colour = frame.colour * (1 - cover * shown)[..., None] + (ink * shown)[..., None]
    noisy = cv2.GaussianBlur(colour, (0, 0), BLUR) + NOISE * rng.standard_normal(colour.shape)
    depth = np.where(shown & (cover > 0.5), depth, frame.depth).astype(np.float32)
    return replace(frame, colour=noisy.clip(0, 255).astype(np.uint8), depth=depth)
