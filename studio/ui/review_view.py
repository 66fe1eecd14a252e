"""Draws the open take in the 3D panes, in place of the live table."""

import numpy as np
from PySide6.QtCore import QObject

from studio.app.messages import Report
from studio.app.playback import Instant, Playback
from studio.core.arrays import thin
from studio.core.frame import Frame
from studio.core.plan import Plan
from studio.core.pose import Pose
from studio.project.folder import StoredDemo
from studio.project.stages import Stage as TakeStage
from studio.ui.desk import Desk
from studio.ui.figures import Figures
from studio.ui.gizmo import Gizmo
from studio.ui.jobs import TABLE
from studio.ui.panes import Panes
from studio.ui.reviewing import Reviewing
from studio.ui.stage import Prop, Stage, dots, hand_path
from studio.ui.table_view import draw_items, draw_workcell

VOXEL = 0.005


class ReviewView(QObject):
    """Whenever the arm moves or a job has the table, the panes show the live arm again."""

    def __init__(self, desk: Desk, reviewing: Reviewing, stage: Stage, panes: Panes) -> None:
        super().__init__(desk)
        self._desk, self._reviewing, self._stage, self._panes = desk, reviewing, stage, panes
        self.gizmo = Gizmo(self, stage)
        self.badge = panes.badge("REPLAY · not the live arm")
        self._figures: dict[str, Figures] = {}
        self._drawn: Playback | None = None
        self._staged: TakeStage | None = None
        self._plans: dict[str, Plan | None] = {}
        self._live: Frame | None = None
        self._moving = False
        self._framed: object = None  # what the views were last pointed at
        for signal in (reviewing.changed, reviewing.opened, desk.changed):
            signal.connect(self._refresh)
        reviewing.sought.connect(self._pose)
        desk.rebuilt.connect(self._redraw)
        desk.reported.connect(self._on_report)
        desk.framed.connect(self._on_live_frame)
        self.gizmo.dragged.connect(self._draw_demo)
        self.gizmo.dropped.connect(self._drop)

    def _redraw(self) -> None:
        """The stage has been cleared."""
        self._drawn = None
        self._refresh()

    def _refresh(self) -> None:
        reviewing, stage = self._reviewing, self._stage
        live = self._moving or self._desk.jobs.busy(TABLE)
        showing = reviewing.active and reviewing.entry and not live
        playback = reviewing.playback if showing else None
        if not showing and self.badge.isVisibleTo(self._panes):
            self.gizmo.place(None)
            self._panes.show_frame(self._live)
            self._panes.look_at(None)
            self._framed = None
        self.badge.setVisible(bool(showing))
        stage.solo(*("review/", "gizmo/") if showing else ())
        if playback is not self._drawn:
            self._drawn, self._staged, self._plans = playback, None, {}
            stage.hide("review/")
            if playback:
                draw_workcell(stage, playback.cell, "review/cell/")
                draw_items(stage, playback.items, "review/item/")
                self._pose()
        if playback:
            retry = reviewing.retry
            self._draw_plan("retry", retry.plan if retry else None, "good", "good", "good")
        if showing and not self.gizmo.dragging:
            self._draw_demo(None)
        if playback:
            self._frame(playback)

    def _frame(self, playback: Playback) -> None:
        """Between takes of one kind, the views stay where the operator has put them."""
        reviewing = self._reviewing
        subject = playback.robot.name, reviewing.entry and reviewing.entry.name, reviewing.handle
        if subject == self._framed:
            return
        self._framed = subject
        places = [tick.hand.position for tick in playback.samples.values()]
        places += [each.points.min(axis=0) for each in playback.stages[0].scene.objects]
        places += [reviewing.fixture.anchor.position] if reviewing.fixture else []
        if self.gizmo.pose:
            self._panes.look_at(self.gizmo.pose.position, 0.42)
        elif places:
            low, high = np.min(places, axis=0), np.max(places, axis=0)
            self._panes.look_at(
                (low + high) / 2, max(1.25 * float(np.linalg.norm(high - low)), 0.3)
            )

    def _figure(self, playback: Playback) -> tuple[Figures, str]:
        """With the prefix of its props, which belong to one robot."""
        if (name := playback.robot.name) not in self._figures:
            self._figures[name] = Figures(self._stage, playback.robot)
            self._figures[name].load(playback.robot, self._reviewing.visuals[name])
        return self._figures[name], f"review/{name}/"

    def _pose(self) -> None:
        playback, now, stage = self._drawn, self._reviewing.instant, self._stage
        if playback is None or now is None:
            return
        figures, prefix = self._figure(playback)
        if now.tick:
            figures.arm(f"{prefix}arm", now.tick.joints, now.tick.width)
        for index, pose in enumerate(now.poses):
            stage.update(f"review/item/{index}", matrix=pose.matrix)
        if now.stage is not self._staged:
            self._staged = now.stage
            self._draw_stage(now.stage)
        # Where the simulator's own objects are drawn, the cloud only shows what was seen.
        moved = not np.allclose(now.motion.matrix, np.eye(4), atol=1e-3)
        visible = now.stage.target is not None and not (moved and playback.items)
        stage.update("review/cloud/target", matrix=now.motion.matrix, visible=visible)
        self._show_picture(playback, now)

    def _draw_stage(self, staged: TakeStage) -> None:
        stage = self._stage
        stage.hide("review/cloud/")
        if others := staged.scene.others(staged.target):
            points = thin(np.vstack([each.points for each in others]), VOXEL)
            stage.put("review/cloud/others", Prop(dots(points), size=1.5))
        if staged.target:
            points = dots(thin(staged.target.points, VOXEL))
            stage.put("review/cloud/target", Prop(points, "warn", size=2))
            stage.put("review/cloud/placed", Prop(points, "anchor", visible=False))
        self._draw_plan("plan", staged.plan, "accent", "grasp", "anchor")
        self._draw_demo(None)

    def _draw_plan(self, name: str, plan: Plan | None, path: str, pick: str, place: str) -> None:
        if self._drawn is None or self._plans.get(name) is plan:
            return
        self._plans[name], (figures, prefix) = plan, self._figure(self._drawn)
        self._stage.hide(f"{prefix}{name}/")
        # A new plan is for today's arm, which may be another than the take's.
        if plan and plan.moves and plan.moves[0].joints.shape[1] == len(self._drawn.robot.home):
            self._stage.put(f"{prefix}{name}/path", Prop(hand_path(self._drawn.robot, plan), path))
        if plan and plan.grasp and plan.placement:
            hand, opening = plan.grasp.pose, plan.grasp.opening
            figures.gripper(f"{prefix}{name}/pick", hand, opening, pick)
            figures.gripper(f"{prefix}{name}/place", plan.placement.motion @ hand, opening, place)

    def _corrected(self, dragged: Pose | None) -> tuple[Pose, Pose]:
        """The demo's grasp and anchor, were the gizmo dropped at `dragged`."""
        reviewing, entry = self._reviewing, self._reviewing.entry
        grasp, anchor = reviewing.pose("grasp"), reviewing.pose("anchor")
        if dragged and reviewing.handle == "grasp":
            grasp = dragged
        elif dragged and reviewing.fixture and entry and isinstance(entry.take, StoredDemo):
            # The gizmo rides on the placed object, at the anchor as it was recorded.
            anchor = entry.take.record.anchor.pose() @ dragged.inverse() @ reviewing.fixture.anchor
        return grasp, anchor

    def _draw_demo(self, dragged: Pose | None) -> None:
        reviewing, entry, playback = self._reviewing, self._reviewing.entry, self._drawn
        if not (playback and entry and isinstance(entry.take, StoredDemo)):
            self.gizmo.place(None)
            return
        record, (figures, prefix) = entry.take.record, self._figure(playback)
        grasp, anchor = self._corrected(dragged)
        figures.gripper(f"{prefix}demo/pick", grasp, record.width_m, "grasp")
        handles = {"grasp": grasp}
        if fixture := reviewing.fixture:
            motion = fixture.anchor @ anchor.inverse()
            figures.gripper(f"{prefix}demo/place", motion @ grasp, record.width_m, "anchor")
            self._stage.update("review/cloud/placed", matrix=motion.matrix, visible=True)
            handles["anchor"] = motion @ record.anchor.pose()
        if dragged is None:
            self.gizmo.place(handles.get(reviewing.handle or ""))

    def _drop(self, dragged: Pose) -> None:
        if handle := self._reviewing.handle:
            self._reviewing.correct(handle, self._corrected(dragged)[handle == "anchor"])

    def _show_picture(self, playback: Playback, now: Instant) -> None:
        for name, picture in list(now.pictures.items())[:1]:
            if now.tick and (camera := playback.calibration(name)):
                self._panes.show_frame(
                    Frame(camera.at(now.tick.hand), now.time, picture, np.zeros((0, 0)))
                )

    def _on_report(self, report: Report) -> None:
        if report.status.busy != self._moving:
            self._moving = report.status.busy
            self._refresh()

    def _on_live_frame(self, frame: Frame) -> None:
        self._live = frame
        if self._drawn and (now := self._reviewing.instant):
            self._show_picture(self._drawn, now)
