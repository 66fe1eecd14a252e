"""File dialogs. None is modal, so that Stop stays within reach."""

from collections.abc import Callable, Mapping
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFileDialog, QWidget


def _dialog(parent: QWidget, title: str, files: str, use: Callable[[Path], object]) -> QFileDialog:
    dialog = QFileDialog(parent, title, filter=files)
    dialog.setOption(QFileDialog.Option.DontUseNativeDialog)
    dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    dialog.fileSelected.connect(lambda name: use(Path(name)))
    return dialog


def ask_path(parent: QWidget, title: str, files: str, use: Callable[[Path], object]) -> None:
    """For a file that matches `files`, or else a folder."""
    dialog = _dialog(parent, title, files, use)
    dialog.setFileMode(
        QFileDialog.FileMode.ExistingFile if files else QFileDialog.FileMode.Directory
    )
    dialog.show()


def ask_target(
    parent: QWidget, title: str, stem: str, kinds: Mapping[str, str], use: Callable[[Path], object]
) -> None:
    """For a file to write. `kinds` gives each suffix's filter."""
    dialog, suffixes = (
        _dialog(parent, title, ";;".join(kinds.values()), use),
        {v: k for k, v in kinds.items()},
    )
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setDefaultSuffix(next(iter(kinds)))
    dialog.filterSelected.connect(lambda chosen: dialog.setDefaultSuffix(suffixes[chosen]))
    dialog.selectFile(stem)
    dialog.show()
