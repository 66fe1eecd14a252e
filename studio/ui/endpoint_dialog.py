"""Asks where the language model is. Pictures are sent only once the operator accepts this."""

from PySide6.QtCore import QSettings, Qt
from PySide6.QtWidgets import QDialog, QDialogButtonBox, QFormLayout, QLineEdit, QWidget

from studio.core.errors import InputError
from studio.core.paths import USER
from studio.ui.desk import Desk
from studio.ui.story import Story
from studio.ui.widgets import label
from studio.vpi.endpoint import OPENAI, Endpoint


class EndpointDialog(QDialog):
    """It remembers the address and the model. The key goes to the system keyring alone."""

    def __init__(self, parent: QWidget, desk: Desk, story: Story) -> None:
        super().__init__(parent)
        self._desk, self._story = desk, story
        self._settings = QSettings(
            str(USER.user_config_path / "language.ini"), QSettings.Format.IniFormat
        )
        self.setWindowTitle("Use a language model")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(460)
        self.url, self.model = (
            QLineEdit(str(self._settings.value(key, ""))) for key in ("url", "model")
        )
        self.url.setPlaceholderText(f"{OPENAI} or http://localhost:8000/v1")
        self.model.setPlaceholderText("One that takes images and structured outputs")
        self._key = QLineEdit(
            echoMode=QLineEdit.EchoMode.Password,
            placeholderText="Empty: from the environment or the keyring",
        )
        self._note = label(
            "The pictures of each sequence that you open or make will be sent there, "
            "until you choose the built-in reasoner again or quit.",
            "muted",
            True,
        )
        buttons = QDialogButtonBox(QDialogButtonBox.StandardButton.Cancel)
        buttons.addButton("Send pictures there", QDialogButtonBox.ButtonRole.AcceptRole).setDefault(
            True
        )
        form = QFormLayout(self)
        for name, field in (("Endpoint", self.url), ("Model", self.model), ("Key", self._key)):
            form.addRow(name, field)
            field.setAccessibleName(name)
        form.addRow(self._note)
        form.addRow(buttons)
        buttons.accepted.connect(self._use)
        buttons.rejected.connect(self.reject)

    def _use(self) -> None:
        try:
            endpoint = Endpoint(self.url.text().strip(), self.model.text().strip())
        except InputError as error:
            self._note.setText(str(error))
            return
        self._settings.setValue("url", endpoint.url)
        self._settings.setValue("model", endpoint.model)
        key, story = self._key.text(), self._story
        self._desk.jobs.start(
            "key",
            "",
            lambda _: endpoint.remember_key(key) if key else None,
            lambda _: story.use(endpoint),
        )
        self.accept()
