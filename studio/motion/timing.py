"""Times paths with Ruckig, within the joint limits.

Ruckig times the distance along a path, never the joints one by one, so the arm stays on the
path that was checked. Its `intermediate_positions` must stay unset: they call a cloud service.
"""

from dataclasses import replace
from itertools import pairwise, takewhile

import numpy as np
from ruckig import InputParameter, Ruckig, Trajectory

from studio.core.arrays import Array
from studio.core.plan import Close, Move, Plan
from studio.motion.robot import Robot

SAMPLE = 0.01
# Shares of the joint limits: brisk, yet gentle enough for a grip that holds by friction.
VELOCITY_SHARE, ACCELERATION_SHARE, JERK_SHARE = 0.55, 0.25, 0.008


def _timed(robot: Robot, path: Array, shortest: float) -> tuple[Array, Array]:
    """Times and joints along evenly spaced, smoothly joined waypoints, from rest to rest."""
    slope = np.maximum(np.abs(np.diff(path, axis=0)).max(axis=0) * (len(path) - 1), 1e-3)
    problem = InputParameter(1)
    problem.current_position, problem.target_position = [0.0], [1.0]
    problem.max_velocity = [min((VELOCITY_SHARE * robot.velocity / slope).min(), 1 / shortest)]
    problem.max_acceleration = [(ACCELERATION_SHARE * robot.acceleration / slope).min()]
    problem.max_jerk = [(JERK_SHARE * robot.jerk / slope).min()]
    trajectory = Trajectory(1)
    Ruckig(1).calculate(problem, trajectory)
    times = np.linspace(0, trajectory.duration, int(trajectory.duration / SAMPLE) + 2)
    along = [trajectory.at_time(time)[0][0] for time in times]
    stations = np.linspace(0, 1, len(path))
    return times, np.stack([np.interp(along, stations, column) for column in path.T], axis=1)


def time_line(robot: Robot, label: str, path: Array, speed: float, careful: bool = False) -> Move:
    """A straight hand motion, no faster than `speed` metres a second."""
    length = np.linalg.norm(robot.hand(path[-1]).position - robot.hand(path[0]).position)
    return Move(label, *_timed(robot, path, max(float(length) / speed, SAMPLE)), careful)


def time_corners(robot: Robot, label: str, path: Array) -> Move:
    """Straight joint motions, coming to rest at each corner."""
    times, joints = [np.zeros(1)], [path[:1]]
    for ends in pairwise(path):
        leg_times, leg_joints = _timed(robot, np.array(ends), SAMPLE)
        times.append(times[-1][-1] + leg_times[1:])
        joints.append(leg_joints[1:])
    return Move(label, np.concatenate(times), np.vstack(joints))


def rest_of(robot: Robot, plan: Plan, joints: Array) -> Plan:
    """What is left of a pick and place that was stopped at `joints`, with the object in hand."""
    grasp = next(index for index, step in enumerate(plan.steps) if isinstance(step, Close))
    steps = plan.steps[grasp + 1 :]
    carrying = [
        step for step in takewhile(lambda s: isinstance(s, Move), steps) if isinstance(step, Move)
    ]
    misses = [np.abs(move.joints - joints).max(axis=1) for move in carrying]
    index = int(np.argmin([miss.min() for miss in misses]))
    move, sample = carrying[index], min(int(misses[index].argmin()), len(misses[index]) - 2)
    eased = _timed(robot, move.joints[sample:], move.duration - float(move.times[sample]))
    first = Move(move.label, *eased, move.careful, move.give)
    return replace(plan, steps=(first, *steps[index + 1 :]), rehearsed="")
