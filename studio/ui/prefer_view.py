"""Draws the Prefer workspace's ghosts and queued moves in 3D, and takes clicks there."""

import numpy as np
from PySide6.QtCore import QObject, Signal

from studio.core.arrays import Array, thin
from studio.core.convex import Convex
from studio.core.piece import hex_colour
from studio.core.rect import corners
from studio.core.workcell import Mat, Workcell
from studio.ui.desk import Desk
from studio.ui.mat_marks import arrow, mat_point, put_badge
from studio.ui.pane import Pane
from studio.ui.prefer_canvas import READINGS
from studio.ui.preferring import Preferring
from studio.ui.stage import Prop, Stage, dots, lines, surface

LETTERS = 0.032  # tall


def _all_of(cell: Workcell) -> Mat:
    """As a mat for the panes to frame: from the real one to the fixtures' anchors."""
    ends = cell.mat.to_world(np.array([(0, 0), cell.mat.size]))
    points = np.vstack([ends, *(fixture.anchor.position for fixture in cell.fixtures.values())])
    low, high = points[:, :2].min(axis=0), points[:, :2].max(axis=0)
    return Mat(low - 0.08, (high - low + 0.16)[::-1])


class PreferView(QObject):
    reframed = Signal(object)  # Mat: what the panes should show, as large objects come or go

    def __init__(self, desk: Desk, preferring: Preferring, stage: Stage) -> None:
        super().__init__(desk)
        self._desk, self._preferring, self._stage = desk, preferring, stage
        self._cube = surface(Convex.box((1, 1, 1), (0, 0, 0.5)).mesh)
        self._wide = False
        preferring.changed.connect(self._draw)

    def on_click(self, pane: Pane, pixel: Array) -> None:
        """The highest piece under the pointer, or else the table there."""
        mat, table = self._desk.studio.cell.mat, self._preferring.table
        if not (self._preferring.active and table):
            return
        for piece in sorted(table.pieces, key=lambda each: -each.top):
            for height in np.linspace(piece.top, 0, 4):
                if (
                    np.linalg.norm(mat_point(pane, pixel, mat, height) - piece.rect.centre)
                    < piece.rect.width / 2
                ):
                    self._preferring.click(piece.rect.centre)
                    return
        self._preferring.click(mat_point(pane, pixel, mat, 0))

    def _draw(self) -> None:
        preferring, stage, mat, table = (
            self._preferring,
            self._stage,
            self._desk.studio.cell.mat,
            self._preferring.table,
        )
        stage.hide("prefer/")
        if not (preferring.active and table and table.scene):
            self._wide = self._wide and preferring.active
            return
        self._draw_wares()
        moves, several = preferring.moves, len(preferring.layouts) > 1
        for index, layout in enumerate(preferring.layouts.values()):
            for piece in filter(None, map(table.named, preferring.waiting(layout))):
                target = layout.targets[piece.name]
                matrix = mat.pose(target).matrix @ np.diag([*target[3:], piece.height, 1])
                colour = READINGS[index] if several else hex_colour(piece)
                stage.put(
                    f"prefer/{index}/{piece.name}",
                    Prop(self._cube, colour, opacity=0.4, matrix=matrix),
                )
        strokes = [
            arrow(mat.to_world(held.rect.centre, held.top), mat.to_world(place, 0.002))
            for name, place in filter(None, (moves.moving, *moves.queue))
            if (held := table.named(name)) and np.linalg.norm(place - held.rect.centre) > 0.001
        ]
        if strokes:
            stage.put("prefer/moves", Prop(lines(np.array(strokes)), "accent"))
        if chosen := table.named(moves.selection):
            ring = mat.to_world(corners(chosen.rect.grown(0.004))[[0, 1, 2, 3, 0]], 0.002)
            stage.put("prefer/selected", Prop(lines(ring[None]), "accent", size=3))

    def _draw_wares(self) -> None:
        preferring, stage, cell = self._preferring, self._stage, self._desk.studio.cell
        if (stowage := preferring.stowing.stowage) is None:
            return
        if bool(stowage.wares) != self._wide:
            self._wide = not self._wide
            self.reframed.emit(_all_of(cell) if self._wide else cell.mat)
        leaving, strokes = preferring.leaving, []
        for ware in stowage.wares:
            top = cell.mat.to_world(ware.piece.rect.centre, ware.piece.top)
            if ware.ghost is not None and ware in leaving:
                ghost = Prop(dots(thin(ware.ghost, 0.012)), hex_colour(ware.piece))
                stage.put(f"prefer/ware/{ware.name}", ghost)
                strokes.append(arrow(top, ware.ghost.mean(axis=0)))
            elif ware.ghost is not None:
                top = ware.ghost.mean(axis=0)
            put_badge(stage, "prefer", ware.name, top, LETTERS)
        if strokes:
            stage.put("prefer/ways", Prop(lines(np.array(strokes)), "muted", size=1))
