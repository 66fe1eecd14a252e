"""Puts objects on the simulated table."""

import colorsys
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.random import Generator

from studio.core.errors import InputError
from studio.core.pose import Pose
from studio.core.workcell import Workcell
from studio.sim.shape import Item, Shape

GAP = 0.035
FLOAT_HEIGHT = 0.25


def upright(cell: Workcell, shape: Shape, rng: Generator, beside: Sequence[Item] = ()) -> Item:
    """The shape standing at a random place and heading in the work area, clear of `beside`."""
    for attempt in range(400):
        grown = min(attempt / 2000, 0.11)  # A crowded area spreads.
        spot = rng.uniform(cell.work_area[0] - grown, cell.work_area[1] + grown)
        if all(
            np.linalg.norm(spot - other.pose.position[:2]) > shape.radius + other.shape.radius + GAP
            for other in beside
        ):
            pose = Pose.of((*spot, 0.0015)) @ Pose.turn((0, 0, rng.uniform(0, 2 * np.pi)))
            return Item(shape, pose, colorsys.hsv_to_rgb(rng.uniform(0.45, 0.75), 0.55, 0.85))
    raise InputError(f"There is no room on the table for {shape.name}. Replace an object instead.")


def resting(cell: Workcell, shape: Shape, rng: Generator) -> Item:
    """The shape in one of its stable poses, each as often as a toss would give it."""
    import trimesh  # Slow to load, and only benchmarks toss objects.

    mesh = trimesh.Trimesh(shape.mesh.vertices, shape.mesh.faces)
    hull = mesh.convex_hull
    poses, odds = trimesh.poses.compute_stable_poses(hull, center_mass=mesh.centroid)
    item = upright(cell, shape, rng)
    return replace(item, pose=item.pose @ Pose(poses[rng.choice(len(poses), p=odds / odds.sum())]))


def floating(cell: Workcell, shape: Shape, rng: Generator) -> Item:
    """The NDF paper's arbitrary pose: in mid-air, within 60° of lying on its side, at any yaw."""
    item, vertices = upright(cell, shape, rng), shape.mesh.vertices
    tip = Pose.turn((np.radians(90 + rng.uniform(-60, 60)), 0, 0))
    spin = Pose.turn((0, 0, rng.uniform(0, 2 * np.pi)))
    centred = Pose.of(-(vertices.min(axis=0) + vertices.max(axis=0)) / 2)
    pose = item.pose @ Pose.of((0, 0, FLOAT_HEIGHT)) @ tip @ spin @ centred
    return replace(item, pose=pose, pinned=True)
