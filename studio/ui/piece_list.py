"""The objects as a list, which the operator can reorder and give categories."""

from PySide6.QtCore import QModelIndex, Qt, QTimer
from PySide6.QtGui import QColor, QDropEvent
from PySide6.QtWidgets import (
    QAbstractItemView,
    QHeaderView,
    QSizePolicy,
    QTreeWidget,
    QTreeWidgetItem,
)

from studio.core.piece import Piece, hex_colour
from studio.knolling.moves import in_place
from studio.ui.tidying import Tidying
from studio.ui.widgets import when_empty

CATEGORY = 2
_Flag = Qt.ItemFlag


class PieceList(QTreeWidget):
    """In the chosen layout's order. Dragging a row makes that order the operator's own."""

    def __init__(self, tidying: Tidying) -> None:
        super().__init__()
        self._tidying, self._draft = tidying, tidying.draft
        self._rows: list[tuple[str, ...]] = []
        self.setHeaderLabels(["Object", "Size, mm", "Category", ""])
        self.setAccessibleName("Objects")
        self.setToolTip("Drag a row to set your own order. Double-click a category to change it.")
        when_empty(self, "The objects to tidy are listed here.")
        self.setRootIsDecorated(False)
        self.setUniformRowHeights(True)
        self.setMinimumHeight(80)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Ignored)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.setDragDropMode(QAbstractItemView.DragDropMode.InternalMove)
        self.setEditTriggers(QAbstractItemView.EditTrigger.NoEditTriggers)
        self.doubleClicked.connect(self._edit_category)
        self.itemChanged.connect(self._on_edit)
        self.itemSelectionChanged.connect(self._on_selection)
        tidying.changed.connect(self._fill)
        tidying.draft.selected.connect(self._fill)

    @property
    def names(self) -> list[str]:
        return [item.text(0) for item in self._items()]

    def shift(self, by: int) -> None:
        """Move the selected object up or down the order."""
        names = self.names
        index = names.index(self._draft.selection)
        names.insert(max(index + by, 0), names.pop(index))
        self._draft.reorder(names)

    def dropEvent(self, event: QDropEvent) -> None:
        super().dropEvent(event)
        names, self._rows = self.names, []
        QTimer.singleShot(0, self, lambda: self._draft.reorder(names))  # once Qt's drag is over

    def _items(self) -> list[QTreeWidgetItem]:
        return [item for row in range(self.topLevelItemCount()) if (item := self.topLevelItem(row))]

    def _edit_category(self, index: QModelIndex) -> None:
        self.edit(index.siblingAtColumn(CATEGORY))

    def _on_edit(self, item: QTreeWidgetItem) -> None:
        name, category = item.text(0), item.text(CATEGORY).strip()
        QTimer.singleShot(
            0, self, lambda: self._draft.describe(name, "change of category", category=category)
        )

    def _on_selection(self) -> None:
        self._draft.select(next((item.text(0) for item in self.selectedItems()), ""))

    def _state(self, piece: Piece) -> str:
        preview, wishes, step = self._tidying.preview, self._draft.wishes, self._tidying.step
        target = preview.layout.targets.get(piece.name) if preview.layout else None
        states = [
            (piece.name in wishes.excluded, "excluded"),
            (piece.name in preview.unholdable, "can't hold"),
            (bool(step and step.action.name == piece.name), "moving"),
            (bool(target and self._tidying.source == "" and in_place(piece, target)), "in place"),
            (bool(preview.forecast and piece.name in preview.forecast.left), "stuck"),
            (piece.name in wishes.pinned, "pinned"),
        ]
        return next((text for holds, text in states if holds), "")

    def _fill(self) -> None:
        table, layout = self._draft.table, self._tidying.preview.layout
        own = self._draft.wishes.order == "own"
        order = {
            name: rank for rank, name in enumerate(layout.targets if layout and not own else ())
        }
        pieces = sorted(table.pieces if table else (), key=lambda p: order.get(p.name, len(order)))
        rows = [
            (
                p.name,
                f"{1000 * p.rect.length:.0f} × {1000 * p.rect.width:.0f}",
                p.category,
                self._state(p),
                hex_colour(p),
            )
            for p in pieces
        ]
        self.blockSignals(True)
        if rows != self._rows:
            self._rows, scrolled = list(rows), self.verticalScrollBar().value()
            self.clear()
            for *texts, colour in rows:
                item = QTreeWidgetItem(self, texts)
                item.setData(0, Qt.ItemDataRole.DecorationRole, QColor(colour))
                item.setFlags(
                    _Flag.ItemIsEnabled
                    | _Flag.ItemIsSelectable
                    | _Flag.ItemIsEditable
                    | _Flag.ItemIsDragEnabled
                )
            self.verticalScrollBar().setValue(scrolled)
        self.clearSelection()
        for item in self._items():
            if item.text(0) == self._draft.selection:
                self.setCurrentItem(item)
        self.blockSignals(False)
