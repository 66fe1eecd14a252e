"""Puts the Setup workspace's tabs, canvas and teleop together."""

import numpy as np
from PySide6.QtCore import QObject
from PySide6.QtWidgets import QCheckBox, QTabWidget, QWidget

from studio.core.pose import Pose
from studio.ui.actions import Actions, unless
from studio.ui.arm_tab import ArmTab
from studio.ui.calibration_tab import CalibrationTab
from studio.ui.camera_canvas import CameraCanvas
from studio.ui.cameras_tab import CamerasTab
from studio.ui.desk import Desk
from studio.ui.figures import Figures
from studio.ui.fixtures_tab import FixturesTab
from studio.ui.gizmo import Gizmo
from studio.ui.inspector import Workspace
from studio.ui.joystick import Joystick
from studio.ui.keyboard import Keyboard, key_legend
from studio.ui.limits_tab import LimitsTab
from studio.ui.panes import Panes
from studio.ui.setting_up import STEPS, SettingUp
from studio.ui.stage import Prop, Stage, dots, lines
from studio.ui.table_tab import TableTab
from studio.ui.teleop import Teleop
from studio.ui.theme import Theme
from studio.ui.widgets import action_button, button, column, configured, label, panel, row

_EDGES = np.array([(a, a | bit) for a in range(8) for bit in (1, 2, 4) if not a & bit])


class SetupPanels(QObject):
    def __init__(
        self, window: QWidget, desk: Desk, keyboard: Keyboard, stage: Stage, figures: Figures,
        panes: Panes, actions: Actions, theme: Theme,
    ) -> None:  # fmt: skip
        super().__init__(desk)
        self._desk, self._stage, self._panes = desk, stage, panes
        self.flow = flow = SettingUp(desk)
        self.joystick = Joystick(window, desk, keyboard)
        self.teleop, self.gizmo = Teleop(desk, keyboard, stage, figures), Gizmo(self, stage)
        self.teleop.force = lambda: 0.5 * desk.studio.robot.max_force
        self.arm, self.cameras = ArmTab(desk, flow, self.joystick), CamerasTab(desk, flow)
        self.calibration, self.fixtures = (
            CalibrationTab(window, desk, flow, theme),
            FixturesTab(window, desk, flow),
        )
        self.limits = LimitsTab(desk, flow)
        self.pages = [
            self.arm,
            self.cameras,
            self.calibration,
            TableTab(desk, flow),
            self.fixtures,
            self.limits,
        ]
        self.tabs = QTabWidget(documentMode=True)
        configured(self.tabs.tabBar(), drawBase=False, accessibleName="Setup")
        for tab in self.pages:
            self.tabs.addTab(tab.page, tab.title)
        self._title, self._touches, self._in_wizard = (
            label(role="title"),
            label(role="muted"),
            False,
        )

        idle = actions.needs("Setup", lambda: desk.hindrance)
        touched = actions.needs("Setup", idle, unless(lambda: flow.touches, "No touch is noted."))
        actions.menus["Arm"].addSeparator()
        touch = actions.add("Arm", "Note a touch", flow.touch, "Shift+N", hindrance=idle)
        forget = actions.add("Arm", "Forget the touches", flow.forget_touches, hindrance=touched)
        (fine := QCheckBox("Fine steps")).toggled.connect(self.teleop.set_fine)
        details = column(
            label("TELEOP", "heading"),
            key_legend(),
            row(button("Grip  (Space)", self.teleop.toggle_grip), fine),
            row(action_button(touch, "Note a touch"), action_button(forget, "Forget")),
            self._touches,
            None,
            spacing=8,
        )
        self.canvas = CameraCanvas(desk, flow, figures, theme)
        self.workspace = Workspace(
            "Setup", "tune-variant", STEPS, flow.next, self._activate, panel(details), self.tabs,
            self._title, self.canvas,
        )  # fmt: skip
        self.teleop.starting.connect(self._guard)
        self.gizmo.dragged.connect(self._show_drag)
        self.gizmo.dropped.connect(self.fixtures.drop)
        theme.changed.connect(self._refresh)
        for signal in (flow.changed, desk.changed, self.joystick.changed, self.tabs.currentChanged):
            signal.connect(self._refresh)

    def _activate(self, active: bool) -> None:
        if self.flow.active and not active:
            self.teleop.activate(False)
            self._stage.hide("setup/")
        self.flow.activate(active)

    def _guard(self) -> None:
        desk, tab = self._desk, self.pages[self.tabs.currentIndex()]
        desk.studio.guard(desk.scene.others() if desk.scene else (), tab.touchable)

    def _show_drag(self, pose: Pose) -> None:
        if self.fixtures.handle.currentData() == "pose" and (fixture := self.fixtures.fixture):
            for index in range(len(fixture.solids)):
                matrix = (pose @ fixture.pose.pose().inverse()).matrix
                self._stage.update(f"fixture/{fixture.name}/{index}", matrix=matrix)

    def _refresh(self) -> None:
        flow, desk = self.flow, self._desk
        if not flow.active:
            return
        if bool(flow.wizard) > self._in_wizard:
            self._in_wizard = True
            self.tabs.setCurrentWidget(self.calibration.page)
        self._in_wizard = bool(flow.wizard)
        self.pages[self.tabs.currentIndex()].refresh()
        self._title.setText(
            f"{'Simulated' if flow.setup.simulated else 'Real'} {desk.studio.robot.name}"
        )
        self._touches.setText(
            f"Touches noted: {len(flow.touches)}. They fit the table, the fingertips or a fixture."
        )
        self._touches.setWordWrap(True)
        handled = self.fixtures.handled if self.tabs.currentWidget() is self.fixtures.page else None
        if self.teleop.active != (handled is None):
            self.teleop.activate(handled is None)
        self._panes.use_tool(self.gizmo if handled else self.teleop.gizmo)
        if handled and not self.gizmo.dragging:
            self.gizmo.place(None if desk.hindrance else handled)
        self._draw()

    def _draw(self) -> None:
        cell, stage, flow = self._desk.studio.cell, self._stage, self.flow
        ends = np.array([self.limits.box.low, self.limits.box.high]) + np.array([0, 0, 0.001])
        corners = ends[(np.arange(8)[:, None] >> np.arange(3)) & 1, np.arange(3)]
        shown = self.tabs.currentWidget() is self.limits.page
        stage.put("setup/box", Prop(lines(corners[_EDGES]), "accent", size=2, visible=shown))
        stage.hide("setup/marks")
        if points := flow.touched_points() + ([] if flow.point is None else [flow.point]):
            stage.put("setup/marks", Prop(dots(np.array(points)), "accent", size=8))
        stage.hide("setup/anchors")
        if arrows := [
            each.anchor.apply([(0, 0, 0.02), (0, 0, 0), (0.06, 0, 0)])
            for each in cell.fixtures.values()
        ]:
            stage.put("setup/anchors", Prop(lines(np.array(arrows)), "anchor", "handles"))
