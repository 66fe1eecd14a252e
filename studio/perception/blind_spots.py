"""Things that show in colour but give no depth: glass, mirrors and matt black."""

import cv2
import numpy as np

from studio.core.arrays import Array, thin
from studio.core.frame import Frame
from studio.core.workcell import Workcell

LEAST_WIDTH = 0.012  # Narrower gaps in the depth are the shadows that stereo leaves at edges.
TALLEST = 0.2  # Its height is unknown, so it may be anywhere on its rays up to this.
CONTRAST = 10.0  # in levels of colour, from the table round it
SPACING = 0.008


def blind_spots(frame: Frame, cell: Workcell) -> list[Array]:
    """Points that fill the space where each such thing may be."""
    camera, missing = frame.calibration, ~(frame.depth > 0)
    if not missing.any() or missing.all():
        return []
    side = max(round(LEAST_WIDTH * camera.focal[0] / float(np.median(frame.depth[~missing]))), 3)
    kernel, eye = np.ones((side, side), np.uint8), camera.pose.position
    holes = cv2.morphologyEx(missing.view(np.uint8), cv2.MORPH_OPEN, kernel)
    count, labels = cv2.connectedComponents(holes)
    colour, found = cv2.blur(frame.colour, (3, 3)).astype(np.float32), []
    for label in range(1, count):
        hole = labels == label
        rows, columns = np.nonzero(cv2.dilate(hole.view(np.uint8), kernel).view(bool) & ~missing)
        level = (
            np.abs(camera.unproject(np.c_[columns, rows], frame.depth[rows, columns])[:, 2]) < 0.01
        )
        if hole[:, [0, -1]].mean() > 0.25 or level.sum() < 0.6 * max(len(level), 1):
            continue  # It is the edge of the view, or part of something that has depth.
        table = colour[rows[level], columns[level]]
        apart, usual = (
            np.abs(each - np.median(table, axis=0)).max(axis=1) for each in (colour[hole], table)
        )
        if np.quantile(apart, 0.9) < CONTRAST + np.quantile(usual, 0.5):
            continue  # The table itself gave no depth here.
        pixels = np.argwhere(hole[::3, ::3])[:, ::-1] * 3.0
        rays = camera.unproject(pixels, np.ones(len(pixels))) - eye
        rays, heights = (
            rays[rays[:, 2] < -0.05],
            np.arange(0, min(TALLEST, eye[2] / 2), SPACING / 2),
        )
        points = (eye + rays * ((heights[:, None] - eye[2]) / rays[:, 2])[..., None]).reshape(-1, 3)
        points = points[((points > cell.workspace[0]) & (points < cell.workspace[1])).all(axis=1)]
        found += [thin(points, SPACING)] * bool(len(points))
    return found
