"""How close the arm, and what it holds, come to everything else."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree

from studio.core.arrays import Array, Mask, thin
from studio.core.pose import Pose
from studio.core.scene import SceneObject
from studio.core.workcell import Workcell
from studio.motion.bullet import Bullet, BulletArm, pybullet
from studio.motion.hulls import link_hulls
from studio.motion.robot import load_robot

REACH = 0.025  # Anything farther away than this is simply "clear".
VOXEL = 0.005


class Gap(NamedTuple):
    """The smallest distance found, negative for an overlap, and between what."""

    distance: float
    between: str = ""


class Obstacle:
    """An observed object, thinned for speed."""

    def __init__(self, item: SceneObject) -> None:
        self.name, self.points = item.name, thin(item.points, VOXEL)
        self.centre: Array = self.points.mean(axis=0)
        self.top = float(self.points[:, 2].max())
        self.radius = float(np.linalg.norm(self.points - self.centre, axis=1).max())

    @cached_property
    def tree(self) -> KDTree:
        return KDTree(self.points)


@dataclass(frozen=True, eq=False)
class Surroundings:
    """What to check besides the arm against itself and the workcell."""

    obstacles: tuple[Obstacle, ...] = ()
    held: Array | None = None  # (N, 3) in the hand frame
    touchable: frozenset[str] = frozenset()  # "table" or fixtures that need no gap
    resting_on: frozenset[str] = frozenset()  # likewise for the held object alone; obstacles too

    @cached_property
    def extents(self) -> Array:
        """(5, N): the obstacles' centres, radii and tops."""
        return np.array([(*o.centre, o.radius, o.top) for o in self.obstacles]).reshape(-1, 5).T


class CollisionChecker:
    """Solids meet solids in PyBullet; observed points meet solids through their planes."""

    def __init__(self, cell: Workcell) -> None:
        self.robot = load_robot(cell.robot)
        self._bullet = Bullet()
        self._arm = BulletArm(self._bullet, self.robot, pybullet.URDF_IGNORE_VISUAL_SHAPES)
        solids = [("table", cell.table)]
        solids += [(f.name, solid) for f in cell.fixtures.values() for solid in f.solids]
        solids += [(f"keep-out box {n}", box) for n, box in enumerate(cell.keep_out, start=1)]
        self._solids = [(name, solid, self._bullet.add_fixed(solid)) for name, solid in solids]
        self._hulls = link_hulls(self.robot)
        self._links = list(self._hulls)
        self._centres = np.zeros((len(self.robot.links), 4, 1))  # of the links' bounding spheres
        self._radii = np.zeros(len(self.robot.links))
        for link, hull in self._hulls.items():
            middle = (hull.low + hull.high) / 2
            self._centres[link, :, 0] = *middle, 1
            self._radii[link] = np.linalg.norm(hull.mesh.vertices - middle, axis=1).max()
        self._halves = np.zeros((len(self.robot.links), 3))  # of their bounding boxes
        for link, hull in self._hulls.items():
            self._halves[link] = (hull.high - hull.low) / 2
        self._moving = np.array(self._links[1:])
        self._boxes = np.array([[solid.low, solid.high] for _, solid, _ in self._solids])
        self._pairs = np.array(self.robot.self_collision)

    def gap(self, joints: Array, width: float, around: Surroundings) -> Gap:
        """The narrowest gap in this posture, up to `REACH`."""
        return min(self.gaps(joints, width, around), default=Gap(REACH))

    def is_clear(self, joints: Array, width: float, around: Surroundings, margin: float) -> bool:
        return all(gap.distance >= margin for gap in self.gaps(joints, width, around))

    def hits_the_cell(self, hands: Array) -> Mask:
        """(N, 4, 4) -> (N,): whether a corner of the closed gripper is inside a solid."""
        frames = self.robot.gripper_frames(self.robot.min_width)
        corners = [
            frame.apply(self._hulls[link].mesh.vertices)
            for link, frame in frames.items()
            if link in self._hulls
        ]
        local = thin(np.vstack(corners), 0.03)
        points = (local @ hands[:, :3, :3].swapaxes(1, 2) + hands[:, None, :3, 3]).reshape(-1, 3)
        inside = np.any([solid.distance(points, 1e-3) < 0 for _, solid, _ in self._solids], axis=0)
        return np.asarray((inside | (points[:, 2] < 0)).reshape(len(hands), -1).any(axis=1))

    def gaps(self, joints: Array, width: float, around: Surroundings) -> Iterator[Gap]:
        """A gap for each pair of things that may be within `REACH` of each other."""
        frames = self.robot.link_frames(joints, width)
        centres = (frames @ self._centres)[:, :3, 0]
        floors = centres[:, 2] - (np.abs(frames[:, 2, :3]) * self._halves).sum(axis=1)
        yield from self._solid_gaps(joints, width, centres, floors, around)
        moving, extents = self._moving[:, None], around.extents
        apart = np.linalg.norm(centres[moving] - extents[:3].T, axis=2) - self._radii[moving]
        near = (apart < extents[3] + REACH) & (floors[moving] < extents[4] + REACH)
        for row, column in np.argwhere(near):
            link, obstacle = self._moving[row], around.obstacles[column]
            local = (obstacle.points - frames[link, :3, 3]) @ frames[link, :3, :3]
            distance = self._hulls[link].distance(local, REACH).min()
            yield Gap(float(distance), f"the arm and {obstacle.name}")
        if around.held is not None:
            held = Pose(self.robot.hand_frames(frames)).apply(around.held)
            yield from self._held_gaps(held, frames, centres, around)

    def close(self) -> None:
        self._bullet.disconnect()

    def _solid_gaps(
        self, joints: Array, width: float, centres: Array, floors: Array, around: Surroundings
    ) -> Iterator[Gap]:
        arm, radii, moving = self._arm, self._radii, self._moving
        arm.set(joints, width)
        spots = centres[moving, None]  # (links, 1, 3) against the solids' boxes (solids, 3)
        outside = spots - np.clip(spots, self._boxes[:, 0], self._boxes[:, 1])
        near = np.linalg.norm(outside, axis=2) < radii[moving, None] + REACH
        near &= floors[moving, None] < self._boxes[:, 1, 2] + REACH
        for row, column in np.argwhere(near):
            name, _, body = self._solids[column]
            if name not in around.touchable:
                link = arm.links[moving[row]]
                for point in self._bullet.getClosestPoints(arm.body, body, REACH, link):
                    yield Gap(point[8], f"the arm and the {name}")
        a, b = self._pairs.T
        close = np.linalg.norm(centres[a] - centres[b], axis=1) < radii[a] + radii[b] + REACH
        for first, second in self._pairs[close]:
            links = arm.links[first], arm.links[second]
            for point in self._bullet.getClosestPoints(arm.body, arm.body, REACH, *links):
                yield Gap(point[8], "two links of the arm")

    def _held_gaps(
        self, held: Array, frames: Array, centres: Array, around: Surroundings
    ) -> Iterator[Gap]:
        low, high = held.min(axis=0), held.max(axis=0)
        middle, radius = (low + high) / 2, np.linalg.norm(high - low) / 2 + REACH
        near = ((self._boxes[:, 0] < high + REACH) & (self._boxes[:, 1] > low - REACH)).all(axis=1)
        for index in np.flatnonzero(near):
            name, solid, _ = self._solids[index]
            if name not in around.touchable | around.resting_on:
                yield Gap(float(solid.distance(held, REACH).min()), f"the object and the {name}")
        for obstacle in around.obstacles:
            near_it = np.linalg.norm(obstacle.centre - middle) < obstacle.radius + radius
            if near_it and low[2] < obstacle.top + REACH and obstacle.name not in around.resting_on:
                distance = np.min(obstacle.tree.query(held, distance_upper_bound=REACH)[0])
                yield Gap(min(float(distance) - VOXEL, REACH), f"the object and {obstacle.name}")
        for link in np.unique(self._pairs[:, 0]):
            if np.linalg.norm(centres[link] - middle) < self._radii[link] + radius:
                local = (held - frames[link, :3, 3]) @ frames[link, :3, :3]
                distance = self._hulls[link].distance(local, REACH).min()
                yield Gap(float(distance), "the object and the arm")
