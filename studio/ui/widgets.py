"""Small widgets and layouts that the panels share."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import (
    QAbstractItemView,
    QAbstractSpinBox,
    QApplication,
    QBoxLayout,
    QComboBox,
    QLabel,
    QLayout,
    QLineEdit,
    QPushButton,
    QTabBar,
    QToolBar,
    QToolButton,
    QWidget,
)
from shiboken6 import isValid

W = TypeVar("W", bound=QObject)


def configured(widget: W, **properties: object) -> W:
    """Set Qt properties by name. PySide's constructors can too, but its type stubs deny it."""
    for name, value in properties.items():
        if not widget.setProperty(name, value):
            raise AttributeError(f"{type(widget).__name__} has no property {name}")
    return widget


def label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    """Always plain text: names and messages come from users' files."""
    widget = QLabel(text, wordWrap=wrap, textFormat=Qt.TextFormat.PlainText)
    widget.setProperty("role", role)
    return widget


def _take_typed_number() -> None:
    """A field keeps the focus through a click, and would else show one number and give another."""
    if isinstance(field := QApplication.focusWidget(), QAbstractSpinBox):
        field.interpretText()


def button(text: str, act: Callable[[], object], name: str = "") -> QPushButton:
    """A click does not give it the focus, so that Space and Enter never press it unasked."""
    widget = configured(QPushButton(text), objectName=name, focusPolicy=Qt.FocusPolicy.TabFocus)
    widget.setAutoDefault(False)
    widget.clicked.connect(_take_typed_number)
    widget.clicked.connect(lambda: act())
    return widget


def combo(name: str, entries: Iterable[str] = (), letters: int = 6) -> QComboBox:
    """It does not widen its panel to fit an entry of more than so many `letters`."""
    box = configured(QComboBox(), accessibleName=name, focusPolicy=Qt.FocusPolicy.TabFocus)
    box.setMinimumContentsLength(letters)
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    box.addItems(list(entries))
    return box


def leave_on_enter(field: QLineEdit | QAbstractSpinBox) -> None:
    """So that the keys go back to the view."""
    line = field if isinstance(field, QLineEdit) else field.lineEdit()
    line.returnPressed.connect(field.clearFocus)


def tab_bar(name: str, *titles: str) -> QTabBar:
    tabs = configured(QTabBar(), drawBase=False, accessibleName=name)
    for title in titles:
        tabs.addTab(title)
    return tabs


def add_tool(bar: QToolBar, action: QAction) -> QToolButton:
    """Qt's own are out of Tab's reach."""
    bar.addAction(action)
    tool = bar.widgetForAction(action)
    assert isinstance(tool, QToolButton)
    tool.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    return tool


def action_button(action: QAction, text: str, with_key: bool = True) -> QPushButton:
    """A button that mirrors an action."""
    keys = action.shortcut().toString().replace("Backspace", "⌫") * with_key
    widget = button(f"{text}  ({keys})" if keys else text, action.trigger)
    widget.setCheckable(action.isCheckable())
    widget.setAccessibleDescription(action.text().partition("\t")[0])

    def mirror() -> None:
        widget.setEnabled(action.isEnabled())
        widget.setChecked(action.isChecked())
        widget.setToolTip(action.toolTip())

    action.changed.connect(mirror)
    mirror()
    return widget


def _box(
    direction: QBoxLayout.Direction, parts: Sequence[QWidget | QLayout | None], spacing: int
) -> QBoxLayout:
    layout = QBoxLayout(direction)
    layout.setSpacing(spacing)
    layout.setContentsMargins(0, 0, 0, 0)
    for part in parts:
        if part is None:
            layout.addStretch(1)
        elif isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            layout.addWidget(part)
    return layout


def row(*parts: QWidget | QLayout | None, spacing: int = 6) -> QBoxLayout:
    """Side by side. None is a stretch."""
    return _box(QBoxLayout.Direction.LeftToRight, parts, spacing)


def column(*parts: QWidget | QLayout | None, spacing: int = 6) -> QBoxLayout:
    return _box(QBoxLayout.Direction.TopToBottom, parts, spacing)


def panel(layout: QLayout, margin: int = 0) -> QWidget:
    widget = configured(QWidget(), objectName="panel")
    layout.setContentsMargins(margin, margin // 2, margin, margin // 2)
    widget.setLayout(layout)
    return widget


def restyle(widget: QWidget, name: str, value: object) -> None:
    """Set a property that the style sheet selects on."""
    if widget.property(name) != value:
        widget.setProperty(name, value)
        widget.style().polish(widget)
        widget.update()


def when_empty(view: QAbstractItemView, text: str) -> None:
    """Say in a list what will appear there, while nothing does."""
    hint, model = label(text, "muted", wrap=True), view.model()
    hint.setAlignment(Qt.AlignmentFlag.AlignCenter)
    view.viewport().setLayout(column(hint))
    for signal in (model.rowsInserted, model.rowsRemoved, model.modelReset):
        signal.connect(lambda *_: hint.setHidden(model.rowCount() > 0) if isValid(hint) else None)
