"""Collision-free joint paths, from OMPL's RRT-Connect."""

from collections.abc import Callable

import numpy as np
from ompl import base, geometric, util

from studio.core.arrays import Array
from studio.core.seeds import SEEDS
from studio.motion.robot import Robot

RESOLUTION = 0.02  # radians between checked postures: at most 18 mm at the hand
MAX_CHECKS = 6000  # Work is bounded by count, so a busy machine finds what an idle one does.

util.setLogLevel(util.LOG_NONE)
util.RNG.setSeed(SEEDS["planner"])  # A benchmark gives the same figures each time.


def _line_is_clear(start: Array, end: Array, is_clear: Callable[[Array], bool]) -> bool:
    shares = np.linspace(0, 1, int(np.linalg.norm(end - start) / RESOLUTION) + 2)
    scattered = np.random.default_rng(0).permutation(shares)  # finds an obstacle sooner
    return all(is_clear(start + share * (end - start)) for share in scattered)


def find_path(
    robot: Robot, start: Array, goal: Array, is_clear: Callable[[Array], bool]
) -> Array | None:
    """The (N, J) corners of a path whose every posture is clear, or None."""
    if _line_is_clear(start, goal, is_clear):
        return np.array([start, goal])
    size, checks = len(start), 0

    def read(state: base.State) -> Array:
        return np.array([state[i] for i in range(size)])

    def is_valid(state: base.State) -> bool:
        nonlocal checks
        checks += 1
        return is_clear(read(state))

    # Sampling near the two ends gives short detours rather than swings across the room.
    bounds = base.RealVectorBounds(size)
    low = np.maximum(np.minimum(start, goal) - 0.7, robot.lower)
    high = np.minimum(np.maximum(start, goal) + 0.7, robot.upper)
    space = base.RealVectorStateSpace(size)
    for i in range(size):
        bounds.setLow(i, low[i])
        bounds.setHigh(i, high[i])
    space.setBounds(bounds)
    space.setLongestValidSegmentFraction(RESOLUTION / space.getMaximumExtent())
    setup = geometric.SimpleSetup(space)
    setup.setStateValidityChecker(is_valid)
    ends = space.allocState(), space.allocState()
    for i in range(size):
        ends[0][i], ends[1][i] = start[i], goal[i]
    setup.setStartAndGoalStates(*ends)
    planner = geometric.RRTConnect(setup.getSpaceInformation())
    planner.setRange(0.6)
    setup.setPlanner(planner)
    setup.solve(base.PlannerTerminationCondition(lambda: checks > MAX_CHECKS))
    if not setup.haveExactSolutionPath():
        return None
    path = setup.getSolutionPath()
    geometric.PathSimplifier(setup.getSpaceInformation()).reduceVertices(path, 30, 15, 1.0)
    return np.array([read(path.getState(i)) for i in range(path.getStateCount())])
