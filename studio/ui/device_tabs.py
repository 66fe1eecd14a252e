"""Setup's tabs for devices: the arm and teleop input, the cameras, and their calibration."""

from dataclasses import replace

import numpy as np
import pyqtgraph
from PySide6.QtWidgets import QCheckBox, QComboBox, QListWidget, QWidget

from studio.app import setup_compute
from studio.core.errors import StudioError
from studio.core.hardware import SIMULATOR, Device
from studio.devices.drivers import Kind, drivers
from studio.project.setup import load_setup
from studio.ui.desk import Desk
from studio.ui.dialogs import ask_target
from studio.ui.joystick import Joystick
from studio.ui.menus import arm_names
from studio.ui.setting_up import SettingUp, dated
from studio.ui.setup_forms import Tab, choice, fill, form, number
from studio.ui.theme import Theme
from studio.ui.widgets import column, configured, label, row


def _captions(kind: Kind) -> dict[str, str]:
    return {name: each.caption for name, each in drivers(kind).items() if each.caption}


def _find(desk: Desk, kind: Kind, name: str, into: QComboBox) -> None:
    def found(addresses: list[str]) -> None:
        into.clear()
        into.addItems(addresses)

    desk.notices.say("")
    studio = desk.studio
    desk.jobs.start(
        "find",
        "Finding",
        lambda job: studio.compute.call(job, setup_compute.find, kind, name),
        found,
    )


class ArmTab(Tab):
    title = "Arm"

    def __init__(self, desk: Desk, flow: SettingUp, joystick: Joystick) -> None:
        super().__init__(lambda: "" if desk.studio.dead() else desk.hindrance)
        self._desk, self._flow, self._joystick = desk, flow, joystick
        simulated = {
            f"{SIMULATOR} {table}": f"Simulated {name}" for table, name in arm_names().items()
        }
        self.backend, self.address = (
            choice("Arm", simulated | _captions("arms")),
            choice("Address", {}, True),
        )
        self.strict, self._about = (
            QCheckBox("Treat the simulation as a live arm"),
            label(role="muted", wrap=True),
        )
        self.input = choice("Teleop device", {"": "Keys and mouse only"} | _captions("inputs"))
        find = self.button(
            "Find", lambda: _find(desk, "arms", self._chosen[0], self.address), self._no_address
        )
        connect = self.button("Connect", self._connect, self._missing)
        fields = form(
            {"Arm": row(self.backend, connect), "Address": row(self.address, find), "": self.strict}
        )
        hint = "Hold its first button, or the left bumper, to move. The second button, or A, grips."
        teleop = column(form({"Teleop": self.input}), label(hint, "muted", True), None)
        self.lay_out((fields, 4), (column(self._about, None), 3), (teleop, 3))
        self.backend.activated.connect(self._on_backend)
        self.strict.clicked.connect(
            lambda on: flow.edit("strictness", lambda _: flow.setup.changed(strict=on))
        )
        self.input.activated.connect(
            lambda: joystick.open(name) if (name := self.input.currentData()) else joystick.close()
        )
        desk.rebuilt.connect(self._show_connected)
        self._show_connected()

    @property
    def _chosen(self) -> tuple[str, str]:
        """The driver, and its table."""
        name, _, table = self.backend.currentData().partition(" ")
        return name, table or drivers("arms")[name].table

    def refresh(self) -> None:
        super().refresh()
        setup, known = self._flow.setup, drivers("arms").get(self._chosen[0])
        self.address.setEnabled(known is not None)
        self.strict.setChecked(setup.strict or not setup.simulated)
        self.strict.setEnabled(setup.simulated and not self._desk.hindrance)
        if not self._desk.jobs.busy("input") and not self.input.view().isVisible():
            self.input.setCurrentIndex(max(self.input.findText(self._joystick.caption), 0))
        self._about.setText(
            known.missing
            or f"{known.address}. Connecting moves nothing: the arm must be armed first."
            if known
            else "A live arm must be armed, starts at 10% speed, and is watched."
        )

    def _no_address(self) -> str:
        return "The simulator has no address." if self._chosen[0] == SIMULATOR else self._missing()

    def _missing(self) -> str:
        return known.missing if (known := drivers("arms").get(self._chosen[0])) else ""

    def _show_connected(self) -> None:
        setup = self._flow.setup
        self.backend.setCurrentIndex(
            self.backend.findData(setup.arm.driver + f" {setup.table}" * setup.simulated)
        )
        self.address.setCurrentText(setup.arm.address)

    def _on_backend(self) -> None:
        try:
            self.address.setCurrentText(load_setup(*self._chosen[::-1]).arm.address)
        except StudioError as error:
            self._desk.notices.say(str(error))
        self.refresh()

    def _connect(self) -> None:
        name, table = self._chosen
        self._desk.use_cell(
            table, Device(name, self.address.currentText().strip() * (name != SIMULATOR))
        )


class CamerasTab(Tab):
    title = "Cameras"

    def __init__(self, desk: Desk, flow: SettingUp) -> None:
        super().__init__(lambda: desk.hindrance)
        self._desk, self._flow = desk, flow
        self.list = configured(QListWidget(), accessibleName="Cameras")
        self.kind = choice("Kind of camera", _captions("cameras") | {SIMULATOR: "Simulated"})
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
            "Find", lambda: _find(desk, "cameras", self.kind.currentData(), self.address)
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


class CalibrationTab(Tab):
    title = "Calibration"

    def __init__(self, window: QWidget, desk: Desk, flow: SettingUp, theme: Theme) -> None:
        super().__init__(lambda: desk.hindrance)
        self._flow, self._theme, self._plotted = flow, theme, object()
        self.square = number("Side of a square", 10, 100, 1000 * flow.square)
        self.square.setDecimals(1)
        self.square.valueChanged.connect(lambda value: setattr(flow, "square", value / 1000))
        self._bars, self._plot = (
            pyqtgraph.BarGraphItem(x=[], height=[], width=0.7),
            pyqtgraph.PlotWidget(enableMenu=False),
        )
        self._plot.addItem(self._bars)
        self._plot.setMouseEnabled(False, False)
        self._plot.hideButtons()
        self._plot.setMinimumHeight(50)
        self.heading = label(role="heading")

        def print_board() -> None:
            ask_target(
                window,
                "Save the board, to print it",
                "board",
                {"pdf": "PDF (*.pdf)"},
                lambda path: desk.jobs.start(
                    "print",
                    "Saving",
                    lambda job: desk.studio.compute.call(job, setup_compute.print_board, path),
                    lambda _: desk.notices.say(
                        f"Print {path} at 100%, and measure a square.", "good"
                    ),
                ),
            )

        def idle() -> str:
            return "" if flow.wizard else "Press Start first."

        start = self.button(
            "Start",
            flow.begin_wizard,
            lambda: (
                "It has begun." if flow.wizard else "" if flow.camera else "Add a camera first."
            ),
        )
        sweep = self.button(
            "Move and capture 16 poses", flow.sweep, lambda: idle() or desk.immobile
        )
        drop = self.button(
            "Drop the worst",
            flow.drop_worst,
            lambda: "" if flow.found else "There is no result yet.",
        )
        controls = column(
            row(
                self.button("Print the board…", print_board), label("Square", "muted"), self.square
            ),
            row(
                start,
                self.button("Capture", flow.capture, idle),
                drop,
                self.button("Cancel", flow.end_wizard, idle),
            ),
            sweep,
            None,
            spacing=4,
        )
        self.lay_out((controls, 0), (column(self.heading, self._plot, spacing=2), 1))

    def refresh(self) -> None:
        super().refresh()
        flow = self._flow
        count, residuals = (
            len(flow.wizard.sightings) if flow.wizard else 0,
            1000 * np.array(flow.found.residuals if flow.found else []),
        )
        about = f"{flow.camera.name}, {dated(flow.camera)}" if flow.camera else "no camera"
        self.heading.setText(
            f"RESIDUAL OF EACH POSE, mm · {f'{count} captured' if flow.wizard else about}"
        )
        self.square.setEnabled(flow.wizard is None)
        self._plot.setBackground(self._theme["panel"])
        if flow.found is not self._plotted:
            self._plotted = flow.found
            self._bars.setOpts(
                x=np.arange(len(residuals)) + 1,
                height=residuals,
                brush=self._theme["accent"],
                pen=None,
            )
            self._plot.setRange(
                xRange=(0.5, max(len(residuals), 8) + 0.5),
                yRange=(0, max(residuals.max(initial=0), 1)),
            )
