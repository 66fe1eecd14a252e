"""Random paint, tables and lenses, for training pictures. Colours run from 0 to 1."""

import colorsys

import cv2
import numpy as np
from numpy.random import Generator

from studio.core.arrays import Array, Image
from studio.sim.sundries import Sundry


def colour(rng: Generator) -> Array:
    saturation = rng.uniform(0.35, 1) if rng.random() < 0.8 else rng.uniform(0, 0.25)
    value = rng.uniform(0.35, 1) if rng.random() < 0.85 else rng.uniform(0.08, 0.35)
    return np.array(colorsys.hsv_to_rgb(rng.random(), saturation, value), np.float32)


def _noise(rng: Generator, side: int, across: int, down: int) -> Array:
    """(side, side, 1) smooth noise, with so many bumps each way."""
    coarse = rng.standard_normal((down, across), np.float32)
    return np.asarray(
        cv2.resize(coarse, (side, side), interpolation=cv2.INTER_CUBIC)[..., None], np.float32
    )


def table(rng: Generator, side: int, edges: bool = True) -> Array:
    """Plain, grained, mottled or ruled, with scuffs and perhaps the table's edge."""
    pale = rng.uniform(0.4, 0.95) * rng.uniform(0.88, 1.05, 3)
    picture = np.empty((side, side, 3), np.float32)
    picture[:] = pale if rng.random() < 0.55 else colour(rng)
    kind = rng.random()
    if kind < 0.2:
        picture *= 1 + rng.uniform(0.03, 0.15) * _noise(
            rng, side, *rng.permutation([4, int(rng.integers(30, 150))])
        )
    elif kind < 0.4:
        bumps = int(rng.choice([12, 30, 80, 200]))
        picture *= 1 + rng.uniform(0.02, 0.12) * _noise(rng, side, bumps, bumps)
    elif kind < 0.48:
        pitch, ink = rng.integers(12, 90), picture[0, 0] * rng.uniform(0.6, 1.4)
        picture[rng.integers(pitch) :: pitch] = picture[:, rng.integers(pitch) :: pitch] = ink
    for _ in range(rng.integers(0, 12)):
        stroke = rng.uniform(0, side, 2) + rng.normal(size=(4, 2)).cumsum(axis=0) * rng.uniform(
            1, 14
        )
        ink = picture[side // 2, side // 2] * rng.uniform(0.7, 1.25)
        cv2.polylines(
            picture, [stroke.astype(np.int32)], False, ink.tolist(), int(rng.integers(1, 3))
        )
    for _ in range(rng.choice(4, p=[0.45, 0.25, 0.2, 0.1]) * edges):
        ink, turn = (
            colour(rng),
            rng.integers(4) * np.pi / 2 + rng.normal() * rng.choice([0.01, 0.3]),
        )
        out = np.array([np.cos(turn), np.sin(turn)])
        along, start = side * out[::-1] * (1, -1), side * rng.uniform(0.25, 0.49)
        for offset in (start, start + rng.uniform(8, 60))[: rng.integers(1, 3)]:  # tape, then floor
            near, far = side / 2 + offset * out, side / 2 + side * out
            band = np.array([near + along, near - along, far - along, far + along], np.int32)
            cv2.fillConvexPoly(picture, band, ink.tolist())
            ink = ink * rng.uniform(0.6, 1.3) if rng.random() < 0.6 else colour(rng)
    return picture


def paint(rng: Generator, points: Array, thing: Sundry, base: Array) -> Array:
    """(N, 3) colours for (N, 3) points of a thing's surface, in its own frame."""
    x, y, z = points.T
    length, width = thing.rect[3:]
    colours = np.tile(base * rng.uniform(0.9, 1.05), (len(points), 1))
    kind = rng.random()
    if kind < (0.5 if thing.form == "rod" else 0.06):  # a cap or a sleeve
        colours[x > length * rng.uniform(0.15, 0.42)] = colour(rng)
    elif kind < 0.16:  # a label, with print
        label = (np.abs(x) < length * rng.uniform(0.15, 0.42)) & (
            np.abs(y) < width * rng.uniform(0.1, 0.4)
        )
        colours[label] = colour(rng)
        colours[label & (np.sin(y * rng.uniform(900, 2500)) * rng.random(len(y)) > 0.4)] = colour(
            rng
        )
    elif kind < 0.3:  # studs or holes, lit from one side
        pitch = width / max(round(width / rng.uniform(0.006, 0.011)), 1)
        u, v = (x + length / 2) / pitch % 1 - 0.5, (y + width / 2) / pitch % 1 - 0.5
        relief = (np.abs(np.hypot(u, v) - 0.28) < 0.1) * (rng.normal() * u + rng.normal() * v - 0.1)
        colours *= 1 + np.clip(relief, -0.6, 0.6)[:, None]
    elif kind < 0.35:
        colours[np.sin(x * rng.uniform(500, 1500) + y * rng.uniform(-900, 900)) > 0.5] = colour(rng)
    if rng.random() < 0.6:  # grain, and sides that get less light
        grain = np.sin(y * rng.uniform(800, 4000) + 2 * np.sin(x * 200)) + rng.normal(size=len(x))
        colours *= 1 + rng.uniform(0, 0.07) * grain[:, None]
        colours[z < thing.height - 3e-4] *= 1 if thing.form == "rod" else rng.uniform(0.7, 1.1)
    return colours


def lens(rng: Generator, picture: Array) -> Image:
    """Uneven light, blur, noise and compression."""
    if rng.random() < 0.8:
        picture = picture * (1 + rng.uniform(0, 0.13) * _noise(rng, len(picture), 3, 3))
        picture = cv2.GaussianBlur(picture, (0, 0), rng.uniform(0.2, 1.0)).astype(np.float32)
        picture += rng.standard_normal(picture.shape, np.float32) * rng.uniform(0, 0.02)
    image: Image = (255 * picture.clip(0, 1)).astype(np.uint8)
    if rng.random() < 0.4:
        packed = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(50, 95))])[
            1
        ]
        return np.asarray(cv2.imdecode(packed, cv2.IMREAD_COLOR), np.uint8)
    return image
