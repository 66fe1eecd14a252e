"""File dialogs and forms. None is modal, so that Stop stays within reach."""

from collections.abc import Callable, Mapping
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFileDialog, QFormLayout, QSpinBox, QWidget

from studio.core.errors import InputError
from studio.ui.widgets import label


class FormDialog(QDialog):
    """`use` reads the fields. It stays open, and shows why, if that raises `InputError`."""

    def __init__(
        self, parent: QWidget, title: str, rows: Mapping[str, QWidget], use: Callable[[], object]
    ) -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(340)
        self._use, self.problem = use, label(wrap=True)
        buttons = QDialogButtonBox(
            QDialogButtonBox.StandardButton.Ok | QDialogButtonBox.StandardButton.Cancel
        )
        buttons.accepted.connect(self._submit)
        buttons.rejected.connect(self.reject)
        form = QFormLayout(self)
        for name, field in rows.items():
            form.addRow(name, field)
            field.setAccessibleName(name)
            if isinstance(field, QSpinBox):
                field.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
        form.addRow(self.problem)
        form.addRow(buttons)

    def _submit(self) -> None:
        try:
            self._use()
        except InputError as error:
            self.problem.setText(str(error))
        else:
            self.accept()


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
