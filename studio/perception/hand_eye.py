"""Finds where a camera is, from sightings of a board while the hand stands in various poses.

A fixed camera sees the board in the hand, and a wrist camera sees it on the table. OpenCV's closed
form gives a start, and the corners' reprojection error is then minimised over both unknown poses.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import cv2
import numpy as np
from scipy.optimize import least_squares

from studio.core.arrays import Array
from studio.core.board import HandEye, Sighting
from studio.core.errors import InputError
from studio.core.pose import Pose
from studio.perception.charuco import corners

LEAST_SIGHTINGS = 8
LEAST_TURN = np.radians(6)  # the spread of the turns about their second axis
WORST_RESIDUAL = 0.008


def lacking(hands: Sequence[Pose]) -> str:
    """What these poses of the hand lack for a calibration, if anything."""
    if len(hands) < LEAST_SIGHTINGS:
        return f"Capture {LEAST_SIGHTINGS} poses or more; there are {len(hands)}."
    turns = np.array([hands[0].twist_to(hand)[3:] for hand in hands])
    if np.linalg.eigvalsh(np.cov(turns.T))[1] < LEAST_TURN**2:
        return "The poses are too alike. Turn the hand by 20° or so, about two different axes."
    return ""


def _board_in_camera(sighting: Sighting, points: Array) -> Pose:
    (fx, fy), (cx, cy) = sighting.lens.focal, sighting.lens.centre
    matrix = np.array([[fx, 0, cx], [0, fy, cy], [0, 0, 1]])
    _, turn, shift = cv2.solvePnP(
        points[sighting.ids], sighting.pixels, matrix, np.zeros(5), flags=cv2.SOLVEPNP_IPPE
    )
    return Pose.of(shift.ravel()) @ Pose.turn(turn.ravel())


def calibrate(sightings: Sequence[Sighting], on_wrist: bool, square: float) -> HandEye:
    """`square` is the side of one of the board's squares, as printed."""
    if problem := lacking([each.hand for each in sightings]):
        raise InputError(problem)
    points = corners(square)
    # Each carries the camera's parent frame into the board's: link @ camera @ view = board.
    links = [each.hand if on_wrist else each.hand.inverse() for each in sightings]
    views = [_board_in_camera(each, points) for each in sightings]
    rotation, position = cv2.calibrateHandEye(
        [p.rotation for p in links], [p.position for p in links], [p.rotation for p in views],
        [p.position for p in views], method=cv2.CALIB_HAND_EYE_PARK,
    )  # fmt: skip
    if not np.isfinite(rotation).all():
        raise InputError("No camera pose fits these sightings. Did the board slip?")
    camera = Pose.of(position.ravel(), rotation)
    board = links[0] @ camera @ views[0]

    def misses(change: Array) -> list[Array]:
        """In metres at the board, across the line of sight."""
        eye, held, found = camera.moved(change[:6]), board.moved(change[6:]), list[Array]()
        for each, link in zip(sightings, links, strict=True):
            lens = replace(each.lens, pose=link @ eye)
            distance = np.linalg.norm(held.position - lens.pose.position)
            error = lens.project(held.apply(points[each.ids])) - each.pixels
            found.append(error * distance / lens.focal)
        return found

    def stacked(change: Array) -> Array:
        return np.vstack(misses(change)).ravel()

    fit: Any = least_squares(stacked, np.zeros(12), loss="soft_l1", f_scale=0.001)
    residuals = tuple(float(np.sqrt(np.square(m).sum(axis=1).mean())) for m in misses(fit.x))
    if np.median(residuals) > WORST_RESIDUAL:
        raise InputError(
            f"The sightings disagree by {1000 * np.median(residuals):.0f} mm. Check the square's "
            "size, where the camera is mounted, and that the board cannot slip."
        )
    variance = np.square(fit.fun).mean() * np.trace(np.linalg.pinv(fit.jac.T @ fit.jac)[:3, :3])
    placed = replace(sightings[0].lens, pose=camera.moved(fit.x[:6]), on_wrist=on_wrist)
    return HandEye(placed, residuals, float(np.sqrt(variance)))
