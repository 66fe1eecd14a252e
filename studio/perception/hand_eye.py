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
CORNER_NOISE, HAND_NOISE = 1e-4, np.repeat([5e-4, 1e-3], 3)  # Only their ratio matters.
_NONE = np.zeros(6)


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

    def miss(each: Sighting, change: Array, slip: Array = _NONE) -> Array:
        """(N, 2) in metres at the board, across the line of sight, had the hand been `slip` off."""
        hand, held = each.hand.moved(slip), board.moved(change[6:])
        lens = replace(
            each.lens, pose=(hand if on_wrist else hand.inverse()) @ camera.moved(change[:6])
        )
        error = lens.project(held.apply(points[each.ids])) - each.pixels
        return np.asarray(error * np.linalg.norm(held.position - lens.pose.position) / lens.focal)

    def whitener(each: Sighting) -> Array:
        """An error in the hand's pose moves all corners together, and must count only once."""
        start = miss(each, np.zeros(12)).ravel()
        moved = np.array(
            [miss(each, np.zeros(12), slip).ravel() - start for slip in np.diag(HAND_NOISE)]
        )
        return np.linalg.inv(
            np.linalg.cholesky(moved.T @ moved + CORNER_NOISE**2 * np.eye(len(start)))
        )

    whiteners = [whitener(each) for each in sightings]

    def weighted(change: Array) -> Array:
        pairs = zip(whiteners, sightings, strict=True)
        return np.concatenate([matrix @ miss(each, change).ravel() for matrix, each in pairs])

    fit: Any = least_squares(weighted, np.zeros(12), loss="soft_l1", f_scale=2.0)
    misses = [miss(each, fit.x) for each in sightings]
    residuals = tuple(float(np.sqrt(np.square(m).sum(axis=1).mean())) for m in misses)
    if np.median(residuals) > WORST_RESIDUAL:
        raise InputError(
            f"The sightings disagree by {1000 * np.median(residuals):.0f} mm. Check the square's "
            "size, where the camera is mounted, and that the board cannot slip."
        )
    variance = np.square(fit.fun).mean() * np.trace(np.linalg.pinv(fit.jac.T @ fit.jac)[:3, :3])
    placed = replace(sightings[0].lens, pose=camera.moved(fit.x[:6]), on_wrist=on_wrist)
    return HandEye(placed, residuals, float(np.sqrt(variance)))
