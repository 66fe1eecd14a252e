"""Draws what the field knows: the predicted surface, the query points, and matching points."""

import numpy as np
import pyvista
from PySide6.QtCore import QObject

from studio.app import ndf_compute
from studio.app.job import Job
from studio.app.skills import recipe_of
from studio.core.arrays import Array
from studio.ndf.solution import Match, Role, Volume
from studio.ui.desk import Desk
from studio.ui.library import Library
from studio.ui.pane import Pane
from studio.ui.solve_view import heat
from studio.ui.solving import Solving
from studio.ui.stage import Prop, Stage, dots, lines
from studio.ui.table_view import PICK_PIXELS

BESIDE = 0.06  # between the object, and the demo's that is drawn next to it


def _contour(volume: Volume) -> pyvista.PolyData:
    grid = pyvista.ImageData(
        dimensions=volume.distances.shape,
        spacing=(volume.spacing,) * 3,
        origin=volume.corner.tolist(),
    )
    grid.point_data["distance"] = volume.distances.ravel(order="F")
    surface: pyvista.PolyData = grid.contour([0.0], "distance", method="flying_edges")
    if surface.n_points:
        surface = surface.compute_normals(cell_normals=False, auto_orient_normals=True)
    return surface


class FieldView(QObject):
    """While matching, it is also the panes' tool: a click on the object picks a point."""

    def __init__(self, desk: Desk, library: Library, solving: Solving, stage: Stage) -> None:
        super().__init__(desk)
        self._desk, self._library, self._solving, self._stage = desk, library, solving, stage
        self._surface, self._shown_for = False, object()
        self._role: Role | None = None  # whose query points are drawn
        self.matches: list[Match] = []
        solving.changed.connect(self._refresh)
        desk.changed.connect(self._refresh)

    def show_surface(self, shown: bool) -> None:
        self._surface = shown
        self._refresh()

    def show_queries(self, role: Role | None) -> None:
        self._role = role
        self._refresh()

    def clear_matches(self) -> None:
        self._desk.jobs.cancel("match")
        self.matches = []
        self._stage.hide("field/match/")

    def press(self, pane: Pane, pixel: Array) -> bool:
        desk, skill, target = self._desk, self._library.skill, self._desk.target
        if self._solving.following.active:
            return False
        if not (skill and skill.stored and target and desk.scene and desk.current):
            return False
        near = target.points[
            np.linalg.norm(pane.project(target.points) - pixel, axis=1) < PICK_PIXELS / 2
        ]
        if not len(near):
            return False
        point = near[pane.view.pose.inverse().apply(near)[:, 2].argmin()]
        studio, others = desk.studio, [o.points for o in desk.scene.objects if o is not target]

        def work(job: Job) -> list[Match]:
            recipe = recipe_of(studio.cell, skill)
            demo = recipe.demos[-1].cloud
            shift = (target.points.mean(axis=0) - demo.mean(axis=0)) * [1, 1, 0]
            shift[1] = target.points[:, 1].min() - BESIDE - demo[:, 1].max()
            return [
                studio.compute.call(
                    job, ndf_compute.match_point, recipe, target.points, point, other
                )
                for other in others or [demo + shift]
            ]

        desk.jobs.start("match", "Matching", work, self._draw_matches)
        return True

    def hover(self, pane: Pane, pixel: Array) -> None: ...
    def drag(self, pane: Pane, pixel: Array) -> None: ...
    def release(self) -> None: ...

    def _draw_matches(self, matches: list[Match]) -> None:
        self.matches, put = matches, self._stage.put
        for index, match in enumerate(matches):
            put(f"field/match/{index}", Prop(dots(match.points, heat(match.distances)), size=3))
        pairs = np.array([[match.source, match.found] for match in matches])
        put("field/match/lines", Prop(lines(pairs), "bad", "handles", size=2))
        put("field/match/ends", Prop(dots(pairs.reshape(-1, 3)), "bad", "handles", size=11))

    def _refresh(self) -> None:
        desk, skill, solution = self._desk, self._library.skill, self._solving.solution
        target = desk.target if desk.current and not self._solving.following.active else None
        if solution and target and self._role:
            points = solution.best(self._role).apply(solution.queries[self._role])
            self._stage.put("field/queries", Prop(dots(points), self._role, "handles", size=6))
        else:
            self._stage.hide("field/queries")
        state = target, skill and (skill.id, skill.record.model), self._surface
        if state == self._shown_for:
            return
        self._shown_for = state
        self.clear_matches()
        desk.jobs.cancel("surface")
        self._stage.hide("field/surface")
        if self._surface and target and skill and skill.stored:
            studio = desk.studio

            def work(job: Job) -> Volume:
                recipe = recipe_of(studio.cell, skill)
                return studio.compute.call(job, ndf_compute.predict_volume, recipe, target.points)

            desk.jobs.start("surface", "Predicting the surface", work, self._draw_surface)

    def _draw_surface(self, volume: Volume) -> None:
        self._stage.put("field/surface", Prop(_contour(volume), "warn", "handles", opacity=0.6))
