"""The child processes' share of setting a bench up. Each is called like a service's method.

The window imports this module only to name them, so the heavy imports are inside.
"""

from collections.abc import Generator, Sequence
from pathlib import Path

import numpy as np

from studio.app.compute import Compute
from studio.app.sight import Sight
from studio.core.arrays import Array
from studio.core.board import SQUARES, HandEye, Sighting
from studio.core.errors import DeviceError, InputError
from studio.core.files import write_atomically, writing
from studio.core.frame import Frame
from studio.core.hardware import SIMULATOR
from studio.core.pose import Pose
from studio.core.workcell import simulated_cameras
from studio.devices.drivers import Kind, driver
from studio.sim.shape import Snapshot


def find(compute: Compute, kind: Kind, name: str) -> Generator[str, None, list[str]]:
    yield "Looking for devices"
    if name == SIMULATOR:
        return list(simulated_cameras(compute.cell.name))
    if not (found := (chosen := driver(kind, name)).find()):
        raise DeviceError(f"No {chosen.caption} was found. Plug it in, or type its address.")
    return found


def show_board(sight: Sight, pose: Pose, held: bool, square: float) -> Generator[str, None, None]:
    """To the simulated cameras: at a pose in the hand if it is `held`, and else in the world."""
    from studio.perception.charuco import BORDER, picture
    from studio.sim.board import with_board

    image, rng = picture(96), np.random.default_rng()

    def retouch(frame: Frame, snapshot: Snapshot) -> Frame:
        place = sight.robot.hand(snapshot.joints) @ pose if held else pose
        return with_board(frame, image, place, (SQUARES[0] + 2 * BORDER) * square, rng)

    sight.cameras.retouch = retouch
    yield "Putting up the board"


def hide_board(sight: Sight) -> Generator[str, None, None]:
    sight.cameras.retouch = lambda frame, _: frame
    yield "Taking the board away"


def sight_board(sight: Sight, snapshot: Snapshot, camera: str) -> Generator[str, None, Sighting]:
    from studio.perception import charuco

    yield "Finding the board"
    return charuco.sight(sight.cameras.capture(camera, snapshot), sight.robot.hand(snapshot.joints))


def calibrate(
    _: Sight, sightings: Sequence[Sighting], on_wrist: bool, square: float
) -> Generator[str, None, HandEye]:
    from studio.perception.hand_eye import calibrate

    yield "Calibrating"
    return calibrate(sightings, on_wrist, square)


def print_board(_: Compute, path: Path) -> Generator[str, None, None]:
    from studio.perception.charuco import sheet

    yield "Drawing the board"
    with writing(path):
        write_atomically(path, sheet())


def table_points(sight: Sight, snapshot: Snapshot) -> Generator[str, None, Array]:
    """What the calibrated cameras see over and under the mat."""
    yield "Looking at the table"
    mat, views = sight.cell.mat, list[Array]([np.zeros((0, 3))])
    for camera in sight.cell.cameras:
        points = sight.cameras.capture(camera.name, snapshot).thinned(3).points()
        views.append(points[(np.abs(mat.from_world(points) / mat.size - 0.5) < 0.6).all(axis=1)])
    if len(points := np.vstack(views)) < 500:
        raise InputError("No calibrated camera sees the table. Calibrate one, or touch the table.")
    return points


def mesh_parts(compute: Compute, path: Path) -> Generator[str, None, tuple[Array, ...]]:
    return (yield from compute.load_shape(path)).parts
