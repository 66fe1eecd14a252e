"""The command palette and the shortcut sheet. Both list what the menus have."""

from collections.abc import Iterator

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeyEvent
from PySide6.QtWidgets import (
    QDialog,
    QHeaderView,
    QLineEdit,
    QMenu,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from studio.ui.actions import Actions
from studio.ui.keyboard import key_legend
from studio.ui.pointer import HOW
from studio.ui.widgets import column, configured, label

_TABBING = "Tab goes through the controls, and Enter presses one."


def _entries(menu: QMenu, path: str) -> Iterator[tuple[str, str, QAction]]:
    """Each action's name under its menus, and its key."""
    for action in menu.actions():
        text, _, key = action.text().partition("\t")
        if isinstance(inner := action.menu(), QMenu):
            yield from _entries(inner, f"{path} › {text}")
        elif text:
            yield f"{path} › {text}", key or action.shortcut().toString(), action


class Palette(QDialog):
    """Type a few words, and press Enter. With `keys_only`, it is the shortcut sheet."""

    def __init__(self, window: QWidget, actions: Actions, keys_only: bool = False) -> None:
        super().__init__(window)
        self.setWindowTitle("Keyboard shortcuts" if keys_only else "Commands")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._window = window
        self.search = configured(
            QLineEdit(), placeholderText="Type to filter", accessibleName="Filter"
        )
        self.list = configured(
            QTreeWidget(),
            columnCount=2,
            headerHidden=True,
            rootIsDecorated=False,
            accessibleName="Commands",
        )
        self.list.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.list.header().setStretchLastSection(False)
        self.list.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self._why = label(role="muted", wrap=True)
        self._rows = [
            (QTreeWidgetItem(self.list, [name, key]), action)
            for title, menu in actions.menus.items()
            for name, key, action in _entries(menu, title)
            if key or not keys_only
        ]
        for item, action in self._rows:
            if not action.isEnabled():
                item.setForeground(0, self.palette().placeholderText())
        layout = column(self.search, self.list, self._why)
        if keys_only:
            layout.addWidget(label("TELEOP, IN TEACH AND SETUP", "heading"))
            layout.addLayout(key_legend())
            layout.addWidget(label("WITHOUT A MOUSE", "heading"))
            layout.addWidget(label(f"{_TABBING} In a view: {HOW} + and − zoom.", "muted", True))
        layout.setContentsMargins(10, 10, 10, 10)
        self.setLayout(layout)
        self.resize(540, 560 if keys_only else 400)
        self.search.textChanged.connect(self._filter)
        self.list.currentItemChanged.connect(self._explain)
        self.list.itemDoubleClicked.connect(self._run)
        self._filter("")

    @property
    def _chosen(self) -> QAction | None:
        current = self.list.currentItem()
        return next((a for item, a in self._rows if item is current and not item.isHidden()), None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down):
            self.list.keyPressEvent(event)
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._run()
        else:
            super().keyPressEvent(event)

    def _filter(self, text: str) -> None:
        for item, _ in self._rows:
            item.setHidden(
                any(word not in item.text(0).casefold() for word in text.casefold().split())
            )
        shown = [
            (not action.isEnabled(), item) for item, action in self._rows if not item.isHidden()
        ]
        if shown:
            self.list.setCurrentItem(min(shown, key=lambda pair: pair[0])[1])
        self._explain()

    def _explain(self) -> None:
        action = self._chosen
        self._why.setText(
            "Nothing matches." if action is None else action.toolTip() * (not action.isEnabled())
        )

    def _run(self) -> None:
        if (action := self._chosen) and action.isEnabled():
            self.close()
            self._window.activateWindow()
            action.trigger()


def add_palette(window: QWidget, actions: Actions) -> None:
    actions.add("Help", "Commands…", lambda: Palette(window, actions).show(), "Ctrl+K Ctrl+Shift+P")
    actions.add(
        "Help", "Keyboard shortcuts", lambda: Palette(window, actions, True).show(), "Ctrl+/"
    )
