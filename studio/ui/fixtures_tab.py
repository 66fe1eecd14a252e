"""Setup's tab for the fixtures."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np
from PySide6.QtWidgets import QComboBox, QLineEdit, QListWidget, QWidget

from studio.app import bench_fitting, setup_compute
from studio.app.job import Job
from studio.app.studio import Studio
from studio.core.arrays import Array
from studio.core.errors import InputError
from studio.core.pose import Pose
from studio.project.records import MAX_NAME, PoseRecord
from studio.project.setup import FixtureRecord, Setup
from studio.ui.desk import Desk
from studio.ui.dialogs import ask_path
from studio.ui.setting_up import SettingUp
from studio.ui.setup_forms import Tab, choice, fill, form, number
from studio.ui.widgets import column, configured, label, row

_MEASURES = {
    "peg": {"Height": 240, "Length": 120, "Thickness": 10, "Rise": 25},
    "shelf": {"Depth": 320, "Width": 240, "Height": 140},
}

_HINTS = {
    "mesh": "Add asks for an OBJ, STL, PLY or GLB file. Objects will go on the middle of its top.",
    "scan": "Stand it on the table, press Look, and click it in the 3D pane. Then press Add.",
}


def _take_away(studio: Studio, job: Job, points: Array) -> None:
    """A simulated object that becomes a fixture must not stay, inside its own model."""
    if poses := studio.report(job).poses:
        items = [replace(item, pose=pose) for item, pose in zip(studio.items, poses, strict=True)]
        gaps = [np.linalg.norm((pose.position - points.mean(axis=0))[:2]) for pose in poses]
        del items[np.argmin(gaps)]
        studio.set_table(job, items)


class FixturesTab(Tab):
    title = "Fixtures"

    def __init__(self, window: QWidget, desk: Desk, flow: SettingUp) -> None:
        super().__init__(lambda: desk.hindrance)
        self._window, self._desk, self._flow, self._chosen = window, desk, flow, ""
        self.list = configured(QListWidget(), accessibleName="Fixtures")
        self.handle: QComboBox = choice(
            "What the gizmo moves",
            {"": "Gizmo: the hand", "pose": "Gizmo: the fixture", "anchor": "Gizmo: its anchor"},
        )
        self.name = configured(
            QLineEdit(),
            placeholderText="Name, such as rack",
            maxLength=MAX_NAME,
            accessibleName="Name",
        )
        self.kind = choice(
            "Made from",
            {
                "peg": "A measured peg",
                "shelf": "A measured shelf",
                "mesh": "A mesh file",
                "scan": "A depth scan",
            },
        )
        self.measures = {
            kind: {
                key: number(
                    key,
                    *((-60, 80) if key == "Rise" else (2, 1000)),
                    value,
                    "°" if key == "Rise" else "mm",
                )
                for key, value in sizes.items()
            }
            for kind, sizes in _MEASURES.items()
        }
        self._forms = {kind: QWidget() for kind in _MEASURES}
        for kind, boxes in self.measures.items():
            fields = list(boxes.items())
            self._forms[kind].setHidden(True)
            self._forms[kind].setLayout(row(form(dict(fields[:2])), form(dict(fields[2:]))))
        self._forms |= {kind: label(hint, "muted", True) for kind, hint in _HINTS.items()}

        def none() -> str:
            return "" if self.fixture else "Add a fixture first."

        def untouched() -> str:
            return none() or ("" if flow.touches else "Touch its anchor, and note the touch.")

        locate = self.button("Locate by touches", self._locate, untouched)
        self.lay_out(
            (self.list, 2),
            (
                column(
                    self.handle, locate, self.button("Remove", self._remove, none), None, spacing=4
                ),
                0,
            ),
            (
                column(
                    row(self.name, self.kind, self.button("Add", self._add)),
                    *self._forms.values(),
                    None,
                    spacing=4,
                ),
                5,
            ),
        )
        self.list.currentRowChanged.connect(self._choose)
        for combo in (self.kind, self.handle):
            combo.activated.connect(flow.changed)

    @property
    def fixture(self) -> FixtureRecord | None:
        fixtures = self._flow.setup.fixtures
        return next(
            (f for f in fixtures if f.name == self._chosen), fixtures[0] if fixtures else None
        )

    @property
    def handled(self) -> Pose | None:
        """Where the gizmo is, if it is on the fixture."""
        if not (self.fixture and self.handle.currentData()):
            return None
        pose = self.fixture.pose.pose()
        return pose if self.handle.currentData() == "pose" else pose @ self.fixture.anchor.pose()

    def drop(self, pose: Pose) -> None:
        if fixture := self.fixture:
            part = self.handle.currentData()
            record = PoseRecord.of(pose if part == "pose" else fixture.pose.pose().inverse() @ pose)
            self._put("move of a fixture", lambda _: fixture.model_copy(update={part: record}))

    def adopt(self, fixture: FixtureRecord) -> None:
        """Add one from another table, beside the mat, with the gizmo on it."""
        self._chosen, placed = fixture.name, fixture.model_copy(update=self._aside())
        self.handle.setCurrentIndex(1)
        said = f"Now drag the {fixture.name} to where it stands, or locate it by touches."
        self._flow.edit("new fixture", lambda _: (self._flow.setup.with_fixture(placed), said))

    def _aside(self) -> dict[str, PoseRecord]:
        return {"pose": PoseRecord.of(Pose.of(bench_fitting.free_place(self._flow.setup)))}

    def refresh(self) -> None:
        super().refresh()
        fixtures, self.touchable = (
            self._flow.setup.fixtures,
            self.fixture.name if self.fixture else None,
        )
        lines = (f"{f.name}  ·  {f.contact}" for f in fixtures)
        fill(self.list, lines, fixtures.index(self.fixture) if self.fixture else -1)
        for kind, fields in self._forms.items():
            fields.setVisible(kind == self.kind.currentData())

    def _choose(self, index: int) -> None:
        self._chosen = self._flow.setup.fixtures[index].name
        self._flow.changed.emit()

    def _put(self, text: str, make: Callable[[Job], FixtureRecord]) -> None:
        self._flow.edit(text, lambda job: self._flow.setup.with_fixture(make(job)))

    def _locate(self) -> None:
        if fixture := self.fixture:
            points, setup = self._flow.touched_points(), self._flow.setup

            def make(_: Job) -> tuple[Setup, str]:
                moved = bench_fitting.touched(fixture, points)
                anchor = moved.pose.pose() @ moved.anchor.pose()
                shift = np.linalg.norm(np.subtract(moved.pose.position, fixture.pose.position))
                return setup.with_fixture(moved), (
                    f"The {fixture.name} has moved by {1000 * shift:.0f} mm. The first touch is "
                    f"{1000 * (points[0] - anchor.position)[2]:+.0f} mm from its anchor's height."
                )

            self._flow.edit("move of a fixture", make)

    def _remove(self) -> None:
        rest = [each for each in self._flow.setup.fixtures if each is not self.fixture]
        self._flow.edit("removal of a fixture", lambda _: self._flow.setup.changed(fixtures=rest))

    def _add(self) -> None:
        desk, kind, name = self._desk, self.kind.currentData(), self.name.text().strip()
        if not name or name in desk.studio.cell.fixtures:
            desk.notices.say("Give the fixture a name that no other one has.", "warn")
            return
        sizes = [box.value() / 1000 for box in self.measures.get(kind, {}).values()]
        target, aside = desk.target if desk.current else None, self._aside()

        def measured(job: Job) -> FixtureRecord:
            if kind == "scan":
                if target is None:
                    raise InputError("Press Look, and click the fixture in the 3D pane, first.")
                scanned = bench_fitting.from_scan(name, target.points)
                _take_away(desk.studio, job, target.points)
                return scanned
            if kind == "peg":
                sizes[3] = float(np.radians(1000 * sizes[3]))
            made: FixtureRecord = getattr(bench_fitting, kind)(name, *sizes)
            return made.model_copy(update=aside)

        def from_mesh(path: Path) -> None:
            self._put(
                "new fixture",
                lambda job: bench_fitting.from_parts(
                    name, desk.studio.compute.call(job, setup_compute.mesh_parts, path)
                ).model_copy(update=aside),
            )

        self._chosen = name
        self.handle.setCurrentIndex(kind != "scan")
        if kind == "mesh":
            ask_path(
                self._window, "The fixture's mesh", "Meshes (*.obj *.stl *.ply *.glb)", from_mesh
            )
        else:
            self._put("new fixture", measured)
