"""The inspector: a header, the steps of the job, its primary button, and notices."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QScrollArea, QWidget

from studio.ui.desk import Next
from studio.ui.notice_list import NoticeList
from studio.ui.notices import Notices
from studio.ui.step_list import StepList
from studio.ui.theme import Theme
from studio.ui.widgets import button, column, label, panel


@dataclass(frozen=True)
class Workspace:
    """One job's share of the window."""

    name: str
    icon: str
    steps: Sequence[str]
    next: Callable[[], Next]
    activate: Callable[[bool], None]
    details: QWidget  # under the primary button
    timeline: QWidget  # in the bottom dock
    header: QWidget | None = None  # in place of the usual one
    canvas: QWidget | None = None  # beside the 3D panes


class Inspector(QScrollArea):
    def __init__(
        self, theme: Theme, notices: Notices, header: QWidget, workspaces: Sequence[Workspace]
    ) -> None:
        super().__init__(widgetResizable=True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setMinimumWidth(316)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self._steps = {workspace: StepList(theme, workspace.steps) for workspace in workspaces}
        self._workspace, self._header = workspaces[0], header
        self.primary, self.hint = button("", self._press, "primary"), label(role="muted", wrap=True)
        self.hint.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.hint.setMinimumHeight(30)
        self._shown = Next("", "")
        layout = column(
            header,
            *(workspace.header for workspace in workspaces if workspace.header),
            *self._steps.values(),
            column(self.primary, self.hint, spacing=4),
            NoticeList(notices, theme),
            spacing=10,
        )
        for workspace in workspaces:
            layout.addWidget(workspace.details, 1)
        self.setWidget(panel(layout, 12))

    def use(self, chosen: Workspace) -> None:
        self._workspace = chosen
        for workspace, steps in self._steps.items():
            steps.setVisible(workspace is chosen and bool(workspace.steps))
            for part in filter(None, (workspace.details, workspace.header, workspace.canvas)):
                part.setVisible(workspace is chosen)
        self._header.setVisible(chosen.header is None)
        self.refresh()

    def refresh(self) -> None:
        self._shown = upcoming = self._workspace.next()
        self._steps[self._workspace].set_current(upcoming.step)
        self.primary.setText(upcoming.label)
        self.primary.setEnabled(upcoming.act is not None)
        self.hint.setText(upcoming.hint)

    def _press(self) -> None:
        upcoming = self._workspace.next()
        if upcoming.act and upcoming.label == self._shown.label:  # only ever what the button says
            upcoming.act()
        self.refresh()
