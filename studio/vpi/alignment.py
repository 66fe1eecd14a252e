"""Makes two pictures of one table comparable, though the camera shook or its exposure changed."""

from contextlib import suppress

import cv2
import numpy as np

from studio.core.arrays import Image, Mask
from studio.core.errors import InputError
from studio.vpi.foreground import to_lab
from studio.vpi.reading import Picture

CHANGED = 9.0  # in CIELAB units


def changes(before: Image, after: Image) -> Mask:
    gain = np.median((before[::4, ::4] + 8.0) / (after[::4, ::4] + 8.0), axis=(0, 1))
    images = before, (after * gain).clip(0, 255).astype(np.uint8)
    first, second = (to_lab(np.asarray(cv2.blur(image, (3, 3)), np.uint8)) for image in images)
    different: Mask = (first - second) ** 2 @ np.array([0.7, 1, 1], np.float32) > CHANGED**2
    return different


def aligned(picture: Picture, reference: Image, first: Picture) -> Picture:
    """At the size of `reference`, and shifted onto it if that explains most of what changed."""
    (height, width), (old_height, old_width) = picture.colour.shape[:2], first.colour.shape[:2]
    if abs(width / height * old_height / old_width - 1) > 0.02:
        raise InputError(
            f"The pictures have different sizes and shapes: {old_width} × {old_height} and "
            f"{width} × {height}. Take them all with one camera, held the same way."
        )
    size = reference.shape[1::-1]
    image = np.asarray(cv2.resize(picture.colour, size, interpolation=cv2.INTER_AREA), np.uint8)
    greys = [
        cv2.GaussianBlur(to_lab(each)[::2, ::2].sum(axis=2), (0, 0), 1.5)
        for each in (reference, image)
    ]
    with suppress(cv2.error):  # It finds nothing to go by.
        warp = np.eye(2, 3, dtype=np.float32)
        warp[:, 2] = np.clip(cv2.phaseCorrelate(*greys)[0], -20, 20)
        warp = np.asarray(
            cv2.findTransformECC(greys[0], greys[1], warp, cv2.MOTION_AFFINE, (3, 12, 1e-4))[1],
            np.float32,
        )
        warp[:, 2] *= 2
        if np.abs((warp - np.eye(2, 3)) @ [[0, size[0]], [0, size[1]], [1, 1]]).max() > 0.8:
            back = cv2.WARP_INVERSE_MAP | cv2.INTER_LINEAR
            moved = np.asarray(
                cv2.warpAffine(image, warp, size, flags=back, borderMode=cv2.BORDER_REPLICATE),
                np.uint8,
            )
            if (
                changes(reference, moved).sum() < 0.8 * changes(reference, image).sum()
                and warp[0, 0] > 0.8
            ):
                return Picture(moved)
    return Picture(image, picture.depth)
