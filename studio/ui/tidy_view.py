"""Draws the chosen layout in 3D, as ghosts with numbered moves, and lets the mouse drag them."""

import numpy as np
from PySide6.QtCore import QObject, QTimer

from studio.core.arrays import Array
from studio.core.convex import Convex
from studio.core.piece import hex_colour
from studio.core.rect import Rect, corners
from studio.knolling.moves import Action, in_place
from studio.ui import drags
from studio.ui.desk import Desk
from studio.ui.mat_marks import arrow, mat_point, put_badge
from studio.ui.pane import CLICK_PIXELS, Pane
from studio.ui.stage import Prop, Stage, hand_path, lines, surface
from studio.ui.tidying import Tidying

DIGITS = 0.0085  # tall
OVER = 0.024  # the height of arrows' tails and numbers
_COLOURS = {"place": "accent", "park": "warn", "sweep": "anchor", "separate": "anchor"}


class TidyView(QObject):
    """Also the panes' `Tool` in this workspace."""

    def __init__(self, desk: Desk, tidying: Tidying, stage: Stage) -> None:
        super().__init__(desk)
        self._desk, self._tidying, self._stage = desk, tidying, stage
        self._cube = surface(Convex.box((1, 1, 1), (0, 0, 0.5)).mesh)
        self._drum = surface(Convex.rod((0, 0, 0), (0, 0, 1), 0.5).mesh)
        self._drag: drags.Drag | None = None
        self._dragged: Rect | None = None
        self._pressed: Array = np.zeros(2)
        self._timer = QTimer(self, singleShot=True, interval=30)
        self._timer.timeout.connect(self._draw)
        for signal in (tidying.changed, tidying.draft.selected, desk.changed):
            signal.connect(self._soon)

    def press(self, pane: Pane, pixel: Array) -> bool:
        tidying, self._pressed = self._tidying, pixel
        if tidying.current and not tidying.running:
            self._drag = drags.on_layout(
                tidying.draft, tidying.preview.layout, self._point(pane, pixel), 0
            )
        return self._drag is not None

    def hover(self, pane: Pane, pixel: Array) -> None:
        """Nothing here reacts before a press."""

    def drag(self, pane: Pane, pixel: Array) -> None:
        if self._drag and (self._dragged or np.abs(pixel - self._pressed).max() > CLICK_PIXELS):
            self._dragged = self._drag.shape(self._point(pane, pixel))
            self._soon()

    def release(self) -> None:
        if self._drag and self._dragged and self._tidying.draft.table:
            self._drag.drop(self._dragged)
        self._drag = self._dragged = None
        self._soon()

    def _point(self, pane: Pane, pixel: Array) -> Array:
        """Under the pointer, at about the height of the ghosts' tops."""
        return mat_point(pane, pixel, self._desk.studio.cell.mat, 0.012)

    def _soon(self) -> None:
        if not self._timer.isActive():
            self._timer.start()

    def _draw(self) -> None:
        tidying, stage, mat = self._tidying, self._stage, self._desk.studio.cell.mat
        draft, layout = tidying.draft, tidying.preview.layout
        stage.hide("tidy/")
        if not (tidying.active and draft.table and (tidying.current or tidying.running)):
            return
        self._outline("region", Rect.between(*drags.region_handles(draft)), "accent", 0.0008)
        rims = []
        for index, piece in enumerate(draft.table.pieces):
            target = layout.targets.get(piece.name) if layout else None
            if piece is draft.piece:
                self._outline(
                    "selected", self._dragged or target or piece.rect, "warn", piece.height + 0.001
                )
            if target and not in_place(piece, target):
                rims.append(mat.to_world(corners(target)[[0, 1, 2, 3, 0]], piece.height))
                matrix = mat.pose(target).matrix @ np.diag([*target[3:], piece.height, 1])
                data = self._drum if piece.form == "disc" else self._cube
                stage.put(
                    f"tidy/ghost/{index}", Prop(data, hex_colour(piece), opacity=0.4, matrix=matrix)
                )
        if rims:
            stage.put("tidy/rims", Prop(lines(np.array(rims)), "text", size=1))
        if step := tidying.step:
            self._move(step.number, step.action)
            stage.put("tidy/path", Prop(hand_path(self._desk.studio.robot, step.plan), "grasp"))
        elif tidying.preview.forecast and not tidying.running:
            for number, action in enumerate(tidying.preview.forecast.actions, start=1):
                self._move(number, action)

    def _outline(self, name: str, rect: Rect, colour: str, height: float) -> None:
        ring = self._desk.studio.cell.mat.to_world(corners(rect)[[0, 1, 2, 3, 0]], height)
        self._stage.put(f"tidy/{name}", Prop(lines(ring[None]), colour))

    def _move(self, number: int, action: Action) -> None:
        if stroke := action.stroke:
            ends = stroke.start.centre + np.outer([0, stroke.length], stroke.direction)
        else:
            ends = np.array([action.start.centre, action.ends[action.name].centre])
        start, end = self._desk.studio.cell.mat.to_world(ends, np.array([OVER, 0.7 * OVER]))
        self._stage.put(
            f"tidy/arrow/{number}",
            Prop(lines(arrow(start, end, not stroke)[None]), _COLOURS[action.mode]),
        )
        put_badge(self._stage, "tidy", str(number), start, DIGITS)
