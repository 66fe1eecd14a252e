"""The Setup workspace's flow: the chosen camera, its calibration, touches, and the hover test."""

from collections.abc import Callable
from time import monotonic

from PySide6.QtCore import QObject, QTimer, Signal

from studio.app.calibrator import HOVER, Calibrator, hover
from studio.app.job import Job
from studio.app.sight import Sight
from studio.app.tidy_compute import fingers
from studio.control.commands import Status
from studio.core.arrays import Array
from studio.core.board import SQUARE, HandEye
from studio.core.errors import InputError, StudioError
from studio.core.frame import Calibration, Frame
from studio.core.pose import Pose
from studio.project.setup import CameraRecord, Setup
from studio.ui.desk import Desk, Next
from studio.ui.feed import layout_of
from studio.ui.jobs import TABLE
from studio.ui.rig import edit_setup

STEPS = ("Connect the arm", "Add a camera", "Calibrate it", "Check, and hover over a point")
PREVIEW_MS = 400


class SettingUp(QObject):
    """Every change to the setup is saved at once, and can be undone."""

    changed = Signal()
    pictured = Signal()

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self._desk, self.active, self._chosen, self.square = desk, False, "", SQUARE
        self.frame: Frame | None = None
        self.problem = ""  # why there is no frame
        self.posture: Status | None = None  # the arm's, when the frame was taken
        self.wizard: Calibrator | None = None
        self.found: HandEye | None = None
        self.lacking = ""  # why the sightings give no calibration yet
        self.point: Array | None = None  # to hover over
        self._hovered = -1  # the epoch at which the hand came to rest over it
        self.touches: list[Pose] = []  # of the hand
        self.tip = 0.0  # how far the fingers reach past the hand frame
        self._shown: object = None
        self._timer = QTimer(self, interval=PREVIEW_MS)
        self._timer.timeout.connect(self._preview)
        desk.rebuilt.connect(self._on_rebuilt)

    @property
    def setup(self) -> Setup:
        return self._desk.studio.setup

    @property
    def camera(self) -> CameraRecord | None:
        cameras = self.setup.cameras
        return next((c for c in cameras if c.name == self._chosen), cameras[0] if cameras else None)

    @property
    def lens(self) -> Calibration | None:
        """The frame's camera in the world: as the wizard has found it, or else as it is stored."""
        if self.found and self.posture:
            return self.found.camera.at(self.posture.hand)
        calibrated = self.frame and self.camera and self.camera.calibration
        return self.frame.calibration if self.frame and calibrated else None

    def activate(self, active: bool) -> None:
        self.active, self._shown = active, None
        self._timer.start() if active else self._timer.stop()
        if not active:
            self.end_wizard()
        self.changed.emit()

    def next(self) -> Next:
        desk, camera = self._desk, self.camera
        if running := desk.jobs.running.get(TABLE):
            return Next(f"{running.label}…", "Esc stops the arm at once.", step=self._reached)
        if desk.hindrance or desk.report is None:
            return Next("Check the setup", desk.hindrance or "Choose an arm below.")
        if camera is None:
            return Next("Calibrate", "Add a camera in the Cameras tab below.", step=1)
        if self.wizard and self.found:
            hint = f"Good to ±{1000 * self.found.doubt:.1f} mm. The outline should lie on the arm."
            return Next("Use this calibration", hint, self.accept, 2)
        if self.wizard:
            where = (
                "Lay the board on the table" if camera.on_wrist else "Put the board in the fingers"
            )
            hint = (
                self.lacking or f"{where}, in the camera's view. Capture, move the arm, and repeat."
            )
            return Next("Capture this pose", hint, self.capture, 2)
        if camera.calibration is None:
            return Next(
                "Calibrate", f"'{camera.name}' is not calibrated yet.", self.begin_wizard, 2
            )
        if self.point is not None and self._hovered == desk.studio.epoch:
            hint = "Is the marked point right under the fingers? If not, calibrate again."
            return Next(
                "Park the arm", desk.immobile or hint, None if desk.immobile else self._park, 3
            )
        if self.point is not None:
            hint = f"The fingers will stop {1000 * HOVER:.0f} mm over the marked point."
            return Next(
                "Hover there", desk.immobile or hint, None if desk.immobile else self.hover, 3
            )
        return Next(
            "Check the setup", "Or click the picture, for the arm to hover there.", self.check, 3
        )

    @property
    def _reached(self) -> int:
        camera = self.camera
        return (
            0
            if self._desk.report is None
            else 1
            if camera is None
            else 2
            if self.wizard or not camera.calibration
            else 3
        )

    def choose(self, name: str) -> None:
        if self.camera and name != self.camera.name and not self._desk.jobs.busy(TABLE):
            self.end_wizard()
            self._desk.jobs.cancel("preview")
            self.frame, self.point, self._shown = None, None, None
        self._chosen = name
        self.changed.emit()

    def edit(self, text: str, make: Callable[[Job], Setup | tuple[Setup, str]]) -> None:
        """`make` runs on a worker thread, and may also give something to say."""
        edit_setup(self._desk, text, make)

    def begin_wizard(self) -> None:
        if self.camera:
            self.wizard, self.point = (
                Calibrator(self._desk.studio, self.camera.name, self.square),
                None,
            )
            self._work("Starting", self.wizard.begin)

    def end_wizard(self) -> None:
        if self.wizard:
            self._desk.jobs.cancel(TABLE)
            self._desk.jobs.start("board", "", self.wizard.end, failed=lambda _: None)
        self.wizard, self.found, self.lacking, self._shown = None, None, "", None
        self.changed.emit()

    def capture(self) -> None:
        if self.wizard:
            self._work("Capturing", self.wizard.capture)

    def sweep(self) -> None:
        if self.wizard:
            self._work("Capturing poses", self.wizard.sweep)

    def drop_worst(self) -> None:
        if (wizard := self.wizard) and self.found:
            del wizard.sightings[self.found.residuals.index(max(self.found.residuals))]
            self._work("Calibrating", lambda _: None)

    def accept(self) -> None:
        if (wizard := self.wizard) and (found := self.found):
            self.end_wizard()
            said = "Calibrated. Take the board away, and click the picture for a hover test."
            self.edit("calibration", lambda _: (wizard.applied(found), said))

    def mark(self, pixel: Array) -> None:
        frame, lens = self.frame, self.lens
        if frame and lens and not self.wizard and not self._desk.hindrance:
            depth = frame.depth[int(pixel[1]), int(pixel[0]), None]
            self.point = lens.unproject(pixel[None], depth)[0] if depth[0] > 0 else None
            self._hovered = -1
            self._desk.notices.say("" if depth[0] > 0 else "The camera has no depth there.", "warn")
            self.changed.emit()

    def hover(self) -> None:
        if (point := self.point) is not None:
            studio = self._desk.studio

            def arrived() -> None:
                self._hovered = studio.epoch

            self._desk.change("Hovering", lambda job: hover(job, studio, point), arrived)

    def _park(self) -> None:
        self.point = None
        self._desk.park()

    def check(self) -> None:
        studio, notices = self._desk.studio, self._desk.notices

        def work(job: Job) -> None:
            frames = studio.observe(job).frames
            studio.sight.call(job, Sight.check, studio.report(job).snapshot, frames)

        said = "The cameras see the table, the arm and the fixtures where the setup has them."
        self._desk.change("Checking", work, lambda: notices.say(said, "good"))

    def touch(self) -> None:
        """Note where the hand is."""
        desk, studio = self._desk, self._desk.studio

        def work(job: Job) -> tuple[Pose, float]:
            return studio.report(job).status.hand, studio.compute.call(job, fingers).tip

        def done(result: tuple[Pose, float]) -> None:
            self.touches, self.tip = [*self.touches, result[0]], result[1]
            self.changed.emit()

        desk.jobs.start("touch", "Noting the touch", work, done)

    def touched_points(self) -> list[Array]:
        return [hand.apply((0, 0, self.tip)) for hand in self.touches]

    def forget_touches(self) -> None:
        self.touches = []
        self.changed.emit()

    def _work(self, label: str, act: Callable[[Job], object]) -> None:
        """A step of the wizard, and then its result so far."""
        desk, wizard = self._desk, self.wizard
        if wizard is None or desk.hindrance:
            return

        def work(job: Job) -> HandEye | str:
            act(job)
            try:
                return wizard.solve(job) if wizard.sightings else ""
            except InputError as error:
                return str(error)

        def done(result: HandEye | str) -> None:
            self.found, self.lacking = (None, result) if isinstance(result, str) else (result, "")
            self._shown = None
            self.changed.emit()

        desk.notices.say("")
        desk.jobs.start(
            TABLE, label, work, done, lambda _: self.changed.emit(), desk.report_failure
        )

    def _preview(self) -> None:
        desk, camera, studio = self._desk, self.camera, self._desk.studio
        if camera is None or desk.report is None or desk.jobs.busy("preview"):
            return
        showing = camera, layout_of(desk.report).round(3).tobytes(), studio.items
        if (studio.simulated and showing == self._shown) or desk.report.status.busy:
            return

        def work(job: Job) -> Frame | str:
            try:
                return studio.glance(job, camera.name, small=False)
            except (StudioError, KeyError) as error:
                return str(error)

        def done(result: Frame | str) -> None:
            self.frame, self.problem = (None, result) if isinstance(result, str) else (result, "")
            self.posture, desk.looked_at = status, monotonic()
            self.pictured.emit()

        self._shown, status = showing, desk.report.status
        desk.jobs.start("preview", "", work, done)

    def _on_rebuilt(self) -> None:
        self.end_wizard()
        self.frame, self.problem, self.point, self.touches = None, "", None, []
        self.changed.emit()


def dated(camera: CameraRecord) -> str:
    """Its calibration, in a few words."""
    if (lens := camera.calibration) is None:
        return "not calibrated"
    date = lens.date
    return f"{date.astimezone():%d %b %Y}, {lens.residual_mm:.1f} mm" if date else "as shipped"
