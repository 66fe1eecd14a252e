"""Everyday mugs, bowls, bottles and boxes, and the profiles that they are made from."""

import numpy as np
from numpy.random import Generator
from scipy.interpolate import PchipInterpolator

from studio.core.arrays import Array
from studio.sim.solids import Section, Solid, block, swept, turned, vessel


def evenly(curve: Array, count: int) -> Array:
    """The curve, resampled at equal steps along its length."""
    along = np.r_[0, np.cumsum(np.linalg.norm(np.diff(curve, axis=0), axis=1))]
    stations = np.linspace(0, along[-1], count)
    return np.stack([np.interp(stations, along, column) for column in curve.T], axis=1)


def any_section(rng: Generator, square: float, oval: float, flattest: float) -> Section:
    return Section(
        rng.uniform(2.5, 6) if rng.random() < square else 2.0,
        rng.uniform(flattest, 1) if rng.random() < oval else 1.0,
    )


def wall_profile(
    rng: Generator, radii: Array, height: float, base: float, rounding: float
) -> Array:
    """A profile through `radii`, whose lowest `rounding` share curves in to `base` of its width."""
    u = np.linspace(0, 1, 200) ** 2
    radius = PchipInterpolator(np.linspace(0, 1, len(radii)), radii)(u)
    power = rng.uniform(1.4, 2.6)
    bulge = (1 - (1 - np.minimum(u / rounding, 1)) ** power) ** (1 / power)
    return evenly(np.c_[radius * (base + (1 - base) * bulge), u * height], 21)


def pedestal(rng: Generator, radius: float, height: float, section: Section) -> Solid:
    stem = radius * rng.uniform(0.6, 1) if height > 0.008 else radius
    spread = radius * rng.uniform(1, 1.3)
    profile = [[spread, 0], [spread, height * 0.3], [stem, height * 0.7], [radius, height + 0.001]]
    return turned(np.array(profile), section)


def _handle(rng: Generator, outer: Array, wall: float) -> Solid:
    """A C, D, ear, ring or squared loop on the +x side."""
    bottom, top = outer[0, 1], outer[-1, 1]
    height = top - bottom
    thickness, width = rng.uniform(0.005, 0.012), rng.uniform(0.007, 0.02)
    upper = top - thickness / 2 - height * rng.uniform(0.02, 0.2)
    span = max(height * rng.uniform(0.35, 0.72), 0.024 + thickness)
    lower = max(upper - span, bottom + thickness)
    reach = rng.uniform(0.019, 0.036) + thickness / 2 + wall / 2
    angle = np.linspace(0, np.pi, 80)
    power = 2 / (rng.uniform(3, 6) if rng.random() < 0.3 else rng.uniform(1.8, 2.8))
    out = np.abs(np.sin(angle)) ** power
    down = 0.5 - 0.5 * np.sign(np.cos(angle)) * np.abs(np.cos(angle)) ** power
    lift = rng.uniform(-0.05, 0.35) if rng.random() < 0.6 else 0.0
    belly = 1 + (rng.uniform(0, 0.35) if rng.random() < 0.25 else 0.0) * out
    z = upper + (lower - upper) * (0.5 + (down - 0.5) * belly - lift * out)
    side = np.interp(upper + (lower - upper) * down, outer[:, 1], outer[:, 0]) - wall / 2
    widest = np.maximum(side, np.interp((upper + lower) / 2, outer[:, 1], outer[:, 0]) - wall / 2)
    x = side + out * (widest - side + reach * (1 - lift * (down - 0.4)))
    path = evenly(np.c_[x, np.maximum(z, thickness)], 15)
    return swept(path, thickness, width, rng.choice([2.0, 2.0, 3.5]))


def cup(rng: Generator, handles: int = 0) -> Solid:
    radius, wall = rng.uniform(0.033, 0.052), rng.uniform(0.003, 0.007)
    teacup = rng.random() < 0.22
    height = rng.uniform(0.055, 0.08) if teacup else rng.uniform(0.07, 0.125)
    # Radii from base to rim: straight (twice), tapered, conical, barrel, waisted and tulip.
    styles: list[list[float]] = [
        [1, 1, 1, 1], [1, 1, 1, 1], [0.72, 0.82, 0.91, 1], [1.12, 1.04, 0.96, 0.88],
        [0.88, 1.06, 1.06, 0.9], [1.02, 0.9, 0.9, 1.04], [0.85, 0.98, 0.92, 1.06],
    ]  # fmt: skip
    radii = radius * (1 + (rng.choice(styles) - 1) * rng.uniform(0.3, 1.2))
    if teacup:
        outer = wall_profile(rng, radii, height, rng.uniform(0.42, 0.65), rng.uniform(0.5, 1))
    else:
        outer = wall_profile(rng, radii, height, rng.uniform(0.72, 0.99), rng.uniform(0.04, 0.35))
    section = any_section(rng, square=0.1, oval=0.04, flattest=0.85)
    foot = rng.uniform(0.003, 0.014) if rng.random() < (0.7 if teacup else 0.15) else 0.0
    outer[:, 1] += foot
    loops = tuple(_handle(rng, outer, wall) for _ in range(handles))
    body = vessel(outer, wall, rng.uniform(0.004, 0.01), section, loops)
    return body + pedestal(rng, outer[0, 0], foot, section) if foot else body


def mug(rng: Generator) -> Solid:
    return cup(rng, handles=1)


def bowl(rng: Generator) -> Solid:
    radius, wall = rng.uniform(0.055, 0.11), rng.uniform(0.003, 0.008)
    height = float(np.clip(radius * rng.uniform(0.4, 1.05), 0.035, 0.095))
    section = any_section(rng, square=0.12, oval=0.1, flattest=0.7)
    if rng.random() < 0.15:  # straight-sided: ramekins, and pet bowls with their skirts
        skirt = rng.uniform(0.85, 1.25)
        outer = wall_profile(rng, radius * np.array([skirt, 1]), height, 0.97, 0.1)
        return vessel(outer, wall * rng.uniform(1, 2.5), rng.uniform(0.004, 0.012), section)
    lip = rng.uniform(0.88, 1.18) if rng.random() < 0.4 else 1.0
    radii = radius * np.array([rng.uniform(0.7, 1), rng.uniform(0.88, 1), 1, lip])
    outer = wall_profile(rng, radii, height, rng.uniform(0.35, 0.7), rng.uniform(0.6, 1))
    foot = rng.uniform(0.003, 0.016) if rng.random() < 0.5 else 0.0
    outer[:, 1] += foot
    body = vessel(outer, wall, rng.uniform(0.004, 0.008), section)
    return body + pedestal(rng, outer[0, 0], foot, section) if foot else body


def bottle(rng: Generator) -> Solid:
    radius = rng.uniform(0.02, 0.048)
    height = float(np.clip(radius * rng.uniform(3, 8.5), 0.08, 0.28))
    neck = min(rng.uniform(0.009, 0.02), 0.8 * radius) if rng.random() < 0.8 else 0.8 * radius
    neck = min(neck, 0.03)
    shoulder = rng.uniform(0.4, 0.8)
    throat = min(shoulder + rng.uniform(0.04, 0.35), 0.9)
    body = radius * (1 + rng.uniform(-0.22, 0.12, 3) * (rng.random() < 0.5))
    if rng.random() < 0.1:  # a flask
        body = radius * np.array([0.7, 1.15, 0.8])
    levels = [0, 0.03, shoulder / 2, shoulder, throat, 1]
    radii = [0.88 * body[0], *body, neck * rng.uniform(1, 1.2), neck]
    u = np.r_[0, 0.03, np.linspace(0, shoulder, 6)[1:-1], np.linspace(shoulder, throat, 7), 0.96]
    profile = np.c_[PchipInterpolator(levels, radii)(u), u * height]
    solid = turned(profile, any_section(rng, square=0.3, oval=0.4, flattest=0.5))
    cap, start = neck * rng.uniform(1, 1.3), height * rng.uniform(max(throat, 0.86), 0.95)
    tip = cap * (rng.uniform(0.15, 0.5) if rng.random() < 0.2 else 1)
    top = [[cap, start], [cap, (start + height) / 2], [tip, height + (cap - tip) * 1.5]]
    solid += turned(np.array(top), Section())
    if rng.random() < 0.12:  # a pump or a spray head
        size = np.array([rng.uniform(0.04, 0.08), 1.6 * neck, rng.uniform(0.012, 0.03)])
        solid += block(size, np.array([size[0] * 0.2, 0, height]))
    return solid


def box(rng: Generator) -> Solid:
    size = rng.uniform([0.03, 0.03, 0.02], [0.15, 0.07, 0.15])
    return block(size, size * [0, 0, 0.5])
