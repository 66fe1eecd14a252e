"""Setup's tab for the arm and the teleop device."""

from PySide6.QtWidgets import QCheckBox

from studio.core.errors import StudioError
from studio.core.hardware import SIMULATOR, Device
from studio.devices.drivers import drivers
from studio.project.setup import load_setup
from studio.ui.desk import Desk
from studio.ui.joystick import Joystick
from studio.ui.menus import arm_names
from studio.ui.rig import use_arm
from studio.ui.setting_up import SettingUp
from studio.ui.setup_forms import Tab, captions, choice, find_devices, form
from studio.ui.widgets import column, configured, label, row


class ArmTab(Tab):
    title = "Arm"

    def __init__(self, desk: Desk, flow: SettingUp, joystick: Joystick) -> None:
        super().__init__(lambda: "" if desk.studio.dead() else desk.hindrance)
        self._desk, self._flow, self._joystick = desk, flow, joystick
        simulated = {
            f"{SIMULATOR} {table}": f"Simulated {name}" for table, name in arm_names().items()
        }
        self.backend, self.address = (
            choice("Arm", simulated | captions("arms")),
            choice("Address", {}, True),
        )
        self.strict, self._about = (
            QCheckBox("Treat the simulation as a live arm"),
            label(role="muted", wrap=True),
        )
        self.input = choice("Teleop device", {"": "Keys and mouse only"} | captions("inputs"))
        find = self.button(
            "Find",
            lambda: find_devices(desk, "arms", self._chosen[0], self.address),
            self._no_address,
        )
        connect = self.button("Connect", self._connect, self._missing)
        fields = form(
            {"Arm": row(self.backend, connect), "Address": row(self.address, find), "": self.strict}
        )
        hint = "Hold its first button, or the left bumper, to move. The second button, or A, grips."
        buttons = configured(label(hint, "muted", True), visible=False)
        self.input.currentIndexChanged.connect(lambda index: buttons.setVisible(index > 0))
        teleop = column(form({"Teleop": self.input}), buttons, None)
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
        use_arm(
            self._desk,
            table,
            Device(name, self.address.currentText().strip() * (name != SIMULATOR)),
        )
