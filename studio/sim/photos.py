"""Domain-randomised pictures of messy tables, with their true corners, to train the detector.

PyBullet renders the shading, the depth and the masks. Paint, table, shadows and lens are then
drawn from those, which is several times as fast as rendering textures in software.
"""

from dataclasses import replace

import cv2
import numpy as np
from numpy.random import Generator, default_rng

from studio.core.arrays import Array, Image, Indices, unit
from studio.core.frame import Calibration
from studio.core.piece import FORMS
from studio.core.pose import Pose
from studio.core.rect import Rect, corners
from studio.motion.bullet import Bullet
from studio.motion.ik import solve_ik
from studio.motion.robot import load_robot
from studio.motion.visuals import link_visuals
from studio.sim import textures
from studio.sim.rendering import add_surface, render
from studio.sim.sundries import Sundry, scatter, sundry

SIDE = 256
FINE = 384  # Rendered larger and reduced, as photos are before the network sees them.
TRAINING_SEEDS = 2**40


def _camera(rng: Generator, middle: Array, span: float) -> Calibration:
    """It sees `span` metres round `middle`, as any part of a wider picture would."""
    height = rng.uniform(0.3, 0.9) + 0.5 * span
    eye = middle + height * np.array([*rng.uniform(-0.42, 0.42, 2), 1])
    tilt = rng.normal(size=2) * rng.choice([0.02, 0.18], p=[0.65, 0.35])
    roll = rng.integers(4) * np.pi / 2 + rng.normal() * rng.choice([0, 0.02, 0.3])
    pose = Pose.from_axes(eye, (np.cos(roll), np.sin(roll), 0), (*tilt, -1))
    x, y, z = pose.inverse().apply(middle)
    focal = FINE * z / span
    centre = (FINE / 2 - focal * x / z, FINE / 2 - focal * y / z)
    return Calibration("", pose, FINE, FINE, (focal, focal), centre)


def _pose(thing: Sundry) -> Pose:
    return Pose.of((*thing.rect[:2], thing.base)) @ Pose.turn((0, 0, thing.rect.yaw))


def _outline(thing: Sundry, camera: Calibration) -> Array:
    """The top's corners. A rod's are level with its axis, and a disc's square to the picture."""
    level = thing.base + thing.height / (2 if thing.form == "rod" else 1)
    quad = camera.project(np.c_[corners(thing.rect), np.full(4, level)])
    return corners(Rect.fit(quad)._replace(yaw=0)) if thing.form == "disc" else quad


def _add_arm(bullet: Bullet, rng: Generator, span: float) -> list[int]:
    robot = load_robot(rng.choice(["wx200", "panda"], p=[0.75, 0.25]))
    home = robot.hand(robot.home)
    target = Pose.of((*(home.position[:2] * 1.5), rng.uniform(0.05, 0.2)), home.rotation)
    joints = solve_ik(robot, target.matrix[None], robot.home[None])[0][0]
    joints = joints + rng.normal(size=len(joints)) * 0.15
    joints[-1] = rng.uniform(-2, 2)
    frames = robot.link_frames(joints, rng.uniform(robot.min_width, robot.max_width))
    spot = rng.uniform(0, span, 2)
    base = Pose.of((*spot, 0)) @ Pose.turn((0, 0, rng.uniform(0, 7)))
    base = base @ Pose.of((*(-rng.uniform(0.3, 1.1) * target.position[:2]), 0))
    return [
        add_surface(bullet, part.mesh, part.colour, base @ Pose(frames[part.link]))
        for part in link_visuals(robot)
    ]


def shadows(solids: list[Array], camera: Calibration, rng: Generator) -> Array:
    """How much light reaches each pixel of the table."""
    light = np.ones((camera.height, camera.width), np.float32)
    for _ in range(rng.integers(0, 3)):
        slant, shade = np.array([*rng.normal(size=2) * 0.45, 1]), np.zeros_like(light)
        for points in solids:
            cast = camera.project(points - points[:, 2:] * slant)
            cv2.fillConvexPoly(shade, cv2.convexHull(cast.round().astype(np.int32)), (1,))
        light *= 1 - rng.uniform(0.08, 0.5) * cv2.GaussianBlur(shade, (0, 0), rng.uniform(0.5, 5))
    return light


def take_photo(bullet: Bullet, index: int) -> tuple[Image, Array, Indices]:
    """A picture, the (N, 4, 2) corners of what shows in it, and each one's index in `FORMS`."""
    rng = default_rng(TRAINING_SEEDS + index)
    span = (
        SIDE
        / 1000
        / np.clip(np.exp(rng.normal(0.08, 0.22 if rng.random() < 0.7 else 0.7)), 0.6, 3.5)
    )
    count = int(rng.uniform(0, min(28, 4 + 330 * span**2)))
    crowding = (rng.uniform(0.2, 0.8), rng.choice([0, 0.15])) if rng.random() < 0.6 else (0, 0)
    things = scatter([sundry(rng) for _ in range(count)], np.full(2, span + 0.03), rng, *crowding)
    if rng.random() < 0.1:  # as on a table that is tidy already
        things = [replace(t, rect=t.rect._replace(yaw=rng.integers(2) * np.pi / 2)) for t in things]
        things = things if crowding == (0, 0) else things[::3]
    camera = _camera(rng, np.array([span / 2 + 0.015, span / 2 + 0.015, 0]), span)
    bullet.resetSimulation()
    meshes = [thing.hull().mesh for thing in things]
    bodies = [
        add_surface(bullet, mesh, (1, 1, 1), _pose(thing), flat=True)
        for thing, mesh in zip(things, meshes, strict=True)
    ]
    if rng.random() < 0.15:
        _add_arm(bullet, rng, span)
    ambient = rng.uniform(0.4, 0.8)
    shading, depth, mask = render(
        bullet, camera, lightDirection=unit((*rng.normal(size=2) * 0.45, 1)).tolist(),
        lightAmbientCoeff=ambient, lightDiffuseCoeff=1 - ambient, lightSpecularCoeff=0,
    )  # fmt: skip
    solids = [_pose(t).apply(mesh.vertices) for t, mesh in zip(things, meshes, strict=True)]
    picture = textures.table(rng, FINE) * shadows(solids, camera, rng)[..., None]
    picture[mask >= 0] = shading[mask >= 0] / 255
    palette, quads, forms = [textures.colour(rng) for _ in range(rng.integers(3, 14))], [], []
    for thing, body in zip(things, bodies, strict=True):
        rows, columns = np.divmod(np.flatnonzero(mask == body), FINE)
        local = (
            _pose(thing)
            .inverse()
            .apply(camera.unproject(np.c_[columns, rows], depth[rows, columns]))
        )
        picture[rows, columns] *= textures.paint(
            rng, local, thing, palette[rng.integers(len(palette))]
        )
        quad = _outline(thing, camera)
        if len(rows) > 0.35 * cv2.contourArea(quad.astype(np.float32)):
            quads.append((quad + 0.5) * SIDE / FINE)
            forms.append(FORMS.index(thing.form))
    if rng.random() < 0.5:  # Real edges are worn, and little light gets between two things.
        edges = cv2.morphologyEx(mask.astype(np.float32), cv2.MORPH_GRADIENT, np.ones((2, 2))) > 0
        picture[edges] *= rng.uniform(0.55, 1)
    image = textures.lens(
        rng, cv2.resize(picture, (SIDE, SIDE), interpolation=cv2.INTER_AREA).astype(np.float32)
    )
    return image, np.array(quads).reshape(-1, 4, 2), np.array(forms, int)
