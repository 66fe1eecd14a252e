"""The arm's links as convex solids, for testing points against."""

from functools import cache

import numpy as np

from studio.core.arrays import Array
from studio.core.convex import Convex
from studio.core.fingers import Fingers
from studio.core.pose import Pose
from studio.motion.robot import Robot


@cache
def link_hulls(robot: Robot) -> dict[int, Convex]:
    """The hull of each link that has geometry, in that link's frame."""
    return {
        index: Convex(
            np.vstack(
                [
                    part.vertices
                    for shape in link.collision
                    for part, _ in shape.surfaces(materials=False)
                ]
            )
        )
        for index, link in enumerate(robot.links)
        if link.collision
    }


def arm_solids(robot: Robot, joints: Array, width: float) -> list[tuple[Pose, Convex]]:
    """Each link's hull with its pose."""
    frames = robot.link_frames(np.asarray(joints), width)
    return [(Pose(frames[index]), hull) for index, hull in link_hulls(robot).items()]


@cache
def measure_fingers(robot: Robot, depth: float = 0.017) -> Fingers:
    """From the hulls, over the last `depth` of a finger."""
    frames, hulls = robot.gripper_frames(0.0), link_hulls(robot)
    mesh = hulls[robot.fingers[0]].mesh
    triangles = frames[robot.fingers[0]].apply(mesh.vertices)[mesh.faces]
    shares = np.linspace(0, 1, 200)[:, None, None, None]
    points = (triangles + shares * (np.roll(triangles, 1, axis=1) - triangles)).reshape(-1, 3)
    tip = float(points[:, 2].max())
    half_breadth, thickness, _ = np.abs(points[points[:, 2] > tip - depth]).max(axis=0).tolist()
    palm = float(frames[robot.hand_link].apply(hulls[robot.hand_link].mesh.vertices)[:, 2].max())
    return Fingers(thickness, 2 * half_breadth, robot.min_width, robot.max_width, tip, tip - palm)
