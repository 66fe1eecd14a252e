"""The real library, with recordings; and the perception, on frames from a real D435."""

from contextlib import closing
from dataclasses import replace

import cv2
import numpy as np
import pytest

from studio.app.job import Job
from studio.core.errors import DeviceError
from studio.core.frame import Calibration, Frame
from studio.core.hardware import Device
from studio.core.pose import Pose
from studio.devices.realsense import RealSense, tune
from studio.perception.blind_spots import blind_spots
from studio.perception.fitting import fit_plane
from studio.perception.segmentation import segment
from tests.devices.rigs import record

LENS = Calibration("", Pose(), 320, 240, (300.0, 300.0), (160.0, 120.0))


def test_distortion_is_taken_out(tmp_path):
    colour, (x, y) = np.zeros((240, 320, 3), np.uint8), (0.4, 0.3)
    stretch = 1 + 0.2 * (x * x + y * y)
    cv2.circle(
        colour, (round(160 + 300 * x * stretch), round(120 + 300 * y * stretch)), 4, (255, 0, 0), -1
    )
    frame = Frame(LENS, 0, colour, np.full((240, 320), 0.5))
    record(path := tmp_path / "dot.db3", frame, coefficients=(0.2, 0, 0, 0, 0))
    with closing(RealSense(Device("realsense", str(path)))) as camera:
        seen = camera.capture()
    assert np.argwhere(seen.colour[..., 0] > 128).mean(axis=0) == pytest.approx((210, 280), abs=1)
    assert set(seen.depth.astype(float).round(4).flat) == {0, 0.5}


def test_what_is_not_there_or_not_a_recording_is_explained_at_once(tmp_path):
    (path := tmp_path / "broken.bag").write_text("no recording")
    for address, words in (
        ("0000", "plugged in|cannot be listed"),
        (f"{path}x.bag", "no recording"),
        (path, "did not start"),
    ):
        with pytest.raises(DeviceError, match=words):
            RealSense(Device("realsense", str(address)))


def test_exposure_and_laser_power_are_set_within_their_ranges():
    import pyrealsense2 as rs

    device = rs.software_device()
    sensor = device.add_sensor("depth")
    for option, most in (
        (rs.option.exposure, 165_000),
        (rs.option.laser_power, 360),
        (rs.option.enable_auto_exposure, 1),
    ):
        allowed = rs.option_range()
        allowed.min, allowed.max, allowed.step, allowed.default = 0, most, 1, 1
        sensor.add_option(option, allowed, True)
    tune(sensor, Device(exposure_us=8000, laser_mw=999))
    options = rs.option.exposure, rs.option.laser_power, rs.option.enable_auto_exposure
    assert [sensor.get_option(option) for option in options] == [8000, 360, 0]


def test_a_real_recording_gives_aligned_metres(test_data):
    (path,) = (test_data / "rgbd" / "librealsense").glob("*.bag")
    with closing(RealSense(Device("realsense", str(path)))) as camera:
        frame = camera.capture()
    assert frame.colour.shape == (*frame.depth.shape, 3) == (480, 640, 3)
    assert frame.calibration.focal[0] == pytest.approx(613, abs=2)
    assert 0.2 < np.median(frame.depth[frame.depth > 0]) < 5


def on_table(folder, name, cell):
    """A real frame with its table fitted, and a workcell round the middle of that table."""
    colour = cv2.imread(str(folder / f"{name}-rgb-img.jpg"))[..., ::-1].copy()
    depth = cv2.imread(str(folder / f"{name}-depth-mm.png"), cv2.IMREAD_UNCHANGED) / np.float32(
        1000
    )
    frame = Frame(Calibration("", Pose(), 1280, 720, (921, 921), (642, 359)), 0, colour, depth)
    plane = fit_plane(frame.points(), np.zeros(3))[0]
    frame = replace(frame, calibration=replace(frame.calibration, pose=plane.inverse())).thinned(2)
    middle = np.median(frame.points(), axis=0) * (1, 1, 0)
    space = middle + np.array([[-0.3, -0.25, -0.01], [0.3, 0.25, 0.4]])
    return frame, replace(cell, workspace=space, fixtures={}, live=True)


def test_only_a_depthless_thing_on_the_table_is_a_blind_spot(studio):
    frame = studio.glance(Job(), 0, small=False)
    assert blind_spots(frame, studio.cell) == []  # Beyond the table there is no depth either.
    x, y = frame.calibration.project(place := np.array([[0.5, 0, 0.03]]))[0].astype(int)
    frame.depth[y - 25 : y + 25, x - 15 : x + 15] = 0
    assert blind_spots(frame, studio.cell) == []  # It looks like the table.
    frame.colour[y - 25 : y + 25, x - 15 : x + 15] = 20
    (spot,) = blind_spots(frame, studio.cell)
    assert np.linalg.norm(spot - place, axis=1).min() < 0.01


def test_real_frames_give_their_objects_and_glass_becomes_an_obstacle(test_data, cell):
    folder = test_data / "rgbd" / "cleargrasp_d435"
    frame, table = on_table(folder, "000000080-opaque", cell)
    objects, _ = segment([frame], table, [])
    assert len(objects) == 5  # four bottles and a case
    assert sum(map(len, blind_spots(frame, table))) < 300
    glass, table = on_table(folder, "000000080-transparent", cell)
    known = [
        *blind_spots(glass, table),
        *(o.points for kind in segment([glass], table, []) for o in kind),
    ]
    pixels = glass.calibration.project(np.vstack(known))
    for bottle in sorted(objects, key=lambda o: -o.points[:, 2].max())[:3]:  # They stood there too.
        middle = np.median(frame.calibration.project(bottle.points), axis=0)
        assert np.linalg.norm(pixels - middle, axis=1).min() < 15
