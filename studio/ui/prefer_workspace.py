"""Puts the Prefer workspace's panels and actions together."""

from collections.abc import Callable
from functools import partial

from PySide6.QtWidgets import QWidget

from studio.core.preference import SCENES
from studio.ui.actions import Actions, Hindrance, unless
from studio.ui.desk import Desk
from studio.ui.dialogs import ask_path
from studio.ui.endpoint_dialog import EndpointDialog
from studio.ui.fates import Fates
from studio.ui.filmstrip import Filmstrip, Odds
from studio.ui.inspector import Workspace
from studio.ui.library import Library
from studio.ui.prefer_canvas import PreferCanvas
from studio.ui.prefer_controls import MoveEditor, ThingList, Verdict
from studio.ui.prefer_steps import STEPS
from studio.ui.preferring import Preferring
from studio.ui.theme import Theme
from studio.ui.widgets import action_button, column, combo, panel, row


class Sources(QWidget):
    """Where the pictures come from, and which reasoner reads them."""

    def __init__(
        self, desk: Desk, library: Library, preferring: Preferring, actions: Actions
    ) -> None:
        super().__init__()
        self._desk, self._library, self._preferring, self._actions = (
            desk,
            library,
            preferring,
            actions,
        )
        self.source, self.reasoner = combo("Scene or sequence"), combo("Reasoner")
        self.reasoner.addItems(["Built-in reasoner", "Language model…"])
        self.setLayout(row(self.source, self.reasoner))
        self._acts: list[Callable[[], object]] = []
        self._listed: object = None
        self.source.activated.connect(lambda index: self._choose(self._acts[index]))
        names = "Use the built-in reasoner", "Use a language model…"
        self.reasoner.activated.connect(lambda index: self._choose(actions[names[index]].trigger))
        for signal in (preferring.changed, library.changed, desk.changed):
            signal.connect(self._refresh)

    def _choose(self, act: Callable[[], object]) -> None:
        act()
        self._refresh()

    def _refresh(self) -> None:
        preferring, story, saved = (
            self._preferring,
            self._preferring.story,
            self._library.shelf.sequences,
        )
        if self.source.view().isVisible() or self.reasoner.view().isVisible():
            return  # The operator is choosing.
        if saved is not self._listed:
            self._listed = saved
            self.source.clear()
            self.source.addItems(
                [*(f"{name.capitalize()} scene" for name in SCENES), "Open a folder…"]
            )
            self.source.addItems(
                [f"{s.record.name}, {s.record.created.astimezone():%d %b %H:%M}" for s in saved]
            )
            self._acts = [partial(preferring.new_scene, name) for name in SCENES]
            self._acts += [
                self._actions["Open a folder of pictures…"].trigger,
                *(partial(preferring.open_saved, s) for s in saved),
            ]
        ids = [stored.folder.name for stored in saved]
        opened = len(SCENES) + (1 + ids.index(story.id) if story.id in ids else 0)
        self.source.setCurrentIndex(
            opened if preferring.offline else SCENES.index(preferring.scene)
        )
        self.source.setEnabled(not self._desk.hindrance)
        self.reasoner.setItemText(1, story.endpoint.model if story.endpoint else "Language model…")
        self.reasoner.setCurrentIndex(story.endpoint is not None)


def _add_actions(
    window: QWidget, desk: Desk, library: Library, preferring: Preferring, actions: Actions
) -> None:
    story, moves = preferring.story, preferring.moves

    here, idle = actions.needs("Prefer"), actions.needs("Prefer", lambda: desk.hindrance)

    def needs(holds: Callable[[], object], otherwise: str) -> Hindrance:
        return actions.needs("Prefer", idle, unless(holds, otherwise))

    def delete_sequence() -> None:
        library.delete(
            next(each for each in library.shelf.sequences if each.folder.name == story.id)
        )
        preferring.back_to_camera()

    def forget_name() -> None:
        library.delete(
            next(s for s in library.shelf.preferences if s.record.preference == story.preference)
        )

    add, menu = partial(actions.add, "Prefer"), actions.menus["Prefer"]
    for name in SCENES:
        add(f"{name.capitalize()} scene", partial(preferring.new_scene, name), hindrance=idle)
    add(
        "Open a folder of pictures…",
        lambda: ask_path(window, "Open a folder of pictures", "", preferring.open_folder),
        hindrance=idle,
    )
    add(
        "Delete this sequence",
        delete_sequence,
        hindrance=needs(
            lambda: any(s.folder.name == story.id for s in library.shelf.sequences),
            "It has no move yet.",
        ),
    )
    menu.addSeparator()
    add("Capture", preferring.capture, "Shift+C", "camera-plus-outline", idle)
    add(
        "Move objects by hand",
        lambda on: setattr(moves, "by_hand", on),
        "Shift+H",
        hindrance=idle,
        toggle=True,
    )
    add(
        "Take the last move off the queue",
        moves.unqueue,
        "Backspace",
        hindrance=actions.needs("Prefer", unless(lambda: moves.queue, "No move is waiting.")),
    )
    add(
        "Finish for me",
        preferring.finish,
        "F7",
        "play",
        needs(
            lambda: preferring.next().act == preferring.finish,
            "There is no preference to follow yet.",
        ),
    )
    add(
        "Forget this preference's name",
        forget_name,
        hindrance=needs(
            lambda: any(s.record.preference == story.preference for s in library.shelf.preferences),
            "It has no name.",
        ),
    )
    menu.addSeparator()
    add("Use the built-in reasoner", partial(story.use, None), hindrance=here)
    add(
        "Use a language model…",
        lambda: EndpointDialog(window, desk, story).show(),
        hindrance=here,
    )


def prefer_workspace(
    window: QWidget,
    desk: Desk,
    library: Library,
    preferring: Preferring,
    actions: Actions,
    theme: Theme,
) -> Workspace:
    story = preferring.story
    _add_actions(window, desk, library, preferring, actions)
    strip = Filmstrip(story, theme)
    buttons = {
        "Capture": "Capture",
        "By hand": "Move objects by hand",
        "Unqueue": "Take the last move off the queue",
    }
    details = column(
        Verdict(preferring, library, theme), ThingList(story), MoveEditor(story, strip),
        row(*(action_button(actions[name], text, False) for text, name in buttons.items())),
    )  # fmt: skip
    details.setStretch(1, 1)
    timeline = row(strip, Fates(desk, preferring, theme), Odds(story, theme), spacing=12)
    for index, share in enumerate((7, 11, 3)):
        timeline.setStretch(index, share)
    return Workspace(
        "Prefer", "gesture-tap", STEPS, preferring.next, preferring.activate, panel(details),
        panel(timeline, 8), Sources(desk, library, preferring, actions),
        PreferCanvas(preferring, theme),
    )  # fmt: skip
