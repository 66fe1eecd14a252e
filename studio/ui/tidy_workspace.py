"""Puts the Tidy workspace's panels and actions together."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from studio.knolling.wishes import ORDERS
from studio.ui.actions import Actions, Hindrance, unless
from studio.ui.board import Board
from studio.ui.desk import Desk
from studio.ui.dialogs import ask_path, ask_target
from studio.ui.inspector import Workspace
from studio.ui.layout_strip import LayoutStrip, SavedLayouts
from studio.ui.library import Library
from studio.ui.panes import Panes
from studio.ui.piece_list import PieceList
from studio.ui.theme import Theme
from studio.ui.tidy_controls import Source, Style
from studio.ui.tidy_view import TidyView
from studio.ui.tidying import STEPS, Tidying
from studio.ui.widgets import action_button, column, label, panel, row

_OPENS = "Photos and size files (*.png *.jpg *.jpeg *.webp *.bmp *.tif *.tiff *.csv *.tsv *.txt)"
_EXPORTS = {
    "png": "Picture (*.png)",
    "svg": "Drawing at true size (*.svg)",
    "csv": "Spreadsheet (*.csv)",
}


def _add_actions(
    window: QWidget,
    desk: Desk,
    library: Library,
    tidying: Tidying,
    actions: Actions,
    pieces: PieceList,
    saved: SavedLayouts,
) -> None:
    draft = tidying.draft

    idle = actions.needs("Tidy", unless(lambda: not tidying.running, "The arm is tidying."))

    def needs(holds: Callable[[], object], otherwise: str) -> Hindrance:
        return actions.needs("Tidy", idle, unless(holds, otherwise))

    def save() -> None:
        count = len(tidying.preview.layout.targets) if tidying.preview.layout else 0
        if record := tidying.record(f"{ORDERS[draft.wishes.order][0]}, {count} objects"):
            library.add("layout", record)

    def export_to(path: Path) -> None:
        from studio.project.drawings import export_layout

        if record := tidying.record(path.stem):
            desk.jobs.start(
                f"export {path}", "", lambda _: export_layout(record, path),
                lambda _: desk.notices.say(f"The layout was exported to {path}.", "good"),
            )  # fmt: skip

    tidying.export = lambda: ask_target(window, "Export the layout", "layout", _EXPORTS, export_to)
    selected = needs(lambda: draft.piece, "Select an object first.")
    placed = needs(
        lambda: draft.target_of(draft.selection) or draft.selection in draft.wishes.pinned,
        "Select an object in the layout first.",
    )
    laid_out = needs(lambda: tidying.preview.layout, "There is no layout yet.")
    chosen = needs(lambda: saved.selected, "Select a saved layout first.")
    add, menu = partial(actions.add, "Tidy"), actions.menus["Tidy"]
    add(
        "Tidy the table",
        tidying.run,
        "F8",
        "play",
        needs(lambda: tidying.next().act == tidying.run, "Choose a layout first."),
    )
    add(
        "Open a photo or a size file…",
        lambda: ask_path(window, "Open a photo or a size file", _OPENS, tidying.open),
        "Ctrl+I",
        "image-outline",
        idle,
    )
    add(
        "Back to the camera",
        tidying.look,
        hindrance=needs(lambda: tidying.source and not desk.hindrance, "The camera is in use."),
    )
    menu.addSeparator()
    add("Turn the object", draft.turn, "Shift+T", hindrance=placed)
    add("Pin or unpin the object", draft.toggle_pin, "Shift+P", hindrance=placed)
    add("Exclude or include the object", draft.toggle_excluded, "Shift+X", hindrance=selected)
    add("Earlier in the order", partial(pieces.shift, -1), "Alt+Up", hindrance=selected)
    add("Later in the order", partial(pieces.shift, 1), "Alt+Down", hindrance=selected)
    add("Remove the detection", draft.remove, "Del", hindrance=selected)
    add("Clear pins, turns, exclusions and region", draft.release_all, hindrance=idle)
    menu.addSeparator()
    add(
        "Save the layout",
        save,
        "Ctrl+S",
        "content-save-outline",
        needs(
            lambda: tidying.preview.layout and library.project, "There is no layout, or no project."
        ),
    )
    add("Export the layout…", tidying.export, "Ctrl+E", "export", laid_out)
    use = add(
        "Use the saved layout",
        lambda: tidying.restore(saved.selected.record) if saved.selected else None,
        hindrance=chosen,
    )
    delete = add(
        "Delete the saved layout",
        lambda: library.delete(saved.selected) if saved.selected else None,
        hindrance=chosen,
    )
    saved.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
    saved.addActions([use, delete])
    saved.itemActivated.connect(use.trigger)
    saved.itemSelectionChanged.connect(actions.refresh)
    draft.selected.connect(actions.refresh)


def tidy_workspace(
    window: QWidget,
    desk: Desk,
    library: Library,
    tidying: Tidying,
    view: TidyView,
    panes: Panes,
    actions: Actions,
    theme: Theme,
) -> Workspace:
    board, strip = Board(tidying, theme), LayoutStrip(tidying, theme)
    pieces, saved = PieceList(tidying), SavedLayouts(library)
    _add_actions(window, desk, library, tidying, actions, pieces, saved)
    strip.picked.connect(lambda: board.tabs.setCurrentIndex(1))

    def activate(active: bool) -> None:
        tidying.activate(active)
        if active:
            panes.use_tool(view)

    def buttons(**names: str) -> list[QWidget]:
        return [action_button(actions[name], text, False) for text, name in names.items()]

    edits = buttons(
        Turn="Turn the object",
        Pin="Pin or unpin the object",
        Exclude="Exclude or include the object",
        Remove="Remove the detection",
    )
    details = column(Style(tidying), pieces, row(*edits, spacing=4))
    details.setStretch(1, 1)
    files = buttons(Save="Save the layout", Use="Use the saved layout", Export="Export the layout…")
    shelf = column(label("SAVED LAYOUTS", "heading"), saved, row(*files), spacing=4)
    shelf.setStretch(1, 1)
    timeline = row(strip, shelf, spacing=16)
    timeline.setStretch(0, 3)
    timeline.setStretch(1, 1)
    return Workspace(
        "Tidy", "view-dashboard-outline", STEPS, tidying.next, activate, panel(details),
        panel(timeline, 12), Source(desk, tidying, actions), board,
    )  # fmt: skip
