"""Every action has a menu entry, an icon that follows the theme, and a reason when disabled."""

from collections.abc import Callable

from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMainWindow, QMenu

from studio.ui.theme import Theme


class Actions:
    """The window's actions, by name."""

    def __init__(self, window: QMainWindow, theme: Theme) -> None:
        self._window, self._theme = window, theme
        self._actions: dict[str, QAction] = {}
        self._icons: dict[QAction, str] = {}
        self._hindrances: dict[QAction, Callable[[], str]] = {}
        self.menus: dict[str, QMenu] = {
            name: window.menuBar().addMenu(f"&{name}")
            for name in (
                "File",
                "Edit",
                "View",
                "Simulation",
                "Arm",
                "Teach",
                "Pose search",
                "Prefer",
                "Tidy",
                "Runs",
                "Help",
            )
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
        hindrance: Callable[[], str] | None = None,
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

    def refresh(self) -> None:
        for action, hindrance in self._hindrances.items():
            reason, key = hindrance(), action.shortcut().toString()
            action.setEnabled(not reason)
            action.setToolTip(reason or action.text() + (f" ({key})" if key else ""))

    def _paint(self) -> None:
        for action, icon in self._icons.items():
            action.setIcon(self._theme.icon(icon))
