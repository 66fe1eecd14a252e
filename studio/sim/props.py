"""The three scenes of the Visual Preference Inference paper, at a small arm's scale."""

from dataclasses import dataclass, replace

import numpy as np
from manifold3d import CrossSection, Manifold
from numpy.random import Generator

from studio.core.pose import Pose
from studio.core.rect import Rect
from studio.core.workcell import Mat
from studio.sim.shape import Item, Shape
from studio.sim.solids import Solid
from studio.sim.sundries import DENSITY, Sundry, scatter

PAINTS = {
    "red": (0.85, 0.13, 0.13), "orange": (0.98, 0.5, 0.1), "yellow": (0.95, 0.85, 0.15),
    "green": (0.2, 0.68, 0.25), "blue": (0.15, 0.38, 0.88), "purple": (0.58, 0.22, 0.78),
}  # fmt: skip


@dataclass(frozen=True)
class Prop:
    """`outline` is its shape from above, and `size` its length, width and height in millimetres."""

    name: str
    colour: str
    outline: str
    size: tuple[float, float, float]
    category: str = ""

    def shape(self) -> Shape:
        length, width, height = np.array(self.size) / 1000
        count = {"triangle": 3, "star": 10, "circle": 28, "oval": 28}.get(self.outline, 4)
        angles = 2 * np.pi * (np.arange(count) + 0.5 * (count == 4)) / count
        radii = (
            np.resize([1, 0.5], count)
            if self.outline == "star"
            else np.full(count, 2**0.5 if count == 4 else 1)
        )
        ring = radii[:, None] * np.c_[length * np.cos(angles), width * np.sin(angles)] / 2
        body, outlines = Manifold.extrude(CrossSection([ring]), height), [ring]
        if self.outline == "star":
            outlines = [np.vstack([(0, 0), ring[[i - 1, i, i + 1]]]) for i in range(0, count, 2)]
        parts = [
            np.vstack([np.c_[each, np.full(len(each), z)] for z in (0, height)])
            for each in outlines
        ]
        if self.category == "fruit":  # rounded, and flat enough underneath not to roll
            levels = np.linspace(-0.85, 0.97, 7)
            parts = [
                np.vstack(
                    [
                        np.c_[ring * np.sqrt(1 - z**2), np.full(count, height * (z + 0.85) / 1.82)]
                        for z in levels
                    ]
                )
            ]
            body = Manifold.hull_points(parts[0])
        made = Solid(body, tuple(parts)).shape(self.name)
        return Shape(made.name, made.mesh, made.parts, DENSITY * body.volume())


HOUSEHOLD = (
    Prop("apple", "red", "circle", (38, 38, 30), "fruit"),
    Prop("orange", "orange", "circle", (36, 36, 28), "fruit"),
    Prop("lemon", "yellow", "oval", (44, 27, 22), "fruit"),
    Prop("lime", "green", "oval", (40, 25, 20), "fruit"),
    Prop("chocolate", "purple", "rectangle", (48, 24, 10), "snack"),
    Prop("wafer", "orange", "rectangle", (46, 22, 12), "snack"),
    Prop("crackers", "red", "square", (32, 32, 16), "snack"),
    Prop("biscuit", "yellow", "circle", (34, 34, 10), "snack"),
    Prop("soda", "green", "circle", (30, 30, 28), "drink"),
    Prop("water", "blue", "circle", (30, 30, 28), "drink"),
    Prop("juice", "yellow", "square", (28, 28, 26), "drink"),
    Prop("milk", "blue", "square", (28, 28, 26), "drink"),
)


def choose(scene: str, rng: Generator) -> list[Prop]:
    if scene == "block":
        return [Prop("cube", colour, "square", (26, 26, 26)) for colour in PAINTS]
    if scene == "polygon":
        colours = rng.choice(list(PAINTS), 3, replace=False).tolist()
        return [Prop(form, c, form, (44, 44, 14)) for form in ("triangle", "star") for c in colours]
    return [
        HOUSEHOLD[index] for index in rng.choice(len(HOUSEHOLD), rng.integers(5, 7), replace=False)
    ]


def set_scene(scene: str, mat: Mat, rng: Generator) -> list[Item]:
    """Scattered, with room for a gripper round each."""
    props = choose(scene, rng)
    rooms = [Sundry("box", Rect(0, 0, 0, *[p.size[0] / 1000 + 0.012] * 2), 0.01) for p in props]
    while len(placed := scatter(rooms, mat.size, rng)) < len(props):
        rooms = [replace(room, rect=room.rect.grown(-0.0005)) for room in rooms]
    return [
        Item(prop.shape(), Pose.of((0, 0, 0.0012)) @ mat.pose(room.rect), PAINTS[prop.colour])
        for prop, room in zip(props, placed, strict=True)
    ]
