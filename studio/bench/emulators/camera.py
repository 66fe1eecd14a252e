"""A camera that sees an emulator's table. It is registered as any other package's would be."""

import json
from pathlib import Path

import numpy as np

from studio.core.errors import DeviceError
from studio.core.frame import Frame
from studio.core.hardware import Device
from studio.core.mesh import Mesh
from studio.core.pose import Pose
from studio.core.workcell import load_workcell, simulated_cameras
from studio.devices.drivers import Driver
from studio.sim.shape import Item, Shape, Snapshot


class EmulatedCamera:
    """The address is the emulator's folder, and then one of the simulator's cameras."""

    recorded = False

    def __init__(self, device: Device) -> None:
        from studio.sim.cameras import Mirror, SimCamera

        self._folder, self._stocked = Path(device.address).parent, ""
        table = self._read("table")
        self._mirror = Mirror(load_workcell(table))
        self._camera = SimCamera(self._mirror, simulated_cameras(table)[Path(device.address).name])

    def capture(self) -> Frame:
        if (text := self._read("items.json")) != self._stocked:
            self._stocked = text
            self._mirror.stock([
                Item(Shape("", Mesh(np.array(vertices), np.array(faces)), ()), Pose(), colour)
                for vertices, faces, colour in json.loads(text)
            ])  # fmt: skip
        time, joints, width, poses = json.loads(self._read("state.json"))
        self._mirror.show(Snapshot(time, np.array(joints), width, tuple(map(Pose, poses))))
        return self._camera.capture()

    def close(self) -> None:
        self._mirror.close()

    def _read(self, name: str) -> str:
        if (self._folder / "unplugged").exists() or not (self._folder / name).exists():
            raise DeviceError("It is unplugged.")
        return (self._folder / name).read_text()


DRIVER = Driver("", EmulatedCamera)  # Without a caption, Setup does not offer it.
