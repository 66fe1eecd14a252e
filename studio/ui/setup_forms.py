"""The small parts that the Setup tabs are made of."""

from collections.abc import Callable, Iterable

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QComboBox, QDoubleSpinBox, QFormLayout, QLayout, QListWidget, QWidget

from studio.app import setup_compute
from studio.devices.drivers import Kind, drivers
from studio.ui.actions import Hindrance
from studio.ui.desk import Desk
from studio.ui.widgets import button, configured, label, panel, row


def number(
    name: str, low: float, high: float, value: float = 0, unit: str = "mm"
) -> QDoubleSpinBox:
    box = configured(QDoubleSpinBox(), accessibleName=name, decimals=0, keyboardTracking=False)
    box.setButtonSymbols(QDoubleSpinBox.ButtonSymbols.NoButtons)
    box.setRange(low, high)
    box.setValue(value)
    box.setSuffix(f" {unit}")
    return box


def choice(name: str, entries: dict[str, str], editable: bool = False) -> QComboBox:
    """`entries` gives each value's caption."""
    combo = configured(
        QComboBox(), accessibleName=name, editable=editable, minimumContentsLength=14
    )
    combo.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    for value, caption in entries.items():
        combo.addItem(caption, value)
    return combo


def form(rows: dict[str, QWidget | QLayout]) -> QFormLayout:
    layout = configured(
        QFormLayout(), verticalSpacing=4, labelAlignment=Qt.AlignmentFlag.AlignVCenter
    )
    for caption, field in rows.items():
        (name := label(caption, "muted")).setMinimumHeight(26 * bool(caption))
        layout.addRow(name, field)
    return layout


def fill(widget: QListWidget, lines: Iterable[str], current: int) -> None:
    """Without announcing it, and only if that changes anything."""
    widget.blockSignals(True)
    if (wanted := list(lines)) != [widget.item(i).text() for i in range(widget.count())]:
        widget.clear()
        widget.addItems(wanted)
    widget.setCurrentRow(min(current, len(wanted) - 1))
    widget.blockSignals(False)


class Tab:
    """One page. Its buttons say why they are disabled."""

    title: str
    touchable: str | None = None  # what teleop may touch while it is open

    def __init__(self, busy: Hindrance) -> None:
        self._busy, self._buttons = busy, list[tuple[QWidget, Hindrance]]()

    def lay_out(self, *parts: tuple[QWidget | QLayout, int]) -> None:
        """Side by side, each with its share of the width."""
        layout = row(*(part for part, _ in parts), spacing=16)
        for index, (_, share) in enumerate(parts):
            layout.setStretch(index, share)
        self.page = panel(layout, 10)

    def button(self, text: str, act: Callable[[], object], hindrance: Hindrance = str) -> QWidget:
        self._buttons.append((made := button(text, act), hindrance))
        return made

    def refresh(self) -> None:
        for widget, hindrance in self._buttons:
            widget.setToolTip(reason := self._busy() or hindrance())
            widget.setEnabled(not reason)


def captions(kind: Kind) -> dict[str, str]:
    return {name: each.caption for name, each in drivers(kind).items() if each.caption}


def find_devices(desk: Desk, kind: Kind, name: str, into: QComboBox) -> None:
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
