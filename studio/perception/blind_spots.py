"""Things that show in colour but give no depth: glass, mirrors and matt black."""

import cv2
import numpy as np

from studio.core.arrays import Array, thin
from studio.core.frame import Frame
from studio.core.workcell import Workcell

LEAST_WIDTH = 0.012  # Narrower gaps in the depth are the shadows that stereo leaves at edges.
SOLID, EDGE = 0.025, 0.02  # Stereo also loses this much round a thing of this size that it sees.
LEVEL = 0.01
TALLEST = 0.2  # Its height is unknown, so it may be anywhere on its rays up to this.
CONTRAST = 10.0  # in levels of colour, from the table round it
SPACING = 0.008


def blind_spots(frame: Frame, cell: Workcell) -> list[Array]:
    """Points that fill the space where each such thing may be."""
    camera, missing = frame.calibration, ~(frame.depth > 0)
    if not missing.any() or missing.all():
        return []
    scale = camera.focal[0] / float(np.median(frame.depth[~missing]))
    kernel, solid, edge = (
        np.ones((max(round(m * scale), 3),) * 2, np.uint8) for m in (LEAST_WIDTH, SOLID, 2 * EDGE)
    )
    heights, eye = np.zeros(missing.shape), camera.pose.position
    heights[~missing] = frame.points()[:, 2]
    things = cv2.dilate(
        cv2.morphologyEx((heights > LEVEL).view(np.uint8), cv2.MORPH_OPEN, solid), edge
    )
    if (seen := cv2.findNonZero((~missing & (np.abs(heights) < LEVEL)).view(np.uint8))) is None:
        return []
    table_top = cv2.fillConvexPoly(np.zeros(missing.shape, np.uint8), cv2.convexHull(seen), (1,))
    unexplained = missing & (things == 0) & (cv2.erode(table_top, edge) > 0)
    holes = cv2.morphologyEx(unexplained.view(np.uint8), cv2.MORPH_OPEN, kernel)
    count, labels = cv2.connectedComponents(holes)
    colour, found = cv2.blur(frame.colour, (3, 3)).astype(np.float32), []
    for label in range(1, count):
        hole = labels == label
        rows, columns = np.nonzero(cv2.dilate(hole.view(np.uint8), kernel).view(bool) & ~missing)
        level = np.abs(heights[rows, columns]) < LEVEL
        if hole[:, [0, -1]].mean() > 0.25 or level.sum() < 0.25 * max(len(level), 1):
            continue  # It is the edge of the view, or part of something that has depth.
        table = colour[rows[level], columns[level]]
        apart, usual = (
            np.abs(each - np.median(table, axis=0)).max(axis=1) for each in (colour[hole], table)
        )
        if np.quantile(apart, 0.95) < CONTRAST + np.quantile(usual, 0.5):
            continue  # The table itself gave no depth here.
        pixels = np.argwhere(hole[::3, ::3])[:, ::-1] * 3.0
        rays = camera.unproject(pixels, np.ones(len(pixels))) - eye
        rays, levels = (
            rays[rays[:, 2] < -0.05],
            np.arange(0, min(TALLEST, eye[2] / 2), SPACING / 2),
        )
        points = (eye + rays * ((levels[:, None] - eye[2]) / rays[:, 2])[..., None]).reshape(-1, 3)
        points = points[((points > cell.workspace[0]) & (points < cell.workspace[1])).all(axis=1)]
        found += [thin(points, SPACING)] * bool(len(points))
    return found
