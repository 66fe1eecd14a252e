"""The Tidy workspace's settings: where the objects come from, and the layout's style."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFormLayout, QSlider, QSpinBox, QWidget

from studio.knolling.wishes import ORDERS
from studio.ui.actions import Actions
from studio.ui.desk import Desk
from studio.ui.menus import arm_names
from studio.ui.rig import use_arm
from studio.ui.tidying import Tidying
from studio.ui.widgets import action_button, column, combo, configured, label, row

WIDEST_GAP = 60


class Source(QWidget):
    """The arm whose camera is used, or the file that is open."""

    def __init__(self, desk: Desk, tidying: Tidying, actions: Actions) -> None:
        super().__init__()
        self._desk, self._tidying = desk, tidying
        self.arm = combo("Arm")
        for cell, name in arm_names().items():
            self.arm.addItem(name, cell)
        self._file = label(role="title")
        self._file.setMinimumWidth(60)
        self.width_mm = configured(
            QSpinBox(), minimum=50, maximum=3000, suffix=" mm", keyboardTracking=False
        )
        self.width_mm.setAccessibleName("Width across the whole photo")
        self.width_mm.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
        self._scale = label("Across the whole photo:", "muted")
        self._back = action_button(actions["Back to the camera"], "Close")
        top = row(
            self.arm,
            self._file,
            self._back,
            action_button(actions["Open a photo or a size file…"], "Open photo…", False),
        )
        top.setStretch(0, 1)
        top.setStretch(1, 1)
        self.setLayout(column(top, row(self._scale, self.width_mm)))
        self.arm.activated.connect(lambda: use_arm(desk, self.arm.currentData()))
        self.width_mm.valueChanged.connect(lambda value: tidying.set_photo_width(value / 1000))
        tidying.changed.connect(self._refresh)
        desk.changed.connect(self._refresh)

    def _refresh(self) -> None:
        tidying, table = self._tidying, self._tidying.draft.table
        if not self.arm.view().isVisible():
            self.arm.setCurrentIndex(self.arm.findData(self._desk.studio.cell.name))
        self.arm.setEnabled(not self._desk.hindrance and self._desk.studio.simulated)
        self.arm.setVisible(not tidying.source)
        self._file.setText(tidying.source)
        for widget in (self._file, self._back):
            widget.setVisible(bool(tidying.source))
        for each in (self._scale, self.width_mm):
            each.setVisible(bool(tidying.source and table and table.picture is not None))
        if self.width_mm.value() != round(1000 * tidying.photo_width):
            self.width_mm.setValue(round(1000 * tidying.photo_width))


class Style(QWidget):
    """Order, gap and variety."""

    def __init__(self, tidying: Tidying) -> None:
        super().__init__()
        self._tidying, draft = tidying, tidying.draft
        self.order = combo("Order")
        for name, (caption, _) in ORDERS.items():
            self.order.addItem(caption, name)
        self.order.activated.connect(
            lambda: draft.wish("change of order", order=self.order.currentData())
        )
        self.gap = _slider(
            "Gap",
            WIDEST_GAP,
            lambda value, done: draft.slide("change of gap", done, gap=value / 1000),
        )
        self.variety = _slider(
            "Variety",
            100,
            lambda value, done: draft.slide("change of variety", done, variety=value / 100),
        )
        self.variety.setToolTip("How much the other layouts differ from the first")
        self._gap, self._variety = label(role="muted"), label(role="muted")
        form = QFormLayout(self)
        form.setContentsMargins(0, 0, 0, 0)
        form.setVerticalSpacing(4)
        form.addRow("Order", self.order)
        for name, slider, value in (
            ("Gap", self.gap, self._gap),
            ("Variety", self.variety, self._variety),
        ):
            value.setFixedWidth(44)
            form.addRow(name, row(slider, value))
        tidying.changed.connect(self._refresh)

    def _refresh(self) -> None:
        wishes, least = self._tidying.draft.wishes, round(1000 * self._tidying.least_gap)
        self.setEnabled(not self._tidying.running)
        self.order.setCurrentIndex(self.order.findData(wishes.order))
        for slider, low, value in (
            (self.gap, least, 1000 * wishes.gap),
            (self.variety, 0, 100 * wishes.variety),
        ):
            slider.blockSignals(True)
            slider.setMinimum(low)
            slider.setValue(round(value))
            slider.blockSignals(False)
        self.gap.setToolTip(f"This gripper's fingers need {least} mm." if least else "")
        self._gap.setText(f"{1000 * wishes.gap:.0f} mm")
        self._variety.setText(f"{wishes.variety:.0%}")


def _slider(name: str, most: int, use: Callable[[int, bool], object]) -> QSlider:
    """`use` gets each value, and whether the operator has let go."""
    slider = configured(
        QSlider(Qt.Orientation.Horizontal), maximum=most, accessibleName=name, pageStep=most // 10
    )
    slider.valueChanged.connect(lambda value: use(value, not slider.isSliderDown()))
    slider.sliderReleased.connect(lambda: use(slider.value(), True))
    return slider
