"""Inverse kinematics by damped least squares, for many targets at once."""

import numpy as np
from scipy.spatial.transform import Rotation

from studio.core.arrays import Array, Mask
from studio.core.pose import Pose, twist_between
from studio.motion.robot import Robot

LIMIT_MARGIN = 0.03
_TOLERANCE = np.array([1e-4] * 3 + [1e-3] * 3)


def joint_step(jacobian: Array, twist: Array, damping: float = 0.02) -> Array:
    """The small joint motion that best gives a hand twist: Jᵀ(JJᵀ + λ²I)⁻¹ twist."""
    transposed = np.swapaxes(jacobian, -1, -2)
    weights = np.linalg.solve(jacobian @ transposed + damping**2 * np.eye(6), twist[..., None])
    step: Array = (transposed @ weights)[..., 0]
    return step


def solve_ik(
    robot: Robot, targets: Array, seeds: Array, iterations: int = 50
) -> tuple[Array, Mask]:
    """Joints (N, J) for hand frames (N, 4, 4), each from its own seed, and which got there."""
    joints = np.array(seeds, dtype=float)
    active = np.arange(len(joints))
    for _ in range(iterations):
        hands, jacobians = robot.hand_and_jacobian(joints[active])
        errors = twist_between(hands, targets[active])
        going = (np.abs(errors) > _TOLERANCE).any(axis=1)
        active = active[going]
        if not len(active):
            break
        steps = joint_step(jacobians[going], errors[going])
        steps /= np.maximum(np.abs(steps).max(axis=1, keepdims=True) / 0.4, 1)
        joints[active] = np.clip(
            joints[active] + steps, robot.lower + LIMIT_MARGIN, robot.upper - LIMIT_MARGIN
        )
    return joints, ~np.isin(np.arange(len(joints)), active)


def postures(robot: Robot, target: Pose, near: Array, odd: bool = False) -> list[Array]:
    """Distinct joint solutions for one hand pose, the nearest to `near` first.

    They are looked for round the home posture, or if `odd`, all over the joints' ranges.
    """
    rng = np.random.default_rng(0)
    seeds = robot.home + rng.normal(size=(12, len(near))) * 0.35
    seeds[:, 0] += np.arctan2(target.position[1], target.position[0])
    seeds[:, -1] = np.linspace(robot.lower[-1], robot.upper[-1], len(seeds)) * 0.85
    seeds[0] = near
    if odd:
        seeds[:, 1:] = rng.uniform(robot.lower, robot.upper, seeds.shape)[:, 1:]
    joints, reached = solve_ik(robot, np.broadcast_to(target.matrix, (len(seeds), 4, 4)), seeds)
    found: list[Array] = []
    for solution in sorted(joints[reached], key=lambda q: float(np.linalg.norm(q - near))):
        if all(np.abs(solution - other).max() > 0.5 for other in found):
            found.append(solution)
    return found


def straight_line(robot: Robot, start: Array, shift: Array) -> Array | None:
    """Joints (N, J), 5 mm apart, that carry the hand along `shift` without turning it."""
    count = max(int(np.ceil(np.linalg.norm(shift) / 0.005)), 2)
    targets = np.tile(robot.hand(start).matrix, (count, 1, 1))
    targets[:, :3, 3] += np.linspace(0, 1, count + 1)[1:, None] * shift
    return _follow(robot, start, targets, np.tile(start, (count, 1)))


def straight_between(robot: Robot, start: Array, end: Array) -> Array | None:
    """Joints (N, J) that carry the hand straight from one posture to another, turning evenly."""
    hand = robot.hand(start)
    twist = hand.twist_to(robot.hand(end))
    count = int(max(np.linalg.norm(twist[:3]) / 0.005, np.abs(end - start).max() / 0.03)) + 2
    shares = np.linspace(0, 1, count + 1)[1:, None]
    targets = np.tile(hand.matrix, (count, 1, 1))
    targets[:, :3, 3] += shares * twist[:3]
    targets[:, :3, :3] = Rotation.from_rotvec(shares * twist[3:]).as_matrix() @ hand.rotation
    return _follow(robot, start, targets, start + shares * (end - start))


def _follow(robot: Robot, start: Array, targets: Array, seeds: Array) -> Array | None:
    joints, reached = solve_ik(robot, targets, seeds, iterations=15)
    path = np.vstack([start, joints])
    smooth = np.abs(np.diff(path, axis=0)).max() < 0.08  # else it nears a singularity
    return path if reached.all() and smooth else None
