"""A setup's cameras by name. Each is opened when first needed, and again after it has failed."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from studio.core.errors import DeviceError
from studio.core.frame import Frame
from studio.core.hardware import SIMULATOR, Device
from studio.core.pose import Pose
from studio.core.workcell import Workcell, simulated_cameras
from studio.devices.camera import Camera
from studio.devices.drivers import driver
from studio.motion.robot import load_robot
from studio.sim.cameras import Mirror, SimCamera
from studio.sim.shape import Item, Snapshot
from studio.sim.stereo import calibration_error, stereo_colour, stereo_depth


class Cameras:
    """Frames get the pose that the setup believes. Simulated ones show the true view."""

    def __init__(self, cell: Workcell, truth: Workcell) -> None:
        self._open: dict[Device, Camera] = {}
        self._mirror: Mirror | None = None
        self._items: Sequence[Item] = ()
        self._noise: np.random.Generator | None = None
        self._errors: dict[str, Pose] = {}  # of each camera's calibration, while there is noise
        self.use(cell, truth)

    def use(self, cell: Workcell, truth: Workcell) -> None:
        """Real cameras whose settings are the same stay open."""
        self._cell, self._robot = cell, load_robot(cell.robot)
        self._placed = {c.name: c for c in (*cell.cameras, cell.overhead) if c}
        # A simulated camera's frame passes through this, with its true pose.
        self.retouch: Callable[[Frame, Snapshot], Frame] = lambda frame, _: frame
        for device in list(self._open):
            if device.driver == SIMULATOR or device not in cell.sources.values():
                self._open.pop(device).close()
        if self._mirror:
            self._mirror.close()
        self._mirror = Mirror(truth) if cell.arm.driver == SIMULATOR else None
        if self._mirror:
            self._mirror.stock(self._items)
            self.true = simulated_cameras(cell.name) | {c.name: c for c in truth.cameras}

    def use_stereo(self, seed: int | None) -> None:
        """Give simulated cameras stereo noise, and new calibration errors. None ends that."""
        self._noise = None if seed is None else np.random.default_rng(seed)
        self._errors = {}

    def stock(self, items: Sequence[Item]) -> None:
        self._items = items
        if self._mirror:
            self._mirror.stock(items)

    def require_live(self, name: str) -> None:
        if (camera := self._open.get(self._cell.sources[name])) and camera.recorded:
            raise DeviceError(f"The camera '{name}' plays a recording, and cannot guard an arm.")

    def capture(self, name: str, snapshot: Snapshot, small: bool = False) -> Frame:
        """A `small` frame has half the resolution. An uncalibrated camera's has no pose."""
        device = self._cell.sources[name]
        try:
            if isinstance(camera := self._camera(device), SimCamera):
                camera.mirror.show(snapshot)
                frame = self.retouch(self._render(camera.halved() if small else camera), snapshot)
            else:
                frame = camera.capture().thinned(1 + small)
        except DeviceError as error:
            if failed := self._open.pop(device, None):
                failed.close()
            raise DeviceError(f"The camera '{name}' gives no picture. {error}") from error
        placed = self._placed.get(name)
        pose = placed.at(self._robot.hand(snapshot.joints)).pose if placed else Pose()
        time = frame.time if self._mirror is None else snapshot.time
        return replace(
            frame, time=time, calibration=replace(frame.calibration, name=name, pose=pose)
        )

    def close(self) -> None:
        for camera in self._open.values():
            camera.close()
        if self._mirror:
            self._mirror.close()

    def _render(self, camera: SimCamera) -> Frame:
        if self._noise is None:
            return camera.capture()
        lens = camera.calibration
        if lens.name not in self._errors:
            self._errors[lens.name] = calibration_error(0.4 if lens.on_wrist else 0.8, self._noise)
        frame = replace(
            camera, calibration=replace(lens, pose=lens.pose @ self._errors[lens.name])
        ).capture()
        depth = stereo_depth(frame.depth, lens.focal[0], self._noise)
        return replace(frame, depth=depth, colour=stereo_colour(frame.colour, self._noise))

    def _camera(self, device: Device) -> Camera:
        if device not in self._open:
            if device.driver != SIMULATOR or self._mirror is None:
                self._open[device] = driver("cameras", device.driver).open(device)
            elif device.address in self.true:
                self._open[device] = SimCamera(self._mirror, self.true[device.address])
            else:
                raise DeviceError(f"The simulator's cameras are: {', '.join(self.true)}.")
        return self._open[device]
