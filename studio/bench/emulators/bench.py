"""An emulated arm in a process of its own, with cameras that see it."""

import json
import tempfile
import threading
import time
from collections.abc import Sequence
from importlib import import_module
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

from studio.app.children import Child
from studio.core.errors import DeviceError
from studio.core.hardware import Device
from studio.devices.drivers import driver
from studio.project.setup import Setup
from studio.sim.shape import Item

_CLASSES = {"franka": "EmulatedFranka", "widowx": "EmulatedWidowX"}
PUBLISH = 0.02


def _write(path: Path, value: object) -> None:
    (beside := path.with_suffix(".new")).write_text(json.dumps(value))
    beside.replace(path)


def _serve(connection: "Connection[Any, Any]", kind: str, folder: Path) -> None:
    arm = getattr(import_module(f"studio.bench.emulators.{kind}"), _CLASSES[kind])(folder)
    connection.send(arm.address)
    due = 0.0
    while True:
        arm.step()
        if time.monotonic() > due:
            now = arm.snapshot()
            poses, due = [pose.matrix.tolist() for pose in now.poses], now.time + PUBLISH
            _write(folder / "state.json", [now.time, now.joints.tolist(), now.width, poses])
            while connection.poll():
                name, arguments = connection.recv()
                connection.send(getattr(arm, name)(*arguments))


class Emulator:
    """`setup` connects the real driver to it. `do` calls one of the emulated arm's methods."""

    def __init__(self, kind: str) -> None:
        table, self._turn = driver("arms", kind).table, threading.Lock()
        self._folder = tempfile.TemporaryDirectory(prefix="studio-emulator-")
        self.folder = Path(self._folder.name)
        (self.folder / "table").write_text(table)
        _write(self.folder / "items.json", [])
        self._child = Child("emulator", _serve, -5, kind, self.folder)
        self._child.start()
        try:
            address = self._child.connection.recv()
        except EOFError:
            self.close()
            raise DeviceError(
                f"The {kind} emulator did not start. Install the test extra."
            ) from None
        shipped = Setup.shipped(table)
        seeing = shipped.cameras[0]
        eye = Device("emulator", str(self.folder / seeing.name))
        self.setup = shipped.changed(
            arm=Device(kind, address), cameras=[dict(seeing) | {"device": eye}]
        )
        self.do("snapshot")

    def do(self, name: str, *arguments: object) -> Any:
        with self._turn:
            self._child.connection.send((name, arguments))
            return self._child.connection.recv()

    def set_table(self, items: Sequence[Item]) -> None:
        self.do("set_table", items)
        meshes = [
            (i.shape.mesh.vertices.tolist(), i.shape.mesh.faces.tolist(), i.colour) for i in items
        ]
        _write(self.folder / "items.json", meshes)
        time.sleep(0.3)

    def unplug_camera(self, unplugged: bool = True) -> None:
        flag = self.folder / "unplugged"
        flag.touch() if unplugged else flag.unlink(missing_ok=True)

    def close(self) -> None:
        self._child.end()
        self._child.connection.close()
        self._folder.cleanup()
