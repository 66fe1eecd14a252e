"""Themed line plots."""

from collections.abc import Sequence

import numpy as np
import pyqtgraph
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QFont
from PySide6.QtWidgets import QWidget

from studio.core.arrays import Array
from studio.ui.theme import Theme
from studio.ui.widgets import column, label, row

pyqtgraph.setConfigOptions(imageAxisOrder="row-major", antialias=False)
JOINT_COLOURS = ["x", "y", "z", "warn", "grasp", "anchor", "muted"]


class Plot(QWidget):
    """Curves over a shared x axis, with a cursor. While empty it says what to do."""

    resized = Signal()  # `extent` has changed

    def __init__(
        self, theme: Theme, title: str, empty: str, legend: Sequence[tuple[str, str]] = ()
    ) -> None:
        """`legend` pairs names with theme colours."""
        super().__init__()
        self._theme, self._colours = theme, list[str]()
        self._widget = pyqtgraph.PlotWidget(enableMenu=False)
        self._widget.setMouseEnabled(False, False)
        self._widget.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._widget.hideButtons()
        self._widget.setMinimumHeight(70)
        self.curves: list[pyqtgraph.PlotCurveItem] = []
        self._cursor = pyqtgraph.InfiniteLine()
        self._widget.addItem(self._cursor, ignoreBounds=True)
        self._empty = label(empty, "muted", wrap=True)
        self._empty.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._legend = [(label(name, "muted"), colour) for name, colour in legend]
        heading = label(title, "heading"), None, *(entry for entry, _ in self._legend)
        layout = column(*[row(*heading, spacing=10)] * bool(title), spacing=2)
        layout.addWidget(self._widget, 1)
        layout.addWidget(self._empty, 1)
        self.setLayout(layout)
        theme.changed.connect(self._paint)
        self._widget.getViewBox().sigResized.connect(lambda: self.resized.emit())
        self._paint()
        self.set_cursor(None)
        self.clear()

    @property
    def extent(self) -> tuple[float, float]:
        """Where the x axis begins and ends, in this widget's pixels."""
        area = self._widget.getViewBox().sceneBoundingRect()
        return area.left(), area.right()

    def say(self, text: str) -> None:
        """What it shows while it is empty."""
        self._empty.setText(text)

    def clear(self) -> None:
        self.plot(np.zeros(0), np.zeros((0, 0)), [])

    def plot(self, x: Array, columns: Array, colours: Sequence[str]) -> None:
        """One curve for each column of the (N, C) values."""
        while len(self.curves) < len(colours):
            self.curves.append(pyqtgraph.PlotCurveItem())
            self._widget.addItem(self.curves[-1])
        for index, curve in enumerate(self.curves):
            curve.setData(*((x, columns[:, index]) if index < len(colours) else ([], [])))
        if list(colours) != self._colours:
            self._colours = list(colours)
            self._paint()
        self._widget.setVisible(bool(colours))
        self._empty.setVisible(not colours)

    def set_range(
        self, x: tuple[float, float], y: tuple[float, float], padding: float = 0.02
    ) -> None:
        """Fixed axes need no new layout for each update."""
        self._widget.setRange(xRange=x, padding=padding)
        self._widget.setRange(yRange=y, padding=0.02)

    def set_cursor(self, x: float | None) -> None:
        self._cursor.setVisible(x is not None)
        self._cursor.setValue(x or 0)

    def _paint(self) -> None:
        theme, font = self._theme, QFont()
        font.setPixelSize(10)
        self._widget.setBackground(theme["panel"])
        self._cursor.setPen(theme["text"])
        for side in ("left", "bottom"):
            axis = self._widget.getAxis(side)
            axis.setPen(theme["line"])
            axis.setTextPen(theme["muted"])
            axis.setStyle(tickFont=font, maxTickLevel=1, maxTextLevel=1)
        for curve, colour in zip(self.curves, self._colours, strict=False):
            curve.setPen(theme[colour], width=self.devicePixelRatioF())
        for entry, colour in self._legend:
            entry.setStyleSheet(f"color: {theme[colour]};")
