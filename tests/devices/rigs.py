"""Real drivers on their emulators, and a RealSense recording, for the tests."""

import time

import numpy as np

from studio.devices.drivers import driver
from studio.motion.robot import load_robot


def open_arm(emulator):
    cell = emulator.setup.workcell()
    return driver("arms", cell.arm.driver).open(cell.arm, load_robot(cell.robot))


def keep_reading(arm, seconds):
    """As the control loop does."""
    end = time.monotonic() + seconds
    while time.monotonic() < end:
        arm.read()
        time.sleep(0.002)


def until(condition, seconds=30):
    end = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < end, "it never came about"
        time.sleep(0.005)


def enable(arm):
    arm.enable()
    until(lambda: not arm.read().changing)
    return arm.read()


def record(path, frame, units=0.001, coefficients=(0, 0, 0, 0, 0)):
    """Write a frame as a RealSense would, through the library's software device and recorder."""
    import pyrealsense2 as rs

    camera, device, lens = frame.calibration, rs.software_device(), rs.intrinsics()
    device.register_info(rs.camera_info.serial_number, "1234")
    lens.width, lens.height, lens.coeffs = camera.width, camera.height, list(coefficients)
    (lens.fx, lens.fy), (lens.ppx, lens.ppy) = camera.focal, camera.centre
    lens.model = rs.distortion.brown_conrady
    images, feeds = ((frame.depth / units).round().astype(np.uint16), frame.colour.copy()), []
    kinds = (rs.stream.depth, rs.format.z16, 2), (rs.stream.color, rs.format.rgb8, 3)
    for number, (kind, form, size) in enumerate(kinds):
        sensor, stream = device.add_sensor(str(kind)), rs.video_stream()
        stream.type, stream.fmt, stream.bpp, stream.uid, stream.fps = kind, form, size, number, 30
        stream.width, stream.height, stream.intrinsics = camera.width, camera.height, lens
        feeds.append((sensor, sensor.add_video_stream(stream, True), size))
    feeds[0][0].add_read_only_option(rs.option.depth_units, units)
    same = rs.extrinsics()
    same.rotation, same.translation = np.eye(3).ravel().tolist(), [0, 0, 0]
    feeds[0][1].register_extrinsics_to(feeds[1][1], same)
    recorder = rs.recorder(str(path), device)
    for sensor, profile, _ in feeds:
        sensor.open(profile)
        sensor.start(lambda _: None)
    for number in range(12):
        for (sensor, profile, size), image in zip(feeds, images, strict=True):
            each = rs.software_video_frame()
            each.pixels, each.bpp, each.stride = image, size, size * camera.width
            each.timestamp, each.frame_number, each.depth_units = 33.3 * number, number, units
            each.domain = rs.timestamp_domain.hardware_clock
            each.profile = profile.as_video_stream_profile()
            sensor.on_video_frame(each)
        time.sleep(1 / 30)
    for sensor, _, _ in feeds:
        sensor.stop()
        sensor.close()
    del recorder
