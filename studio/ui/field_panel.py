"""The Solve workspace's Field tab: what to draw, follow mode, the query points and the model."""

from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QSpinBox, QWidget

from studio.ndf.solution import ROLES, Role
from studio.project.records import MAX_OFFSET, SIGMAS, QueriesRecord
from studio.ui.actions import Actions, unless
from studio.ui.desk import Desk
from studio.ui.dialogs import ask_path
from studio.ui.field_view import FieldView
from studio.ui.library import Library
from studio.ui.panes import Panes
from studio.ui.solving import Solving
from studio.ui.theme import Theme
from studio.ui.training_dialog import TrainingDialog
from studio.ui.widgets import (
    action_button,
    button,
    column,
    combo,
    configured,
    label,
    leave_on_enter,
    row,
)

MENU = "Solve"


def _millimetres(prefix: str, low: float, high: float, tip: str) -> QSpinBox:
    box = configured(
        QSpinBox(), prefix=prefix, keyboardTracking=False, toolTip=tip, accessibleName=tip
    )
    box.setRange(round(1000 * low), round(1000 * high))
    box.setButtonSymbols(QSpinBox.ButtonSymbols.NoButtons)
    return box


class FieldPanel(QWidget):
    def __init__(
        self,
        desk: Desk,
        library: Library,
        solving: Solving,
        view: FieldView,
        panes: Panes,
        actions: Actions,
        theme: Theme,
    ) -> None:
        super().__init__()
        self._desk, self._library, self._solving = desk, library, solving
        self._view, self._panes, self._theme = view, panes, theme
        self.training: TrainingDialog | None = None
        following = solving.following

        def without_skill() -> str:
            return desk.hindrance or ("" if library.skill else "There is no skill.")

        without_object = actions.needs(
            "Solve",
            unless(
                lambda: library.skill and library.skill.stored, "This needs a skill with a demo."
            ),
            unless(lambda: desk.target, "Choose an object first."),
        )

        def cannot_follow() -> str:
            return "" if following.active else without_object() or desk.hindrance

        def cannot_nudge() -> str:
            return desk.hindrance or ("" if desk.studio.items else "There is no simulated object.")

        def as_shipped() -> str:
            own = library.skill and library.skill.record.model
            return without_skill() or ("" if own else "The skill uses it already.")

        actions.menus[MENU].addSeparator()
        self._surface, self._match, self._follow = (
            actions.add(MENU, text, act, hindrance=hindrance, toggle=True)
            for text, act, hindrance in (
                ("Show the predicted surface", view.show_surface, without_object),
                ("Click a point to see its match", self._set_matching, without_object),
                ("Follow the object", self._set_following, cannot_follow),
            )
        )
        nudge = actions.add(MENU, "Nudge the object", following.nudge, hindrance=cannot_nudge)
        actions.menus[MENU].addSeparator()
        train = actions.add(MENU, "Train on meshes…", self._train)
        use = actions.add(MENU, "Use another model…", self._ask_model, hindrance=without_skill)
        actions.add(
            MENU, "Use the shipped model", lambda: library.use_model(None), hindrance=as_shipped
        )
        self.role = combo("Whose query points", ["Grasp", "Placement"], 7)
        self.size_mm = _millimetres("σ ", *SIGMAS, "How far the query points spread")
        self.offsets = [
            _millimetres(
                f"{axis} ",
                -MAX_OFFSET,
                MAX_OFFSET,
                f"The query points' shift along the pose's {axis}",
            )
            for axis in "xyz"
        ]
        self._model = label(role="muted", wrap=True)
        toggles = (self._surface, "Surface"), (self._match, "Match"), (self._follow, "Follow")
        self.setLayout(
            column(
                row(*(action_button(*pair) for pair in (*toggles, (nudge, "Nudge"))), spacing=4),
                row(
                    label("Query points, mm", "muted"),
                    None,
                    self.role,
                    button("Reset", self._reset),
                ),
                row(self.size_mm, *self.offsets, spacing=4),
                row(self._model, action_button(train, "Train…"), action_button(use, "Use…")),
                None,
            )
        )
        for box in (self.size_mm, *self.offsets):
            box.valueChanged.connect(self._save)
            leave_on_enter(box)
        self.role.currentIndexChanged.connect(self._fill)
        library.changed.connect(self._fill)
        following.changed.connect(lambda: self._follow.setChecked(following.active))
        self._fill()

    def activate(self, active: bool) -> None:
        if not active:
            for action in (self._surface, self._match, self._follow):
                if action.isChecked():
                    action.setEnabled(True)
                    action.trigger()

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Show, QEvent.Type.Hide):
            self._view.show_queries(self._role if event.type() == QEvent.Type.Show else None)
        return super().event(event)

    @property
    def _role(self) -> Role:
        return ROLES[self.role.currentIndex()]

    def _set_matching(self, on: bool) -> None:
        if on or self._panes.main.tool is self._view:
            self._panes.use_tool(self._view if on else None)
        self._view.clear_matches()
        self._desk.notices.say("Click a point of the chosen object." if on else "", "good")

    def _set_following(self, on: bool) -> None:
        following = self._solving.following
        (following.start if on else following.stop)()

    def _train(self) -> None:
        self.training = self.training or TrainingDialog(
            self, self._desk, self._library, self._theme
        )
        self.training.show()
        self.training.raise_()

    def _ask_model(self) -> None:
        files = "Descriptor models (*.safetensors *.pth *.pt)"
        ask_path(self, "Use another model", files, self._library.use_model)

    def _fill(self) -> None:
        skill = self._library.skill
        queries = getattr(skill.record, f"{self._role}_queries") if skill else QueriesRecord()
        for box, metres in zip(
            (self.size_mm, *self.offsets), (queries.sigma_m, *queries.offset_m), strict=True
        ):
            box.blockSignals(True)
            box.setValue(round(1000 * metres))
            box.blockSignals(False)
            box.setEnabled(skill is not None)
        name = skill.record.model.partition(".")[0] if skill else ""
        self._model.setText(f"Model: {name[:24] or 'shipped'}")
        if self.isVisible():
            self._view.show_queries(self._role)

    def _save(self) -> None:
        x, y, z = (box.value() / 1000 for box in self.offsets)
        self._change(QueriesRecord(sigma_m=self.size_mm.value() / 1000, offset_m=(x, y, z)))

    def _reset(self) -> None:
        self._change(QueriesRecord())

    def _change(self, queries: QueriesRecord) -> None:
        if skill := self._library.skill:
            changes = {f"{self._role}_queries": queries}
            self._library.change_skill(skill, "change query points", **changes)
