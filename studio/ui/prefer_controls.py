"""The Prefer workspace's panels for choosing and correcting: preference, objects and moves."""

from functools import partial

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QColor
from PySide6.QtWidgets import (
    QCheckBox,
    QHeaderView,
    QLineEdit,
    QSizePolicy,
    QTreeWidget,
    QTreeWidgetItem,
    QWidget,
)

from studio.core.preference import Attribute, Fix
from studio.project.records import MAX_NAME, PreferenceRecord
from studio.ui.filmstrip import Filmstrip
from studio.ui.library import Library
from studio.ui.prefer_canvas import READINGS
from studio.ui.preferring import Preferring
from studio.ui.story import Story
from studio.ui.theme import Theme
from studio.ui.widgets import button, column, combo, configured, label, row, when_empty
from studio.vpi.reading import CAPTIONS, RELATIONS

_ATTRIBUTES: tuple[Attribute, ...] = ("colour", "shape", "category")


class Verdict(QWidget):
    """The preference: as inferred, chosen or named. When it is unclear, the question."""

    def __init__(self, preferring: Preferring, library: Library, theme: Theme) -> None:
        super().__init__()
        self._preferring, self._story, self._library, self._theme = (
            preferring,
            preferring.story,
            library,
            theme,
        )
        self.choice, self._words = combo("Preference"), label(role="muted", wrap=True)
        self.name = configured(
            QLineEdit(),
            placeholderText="Name it, to use it again",
            maxLength=MAX_NAME,
            accessibleName="Name",
        )
        self.answers = [button("", partial(self._answer, index)) for index in (0, 1)]
        self.setLayout(column(self.choice, row(*self.answers), self._words, self.name, spacing=4))
        self.choice.activated.connect(lambda: self._story.choose(self.choice.currentData()))
        self.name.returnPressed.connect(self._keep)
        self._listed: object = None
        for signal in (preferring.changed, library.changed, theme.changed):
            signal.connect(self._refresh)

    def _answer(self, index: int) -> None:
        self._story.choose(list(self._preferring.layouts)[index])

    def _keep(self) -> None:
        if (
            self.name.text().strip()
            and (preference := self._story.preference)
            and self._library.project
        ):
            self._library.add(
                "preference", PreferenceRecord(name=self.name.text(), preference=preference)
            )
            self.name.clear()
            self.name.clearFocus()

    def _refresh(self) -> None:
        story, reading, named = (
            self._story,
            self._story.reading,
            [each.record for each in self._library.shelf.preferences],
        )
        found = reading and reading.preference
        inferred = (
            f"{CAPTIONS[found]} ({reading.odds[found]:.0%})" if reading and found else "unclear"
        )
        if reading and reading.words:
            inferred = CAPTIONS[found] if found else "none of the ten"
        entries = [
            (f"Inferred: {inferred}", None),
            *((f"{r.name} ({CAPTIONS[r.preference].lower()})", r.preference) for r in named),
        ]
        entries += [(caption, name) for name, caption in CAPTIONS.items()]
        if (entries, story.corrections.preference) != self._listed:
            self._listed = entries, story.corrections.preference
            self.choice.clear()
            for text, value in entries:
                self.choice.addItem(text, value)
            self.choice.setCurrentIndex(
                [value for _, value in entries].index(story.corrections.preference)
            )
        self.setEnabled(reading is not None and not self._preferring.finishing)
        leaders = [] if story.preference else list(self._preferring.layouts)
        for index, answer in enumerate(self.answers):
            answer.setVisible(index < len(leaders))
            if index < len(leaders):
                answer.setText(f"{CAPTIONS[leaders[index]]}?")
                answer.setStyleSheet(
                    f"border: 2px {('solid', 'dashed')[index]} {self._theme[READINGS[index]]};"
                )
        self._words.setText(
            f"{reading.words} {reading.tokens:,} tokens used.".strip()
            if reading and (reading.words or reading.tokens)
            else ""
        )
        self._words.setVisible(bool(self._words.text()))
        self.name.setVisible(story.preference is not None)


class ThingList(QTreeWidget):
    def __init__(self, story: Story) -> None:
        super().__init__()
        self._story = story
        self.setHeaderLabels(["Mark", "Colour", "Shape", "Category"])
        self.setAccessibleName("Objects")
        self.setToolTip("Double-click a colour, a shape or a category to correct it.")
        self.setRootIsDecorated(False)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setMinimumHeight(80)
        self.setSizePolicy(QSizePolicy.Policy.Preferred, QSizePolicy.Policy.Ignored)
        self.header().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        self.setEditTriggers(QTreeWidget.EditTrigger.NoEditTriggers)
        self.doubleClicked.connect(lambda index: self.edit(index) if index.column() else None)
        self.itemChanged.connect(self._on_edit)
        story.read.connect(self._fill)
        when_empty(self, "The objects in the picture are listed here.")

    def _on_edit(self, item: QTreeWidgetItem, column: int) -> None:
        number, value = int(item.text(0)), item.text(column).strip()[:MAX_NAME]
        QTimer.singleShot(
            0, self, lambda: self._story.describe(number, _ATTRIBUTES[column - 1], value)
        )

    def _fill(self) -> None:
        assert self._story.reading is not None
        seen = self._story.reading.seen.in_play()
        self.blockSignals(True)
        if [str(n) for n in sorted(seen.places[-1])] != [
            i.text(0) for r in range(self.topLevelItemCount()) if (i := self.topLevelItem(r))
        ]:
            self.clear()
        for index, number in enumerate(sorted(seen.places[-1])):
            item, thing = self.topLevelItem(index) or QTreeWidgetItem(self), seen.things[number]
            for place, text in enumerate((str(number), thing.colour, thing.shape, thing.category)):
                item.setText(place, text)
            item.setData(0, Qt.ItemDataRole.DecorationRole, QColor(*thing.rgb))
            item.setFlags(item.flags() | Qt.ItemFlag.ItemIsEditable)
        self.blockSignals(False)


class MoveEditor(QWidget):
    """Corrects the move that is selected in the filmstrip."""

    def __init__(self, story: Story, strip: Filmstrip) -> None:
        super().__init__()
        self._story, self._strip = story, strip
        self.relation, self.target, self.ignored = (
            combo("Relation"),
            combo("Next to"),
            QCheckBox("Ignore"),
        )
        self.relation.addItems([each.replace("_", " ") for each in RELATIONS])
        self._title = label(role="heading")
        self.setLayout(
            column(row(self._title, None, self.ignored), row(self.relation, self.target), spacing=3)
        )
        for signal in (self.relation.activated, self.target.activated, self.ignored.clicked):
            signal.connect(self._fix)
        strip.itemSelectionChanged.connect(self._refresh)
        self.hide()

    def _fix(self) -> None:
        if move := self._strip.selected:
            relation = RELATIONS[self.relation.currentIndex()]
            self._story.fix(
                Fix(
                    move.step,
                    move.source,
                    self.target.currentData(),
                    relation,
                    self.ignored.isChecked(),
                )
            )

    def _refresh(self) -> None:
        move, reading = self._strip.selected, self._story.reading
        self.setVisible(bool(move and reading))
        if move and reading and move.step < len(reading.seen.places):
            self._title.setText(f"OBJECT {move.source} WAS PUT")
            self.target.clear()
            for number in sorted(set(reading.seen.places[move.step]) - {move.source}):
                self.target.addItem(f"{number}: {reading.seen.things[number].name}", number)
            self.target.setCurrentIndex(self.target.findData(move.target))
            self.relation.setCurrentIndex(RELATIONS.index(move.relation or RELATIONS[0]))
            self.ignored.setChecked(move.ignored)
