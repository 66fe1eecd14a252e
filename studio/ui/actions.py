"""Every action has a menu entry, an icon that follows the theme, and a reason when disabled."""

from collections.abc import Callable, Iterator

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu

from studio.ui.theme import Theme

Hindrance = Callable[[], str]  # gives why something cannot be done now, or else ""
_MENUS = (
    "&File", "&Edit", "&View", "Si&mulation", "&Arm", "&Teach", "&Solve", "&Prefer", "T&idy",
    "&Runs", "&Help",
)  # fmt: skip


def unless(holds: Callable[[], object], otherwise: str) -> Hindrance:
    return lambda: "" if holds() else otherwise


def _entries(menu: QMenu, path: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], str, QAction]]:
    for action in menu.actions():
        text, _, key = action.text().partition("\t")
        if isinstance(inner := action.menu(), QMenu):
            yield from _entries(inner, (*path, text))
        elif text:
            yield (*path, text), key or action.shortcut().toString(), action


class Actions:
    """The window's actions, by name."""

    def __init__(self, window: QMainWindow, theme: Theme) -> None:
        self._window, self._theme = window, theme
        self._actions: dict[str, QAction] = {}
        self._icons: dict[QAction, str] = {}
        self._hindrances: dict[QAction, Hindrance] = {}
        self.menus: dict[str, QMenu] = {
            title.replace("&", ""): window.menuBar().addMenu(title) for title in _MENUS
        }
        theme.changed.connect(self._paint)

    def __getitem__(self, name: str) -> QAction:
        return self._actions[name]

    def add(
        self,
        menu: str | QMenu,
        text: str,
        act: Callable[..., object],
        key: str = "",
        icon: str = "",
        hindrance: Hindrance | None = None,
        toggle: bool = False,
    ) -> QAction:
        """A `toggle`'s `act` is given its new state. `hindrance` says why it cannot be used now."""
        action = self._actions[text] = QAction(
            text, self._window, checkable=toggle, autoRepeat=False
        )
        action.setShortcuts([QKeySequence(part) for part in key.split()])
        action.triggered.connect(lambda: act(action.isChecked()) if toggle else act())
        holder = self.menus[menu] if isinstance(menu, str) else menu
        holder.setToolTipsVisible(True)
        holder.addAction(action)
        if icon:
            self._icons[action] = icon
            action.setIcon(self._theme.icon(icon))
        self._hindrances[action] = hindrance or (lambda: "")
        return action

    def listed(self) -> Iterator[tuple[tuple[str, ...], str, QAction]]:
        """Each menu entry: its name after those of its menus, its key, and itself."""
        for title, menu in self.menus.items():
            yield from _entries(menu, (title,))

    def needs(self, workspace: str, *reasons: Hindrance) -> Hindrance:
        """For an action of one workspace: being elsewhere, or else the first reason that holds."""

        def hindrance() -> str:
            if not self[f"{workspace} workspace"].isChecked():
                return f"Go to the {workspace} workspace first."
            return next(filter(None, (reason() for reason in reasons)), "")

        return hindrance

    def refresh(self) -> None:
        for action, hindrance in self._hindrances.items():
            reason, key = hindrance(), action.shortcut().toString()
            action.setEnabled(not reason)
            action.setToolTip(reason or action.text() + (f" ({key})" if key else ""))

    def _paint(self) -> None:
        for action, icon in self._icons.items():
            action.setIcon(self._theme.icon(icon))
