"""What the window has to tell the operator, shown in place until it no longer holds."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from PySide6.QtCore import QObject, Signal

Tone = Literal["info", "good", "warn", "bad"]


@dataclass(frozen=True)
class Notice:
    """Text, and perhaps a button that remedies it."""

    text: str
    tone: Tone = "info"
    button: str = ""
    remedy: Callable[[], object] | None = None
    more: tuple[tuple[str, Callable[[], object]], ...] = ()  # further buttons


class Notices(QObject):
    """One notice for each topic. The topic "latest" is about the last thing that was done."""

    changed = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.shown: dict[str, Notice] = {}

    def set(self, topic: str, notice: Notice | None) -> None:
        if self.shown.get(topic) != notice:
            if notice:
                self.shown[topic] = notice
            else:
                del self.shown[topic]
            self.changed.emit()

    def say(self, text: str, tone: Tone = "bad") -> None:
        self.set("latest", Notice(text, tone) if text else None)
