"""What an active stereo camera, such as a RealSense D435, makes of true depth."""

import cv2
import numpy as np
from numpy.random import Generator
from scipy import ndimage

from studio.core.arrays import Array, Image, unit
from studio.core.pose import Pose

BASELINE = 0.05
DISPARITY_NOISE = 0.06  # pixels: 1.5 mm at 0.8 m, with a focal length of 500
WINDOW = 7  # of the matcher, in pixels
CALIBRATION_ERROR = 0.003
COLOUR_ERROR, COLOUR_NOISE = 0.5, 4  # pixels out of register with the depth; levels of 255
_EDGE = 0.6  # a step in disparity, in pixels


def _blotches(shape: tuple[int, ...], size: int, rng: Generator) -> Array:
    """Noise of about unit variance that is smooth over `size` pixels."""
    coarse = rng.standard_normal((shape[0] // size + 2, shape[1] // size + 2), dtype=np.float32)
    fine = coarse.repeat(size, axis=0).repeat(size, axis=1)[: shape[0], : shape[1]]
    return np.asarray(1.5 * ndimage.uniform_filter(fine, size))


def stereo_depth(depth: Array, focal: float, rng: Generator) -> Array:
    """True depth (H, W), 0 where there is nothing -> as measured, 0 where there is no reading."""
    shape, scale = depth.shape, focal * BASELINE
    true = np.where(depth > 0, scale / np.maximum(depth, 1e-3), 0).astype(np.float32)
    # The matcher's window bridges narrow gaps, such as a handle's hole seen at a slant.
    webbed = np.where(
        _blotches(shape, 24, rng) > 0, ndimage.grey_closing(true, (WINDOW, WINDOW)), true
    )
    # At an edge it mixes both sides, which leaves pixels flying between them.
    edge = ndimage.morphological_gradient(webbed, (3, 3)) > _EDGE
    flying = edge & (rng.random(shape, dtype=np.float32) < 0.5)
    disparity = np.where(flying, ndimage.uniform_filter(webbed, 3), webbed)
    disparity += DISPARITY_NOISE * _blotches(shape, 3, rng)
    # A pixel has no match if something nearer hides it from the second camera.
    there = np.arange(shape[1]) - webbed
    hidden = np.minimum.accumulate(there[:, ::-1], axis=1)[:, ::-1] < there - 1
    # Nor on dark or shiny patches, which are commoner at a slant.
    dull = _blotches(shape, 10, rng) + 0.8 * edge > 1.75
    valid = (disparity > scale / 4) & ~hidden & ~dull
    return np.where(valid, (scale / np.maximum(disparity, 1e-3)).round(3), 0).astype(np.float32)


def stereo_colour(colour: Image, rng: Generator) -> Image:
    """The picture of the colour lens, once it is laid over the depth: shifted, soft and grainy."""
    shift, size = np.c_[np.eye(2), COLOUR_ERROR * unit(rng.normal(size=2))], colour.shape[1::-1]
    moved = cv2.warpAffine(colour, shift, size, borderMode=cv2.BORDER_REPLICATE)
    grain = COLOUR_NOISE * rng.standard_normal(colour.shape, dtype=np.float32)
    return np.asarray((moved + grain).clip(0, 255), dtype=np.uint8)


def calibration_error(reach: float, rng: Generator) -> Pose:
    """A camera's true pose in its believed one: what it sees at `reach` metres is 3 mm off."""
    target = Pose.of((0, 0, reach))
    shift, turn = unit(rng.normal(size=(2, 3)))
    error = Pose.of(CALIBRATION_ERROR * shift) @ Pose.turn(np.radians(0.2) * turn)
    return target @ error @ target.inverse()
