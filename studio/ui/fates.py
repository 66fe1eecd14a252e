"""What is to become of each large object, and afterwards, what became of every object."""

from functools import partial
from html import escape

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QComboBox, QHeaderView, QTreeWidget, QTreeWidgetItem

from studio.app.stowage import Ware
from studio.core.piece import Piece, hex_colour
from studio.project.folder import Skill
from studio.ui.desk import Desk
from studio.ui.overhead import is_current
from studio.ui.preferring import Preferring
from studio.ui.theme import Theme
from studio.ui.widgets import combo

SKILL, FATE = 1, 2
_AUTOMATIC, _STAY = 0, 1  # the entries before the skills


class Fates(QTreeWidget):
    def __init__(self, desk: Desk, preferring: Preferring, theme: Theme) -> None:
        super().__init__()
        self._desk, self._preferring, self._stowing = desk, preferring, preferring.stowing
        self._theme = theme
        self._listed: object = None
        self.choices: dict[str, QComboBox] = {}
        self.setHeaderLabels(["Object", "Skill", "What happens"])
        self.setAccessibleName("What happens to each object")
        self.setRootIsDecorated(False)
        self.setSelectionMode(QTreeWidget.SelectionMode.NoSelection)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.ResizeToContents)
        self.setColumnWidth(SKILL, 185)
        for signal in (preferring.changed, desk.changed):
            signal.connect(self._refresh)
        theme.changed.connect(self._fill)
        self.hide()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """The wheel scrolls the list, and never chooses a skill."""
        if isinstance(watched, QComboBox) and event.type() == QEvent.Type.Wheel:
            event.ignore()
            return True
        return super().eventFilter(watched, event)

    def _refresh(self) -> None:
        preferring, stowage = self._preferring, self._stowing.stowage
        listed = stowage, preferring.verdicts
        if listed != self._listed and not (self._stowing.previewing and self._stowing.choices):
            self._listed = listed
            self._fill()
        moves = preferring.moves
        busy = self._desk.hindrance or moves.queue or preferring.left is not None
        for choice in self.choices.values():
            choice.setEnabled(not busy and is_current(self._desk, preferring.table))

    def _fill(self) -> None:
        stowage, verdicts = self._stowing.stowage, self._preferring.verdicts
        table, self.choices = self._preferring.table, {}
        self.clear()
        for ware in sorted(stowage.wares if stowage else (), key=lambda ware: ware.name):
            item = self._row(ware.name, ware.piece)
            self.choices[ware.name] = choice = self._choice(ware)
            self.setItemWidget(item, SKILL, choice)
            if ware.name not in verdicts:
                icon = ("alert-outline", "warn") if ware.is_doubtful else ("arrow-right", "muted")
                self._say(item, f"It {ware.fate}.", *icon)
        for name in sorted(verdicts.keys() - self.choices.keys()):
            self._row(name, table.named(name) if table else None)
        self.setColumnHidden(SKILL, not self.choices)
        self.setVisible(self.topLevelItemCount() > 0)

    def _row(self, name: str, piece: Piece | None) -> QTreeWidgetItem:
        item = QTreeWidgetItem(self, [name])
        if piece:
            item.setData(0, Qt.ItemDataRole.DecorationRole, QColor(hex_colour(piece)))
        if verdict := self._preferring.verdicts.get(name):
            worked = verdict.outcome == "worked"
            icon = ("check-circle", "good") if worked else ("close-circle", "bad")
            self._say(item, verdict.message, *icon)
        return item

    def _say(self, item: QTreeWidgetItem, text: str, icon: str, colour: str) -> None:
        item.setText(FATE, text)
        item.setToolTip(FATE, f"<p>{escape(text)}</p>")
        item.setIcon(FATE, self._theme.icon(icon, colour))

    def _choice(self, ware: Ware) -> QComboBox:
        skills = self._stowing.skills
        names = [skill.record.name for skill in skills]
        choice = combo(f"The skill for object {ware.name}", ["Automatic", "None", *names])
        choice.installEventFilter(self)
        if ware.chosen:
            ids = [skill.id for skill in skills]
            found = ware.skill and ware.skill.id in ids and ids.index(ware.skill.id) + 1
            choice.setCurrentIndex(_STAY + (found or 0))
        if ware.skill:
            text = f"{ware.skill.record.name} ({ware.confidence:.0%})"
            choice.setItemText(choice.currentIndex(), text)
        # Queued, because the choice leads to a new list, which deletes this box.
        choice.activated.connect(
            partial(self._choose, ware.name, [None, *skills]), Qt.ConnectionType.QueuedConnection
        )
        return choice

    def _choose(self, name: str, skills: list[Skill | None], index: int) -> None:
        choices = {other: s for other, s in self._stowing.choices.items() if other != name}
        choices |= {} if index == _AUTOMATIC else {name: skills[index - 1]}
        if choices != self._stowing.choices:
            self._stowing.choose(choices)
