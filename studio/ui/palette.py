"""The command palette: everything that the menus have."""

from PySide6.QtCore import Qt
from PySide6.QtGui import QAction, QKeyEvent
from PySide6.QtWidgets import (
    QDialog,
    QHeaderView,
    QLineEdit,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from studio.ui.actions import Actions
from studio.ui.shortcuts import Shortcuts
from studio.ui.widgets import column, configured, label


class Palette(QDialog):
    """Type a few words, and press Enter."""

    def __init__(self, window: QWidget, actions: Actions) -> None:
        super().__init__(window)
        self.setWindowTitle("Commands")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._window = window
        self.search = configured(
            QLineEdit(),
            placeholderText="Type a few words, and press Enter",
            accessibleName="Filter",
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
            (QTreeWidgetItem(self.list, [" › ".join(path) + "  ✓" * each.isChecked(), key]), each)
            for path, key, each in actions.listed()
        ]
        for item, action in self._rows:
            if not action.isEnabled():
                item.setForeground(0, self.palette().placeholderText())
            item.setForeground(1, self.palette().placeholderText())
        layout = column(self.search, self.list, self._why)
        layout.setContentsMargins(10, 10, 10, 10)
        self.setLayout(layout)
        self.resize(560, 440)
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
    actions.add("Help", "Keyboard shortcuts", lambda: Shortcuts(window, actions).show(), "Ctrl+/")
