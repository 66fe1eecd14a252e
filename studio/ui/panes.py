"""One, two or four 3D panes, drawn in turn so that the window never stalls."""

import time
from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import QPointF, Qt, QTimer, Signal
from PySide6.QtWidgets import QLabel, QSplitter

from studio.core.arrays import Array
from studio.core.frame import Frame
from studio.core.workcell import Mat
from studio.ui import opengl
from studio.ui.pane import Pane, Tool
from studio.ui.pointer import Pointer
from studio.ui.stage import Stage
from studio.ui.theme import Theme
from studio.ui.viewpoint import Viewpoint
from studio.ui.widgets import label

FRAME_SECONDS = 1 / 60
SIDE_PANE_SECONDS = 0.1  # between draws of a small pane while the main one is busy


class Panes(QSplitter):
    """The perspective pane, alone, beside one other, or in a grid. Each is made on first use."""

    clicked = Signal(object, object)  # Pane, pixel

    def __init__(self, stage: Stage, theme: Theme) -> None:
        super().__init__(Qt.Orientation.Horizontal, childrenCollapsible=False)
        self._stage, self._theme = stage, theme
        # Multisampling cuts software rendering to a third of its speed.
        self._smooth = "llvmpipe" not in (opengl.renderer() or "llvmpipe")
        self._columns = [QSplitter(Qt.Orientation.Vertical, self) for _ in range(2)]
        self._tool: Tool | None = None
        self._mat: Mat | None = None
        self._frame: Frame | None = None
        self._drawn: dict[str, float] = {}
        self._timer = QTimer(self, singleShot=True, timerType=Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._draw_next)
        self.panes: dict[str, Pane] = {}
        self.landmarks: Callable[[], list[Array]] = list  # a point on each object
        self.main = self._make("perspective")
        self.shown: tuple[str, ...] = ()
        self.arrange(("perspective",))

    def arrange(self, views: tuple[str, ...]) -> None:
        self.shown = views
        left, right = self._columns
        for name in views:
            holder = left if name == "perspective" or name in views[3:] else right
            if holder.indexOf(pane := self.panes.get(name) or self._make(name)) < 0:
                holder.addWidget(pane)
        for name, pane in self.panes.items():
            pane.setVisible(name in views)
        self.main.title.setVisible(len(views) > 1)
        right.setVisible(len(views) > 1)
        for holder in self._columns:
            holder.setChildrenCollapsible(False)
            holder.setSizes([1000] * holder.count())
        self.setSizes([560, 440])
        self.show_frame(self._frame)
        self._schedule()

    def use_tool(self, tool: Tool | None) -> None:
        self._tool = tool
        for pane in self.panes.values():
            pane.tool = tool

    def show_frame(self, frame: Frame | None) -> None:
        self._frame = frame
        if frame and "camera" in self.shown:
            self.panes["camera"].show_frame(frame)

    def frame(self, mat: Mat | None) -> None:
        """Make the views start from a mat, or from the whole table."""
        if mat is not self._mat:
            self._mat = mat
            self.look_at(None)

    def look_at(self, point: Array | None, span: float = 0.32) -> None:
        """Close in on a point, or with None, go back to the first views."""
        for name, pane in self.panes.items():
            if point is None and not pane.view.fixed:
                pane.look(Viewpoint.preset(name, self._mat))
            elif point is not None and not pane.view.fixed:
                pane.look(replace(pane.view, focus=point, height=span))

    def badge(self, text: str) -> QLabel:
        """For the main pane's corner. It starts hidden."""
        badge = label(text, "overlay")
        badge.setParent(self.main.plotter)
        badge.move(8, 8)
        badge.hide()
        return badge

    def shut(self) -> None:
        """Plotters must be closed while their contexts live, or real GPUs crash at exit."""
        self._timer.stop()
        self.shown = ()
        for pane in self.panes.values():
            pane.plotter.close()

    def _make(self, name: str) -> Pane:
        self.panes[name] = pane = Pane(name, self._stage, self._theme, self._smooth)
        pane.look(Viewpoint.preset(name, self._mat))
        pane.tool, self._drawn[name] = self._tool, 0.0
        Pointer(
            pane.plotter,
            f"{name.capitalize()} view",
            lambda: [QPointF(*pane.project(point).tolist()) for point in self.landmarks()],
        )
        pane.clicked.connect(self.clicked)
        pane.invalidated.connect(self._schedule)
        return pane

    def _schedule(self) -> None:
        if self.shown and not self._timer.isActive():
            rest = max(self._drawn.values()) + FRAME_SECONDS - time.monotonic()
            self._timer.start(max(round(1000 * rest), 1))

    def _draw_next(self) -> None:
        def due(name: str) -> float:
            small = name != "perspective" and not self.panes[name].underMouse()
            return self._drawn[name] + small * SIDE_PANE_SECONDS * (len(self.shown) - 1)

        if stale := [name for name in self.shown if self.panes[name].stale]:
            name = min(stale, key=due)
            self._drawn[name] = time.monotonic()
            self.panes[name].draw()
            self._schedule()
