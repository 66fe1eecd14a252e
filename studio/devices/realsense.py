"""Intel RealSense depth cameras and their recordings, through pyrealsense2."""

import threading
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from studio.core.arrays import Array
from studio.core.errors import DeviceError
from studio.core.frame import Calibration, Frame
from studio.core.hardware import Device
from studio.core.pose import Pose
from studio.devices.drivers import Driver

RECORDINGS = (".bag", ".db3")
SIZE, RATE = (640, 480), 30
PATIENCE_MS, FIRST_PATIENCE_MS = 700, 5000
WARM_UP = 15  # frames, while the exposure settles


def _library() -> Any:
    try:
        import pyrealsense2
    except ImportError as error:
        raise DeviceError(
            f"pyrealsense2 cannot be loaded ({error}). "
            "Run: sudo apt-get install libusb-1.0-0 libudev1"
        ) from error
    return pyrealsense2


def _find() -> list[str]:
    rs = _library()
    try:
        return [
            each.get_info(rs.camera_info.serial_number) for each in rs.context().query_devices()
        ]
    except RuntimeError as error:
        raise DeviceError(f"RealSense cameras cannot be listed: {error}") from error


def _undistortion(lens: Any) -> Array | None:
    """For each pinhole pixel, where the lens shows it. The library knows each model's formula."""
    if not any(lens.coeffs):
        return None
    from scipy.interpolate import RectBivariateSpline

    rs, xs, ys = _library(), np.linspace(0, lens.width, 17), np.linspace(0, lens.height, 13)
    rays = [[(x - lens.ppx) / lens.fx, (y - lens.ppy) / lens.fy, 1] for y in ys for x in xs]
    shown = np.reshape([rs.rs2_project_point_to_pixel(lens, ray) for ray in rays], (13, 17, 2))
    rows, columns = np.arange(lens.height), np.arange(lens.width)
    maps = [RectBivariateSpline(ys, xs, shown[..., axis])(rows, columns) for axis in (0, 1)]
    return np.array(maps, np.float32)


class RealSense:
    """The address is a serial number, or the path of a recording, which plays in a loop."""

    def __init__(self, device: Device) -> None:
        rs, self._name = _library(), device.address
        self.recorded = self._name.lower().endswith(RECORDINGS)
        config = rs.config()
        if self.recorded:
            if not Path(self._name).is_file():
                raise DeviceError(f"There is no recording {self._name}.")
            config.enable_device_from_file(self._name)
        elif self._name in _find():  # Starting without one would block for 15 s.
            config.enable_device(self._name)
            config.enable_stream(rs.stream.depth, *SIZE, rs.format.z16, RATE)
            config.enable_stream(rs.stream.color, *SIZE, rs.format.rgb8, RATE)
        else:
            raise DeviceError(f"The RealSense {self._name} is not plugged in.")
        self._pipeline, self._align = rs.pipeline(), rs.align(rs.stream.color)
        try:
            profile = self._pipeline.start(config)
            colour = profile.get_stream(rs.stream.color).as_video_stream_profile()
            self._lens, self._bgr = colour.get_intrinsics(), colour.format() == rs.format.bgr8
            if not self.recorded:
                tune(profile.get_device().first_depth_sensor(), device)
            for _ in range(1 if self.recorded else WARM_UP):
                self._next(FIRST_PATIENCE_MS)
        except (RuntimeError, DeviceError) as error:
            self.close()
            raise DeviceError(f"The RealSense {self._name} did not start: {error}") from error
        self._map = _undistortion(self._lens)

    def capture(self) -> Frame:
        import cv2

        asked, lens = time.monotonic(), self._lens
        try:
            self._pipeline.poll_for_frames()  # What is waiting was exposed before this call.
            frames = self._align.process(
                self._next(FIRST_PATIENCE_MS if self.recorded else PATIENCE_MS)
            )
            metres = frames.get_depth_frame().get_units()
            depth = np.asarray(frames.get_depth_frame().get_data()) * np.float32(metres)
            colour = np.asarray(frames.get_color_frame().get_data())[..., :3]
        except RuntimeError as error:
            raise DeviceError(f"The RealSense {self._name} failed: {error}") from error
        colour = np.array(colour[..., ::-1] if self._bgr else colour)
        if self._map is not None:
            colour = cv2.remap(colour, self._map[0], self._map[1], cv2.INTER_LINEAR)
            depth = cv2.remap(depth, self._map[0], self._map[1], cv2.INTER_NEAREST)
        camera = Calibration(
            "", Pose(), lens.width, lens.height, (lens.fx, lens.fy), (lens.ppx, lens.ppy)
        )
        return Frame(camera, asked, np.asarray(colour, np.uint8), np.asarray(depth, np.float32))

    def close(self) -> None:
        def stop() -> None:
            with suppress(RuntimeError):
                self._pipeline.stop()

        (thread := threading.Thread(target=stop, daemon=True)).start()  # It can hang.
        thread.join(1.0)

    def _next(self, patience_ms: int) -> Any:
        arrived, frames = self._pipeline.try_wait_for_frames(patience_ms)
        if not arrived:
            raise DeviceError(f"The RealSense {self._name} sends no frames. Is it unplugged?")
        return frames


def tune(sensor: Any, device: Device) -> None:
    """Set a depth sensor's exposure and laser power, within the ranges that it has."""
    option = _library().option
    laser = (
        sensor.get_option_range(option.laser_power).default
        if sensor.supports(option.laser_power)
        else None
    )
    for key, value in (
        (option.enable_auto_exposure, device.exposure_us is None),
        (option.exposure, device.exposure_us),
        (option.laser_power, laser if device.laser_mw is None else device.laser_mw),
    ):
        if value is not None and sensor.supports(key):
            allowed = sensor.get_option_range(key)
            sensor.set_option(key, float(np.clip(value, allowed.min, allowed.max)))


DRIVER = Driver(
    "Intel RealSense", RealSense, _find, address="A serial number, or a .bag or .db3 recording",
    library="pyrealsense2", extra="realsense",
)  # fmt: skip
