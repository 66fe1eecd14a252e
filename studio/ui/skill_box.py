"""Choosing, making and editing skills."""

from collections.abc import Callable

from PySide6.QtWidgets import (
    QComboBox,
    QLineEdit,
    QSpinBox,
    QToolButton,
    QWidget,
)

from studio.app.trials import kind_for
from studio.project.records import MAX_NAME
from studio.ui.actions import Actions
from studio.ui.desk import Desk
from studio.ui.dialogs import FormDialog
from studio.ui.library import Library
from studio.ui.widgets import button, column, combo, configured, label, leave_on_enter, row


class SkillDialog(FormDialog):
    """Asks for a name, and perhaps a fixture."""

    def __init__(
        self,
        parent: QWidget,
        title: str,
        name: str,
        fixtures: list[str],
        save: Callable[[str, str], None],
    ) -> None:
        self.name, self.fixture = QLineEdit(name, maxLength=MAX_NAME), QComboBox()
        self.name.setPlaceholderText("Such as: my bowls")
        self.fixture.addItems(fixtures)
        rows: dict[str, QWidget] = {"Name": self.name}
        rows |= {"Objects go on the": self.fixture} if fixtures else {}
        super().__init__(
            parent, title, rows, lambda: save(self.name.text(), self.fixture.currentText())
        )
        self.name.setFocus()


class SkillBox(QWidget):
    """The chosen skill and its grip force."""

    def __init__(self, desk: Desk, library: Library, actions: Actions) -> None:
        super().__init__()
        self._desk, self._library, self._listed = desk, library, ""
        self.skills = configured(combo("Skill"), placeholderText="No skills yet")
        self.force = configured(
            QSpinBox(), suffix=" N", keyboardTracking=False, accessibleName="Grip force"
        )
        self.force.setRange(1, int(desk.studio.robot.max_force))
        self.force.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
        self._summary = label(role="muted")

        def without_skill() -> str:
            return desk.hindrance or ("" if library.skill else "There is no skill.")

        def without_project() -> str:
            return desk.locked or ("" if library.project else "Open a project first.")

        add = QToolButton()
        add.setDefaultAction(
            actions.add("Edit", "New skill…", self._new, "Ctrl+N", "plus", without_project)
        )
        actions.add("Edit", "Rename skill…", self._rename, hindrance=without_skill)
        actions.add(
            "Edit",
            "Delete skill",
            self._delete,
            hindrance=without_skill,
        )
        self._sample = button("", lambda: desk.new_object(self._kind))
        self._sample.hide()
        top = row(self.skills, add)
        top.setStretch(0, 1)
        self.setLayout(
            column(
                top,
                row(self._summary, None, label("Grip force", "muted"), self.force),
                self._sample,
            )
        )
        self.skills.activated.connect(lambda: library.choose(self.skills.currentData()))
        self.force.valueChanged.connect(self._set_force)
        leave_on_enter(self.force)
        library.changed.connect(self._fill)
        desk.changed.connect(self._lock)

    def _fill(self) -> None:
        chosen = self._library.skill
        self.skills.clear()
        for skill in self._library.skills:
            self.skills.addItem(skill.record.name, skill.id)
        self._summary.clear()
        if chosen and chosen.id != self._listed:  # New objects are of its kind, to begin with.
            self._listed, self._desk.kind = chosen.id, self._kind or self._desk.kind
            self._desk.changed.emit()
        if chosen:
            self.skills.setCurrentIndex(self.skills.findData(chosen.id))
            self.force.blockSignals(True)
            self.force.setValue(round(chosen.record.force_n))
            self.force.blockSignals(False)
            count = len(chosen.stored)
            demos = f"{count} demo{'s' * (count != 1)}"
            if count > len(chosen.in_use):
                demos = f"Last {len(chosen.in_use)} of {count}"
            self._summary.setText(f"{demos} · {chosen.record.fixture}")
        self._lock()

    @property
    def _kind(self) -> str:
        """Of the simulator's objects, those that the skill's name speaks of."""
        skill = self._library.skill
        return kind_for(skill) if skill and self._desk.studio.simulated else ""

    def _lock(self) -> None:
        reason, kind = self._desk.hindrance, self._kind
        self._sample.setEnabled(not reason)
        if not reason:
            there = any(kind in item.shape.name for item in self._desk.studio.items)
            self._sample.setText(f"Put a {kind} on the table")
            self._sample.setVisible(bool(kind) and not there)
        self.skills.setEnabled(not reason)
        self.skills.setToolTip(reason or "The skill that is taught and solved")
        self.force.setEnabled(self._library.skill is not None)

    def _set_force(self, force: int) -> None:
        if skill := self._library.skill:
            self._library.change_skill(skill, "change grip force", force_n=force)

    def _new(self) -> None:
        fixtures = list(self._desk.studio.cell.fixtures)
        SkillDialog(self, "New skill", "", fixtures, self._library.create_skill).show()

    def _delete(self) -> None:
        if skill := self._library.skill:
            self._library.delete(skill)

    def _rename(self) -> None:
        if skill := self._library.skill:

            def save(name: str, _: str) -> None:
                self._library.change_skill(skill, "rename skill", name=name)

            SkillDialog(self, "Rename skill", skill.record.name, [], save).show()
