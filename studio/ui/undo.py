"""Undoable edits."""

from collections.abc import Callable

from PySide6.QtGui import QUndoCommand


class Edit(QUndoCommand):
    """An edit given as two functions. Pushing it on the stack does it."""

    def __init__(self, text: str, do: Callable[[], object], revert: Callable[[], object]) -> None:
        super().__init__(text)
        self._do, self._revert = do, revert

    def redo(self) -> None:
        self._do()

    def undo(self) -> None:
        self._revert()
