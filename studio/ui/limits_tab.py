"""Setup's tab for the workspace, the mat and keep-out boxes."""

from PySide6.QtWidgets import QGridLayout, QListWidget

from studio.app import bench_fitting
from studio.project.setup import BoxRecord
from studio.ui.desk import Desk
from studio.ui.setting_up import SettingUp
from studio.ui.setup_forms import Tab, fill, number
from studio.ui.widgets import column, configured, label, row


class LimitsTab(Tab):
    title = "Limits"

    def __init__(self, desk: Desk, flow: SettingUp) -> None:
        super().__init__(lambda: desk.hindrance)
        self._flow, self._shown = flow, object()
        self.list, grid = configured(QListWidget(), accessibleName="Boxes"), QGridLayout()
        self.ends = [
            [number(f"{end} {axis}", -3000, 3000) for axis in "xyz"] for end in ("From", "To")
        ]
        for line, (caption, boxes) in enumerate(
            zip(("From x, y, z", "To"), self.ends, strict=True)
        ):
            for place, widget in enumerate((label(caption, "muted"), *boxes)):
                grid.addWidget(widget, line, place)
        remove = self.button(
            "Remove", self._remove, lambda: "Choose a keep-out box." * (self.list.currentRow() < 2)
        )
        buttons = row(
            self.button("Apply", self._apply),
            self.button("Add a keep-out box", self._add),
            remove,
            None,
        )
        hint = (
            "The hand stays in the workspace, and no part of the arm enters a keep-out box. "
            "Tidy and Prefer work on the mat."
        )
        self.lay_out(
            (self.list, 2),
            (column(grid, buttons, None, spacing=4), 4),
            (column(label(hint, "muted", True), None), 2),
        )
        self.list.currentRowChanged.connect(flow.changed)

    @property
    def box(self) -> BoxRecord:
        """The chosen one."""
        setup = self._flow.setup
        boxes = setup.workspace, setup.mat, *setup.keep_out
        return boxes[min(max(self.list.currentRow(), 0), len(boxes) - 1)]

    def refresh(self) -> None:
        setup = self._flow.setup
        names = ["Workspace", "Mat", *(f"Keep-out box {n + 1}" for n in range(len(setup.keep_out)))]
        added = len(names) == self.list.count() + 1
        fill(self.list, names, len(names) if added else max(self.list.currentRow(), 0))
        if (box := self.box) != self._shown:
            self._shown = box
            for boxes, corner in zip(self.ends, (box.low, box.high), strict=True):
                boxes[2].setEnabled(self.list.currentRow() != 1)
                for each, value in zip(boxes, corner, strict=True):
                    each.setValue(1000 * value)
        super().refresh()

    def _change(self, **changes: object) -> None:
        self._flow.edit("change of limits", lambda _: self._flow.setup.changed(**changes))

    def _apply(self) -> None:
        low, high = ([each.value() / 1000 for each in boxes] for boxes in self.ends)
        setup = self._flow.setup
        boxes: list[object] = [setup.workspace, setup.mat, *setup.keep_out]
        boxes[self.list.currentRow()] = {"low": low, "high": high}
        self._change(workspace=boxes[0], mat=boxes[1], keep_out=boxes[2:])

    def _add(self) -> None:
        x, y, _ = bench_fitting.free_place(self._flow.setup).round(2)
        box = {"low": (x - 0.05, y - 0.05, 0), "high": (x + 0.05, y + 0.05, 0.2)}
        self._change(keep_out=[*self._flow.setup.keep_out, box])

    def _remove(self) -> None:
        boxes = list(self._flow.setup.keep_out)
        del boxes[self.list.currentRow() - 2]
        self._change(keep_out=boxes)
