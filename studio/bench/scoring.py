"""What the benchmarks score alike."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy.stats import binomtest

from studio.core.pose import Pose
from studio.core.rect import Rect, turn_between
from studio.core.workcell import Mat
from studio.sim.shape import Shape


def rate(stages: Sequence[str]) -> tuple[float, list[float], dict[str, int]]:
    """The share of empty `stages`, its 95% Wilson interval, and a count of the others."""
    wins = stages.count("")
    interval = binomtest(wins, len(stages)).proportion_ci(method="wilson")
    ends = [round(float(end), 3) for end in interval]
    return round(wins / len(stages), 3), ends, dict(Counter(filter(None, stages)))


def true_rect(mat: Mat, box: Shape, pose: Pose) -> Rect:
    """Its yaw is NaN unless it stands upright on the table."""
    centre, ahead = mat.from_world(pose.apply([(0, 0, 0), (1, 0, 0)]))
    length, width, _ = np.ptp(box.mesh.vertices, axis=0).tolist()
    upright = pose.rotation[2, 2] > 0.996 and pose.position[2] < 0.002
    yaw = np.arctan2(*(ahead - centre)[::-1]) if upright else np.nan
    return Rect(0, 0, 0, length, width).at(centre, yaw)


def off(true: Rect, other: Rect, square: float = 0.001) -> tuple[float, float]:
    """The distance and the turn. A box whose sides differ by under `square` may lie either way."""
    period = np.pi / 2 if true.length - true.width < square else np.pi
    turn = turn_between(true.yaw, other.yaw, period)
    return float(np.linalg.norm(true.centre - other.centre)), abs(turn)
