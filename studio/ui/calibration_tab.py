"""Setup's tab for the hand-eye wizard."""

import numpy as np
import pyqtgraph
from PySide6.QtWidgets import QWidget

from studio.app import setup_compute
from studio.ui.desk import Desk
from studio.ui.dialogs import ask_target
from studio.ui.setting_up import SettingUp, dated
from studio.ui.setup_forms import Tab, number
from studio.ui.theme import Theme
from studio.ui.widgets import column, label, row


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
