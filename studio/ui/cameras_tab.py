"""Setup's tab for the cameras."""

from dataclasses import replace

from PySide6.QtWidgets import QCheckBox, QListWidget

from studio.core.hardware import SIMULATOR, Device
from studio.devices.drivers import drivers
from studio.ui.desk import Desk
from studio.ui.setting_up import SettingUp, dated
from studio.ui.setup_forms import Tab, captions, choice, fill, find_devices, form, number
from studio.ui.widgets import column, configured, row


class CamerasTab(Tab):
    title = "Cameras"

    def __init__(self, desk: Desk, flow: SettingUp) -> None:
        super().__init__(lambda: desk.hindrance)
        self._desk, self._flow = desk, flow
        self.list = configured(QListWidget(), accessibleName="Cameras")
        self.kind = choice("Kind of camera", captions("cameras") | {SIMULATOR: "Simulated"})
        self.address, self.on_wrist = (
            choice("Serial number or recording", {}, True),
            QCheckBox("On the wrist"),
        )
        self.exposure, self.laser = (
            number("Exposure", 0, 165_000, unit="µs"),
            number("Laser", -1, 360, unit="mW"),
        )
        self.fused = QCheckBox("Use in Teach and Solve")
        for box in (self.exposure, self.laser):
            box.setSpecialValueText("Automatic")
            box.valueChanged.connect(self._tune)
        self.fused.clicked.connect(self._tune)
        self.list.currentRowChanged.connect(lambda row: flow.choose(flow.setup.cameras[row].name))

        def none() -> str:
            return "" if flow.camera else "Add a camera first."

        def fixed() -> str:
            return "" if flow.camera and flow.camera.on_wrist else "This is for a wrist camera."

        find = self.button(
            "Find", lambda: find_devices(desk, "cameras", self.kind.currentData(), self.address)
        )
        add = self.button(
            "Add",
            self._add,
            lambda: (
                known.missing if (known := drivers("cameras").get(self.kind.currentData())) else ""
            ),
        )
        self._looks = self.button("", self._save_look, fixed)
        forget = self.button(
            "Forget", lambda: flow.edit("looks", lambda _: flow.setup.changed(looks=())), fixed
        )
        settings = form({"Exposure": self.exposure, "Laser": self.laser})
        self.lay_out(
            (
                column(
                    self.list, row(self.button("Remove", self._remove, none), self._looks, forget)
                ),
                5,
            ),
            (column(settings, self.fused, None, spacing=4), 3),
            (
                column(
                    self.kind, row(self.address, find), row(self.on_wrist, add), None, spacing=4
                ),
                4,
            ),
        )
        self.kind.activated.connect(self.refresh)

    def refresh(self) -> None:
        super().refresh()
        setup, camera = self._flow.setup, self._flow.camera
        lines = (f"{c.name}{' (wrist)' * c.on_wrist}  ·  {dated(c)}" for c in setup.cameras)
        fill(self.list, lines, setup.cameras.index(camera) if camera else -1)
        self._looks.setProperty("text", f"Save this look ({len(setup.looks)})")
        known = drivers("cameras").get(self.kind.currentData())
        if field := self.address.lineEdit():
            field.setPlaceholderText(known.address if known else "Press Find")
        if self._desk.hindrance:
            return
        device = camera.device if camera else Device()
        for box, value in ((self.exposure, device.exposure_us), (self.laser, device.laser_mw)):
            box.blockSignals(True)
            box.setValue(box.minimum() if value is None else value)
            box.setEnabled(device.driver != SIMULATOR)
            box.blockSignals(False)
        self.fused.setChecked(bool(camera and camera.fused))
        self.fused.setEnabled(camera is not None)

    def _add(self) -> None:
        flow, address = self._flow, self.address.currentText().strip()
        device, names = (
            Device(self.kind.currentData(), address),
            {c.name for c in flow.setup.cameras},
        )
        if not address or any(
            (c.device.driver, c.device.address) == (device.driver, address)
            for c in flow.setup.cameras
        ):
            self._desk.notices.say(
                "Press Find, or type the address of a camera that is not added yet.", "warn"
            )
            return
        name = next(
            n
            for n in (address.rpartition("/")[2][:60], f"camera {len(names) + 1}")
            if n not in names
        )
        added = {"name": name, "device": device, "on_wrist": self.on_wrist.isChecked()}
        flow.choose(name)
        flow.edit("new camera", lambda _: flow.setup.changed(cameras=[*flow.setup.cameras, added]))

    def _remove(self) -> None:
        flow = self._flow
        rest = [camera for camera in flow.setup.cameras if camera is not flow.camera]
        flow.edit("removal of a camera", lambda _: flow.setup.changed(cameras=rest))

    def _tune(self) -> None:
        if camera := (flow := self._flow).camera:
            exposure, laser = (
                None if b.value() == b.minimum() else round(b.value())
                for b in (self.exposure, self.laser)
            )
            changes = {
                "device": replace(camera.device, exposure_us=exposure, laser_mw=laser),
                "fused": self.fused.isChecked(),
            }
            flow.edit("camera setting", lambda _: flow.setup.with_camera(camera.name, **changes))

    def _save_look(self) -> None:
        flow, studio = self._flow, self._desk.studio
        flow.edit(
            "saved look",
            lambda job: flow.setup.changed(
                looks=[*flow.setup.looks, studio.report(job).status.joints.tolist()]
            ),
        )
