"""The rest of a kitchen: teacups, tankards, pet bowls, jars, jugs, squeeze bottles and pans."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator
from scipy.interpolate import PchipInterpolator

from studio.core.arrays import Array
from studio.sim.plainware import any_section, evenly, pedestal, wall_profile
from studio.sim.solids import Section, Solid, block, hoop, swept, turned, vessel


def _sometimes(rng: Generator, odds: float, low: float, high: float) -> float:
    return rng.uniform(low, high) if rng.random() < odds else 0.0


def _faceted(rng: Generator, section: Section) -> Section:
    return (
        replace(section, sides=int(rng.choice([6, 8, 12, 16]))) if rng.random() < 0.1 else section
    )


def _bead(radius: float, height: float, size: float, section: Section) -> Solid:
    """A rolled rim, or a band round a body."""
    angles = np.linspace(0, 2 * np.pi, 6, endpoint=False)
    return hoop(np.c_[radius + size * np.cos(angles), height + size * np.sin(angles)], section)


def _loop(rng: Generator, outer: Array, wall: float) -> Solid:
    """A handle on the +x side: from a finger ring to a full grip; round, drooping or cornered."""
    bottom, top = outer[0, 1], outer[-1, 1]
    height, thickness = top - bottom, rng.uniform(0.0035, 0.013)
    upper = top - thickness / 2 - height * rng.uniform(0, 0.28)
    span = max(height * rng.uniform(0.25, 0.8), 0.02 + thickness)
    lower = max(upper - span, bottom + thickness)
    reach = rng.uniform(0.015, 0.044) + thickness / 2
    (high, low) = np.interp([upper, lower], outer[:, 1], outer[:, 0])
    if rng.random() < 0.2:  # cornered
        far = max(high, low) + reach
        corners = np.array([
            [high - wall / 2, upper], [far, upper + span * rng.uniform(-0.2, 0.1)],
            [far - reach * rng.uniform(0, 0.5), lower + span * rng.uniform(0, 0.4)],
            [low - wall / 2, lower],
        ])  # fmt: skip
        path = evenly(corners, 15)
    else:
        angle, power = np.linspace(0, np.pi, 80), 2 / rng.uniform(1.6, 3.6)
        out = np.abs(np.sin(angle)) ** power
        down = 0.5 - 0.5 * np.sign(np.cos(angle)) * np.abs(np.cos(angle)) ** power
        lift, belly = _sometimes(rng, 0.6, -0.15, 0.5), 1 + _sometimes(rng, 0.35, 0, 0.6) * out
        side = high + (low - high) * down - wall / 2
        bulge = max(np.interp((upper + lower) / 2, outer[:, 1], outer[:, 0]) - (high + low) / 2, 0)
        x = side + out * (bulge + wall / 2 + reach * (1 - lift * (down - 0.4)))
        z = upper - (upper - lower) * (0.5 + (down - 0.5) * belly - lift * out)
        path = evenly(np.c_[x, z], 15)
    path[:, 1] = np.maximum(path[:, 1], 1.1 * thickness)
    return swept(path, thickness, rng.uniform(0.005, 0.024), rng.choice([2.0, 2.0, 4.0]))


def cup(rng: Generator, handles: int = 0) -> Solid:
    """From an espresso cup to a tankard, perhaps on a stem, perhaps with a rolled rim."""
    radius, wall = rng.uniform(0.028, 0.06), rng.uniform(0.002, 0.008)
    section = _faceted(rng, any_section(rng, square=0.12, oval=0.05, flattest=0.8))
    if rounded := rng.random() < 0.35:
        height = max(radius * rng.uniform(0.95, 1.9), 0.048)
        radii = radius * np.r_[rng.uniform(0.7, 1), rng.uniform(0.82, 1.05, 2), 1]
        outer = wall_profile(rng, radii, height, rng.uniform(0.3, 0.65), rng.uniform(0.4, 1))
    else:
        height = float(np.clip(radius * rng.uniform(1.4, 3.8), 0.055, 0.17))
        wobble = rng.normal(size=5) * _sometimes(rng, 0.5, 0.02, 0.08)
        radii = radius * (np.linspace(1 + _sometimes(rng, 0.6, -0.38, 0.25), 1, 5) + wobble)
        outer = wall_profile(rng, radii, height, rng.uniform(0.7, 0.99), rng.uniform(0.03, 0.3))
    flare = np.clip((outer[:, 1] / height - 0.8) / 0.2, 0, 1) ** 2
    outer[:, 0] += flare * _sometimes(rng, 0.25, 0.002, 0.007)
    foot = _sometimes(rng, 0.75 if rounded else 0.15, 0.003, 0.022)
    outer[:, 1] += foot
    loops = tuple(_loop(rng, outer, wall) for _ in range(handles))
    body = vessel(outer, wall, rng.uniform(0.003, 0.014), section, loops)
    if rng.random() < 0.2:
        body += _bead(outer[-1, 0] - wall / 3, outer[-1, 1], wall / 2 + 0.0015, section)
    if foot:
        body += pedestal(rng, outer[0, 0], foot, section)
        if rng.random() < 0.4:
            spread = max(radius * rng.uniform(0.5, 0.8), outer[0, 0])
            body += turned(
                np.array([[spread, 0], [spread, 0.002], [0.008, foot + 0.0005]]), section
            )
    return body


def mug(rng: Generator) -> Solid:
    return cup(rng, handles=1)


def bowl(rng: Generator) -> Solid:
    """From a deep plate to a mixing bowl: conical, round or closing in, with a foot or a flange."""
    radius = float(np.exp(rng.uniform(np.log(0.045), np.log(0.16))))
    height = float(np.clip(radius * rng.uniform(0.3, 1.2), 0.028, 0.13))
    wall = rng.uniform(0.002, 0.007) + _sometimes(rng, 0.25, 0, 0.09) * radius
    section = _faceted(rng, any_section(rng, square=0.12, oval=0.12, flattest=0.6))
    style = rng.random()
    if style < 0.25:  # conical
        radii = np.linspace(rng.uniform(0.3, 0.75), 1, 4) + rng.normal(size=4) * 0.025
        outer = wall_profile(rng, radius * radii, height, 0.9, 0.2)
    elif style < 0.45:  # closing in towards the rim
        radii = np.array([rng.uniform(0.8, 1), 1, rng.uniform(0.95, 1), rng.uniform(0.75, 0.95)])
        outer = wall_profile(rng, radius * radii, height, rng.uniform(0.4, 0.8), 0.55)
    else:
        radii = np.array([rng.uniform(0.6, 1), rng.uniform(0.8, 0.95), rng.uniform(0.88, 1), 1])
        outer = wall_profile(
            rng, radius * radii, height, rng.uniform(0.3, 0.75), rng.uniform(0.5, 1)
        )
    foot = _sometimes(rng, 0.45, 0.002, 0.012) + _sometimes(rng, 0.08, 0.008, 0.025)
    outer[:, 1] += foot
    body = vessel(outer, wall, rng.uniform(0.003, 0.006) + wall / 2, section)
    (edge, top), trim = outer[-1], rng.random()
    if trim < 0.18:
        wide, rise = edge + rng.uniform(0.004, 0.022), rng.uniform(0, 0.005)
        flange = [[edge - wall / 2, -0.003], [wide, rise - 0.002], [wide, rise + 0.001]]
        body += hoop(np.add([*flange, [edge - wall / 2, 0.001]], [0, top]), section)
    elif trim < 0.3:
        body += _bead(edge - wall / 3, top, wall / 2 + 0.002, section)
    elif trim < 0.36:  # lugs
        size = np.array([0.028, rng.uniform(0.025, 0.05), 0.006])
        for side in (-1, 1):
            body += block(size, np.array([side * (edge + 0.012), 0, top - 0.005]))
    return body + pedestal(rng, outer[0, 0], foot, section) if foot else body


def pet_bowl(rng: Generator) -> Solid:
    """A dish inside a skirt that spreads to the floor."""
    radius, height = rng.uniform(0.05, 0.1), rng.uniform(0.028, 0.07)
    wall, section = rng.uniform(0.003, 0.008), _faceted(rng, any_section(rng, 0.1, 0.05, 0.8))
    radii = radius * np.array([rng.uniform(0.7, 0.95), 1])
    outer = wall_profile(rng, radii, height, rng.uniform(0.7, 0.95), 0.4)
    hem = radius + height * rng.uniform(0.15, 0.8)
    inner = radii[0] * 0.6 if rng.random() < 0.4 else hem - wall  # solid, or a shell
    skirt = [[max(inner, radius - wall / 2), 0], [hem, 0], [radius + wall, height + 0.0005]]
    body = vessel(outer, wall, rng.uniform(0.003, 0.01), section)
    body += hoop(np.array([*skirt, [radius - wall / 2, height + 0.0005]]), section)
    if rng.random() < 0.5:
        body += _bead(hem + 0.002, 0.004, rng.uniform(0.002, 0.0045), section)
    return body


def _cap(rng: Generator, neck: float, level: float) -> Solid:
    """A closure over a neck that ends at `level`: a lid, a nozzle, a cork, a pump or a trigger."""
    radius = neck + rng.uniform(0.0003, 0.004)
    top, style = level + rng.uniform(0.008, 0.03), rng.random()
    rows = [[radius, level - 0.003], [radius * rng.uniform(0.8, 1), top]]
    if style < 0.25:
        spout = min(radius * rng.uniform(0.3, 0.6), 0.009)
        rows += [[spout, top + 0.003], [rng.uniform(0.0015, 0.004), top + rng.uniform(0.012, 0.04)]]
    elif style < 0.4:
        narrower = radius * rng.uniform(0.5, 0.85)
        rows += [[narrower, top + 0.002], [narrower, top + rng.uniform(0.006, 0.02)]]
    cap = turned(np.array(rows), Section())
    if style > 0.88:
        size = np.array([rng.uniform(0.035, 0.09), 1.5 * min(neck, 0.02), rng.uniform(0.01, 0.032)])
        cap += block(size, np.array([size[0] * 0.22, 0, top + size[2] / 2 - 0.002]))
    return cap


def bottle(rng: Generator) -> Solid:
    """Jars, wine and squeeze bottles and jugs: waisted, ribbed, flat, or with a leaning neck."""
    radius = rng.uniform(0.018, 0.058)
    height = float(np.clip(radius * rng.uniform(2.4, 9), 0.06, 0.31))
    section = _faceted(rng, any_section(rng, square=0.3, oval=0.35, flattest=0.42))
    if rng.random() < 0.2:  # a jar
        neck, shoulder = min(radius * rng.uniform(0.7, 0.95), 0.032), rng.uniform(0.8, 0.92)
    else:
        neck, shoulder = min(rng.uniform(0.008, 0.021), 0.7 * radius), rng.uniform(0.4, 0.9)
    neck = min(neck, 0.95 * radius * section.aspect)
    throat = min(shoulder + rng.uniform(0.03, 0.4), 0.98)
    body = np.linspace(1, 1 + _sometimes(rng, 0.35, -0.4, 0.2), 6)
    body[1:] += rng.normal(size=5) * _sometimes(rng, 0.35, 0.02, 0.1)
    body[rng.integers(2, 5)] -= _sometimes(rng, 0.3, 0.1, 0.4)  # a waist
    body = np.maximum(radius * body, neck)
    levels = [0, *np.linspace(0.03, shoulder, 6), throat, 1]
    radii = [rng.uniform(0.78, 0.97) * body[0], *body, neck * rng.uniform(1, 1.35), neck]
    u = np.r_[0, np.linspace(0.03, shoulder, 11)[:-1], np.linspace(shoulder, throat, 6), 1]
    profile = np.c_[PchipInterpolator(levels, radii)(u), u * height]
    solid = turned(profile, section) + _cap(rng, neck, height)
    for level in rng.uniform(0.06, 1, rng.choice([0, 0, 0, 1, 3])) * height:
        at = float(np.interp(level, profile[:, 1], profile[:, 0]))
        solid += _bead(at - 0.0005, level, rng.uniform(0.002, 0.004), section)
    if rng.random() < 0.15 and radius > 0.035:  # a jug's handle
        ends = height * np.array([min(throat + 0.03, 0.95), shoulder * rng.uniform(0.6, 0.95)])
        high, low = np.interp(ends, profile[:, 1], profile[:, 0]) - 0.004
        far = max(low, high + 0.03)
        corners = [
            [high, ends[0]],
            [far, ends[0] - 0.02],
            [far + 0.002, ends.mean()],
            [low, ends[1]],
        ]
        solid += swept(evenly(np.array(corners), 9), rng.uniform(0.01, 0.02), 0.02)
    if rng.random() < 0.25:
        start = height * (shoulder if rng.random() < 0.6 else rng.uniform(0.3, shoulder))
        lean, bent = rng.uniform(0.25, 0.7) * radius, rng.random() < 0.5

        def warp(points: Array) -> Array:
            share = np.clip((points[:, 2] - start) / (throat * height - start), 0, None)
            share = np.minimum(share, 1) + bent * np.maximum(points[:, 2] - throat * height, 0) * 15
            shifted: Array = points - np.outer(share * lean, (1, 0, 0))
            return shifted

        solid = solid.warped(warp)
    return solid


def canister(rng: Generator) -> Solid:
    """A carton or a can with its cap to one side, and often a handle on top."""
    half, height = rng.uniform(0.035, 0.07), rng.uniform(0.1, 0.2)
    section = Section(rng.uniform(4, 9), rng.uniform(0.4, 0.9))
    rows = [[0.92, 0], [1, 0.04], [1, rng.uniform(0.75, 0.95)], [rng.uniform(0.6, 0.9), 1]]
    neck = min(rng.uniform(0.011, 0.019), 0.55 * half * section.aspect)
    aside = np.array([rows[-1][0] * half - neck, 0, 0])
    solid = turned(np.array(rows) * [half, height], section)
    solid += _cap(rng, neck, height).warped(lambda points: points + aside)
    if rng.random() < 0.7 and half > 0.045:
        front, back, top = aside[0] - neck - 0.014, 0.012 - half, height + rng.uniform(0.02, 0.04)
        corners = [[front, height - 0.005], [front - 0.006, top], [back, top], [back, 0.8 * height]]
        solid += swept(evenly(np.array(corners), 12), rng.uniform(0.01, 0.016), 0.022, 3.5)
    return solid


def pan(rng: Generator) -> Solid:
    """A small saucepan or skillet, with a long handle along +x."""
    radius, height = rng.uniform(0.045, 0.075), rng.uniform(0.025, 0.07)
    radii = radius * np.array([rng.uniform(0.75, 1), 1])
    outer = wall_profile(rng, radii, height, rng.uniform(0.8, 0.95), 0.3)
    along = np.linspace(0, rng.uniform(0.08, 0.13), 6)
    path = np.c_[radius - 0.004 + along, height - 0.009 + along * rng.uniform(0.05, 0.35)]
    handle = swept(path, rng.uniform(0.008, 0.014), rng.uniform(0.014, 0.024), 3.0)
    return vessel(outer, rng.uniform(0.003, 0.005), 0.008, Section(), (handle,))
