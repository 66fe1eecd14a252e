"""The main window: it builds the parts, docks them, and remembers where they were."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QByteArray, QSettings, QSize, Qt
from PySide6.QtGui import QActionGroup, QCloseEvent
from PySide6.QtWidgets import QDockWidget, QMainWindow, QSplitter, QStackedWidget, QToolBar, QWidget

from studio.app.studio import Studio
from studio.app.take import Take
from studio.core.arrays import Array
from studio.core.paths import USER
from studio.project.folder import Skill
from studio.project.setup import FixtureRecord
from studio.project.starter import own_starter
from studio.ui import menus
from studio.ui.actions import Actions
from studio.ui.arming import Arming
from studio.ui.bars import StatusBar, TopBar
from studio.ui.desk import Desk
from studio.ui.failures import report_unexpected
from studio.ui.feed import Feed
from studio.ui.fixture_offer import offer_fixtures
from studio.ui.focus import Focus
from studio.ui.inspector import Inspector, Workspace
from studio.ui.keyboard import Keyboard
from studio.ui.library import Library
from studio.ui.notices import Notice
from studio.ui.palette import add_palette
from studio.ui.panes import Panes
from studio.ui.prefer_view import PreferView
from studio.ui.prefer_workspace import prefer_workspace
from studio.ui.preferring import Preferring
from studio.ui.runs_workspace import Runs
from studio.ui.setup_workspace import SetupPanels
from studio.ui.skill_box import SkillBox
from studio.ui.solve_view import SolveView
from studio.ui.solve_workspace import solve_workspace
from studio.ui.solving import Solving
from studio.ui.stage import Stage
from studio.ui.supervision import Supervision
from studio.ui.table_view import TableView
from studio.ui.teach_workspace import teach_workspace
from studio.ui.teaching import Teaching
from studio.ui.teleop import Teleop
from studio.ui.theme import Theme
from studio.ui.tidy_view import TidyView
from studio.ui.tidy_workspace import tidy_workspace
from studio.ui.tidying import Tidying
from studio.ui.widgets import add_tool, column, configured, panel


class Window(QMainWindow):
    """Opens `project`, or else the last one, or else the starter project. It owns `studio`."""

    def __init__(self, studio: Studio, project: Path | None = None) -> None:
        super().__init__()
        self.setWindowTitle("Tabletop Studio")
        self._switching = False
        self._settings = QSettings(
            str(USER.user_config_path / "window.ini"), QSettings.Format.IniFormat
        )
        self.theme = theme = Theme(str(self._settings.value("theme", "dark")))
        self.stage = Stage(self)
        self.desk = desk = Desk(self, studio)
        self.library = library = Library(desk)
        self.keyboard, feed, table = (
            Keyboard(self, desk.stop),
            Feed(desk),
            TableView(desk, self.stage),
        )
        self.panes = Panes(self.stage, theme)
        self.teleop = Teleop(desk, self.keyboard, self.stage, table.figures)
        self.teaching = Teaching(desk, library, self.teleop)
        self.solving = Solving(desk, library)
        self.solve_view = SolveView(desk, self.solving, self.stage, table.figures)
        self.preferring = preferring = Preferring(desk, library)
        prefer_view = PreferView(desk, preferring, self.stage)
        self.tidying = tidying = Tidying(desk)
        tidy_view = TidyView(desk, tidying, self.stage)

        self.commands = actions = Actions(self, theme)
        menus.add_project_actions(self, actions, desk, library)
        menus.add_table_actions(self, actions, desk, self._park)
        menus.add_view_actions(actions, desk, self.panes, feed, theme)
        add_palette(self, actions)
        desk.jobs.crashed.connect(self._on_crash)
        self.arming = Arming(self, desk, actions)
        self.supervision = Supervision(desk, self.stage, table.figures, actions, theme)
        self.setup = SetupPanels(
            self, desk, self.keyboard, self.stage, table.figures, self.panes, actions, theme
        )
        self.runs = runs = Runs(self, desk, library, self.stage, self.panes, actions, theme)
        self.workspaces = [
            teach_workspace(desk, library, self.teaching, self.teleop, self.panes, actions, theme),
            solve_workspace(
                desk, self.solving, self.solve_view, actions, theme, library, self.stage, self.panes
            ),
            prefer_workspace(self, desk, library, preferring, actions, theme),
            tidy_workspace(self, desk, library, tidying, tidy_view, self.panes, actions, theme),
            runs.workspace,
            self.setup.workspace,
        ]
        self.top = TopBar(desk, actions["Arm…"])
        self.inspector = Inspector(
            theme, desk.notices, SkillBox(desk, library, actions), self.workspaces
        )
        self._timelines = QStackedWidget()
        self.focus = Focus(self, self.keyboard, self.inspector.primary, theme)
        actions.add("View", "Go to the next view, or the blue button", self.focus.hop, "F6")
        self._lay_out()

        self.panes.landmarks = lambda: self._on_the_mat() or table.landmarks()
        self.panes.clicked.connect(table.on_click)
        self.panes.clicked.connect(prefer_view.on_click)
        prefer_view.reframed.connect(self.panes.frame, Qt.ConnectionType.QueuedConnection)
        desk.framed.connect(self.panes.show_frame)
        desk.rebuilt.connect(self._on_rebuilt)
        library.opened.connect(self._on_project)
        runs.reviewing.taken_over.connect(self._take_over)
        offer_fixtures(desk, library, self._locate)
        for source in (
            desk,
            library,
            self.teaching,
            self.solving,
            preferring,
            tidying,
            runs.reviewing,
            runs.trialling,
            self.setup.flow,
        ):
            source.changed.connect(self._refresh)
        self._closed, self._chosen = False, self.workspaces[0]
        self._restore()
        last = Path(str(self._settings.value("project", "")), "project.json")
        known = project or (last.parent if last.is_absolute() and last.is_file() else None)
        library.open((lambda: known) if known else own_starter)
        desk.new_object("mug")

    def closeEvent(self, event: QCloseEvent) -> None:
        if "unsaved" in self.desk.notices.shown and "closing" not in self.desk.notices.shown:
            text = "A take is not saved. Close again to lose it."
            self.desk.notices.set("closing", Notice(text, "warn"))
            event.ignore()
            return
        if not self._closed:
            self._closed = True
            self.desk.stop()
            self._remember()
            self.teaching.close()
            self.setup.joystick.close()
            self.keyboard.close()
            self.runs.close()
            self.desk.close()  # A run that this ends is saved, so the project must still be open.
            self.library.close()
            self.preferring.story.close()
            self.panes.shut()
        event.accept()

    def focusNextPrevChild(self, next: bool) -> bool:
        return self.focus.tab(partial(super().focusNextPrevChild, next))

    def _lay_out(self) -> None:
        self.addToolBar(self.top)
        self.setStatusBar(StatusBar(self.desk))
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.NoContextMenu)
        self.rail = configured(QToolBar(), objectName="rail", movable=False, iconSize=QSize(24, 24))
        self.rail.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextUnderIcon)
        self.addToolBar(Qt.ToolBarArea.LeftToolBarArea, self.rail)
        group = QActionGroup(self)
        for number, workspace in enumerate(self.workspaces, start=1):
            action = self.commands.add(
                "View",
                f"{workspace.name} workspace",
                partial(self._use, workspace),
                f"Ctrl+{number}",
                workspace.icon,
                partial(self._cannot_use, workspace),
                toggle=True,
            )
            action.setIconText(workspace.name)
            add_tool(self.rail, group.addAction(action))
            self._timelines.addWidget(workspace.timeline)
        self._timelines.addWidget(self.supervision)
        supervise = self.commands.add(
            "View", "Supervision", self._supervise, "F12", "pulse", toggle=True
        )
        self.supervision.wanted.connect(
            lambda: None if supervise.isChecked() else supervise.trigger()
        )
        views = QSplitter(Qt.Orientation.Horizontal, childrenCollapsible=False)
        for view in filter(None, (self.panes, *(each.canvas for each in self.workspaces))):
            views.addWidget(view)
        views.setSizes([1000] * views.count())
        centre = column(menus.table_bar(self.commands), views, spacing=0)
        centre.setStretch(1, 1)
        self.setCentralWidget(panel(centre))
        self.setCorner(Qt.Corner.BottomRightCorner, Qt.DockWidgetArea.RightDockWidgetArea)
        side = self._dock("Inspector", self.inspector, Qt.DockWidgetArea.RightDockWidgetArea)
        bottom = self._dock("Timeline", self._timelines, Qt.DockWidgetArea.BottomDockWidgetArea)
        self.setContentsMargins(2, 0, 2, 2)  # the frame, which a live arm colours
        self.resize(1366, 768)
        self.resizeDocks([side], [320], Qt.Orientation.Horizontal)
        self.resizeDocks([bottom], [176], Qt.Orientation.Vertical)

    def _dock(self, title: str, content: QWidget, area: Qt.DockWidgetArea) -> QDockWidget:
        dock = configured(QDockWidget(title, self), objectName=title)
        dock.setFeatures(QDockWidget.DockWidgetFeature.DockWidgetMovable)
        grip = configured(panel(column()), toolTip="Drag to dock this elsewhere")
        grip.setCursor(Qt.CursorShape.SizeAllCursor)
        grip.setContentsMargins(0, 3, 0, 3)
        dock.setTitleBarWidget(grip)
        dock.setWidget(content)
        self.addDockWidget(area, dock)
        return dock

    def _cannot_use(self, workspace: Workspace) -> str:
        if workspace.name in ("Teach", "Solve") and not self.desk.studio.cell.fixtures:
            return "This table has no rack or shelf. Add one in Setup."
        return "" if workspace.name == "Teach" else self.desk.locked

    def _use(self, chosen: Workspace, _: bool) -> None:
        said = self.desk.notices.shown.get("latest")
        if chosen is not self._chosen and said and said.tone != "bad":
            self.desk.notices.say("")  # It was about another workspace's job.
        self._switching = True  # Each workspace announces its change, and one refresh will do.
        try:
            for workspace in self.workspaces:
                workspace.activate(workspace is chosen)
        finally:
            self._switching = False
        self._chosen, on_mat = chosen, chosen.name in ("Prefer", "Tidy")
        self.panes.frame(self.desk.studio.cell.mat if on_mat else None)
        self.stage.mute(*["cloud/"] * on_mat)
        self.desk.use_overhead(on_mat)
        fresh = {"Prefer": self.preferring.new_scene, "Tidy": self.desk.new_mess}
        self.desk.restock = fresh.get(chosen.name, lambda: self.desk.new_object(self.desk.kind))  # type: ignore[assignment]
        self.commands["Supervision"].setChecked(False)
        self._supervise(False)
        self.inspector.use(chosen)
        self._refresh()
        self.focus.rest()

    def _supervise(self, on: bool) -> None:
        self._timelines.setCurrentWidget(self.supervision if on else self._chosen.timeline)

    def _take_over(self, skill: Skill, take: Take) -> None:
        self.library.choose(skill.id)
        self.teaching.adopt(skill, take)
        self.commands["Teach workspace"].trigger()
        self.desk.notices.say("Go on from here by teleop, and keep the take.", "info")

    def _locate(self, fixture: FixtureRecord) -> None:
        self.commands["Setup workspace"].trigger()
        self.setup.tabs.setCurrentWidget(self.setup.fixtures.page)
        self.setup.fixtures.adopt(fixture)

    def _on_crash(self, error: Exception) -> None:
        report_unexpected(self.desk, error)

    def _on_the_mat(self) -> list[Array]:
        """The top of each object, in the workspaces that look from overhead."""
        tables = {"Tidy": self.tidying.draft.table, "Prefer": self.preferring.table}
        table, mat = tables.get(self._chosen.name), self.desk.studio.cell.mat
        return [mat.to_world(p.rect.centre, p.top) for p in table.pieces] if table else []

    def _park(self) -> None:
        next((each for each in (self.tidying, self.preferring) if each.active), self.desk).park()

    def _on_rebuilt(self) -> None:
        name = "Tidy" if self._cannot_use(self._chosen) else self._chosen.name
        self.commands.refresh()
        self.commands[f"{name} workspace"].trigger()

    def _refresh(self) -> None:
        if self._switching:
            return
        tidying, preferring = self.tidying, self.preferring  # A file has no table to draw.
        self.panes.setHidden(
            bool(tidying.active and tidying.source) or (preferring.active and preferring.offline)
        )
        self.inspector.refresh()
        self.commands.refresh()

    def _on_project(self, root: Path) -> None:
        self._settings.setValue("project", str(root))
        self._settings.sync()
        self.top.project.setText(root.name)

    def _restore(self) -> None:
        for key, restore in (("geometry", self.restoreGeometry), ("docks", self.restoreState)):
            if isinstance(saved := self._settings.value(key), QByteArray):
                restore(saved)
        self.library.chosen = str(self._settings.value("skill", ""))
        layout = str(self._settings.value("panes"))
        self.commands[layout if layout in menus.LAYOUTS else "One pane"].trigger()
        first = next(each for each in self.workspaces[1:] if not self._cannot_use(each))
        self.commands[f"{first.name} workspace"].trigger()

    def _remember(self) -> None:
        values = {
            "geometry": self.saveGeometry(),
            "docks": self.saveState(),
            "theme": self.theme.name,
            "skill": self.library.chosen,
            "panes": next(name for name in menus.LAYOUTS if self.commands[name].isChecked()),
        }
        for key, value in values.items():
            self._settings.setValue(key, value)
        self._settings.sync()
