"""Draws a search as it converges, and the plan that follows it."""

import numpy as np
import pyqtgraph
from PySide6.QtCore import QObject, QTimer, Signal

from studio.core.arrays import Array, Image, thin
from studio.core.plan import Plan
from studio.core.pose import Pose
from studio.ndf.solution import CONFIDENT, ROLES, Role, placements
from studio.ui.desk import Desk
from studio.ui.figures import Figures
from studio.ui.solving import Solving
from studio.ui.stage import Prop, Stage, dots, hand_path, lines

REDRAW_MS = 50
_FORK = np.array([  # a gripper, as one stroke
    [0, -0.02, 0.008], [0, -0.02, -0.04], [0, 0, -0.04], [0, 0, -0.075], [0, 0, -0.04],
    [0, 0.02, -0.04], [0, 0.02, 0.008],
])  # fmt: skip
_GLYPHS = {
    "peg": np.array([[-0.04, 0, 0], [0.04, 0, 0]]),
    "surface": np.array([[0, 0, -0.02], [0, 0, 0.05]]),
    "seat": np.array([[0.02, 0, 0], [0, 0, 0], [0, 0, 0.03]]),
}


_RAMP = pyqtgraph.colormap.get("viridis").getLookupTable(1.0, 0.0, 256, alpha=False)


def heat(distances: Array) -> Image:
    """Colours for descriptor distances: yellow for the least."""
    levels = np.interp(distances, np.quantile(distances, [0.01, 0.9]), [0, 255])
    return np.asarray(_RAMP[levels.astype(int)])


def _strokes(poses: Array, glyph: Array) -> Array:
    placed: Array = glyph @ poses[:, :3, :3].swapaxes(1, 2) + poses[:, None, :3, 3]
    return placed


class SolveView(QObject):
    """Shows the result, unless the operator is replaying an iteration or scrubbing the plan."""

    redrawn = Signal()

    def __init__(self, desk: Desk, solving: Solving, stage: Stage, figures: Figures) -> None:
        super().__init__(desk)
        self._desk, self._solving, self._stage, self._figures = desk, solving, stage, figures
        self.role: Role = "grasp"  # whose descriptor distance colours the cloud
        self.iteration: int | None = None
        self.time: float | None = None
        self.inspected: int | None = None  # the rank of a candidate of `role` to show
        self.active = False
        self._coloured: object = None
        self._traced: Plan | None = None
        self._timer = QTimer(self, singleShot=True, interval=REDRAW_MS)
        self._timer.timeout.connect(self._draw)
        solving.changed.connect(self.show)
        solving.iterated.connect(self._soon)
        solving.following.sighted.connect(self._soon)

    def activate(self, active: bool) -> None:
        self.active = active
        self.show()

    def show(
        self, iteration: int | None = None, time: float | None = None, inspected: int | None = None
    ) -> None:
        self.iteration, self.time, self.inspected = iteration, time, inspected
        self._soon()

    def _soon(self) -> None:
        if not self._timer.isActive():
            self._timer.start()

    def _draw(self) -> None:
        solving, stage, target = self._solving, self._stage, self._desk.target
        stage.hide("solve/")
        shown = self.active and solving.colouring is not None and target is not None
        stage.update(
            "cloud/target",
            visible=not (shown or solving.following.active)
            and self._desk.current
            and target is not None,
        )
        if (sighting := solving.following.sighting) and solving.fixture:
            followed, glyph = sighting.followed, _GLYPHS[solving.fixture.contact]
            sure = followed.confidence >= CONFIDENT
            stroke = lines(_strokes(followed.best("anchor").matrix[None], glyph))
            stage.put("solve/seen", Prop(dots(thin(sighting.points, 0.005)), "warn", size=2.5))
            stage.put("solve/anchor", Prop(stroke, "anchor" if sure else "bad", "handles", size=5))
            hand = followed.best("grasp")
            self._figures.gripper("solve/grasp", hand, followed.opening, "grasp" if sure else "bad")
        if shown and solving.iterations:
            self._draw_colouring()
            if solving.route and self.iteration is None:
                self._draw_plan(solving.route.prepared.plan, solving.route.then)
            if self.time is None and not solving.executing:
                self._draw_poses()
        self.redrawn.emit()

    def _draw_colouring(self) -> None:
        colouring, target = self._solving.colouring, self._desk.target
        assert colouring is not None
        assert target is not None
        if self._coloured != (colouring, self.role):
            self._coloured = colouring, self.role
            colours = heat(colouring.distances[self.role])
            self._stage.put("solve/cloud", Prop(dots(colouring.points, colours), size=5))
            self._stage.put(
                "solve/object",
                Prop(dots(thin(target.points, 0.004)), "anchor", size=2, visible=False),
            )
        self._stage.update("solve/cloud", visible=not self._solving.executing)

    def _draw_poses(self) -> None:
        """Every start while searching or replaying; afterwards, the candidates."""
        solving, fixture = self._solving, self._solving.fixture
        assert fixture is not None
        assert solving.colouring is not None
        solution, prepared = solving.solution, solving.prepared
        if searching := solution is None or self.iteration is not None:
            step = solving.iterations[-1 if self.iteration is None else self.iteration]
            poses, lead = step.poses, {role: int(step.losses[role].argmin()) for role in ROLES}
        else:
            assert solution is not None
            poses = {r: np.stack([c.pose.matrix for c in solution.candidates[r]]) for r in ROLES}
            lead = {r: (solution.allowed(r, solving.choices[r]) or [0])[0] for r in ROLES}
        hand = Pose(poses["grasp"][lead["grasp"]])

        def placed(anchor: Array) -> Pose:
            return min(placements(fixture, Pose(anchor)), key=lambda option: option.cost).motion

        motion = placed(poses["anchor"][lead["anchor"]])
        if prepared and prepared.plan.grasp and prepared.plan.placement and not searching:
            hand, motion = prepared.plan.grasp.pose, prepared.plan.placement.motion
        if self.inspected is not None and self.role == "grasp":
            hand = Pose(poses["grasp"][self.inspected])
        elif self.inspected is not None:
            motion = placed(poses["anchor"][self.inspected])
        for role, glyph in zip(ROLES, (_FORK, _GLYPHS[fixture.contact]), strict=True):
            if searching or role == self.role:
                self._stage.put(
                    f"solve/starts/{role}", Prop(lines(_strokes(poses[role], glyph)), role, size=2)
                )
        planned = prepared and prepared.plan.grasp
        opening = planned.opening if planned else solution.opening if solution else 0.04
        self._figures.gripper("solve/grasp", hand, opening, "grasp")
        self._stage.update("solve/object", matrix=motion.matrix, visible=True)
        if not searching:
            self._figures.gripper("solve/place", motion @ hand, opening, "anchor")

    def _draw_plan(self, plan: Plan, then: Plan | None) -> None:
        robot, report = self._desk.studio.robot, self._desk.report
        if plan is not self._traced:
            self._traced = plan
            self._stage.put("solve/path", Prop(hand_path(robot, plan), "accent", size=2))
            if then:
                self._stage.put("solve/then", Prop(hand_path(robot, then), "anchor", size=2))
        self._stage.update("solve/path", visible=True)
        if then:
            self._stage.update("solve/then", visible=True)
        if self.time is None or not (plan.grasp and plan.placement and report):
            return
        moment = plan.at(self.time, report.status.width)
        self._figures.arm("solve/arm", moment.joints, moment.width, "accent")
        if moment.grasped:
            carried = robot.hand(moment.joints) @ plan.grasp.pose.inverse()
            motion = plan.placement.motion if moment.released else carried
            self._stage.update("solve/object", matrix=motion.matrix, visible=True)
