"""Dark and light themes from one palette."""

import json
from string import Template

import qtawesome
from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QColor, QIcon, QPalette
from PySide6.QtWidgets import QApplication

from studio.core.paths import RESOURCES, USER

_ROLES = {
    "window": [QPalette.ColorRole.Window],
    "panel": [QPalette.ColorRole.Base, QPalette.ColorRole.AlternateBase],
    "raised": [QPalette.ColorRole.Button],
    "text": [QPalette.ColorRole.WindowText, QPalette.ColorRole.Text, QPalette.ColorRole.ButtonText],
    "muted": [QPalette.ColorRole.PlaceholderText],
    "accent": [QPalette.ColorRole.Highlight],
}
_SHEET_ICONS = {"chevron": ("chevron-down", "muted"), "tick": ("check-bold", "on_accent")}


class Theme(QObject):
    """`theme["accent"]` is that colour in the present theme. A literal colour passes through."""

    changed = Signal()

    def __init__(self, name: str) -> None:
        super().__init__()
        self._palette = json.loads((RESOURCES / "theme" / "palette.json").read_bytes())
        self.use(name)

    def __getitem__(self, key: str) -> str:
        return key if key.startswith("#") else str(self._palette[key][self.name])

    def use(self, name: str) -> None:
        self.name = "light" if name == "light" else "dark"
        application = QApplication.instance()
        assert isinstance(application, QApplication)
        palette = QPalette(QColor(self["window"]))
        for key, roles in _ROLES.items():
            for role in roles:
                palette.setColor(role, QColor(self[key]))
        application.setPalette(palette)
        USER.user_cache_path.mkdir(parents=True, exist_ok=True)
        files = {key: USER.user_cache_path / f"{key}-{self.name}.png" for key in _SHEET_ICONS}
        for key, icon in _SHEET_ICONS.items():  # A style sheet needs them as files.
            self.icon(*icon).pixmap(28).save(str(files[key]))
        sheet = Template((RESOURCES / "theme" / "style.qss").read_text())
        colours = {key: self[key] for key in self._palette}
        application.setStyleSheet(sheet.substitute(colours, **files))
        self.changed.emit()

    def icon(self, name: str, colour: str = "text") -> QIcon:
        """One of the Material Design icons."""
        icon: QIcon = qtawesome.icon(
            f"mdi6.{name}", color=self[colour], color_disabled=self["line"]
        )
        return icon
