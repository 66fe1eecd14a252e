"""The ChArUco board: its picture, a sheet to print, and its corners in a frame."""

import io
from functools import cache
from typing import Any

import cv2
import numpy as np
from PIL import Image as Picture
from PIL import ImageDraw

from studio.core.arrays import Array, Image
from studio.core.board import SQUARE, SQUARES, Sighting
from studio.core.errors import InputError
from studio.core.frame import Frame
from studio.core.pose import Pose

LEAST_CORNERS = 8
BORDER = 0.25  # of a square, left white round the pattern


@cache
def _board() -> Any:
    markers = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_50)
    return cv2.aruco.CharucoBoard(SQUARES, 1.0, 0.72, markers)


def corners(square: float) -> Array:
    """(N, 3), by id. From the pattern's middle, x runs right, y down and z into the paper."""
    return np.asarray((_board().getChessboardCorners() - np.r_[SQUARES, 0] / 2) * square)


def picture(pixels: int) -> Image:
    """With this many pixels to a square, and with its border."""
    pattern = _board().generateImage(tuple(pixels * count for count in SQUARES))
    return np.pad(pattern, round(BORDER * pixels), constant_values=255)


def sheet() -> bytes:
    """A PDF page that fits both A4 and Letter paper."""
    per_metre = 10_000
    page = Picture.new("L", (round(0.279 * per_metre), round(0.21 * per_metre)), 255)
    board = Picture.fromarray(picture(round(SQUARE * per_metre)))
    page.paste(board, ((page.width - board.width) // 2, 80))
    text = f"Print at 100%, and glue it to something flat. A square is {1000 * SQUARE:.0f} mm."
    ImageDraw.Draw(page).text((page.width / 2, 1930), text, 0, anchor="mm", font_size=36)
    page.convert("1", dither=Picture.Dither.NONE).save(
        buffer := io.BytesIO(), "PDF", resolution=0.0254 * per_metre
    )
    return buffer.getvalue()


def sight(frame: Frame, hand: Pose) -> Sighting:
    grey = cv2.cvtColor(frame.colour, cv2.COLOR_RGB2GRAY)
    pixels, ids, _, _ = cv2.aruco.CharucoDetector(_board()).detectBoard(grey)
    if (count := 0 if ids is None else len(ids)) < LEAST_CORNERS:
        raise InputError(
            f"The camera sees {count} of the board's corners, and needs {LEAST_CORNERS}. "
            "Turn the board towards it, or bring it nearer."
        )
    # The detector's own half-pixel convention has changed between OpenCV's releases.
    until = cv2.TERM_CRITERIA_EPS + cv2.TERM_CRITERIA_COUNT, 40, 0.001
    exact = cv2.cornerSubPix(
        grey, np.asarray(pixels, np.float32).reshape(-1, 1, 2), (3, 3), (-1, -1), until
    )
    return Sighting(hand, frame.calibration, np.ravel(ids), np.asarray(exact, float).reshape(-1, 2))
