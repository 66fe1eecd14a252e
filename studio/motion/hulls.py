"""The arm's links as convex solids, for testing points against."""

from functools import cache

import numpy as np
import trimesh

from studio.core.arrays import Array
from studio.core.convex import Convex
from studio.core.pose import Pose
from studio.motion.robot import Robot


@cache
def link_hulls(robot: Robot) -> dict[int, Convex]:
    """The hull of each link that has geometry, in that link's frame."""
    return {
        index: Convex(file.origin.apply(trimesh.load_mesh(file.path, skip_materials=True).vertices))
        for index, link in enumerate(robot.links)
        if (file := link.collision)
    }


def arm_solids(robot: Robot, joints: Array, width: float) -> list[tuple[Pose, Convex]]:
    """Each link's hull with its pose."""
    frames = robot.link_frames(np.asarray(joints), width)
    return [(Pose(frames[index]), hull) for index, hull in link_hulls(robot).items()]
