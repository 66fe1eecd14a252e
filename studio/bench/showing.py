"""A scripted person who shows a preference, and its pictures. Places are shares of those."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator, default_rng

from studio.core.arrays import Array
from studio.core.frame import Calibration
from studio.core.pose import Pose
from studio.core.preference import Preference
from studio.motion.bullet import Bullet
from studio.sim import textures
from studio.sim.photos import shadows
from studio.sim.props import PAINTS, Prop
from studio.sim.rendering import add_surface, render
from studio.vpi.reading import Picture

SIZE = np.array([480, 360])
SPAN = 0.45  # metres across the middle of the picture
APART = 0.105  # the least distance between objects, as a share of the width
IRRELEVANT = 0.2  # of sequences have one move that means nothing
ATTRIBUTES = {"same_color": "colour", "same_shape": "outline", "same_category": "category"}
_SQUARE = SIZE / SIZE[0]


def _distances(places: Array, point: Array) -> Array:
    apart: Array = np.linalg.norm((places - point) * _SQUARE, axis=-1)
    return apart


def _free(places: Array, spots: Array, apart: float = APART) -> Array:
    inside = ((spots > 0.08) & (spots < 0.92)).all(axis=1)
    free: Array = spots[
        inside & (_distances(places, spots[:, None]).min(axis=1, initial=9) > apart)
    ]
    return free


class _Person:
    """Knows whether an object is where it belongs, and has an imprecise hand."""

    def __init__(
        self, props: list[Prop], preference: Preference, start: Array, rng: Generator
    ) -> None:
        self._preference, self._rng = preference, rng
        self._kinds = np.array([getattr(p, ATTRIBUTES.get(preference, "name")) for p in props])
        self._axis = int(preference in ("horizontal_line", "top", "bottom"))
        self._level = (
            start[rng.integers(len(start)), self._axis]
            if rng.random() < 0.6
            else rng.uniform(0.2, 0.8)
        )
        self._leaders = {kind: index for index, kind in enumerate(self._kinds)}

    def fits(self, index: int, spots: Array, places: Array, strict: bool) -> Array:
        along, name = spots[:, self._axis], self._preference
        if name in ATTRIBUTES:
            mates = self._kinds == self._kinds[index]
            stranger = _distances(places[~mates], spots[:, None]).min(axis=1)
            if index == self._leaders[self._kinds[index]]:
                return np.asarray(stranger > (0.24 if strict else 0.14))
            leader = _distances(spots, places[self._leaders[self._kinds[index]]])
            return np.asarray((leader < (0.14 if strict else 0.17)) & (stranger > leader))
        if "line" in name:
            return np.asarray(np.abs(along - self._level) < (0.003 if strict else 0.035))
        if name == "center":
            return np.asarray(np.linalg.norm(spots - 0.5, axis=1) < (0.21 if strict else 0.25))
        return np.asarray(
            (along if name in ("left", "top") else 1 - along) < (0.3 if strict else 0.34)
        )

    def move(self, places: Array) -> tuple[int, Array] | None:
        for index in self._rng.permutation(len(places)).tolist():
            if not self.fits(index, places[index, None], places, strict=False)[0]:
                spots: Array = self._rng.random((1500, 2))
                spots = spots[self.fits(index, spots, places, strict=True).astype(bool)]
                spots = _free(
                    np.delete(places, index, axis=0),
                    spots + 0.012 * self._rng.normal(size=spots.shape),
                )
                if len(spots := spots[_distances(spots, places[index]) > 0.05]):
                    return index, spots[0]
        return None


def can_show(props: list[Prop], preference: Preference) -> bool:
    """A grouping needs two groups, and another one than each other attribute would give."""
    if preference not in ATTRIBUTES:
        return True
    same = {
        a: [[getattr(p, a) == getattr(q, a) for p in props] for q in props]
        for a in ATTRIBUTES.values()
    }
    sizes = Counter(getattr(prop, ATTRIBUTES[preference]) for prop in props).values()
    return (
        sum(size > 1 for size in sizes) > 1
        and list(same.values()).count(same[ATTRIBUTES[preference]]) == 1
    )


def demonstrate(props: list[Prop], preference: Preference | None, rng: Generator) -> Array:
    """(pictures, objects, 2): three to seven moves; with no preference, three to five."""
    while True:
        start = np.zeros((0, 2))
        for _ in props:
            start = np.vstack([start, _free(start, rng.random((200, 2)), 0.14)[0]])
        states, person = [start], preference and _Person(props, preference, start, rng)
        slip, length = rng.integers(1, 5) if rng.random() < IRRELEVANT else 0, rng.integers(3, 6)
        while len(states) < 10:
            if not person or len(states) == slip:
                move = (
                    (int(rng.integers(len(props))), _free(states[-1], rng.random((200, 2)))[0])
                    if person or len(states) <= length
                    else None
                )
            else:
                move = person.move(states[-1])
            if move is None:
                break
            states.append(states[-1].copy())
            states[-1][move[0]] = move[1]
        if len(states) - 1 - (0 < slip < len(states) and bool(person)) >= 3 and len(states) <= 8:
            return np.array(states)


@dataclass(frozen=True, eq=False)
class Film:
    pictures: list[Picture]
    places: Array  # (pictures, objects, 2) pixels


def film(bullet: Bullet, props: list[Prop], states: Array, rng: Generator) -> Film:
    """In colour alone, on a random table, from above or from up to 35° in front."""
    tilt, distance = np.radians(rng.uniform(10, 35)) * (rng.random() < 0.5), rng.uniform(0.6, 0.9)
    eye, focal = distance * np.array([0, -np.sin(tilt), np.cos(tilt)]), SIZE[0] * distance / SPAN
    camera = Calibration(
        "", Pose.from_axes(eye, (1, 0, 0), -eye), 480, 360, (focal, focal), (239.5, 179.5)
    )
    paints = np.array([PAINTS[prop.colour] for prop in props])
    while True:  # No object has the table's own colour.
        table = textures.table(rng, SIZE[0], edges=False)[: SIZE[1]]
        if (
            np.abs(
                paints / paints.max(axis=1, keepdims=True)
                - table.mean(axis=(0, 1)) / table.mean(axis=(0, 1)).max()
            )
            .max(axis=1)
            .min()
            > 0.3
        ):
            break
    bullet.resetSimulation()
    meshes, yaws = [prop.shape().mesh for prop in props], rng.uniform(0, 7, len(props))
    bodies = [
        add_surface(bullet, mesh, paint, Pose(), flat=True)
        for mesh, paint in zip(meshes, paints, strict=True)
    ]
    light, seed, pictures = (*rng.normal(size=2) * 0.3, 1), int(rng.integers(2**32)), []
    for number, state in enumerate(states):
        solids = []
        for body, mesh, yaw, pixel, prop in zip(
            bodies, meshes, yaws, state * SIZE, props, strict=True
        ):
            ray = camera.unproject(pixel[None], np.ones(1))[0] - eye
            x, y, _ = eye + ray * (prop.size[2] / 2000 - eye[2]) / ray[2]
            pose = Pose.of((x, y, 0)) @ Pose.turn((0, 0, yaw))
            bullet.resetBasePositionAndOrientation(body, pose.position, pose.quaternion_xyzw)
            solids.append(pose.apply(mesh.vertices))
        colour, _, mask = render(
            bullet, camera, lightDirection=light, lightSpecularCoeff=0, lightAmbientCoeff=0.65
        )
        image = np.where(
            mask[..., None] >= 0,
            colour / 255,
            table * shadows(solids, camera, default_rng(seed))[..., None],
        )
        noisy = image * rng.uniform(0.96, 1.04) + 0.006 * default_rng(
            [seed, number]
        ).standard_normal(image.shape, np.float32)
        pictures.append(Picture((255 * noisy.clip(0, 1)).astype(np.uint8)))
    return Film(pictures, states * SIZE)
