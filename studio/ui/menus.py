"""The actions that belong to no one workspace."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtGui import QActionGroup
from PySide6.QtWidgets import QMessageBox, QToolBar, QWidget

from studio.app.job import Job
from studio.app.sight import Sight
from studio.core.scene import Scene
from studio.core.workcell import workcell_robots
from studio.motion.robot import load_robot
from studio.project.starter import own_starter
from studio.ui.actions import Actions
from studio.ui.desk import Desk
from studio.ui.dialogs import ask_path
from studio.ui.feed import Feed
from studio.ui.jobs import TABLE
from studio.ui.library import Library
from studio.ui.panes import Panes
from studio.ui.rig import use_arm
from studio.ui.theme import Theme
from studio.ui.widgets import add_tool

LAYOUTS = {
    "One pane": (("perspective",), "square-outline"),
    "Two panes: camera": (("perspective", "camera"), "view-split-vertical"),
    "Two panes: top": (("perspective", "top"), ""),
    "Two panes: side": (("perspective", "side"), ""),
    "Four panes": (("perspective", "camera", "top", "side"), "view-quilt-outline"),
}
_HELP = (
    "Drag to orbit, right-drag to pan, and scroll to zoom. Click an object to choose it.\n\n"
    "Teach: drive the arm with the keys or the arrows on its hand, grasp the object with Space, "
    "let go of it on the fixture, and press Enter."
    "\n\nSolve: press Solve, check the ghosts, and press Execute."
    "\n\nPrefer: click an object and then a place, a few times, and press Finish for me."
    "\n\nTidy: check the detections, choose and adjust a layout, and press Tidy."
    "\n\nRuns: select a demo or a run, and press Play. Export a dataset is under the list."
    "\n\nThe blue button is always the next step. Ctrl+K finds any command."
    "\n\nEsc holds the arm at any time. It is not safety-rated, and does not replace a "
    "hardware emergency stop.\n\n"
    "Tabletop Studio is free software under the GNU AGPL, version 3."
)


def arm_names() -> dict[str, str]:
    """By their workcells' names."""
    return {name: load_robot(robot).name for name, robot in workcell_robots().items()}


def _when_free(desk: Desk, act: Callable[[Path], object]) -> Callable[[Path], object]:
    """A dialog can stay open while a take or a job begins."""
    return lambda path: desk.notices.say(desk.hindrance, "warn") if desk.hindrance else act(path)


def add_project_actions(window: QWidget, actions: Actions, desk: Desk, library: Library) -> None:
    def busy() -> str:
        return desk.hindrance

    def open_project() -> None:
        use = _when_free(desk, lambda path: library.open(lambda: path))
        ask_path(window, "Open a project, or an empty folder for a new one", "", use)

    def show_help() -> None:
        box = QMessageBox(QMessageBox.Icon.NoIcon, "Tabletop Studio", _HELP, parent=window)
        box.setModal(False)
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        box.show()

    add, undo = actions.add, desk.undo
    add("File", "Open or create a project…", open_project, "Ctrl+O", "folder-open-outline", busy)
    add("File", "Open the starter project", lambda: library.open(own_starter), hindrance=busy)
    add("File", "Quit", window.close, "Ctrl+Q")
    back = add(
        "Edit",
        "Undo",
        undo.undo,
        "Ctrl+Z",
        "undo",
        lambda: busy() or ("" if undo.canUndo() else "Nothing to undo."),
    )
    forth = add(
        "Edit",
        "Redo",
        undo.redo,
        "Ctrl+Shift+Z Ctrl+Y",
        "redo",
        lambda: busy() or ("" if undo.canRedo() else "Nothing to redo."),
    )
    undo.undoTextChanged.connect(lambda text: back.setText(f"Undo {text}".strip()))
    undo.redoTextChanged.connect(lambda text: forth.setText(f"Redo {text}".strip()))
    undo.indexChanged.connect(actions.refresh)
    actions.menus["Edit"].addSeparator()
    add("Help", "How it works", show_help, "F1")


def add_table_actions(
    window: QWidget, actions: Actions, desk: Desk, park: Callable[[], object]
) -> None:
    def busy() -> str:
        return desk.hindrance

    def real() -> str:
        return busy() or (
            "" if desk.studio.simulated else "The arm is real: set its table by hand."
        )

    def cannot_look_round() -> str:
        cell = desk.studio.cell
        able = cell.looks and any(camera.on_wrist for camera in cell.cameras)
        return (
            busy() or desk.immobile or ("" if able else "Save looks for a wrist camera in Setup.")
        )

    def look_round() -> None:
        studio = desk.studio
        desk.jobs.start(
            TABLE,
            "Looking round",
            lambda job: studio.observe(job, around=True),
            desk.show_scene,
            failed=desk.report_failure,
        )

    def use_stereo(on: bool) -> None:
        studio, seed = desk.studio, int(desk.rng.integers(2**32)) if on else None

        def work(job: Job) -> Scene:
            studio.sight.call(job, Sight.use_stereo, seed)
            return studio.observe(job)

        desk.jobs.start(TABLE, "Looking", work, desk.show_scene)

    def open_mesh() -> None:
        ask_path(
            window,
            "Put a mesh on the table",
            "Meshes (*.obj *.stl *.ply *.glb)",
            _when_free(desk, desk.open_mesh),
        )

    add, simulation = actions.add, actions.menus["Simulation"]
    add(simulation, "New objects", lambda: desk.restock(), "N", "dice-5-outline", real)
    stereo = add(simulation, "Stereo depth noise", use_stereo, hindrance=real, toggle=True)
    desk.rebuilt.connect(lambda: stereo.setChecked(False))
    instead, beside = simulation.addMenu("Replace with a"), simulation.addMenu("Add a")
    for kind in ("mug", "bowl", "bottle"):
        add(instead, kind.capitalize(), partial(desk.new_object, kind), hindrance=real)
        add(
            beside,
            f"{kind.capitalize()}, beside the others",
            partial(desk.new_object, kind, True),
            hindrance=real,
        )
    boxes = simulation.addMenu("Replace with boxes")
    for count in (4, 10, 20):
        add(boxes, f"{count} boxes", partial(desk.new_mess, count), hindrance=real)
    add(boxes, "10 boxes, touching", partial(desk.new_mess, 10, True), hindrance=real)
    add(simulation, "Open mesh…", open_mesh, "Ctrl+M", "cube-outline", real)
    add(simulation, "Put back", desk.put_back, "B", "restore", real)
    simulation.addSeparator()

    def cannot_use(cell: str) -> str:
        return (
            "It is in use." if desk.studio.cell.name == cell and desk.studio.simulated else busy()
        )

    for cell, name in arm_names().items():
        use, hindrance = partial(use_arm, desk, cell), partial(cannot_use, cell)
        add(simulation, f"Use the {name}", use, hindrance=hindrance)
    add("Arm", "Stop\tEsc", desk.stop, icon="stop-circle-outline")
    add(
        "Arm",
        "Resume",
        desk.resume,
        "Ctrl+R",
        hindrance=lambda: "" if desk.stopped else "The arm is not stopped.",
    )
    add(
        "Arm",
        "Park",
        park,
        "Ctrl+H",
        "home-outline",
        lambda: busy() or desk.immobile,
    )
    add("Arm", "Look", desk.look, "C", "camera-outline", busy)
    add("Arm", "Look round with the wrist camera", look_round, hindrance=cannot_look_round)
    add("Arm", "Restart the cameras", lambda: desk.restart(cameras=True), hindrance=busy)


def add_view_actions(actions: Actions, desk: Desk, panes: Panes, feed: Feed, theme: Theme) -> None:
    def arrange(views: tuple[str, ...], _: bool) -> None:
        panes.arrange(views)
        (feed.watchers.add if "camera" in views else feed.watchers.discard)("pane")

    def close_in() -> None:
        if desk.target and desk.current:
            panes.look_at(desk.target.points.mean(axis=0))
        elif desk.report:
            panes.look_at(desk.report.status.hand.position)

    add, view = actions.add, actions.menus["View"]
    layouts, cameras = QActionGroup(view), QActionGroup(view)
    for text, (views, icon) in LAYOUTS.items():
        key = f"Alt+{len(views)}" if icon else ""
        layouts.addAction(add(view, text, partial(arrange, views), key, icon, toggle=True))
    camera_menu = view.addMenu("Camera")

    def list_cameras() -> None:
        camera_menu.clear()
        for index, camera in enumerate(desk.studio.cell.cameras):
            action = cameras.addAction(camera_menu.addAction(camera.name.capitalize()))
            action.setCheckable(True)
            action.setChecked(index == feed.camera)
            action.triggered.connect(lambda _, index=index: feed.use(index))

    camera_menu.aboutToShow.connect(list_cameras)
    view.addSeparator()
    add(view, "Close in on the object or the hand", close_in, "Z", "magnify-plus-outline")
    add(view, "Reset the view", lambda: panes.look_at(None), "X", "fit-to-screen-outline")
    light = add(view, "Light theme", lambda on: theme.use("light" if on else "dark"), toggle=True)
    light.setChecked(theme.name == "light")
    view.addSeparator()


def table_bar(actions: Actions) -> QToolBar:
    """The frequent actions, over the panes."""
    bar = QToolBar()
    groups = [
        ["New objects", "Open mesh…", "Put back"],
        ["Look", "Park"],
        ["Undo", "Redo"],
        ["Close in on the object or the hand", "Reset the view", "Supervision"],
        [text for text, (_, icon) in LAYOUTS.items() if icon],
    ]
    for number, names in enumerate(groups):
        if number:
            bar.addSeparator()
        for name in names:
            tool = add_tool(bar, actions[name])
            if number < 2:
                tool.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
    return bar
