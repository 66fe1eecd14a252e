"""Undoable edits."""

from collections.abc import Callable

from PySide6.QtGui import QUndoCommand

Act = Callable[[], object]


class Edit(QUndoCommand):
    """An edit given as functions. Pushing it on the stack runs `first`, which defaults to `do`."""

    def __init__(self, text: str, do: Act, revert: Act, first: Act | None = None) -> None:
        super().__init__(text)
        self._do, self._revert, self._next = do, revert, first or do

    def redo(self) -> None:
        act, self._next = self._next, self._do
        act()

    def undo(self) -> None:
        self._revert()
