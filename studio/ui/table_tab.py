"""Setup's tab for the table and the fingertips."""

import numpy as np

from studio.app import bench_fitting, setup_compute
from studio.app.job import Job
from studio.project.setup import Setup
from studio.ui.actions import Hindrance
from studio.ui.desk import Desk
from studio.ui.setting_up import SettingUp
from studio.ui.setup_forms import Tab
from studio.ui.widgets import column, label, row


class TableTab(Tab):
    title, touchable = "Table", "table"

    def __init__(self, desk: Desk, flow: SettingUp) -> None:
        super().__init__(lambda: desk.hindrance)
        self._flow, self._state = flow, (label(role="muted"), label(role="muted"))

        def seen(job: Job) -> tuple[Setup, str]:
            points = desk.studio.sight.call(
                job, setup_compute.table_points, desk.studio.report(job).snapshot
            )
            return bench_fitting.with_table(flow.setup, points)

        def touched(_: Job) -> tuple[Setup, str]:
            return bench_fitting.with_table(flow.setup, np.array(flow.touched_points()))

        def pivoted(_: Job) -> tuple[Setup, str]:
            return bench_fitting.with_fingertips(flow.setup, flow.touches, flow.tip)

        def needs(count: int) -> Hindrance:
            return lambda: f"Note {count} touches or more first." * (len(flow.touches) < count)

        table = column(
            label("TABLE", "heading"),
            self._state[0],
            row(
                self.button("Fit from the cameras", lambda: flow.edit("table", seen)),
                self.button("Fit from touches", lambda: flow.edit("table", touched), needs(3)),
                None,
            ),
            label("Touch three places or more, far apart.", "muted", True),
            None,
        )
        tips = column(
            label("FINGERTIPS", "heading"),
            self._state[1],
            row(
                self.button("Fit from touches", lambda: flow.edit("fingertips", pivoted), needs(4)),
                None,
            ),
            label(
                "With closed fingers, touch one point from four directions or more.", "muted", True
            ),
            None,
        )
        self.lay_out((table, 1), (tips, 1))

    def refresh(self) -> None:
        super().refresh()
        base, (x, y, z) = self._flow.setup.base.pose(), 1000 * np.array(self._flow.setup.fingertip)
        tilt = np.degrees(np.arccos(min(base.rotation[2, 2], 1)))
        self._state[0].setText(
            f"The arm's base is {1000 * base.position[2]:+.1f} mm over it, tilted by {tilt:.2f}°."
        )
        self._state[1].setText(f"{x:+.1f}, {y:+.1f}, {z:+.1f} mm from the maker's.")
