"""Draws the table as it is: workcell, arm, objects, and what the cameras found."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import QObject

from studio.app.messages import Report
from studio.app.sight import Sight
from studio.core.arrays import Array, thin
from studio.core.convex import Convex
from studio.core.workcell import Workcell
from studio.sim.shape import Item
from studio.ui.desk import Desk
from studio.ui.figures import Figures, colour_name
from studio.ui.pane import Pane
from studio.ui.stage import Prop, Stage, dots, lines, surface

if TYPE_CHECKING:
    from studio.motion.visuals import LinkVisual

PICK_PIXELS = 10


def draw_workcell(stage: Stage, cell: Workcell, prefix: str = "") -> None:
    def put(name: str, prop: Prop) -> None:
        stage.put(prefix + name, prop)

    put("table", Prop(surface(cell.table.mesh), "table", "world"))
    (x0, y0, _), (x1, y1, _) = cell.table.low, cell.table.high
    grid = [[(x, y0, 5e-4), (x, y1, 5e-4)] for x in np.arange(np.ceil(x0 * 10), x1 * 10) / 10]
    grid += [[(x0, y, 5e-4), (x1, y, 5e-4)] for y in np.arange(np.ceil(y0 * 10), y1 * 10) / 10]
    put("grid", Prop(lines(np.array(grid)), "grid", "world", size=1))
    for name, fixture in cell.fixtures.items():
        for index, solid in enumerate(fixture.solids):
            put(f"fixture/{name}/{index}", Prop(surface(solid.mesh), "fixture", "world"))
    for index, box in enumerate(cell.keep_out):
        put(f"keep out/{index}", Prop(surface(box.mesh), "bad", opacity=0.3))
    frusta = []
    for camera in (each for each in cell.cameras if not each.on_wrist):
        corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * (camera.width, camera.height)
        rim = camera.unproject(corners, np.full(4, 0.03))
        frusta += [[camera.pose.position, rim[i], rim[i - 1]] for i in range(4)]
    if frusta:
        put("cameras", Prop(lines(np.array(frusta)), "muted", "world", size=1))


def draw_items(stage: Stage, items: Sequence[Item], prefix: str) -> None:
    stage.hide(prefix)
    for index, item in enumerate(items):
        colour, matrix = colour_name(item.colour), item.pose.matrix
        stage.put(
            f"{prefix}{index}", Prop(surface(item.shape.mesh), colour, "world", matrix=matrix)
        )


class TableView(QObject):
    """Also turns a click in a pane into the selection."""

    def __init__(self, desk: Desk, stage: Stage) -> None:
        super().__init__(desk)
        self._desk, self._stage = desk, stage
        self.figures = Figures(stage, desk.studio.robot)
        self._items: tuple[Item, ...] | None = None
        self._build()
        desk.rebuilt.connect(self._build)
        desk.reported.connect(self._on_report)
        desk.selected.connect(self._draw_clouds)
        desk.changed.connect(self._hide_stale_clouds)

    def on_click(self, pane: Pane, pixel: Array) -> None:
        """Select the nearest of the observed objects under the pointer."""
        if self._desk.scene is None or not self._desk.current:
            return
        hits = []
        for item in self._desk.scene.objects:
            near = np.linalg.norm(pane.project(item.points) - pixel, axis=1) < PICK_PIXELS
            if near.any():
                hits.append((pane.view.pose.inverse().apply(item.points[near])[:, 2].min(), item))
        if hits:
            self._desk.select(min(hits, key=lambda hit: hit[0])[1])

    def landmarks(self) -> list[Array]:
        """Each observed object's most central point."""
        scene = self._desk.scene if self._desk.current else None
        clouds = [item.points for item in scene.objects] if scene else []
        return [at[np.linalg.norm(at - at.mean(axis=0), axis=1).argmin()] for at in clouds]

    def _build(self) -> None:
        studio = self._desk.studio
        self._stage.clear()
        self._items = None
        self.figures.load(studio.robot, ())
        draw_workcell(self._stage, studio.cell)
        self._desk.jobs.start(
            "visuals",
            "",
            lambda job: studio.sight.call(job, Sight.visuals, studio.cell.robot),
            self._load,
        )

    def _load(self, visuals: "Sequence[LinkVisual]") -> None:
        self.figures.load(self._desk.studio.robot, visuals)
        # The first prop of each kind costs a shader, 100 ms in software. Pay now, out of sight
        # inside the table, rather than in the middle of the first search.
        speck = Convex.box((0.002,) * 3, (0.5, 0, -0.02)).mesh
        kinds = [
            Prop(surface(speck), opacity=0.5),
            Prop(dots(speck.vertices, np.zeros((8, 3), np.uint8)), size=5),
            Prop(lines(speck.vertices[None])),
        ]
        for index, prop in enumerate(kinds):
            self._stage.put(f"warm/{index}", replace(prop, layer="world"))

    def _on_report(self, report: Report) -> None:
        self.figures.arm("arm", report.status.joints, report.status.width)
        items = self._desk.studio.items
        if items is not self._items:
            self._items = items
            draw_items(self._stage, items, "item/")
        for index, pose in enumerate(report.poses[: len(items)]):
            self._stage.update(f"item/{index}", matrix=pose.matrix)

    def _draw_clouds(self) -> None:
        self._stage.hide("cloud/")
        for index, item in enumerate(self._desk.scene.objects if self._desk.scene else ()):
            chosen = item is self._desk.target
            prop = Prop(
                dots(thin(item.points, 0.008)),
                "warn" if chosen else "text",
                size=2 if chosen else 1.5,
            )
            self._stage.put("cloud/target" if chosen else f"cloud/{index}", prop)

        for index, item in enumerate(self._desk.scene.obstacles if self._desk.scene else ()):
            self._stage.put(f"cloud/obstacle {index}", Prop(dots(item.points), "bad", size=1.5))

    def _hide_stale_clouds(self) -> None:
        if not self._desk.current:
            self._stage.hide("cloud/")
