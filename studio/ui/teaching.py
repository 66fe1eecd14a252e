"""The Teach workspace's flow: start a take, then keep it, re-record it or discard it."""

from dataclasses import replace

from PySide6.QtCore import QObject, Signal

from studio.app.take import Take
from studio.core.errors import StudioError
from studio.core.pose import Pose
from studio.core.scene import SceneObject
from studio.project.folder import Skill
from studio.ui.desk import Desk, Next
from studio.ui.library import Library
from studio.ui.teleop import Around, Teleop

STEPS = (
    "Look at the table",
    "Choose the object",
    "Grasp it",
    "Place it and let go",
    "Keep the take",
)
_HOW = (
    "Bring a wall or a rim between the fingers, and press Space.",
    "Space opens the fingers.",
    "The demo is complete.",
)


class Teaching(QObject):
    """The first teleop motion starts a take by itself, so no demonstration goes unrecorded."""

    changed = Signal()

    def __init__(self, desk: Desk, library: Library, teleop: Teleop) -> None:
        super().__init__(desk)
        self._desk, self._library, self._teleop = desk, library, teleop
        self.take: Take | None = None
        self._skill: Skill | None = None
        self._missing, self._looked = "", -1
        self._kept: object = None  # the scene and the skill of the last demo
        teleop.starting.connect(self._before_motion)
        teleop.around = self._around
        teleop.force = lambda: library.skill.record.force_n if library.skill else 30.0
        desk.reported.connect(self._on_report)

    def next(self) -> Next:
        if take := self.take:
            step = 2 if take.carry.grasp is None else 3 if take.missing else 4
            astray = step == 3 and not take.carry.holding
            hint = f"{take.missing} {_HOW[step - 2] * (not astray)}".strip()
            return Next("Keep", hint, None if take.missing else self.keep, step)
        if self._library.skill is None:
            return Next("Start a take", "Make a skill first, with the + button above.")
        hint = "Or just move the arm: recording starts with the first key or drag."
        kept = self._kept == (self._desk.scene, self._library.skill.id)
        if (first := self._desk.prerequisite()) and self._desk.spent and kept:
            return replace(first, step=len(STEPS))
        return first or Next("Start a take", hint, self.start, 2)

    def advance(self) -> None:
        """Enter: start a take or keep it. It never moves the arm."""
        if self.take:
            self.keep()
        else:
            self.start()

    def start(self) -> None:
        desk, skill = self._desk, self._library.skill
        if self.take or not skill or desk.prerequisite() or not desk.scene or not desk.target:
            return
        try:
            self.adopt(skill, desk.studio.begin_take(skill, desk.scene, desk.target))
        except StudioError as error:
            desk.notices.say(str(error))

    def adopt(self, skill: Skill, take: Take) -> None:
        """Go on with a take that is being recorded already."""
        self.take, self._skill, self._desk.locked = take, skill, "Keep or discard the take first."
        self._desk.notices.say("")
        self._desk.changed.emit()

    def keep(self) -> None:
        if self.take and self._skill and not self.take.missing:
            self._desk.spent, self._kept = True, (self._desk.scene, self._skill.id)
            self._library.takes.keep(self._skill, self._end(self.take))
            self._desk.notices.say("Show another, or try it on a new object in Solve.", "good")
        elif self.take:
            self._desk.notices.say(f"There is nothing to keep yet. {self.take.missing}", "warn")

    def discard(self) -> None:
        if self.take and self._skill:
            self._teleop.halt()
            self._library.takes.discard(self._skill, self._end(self.take))

    def rerecord(self) -> None:
        """Discard the take, reset the simulation, and start another with the same object."""
        if self.take:
            place = self.take.target.points.mean(axis=0)
            self.discard()

            def again() -> None:
                def distance(item: SceneObject) -> float:
                    return float(((item.points.mean(axis=0) - place) ** 2).sum())

                if self._desk.scene and self._desk.scene.objects and self._teleop.active:
                    self._desk.select(min(self._desk.scene.objects, key=distance))
                    self.start()

            self._desk.put_back(again)

    def close(self) -> None:
        """A finished take is not lost just because the window closes. Another can be recovered."""
        if self.take and not self.take.missing:
            self.keep()

    def _end(self, take: Take) -> Take:
        self._desk.studio.end_take(take)
        self.take, self._desk.locked = None, ""
        self._desk.notices.say("")
        self._desk.changed.emit()
        return take

    def _before_motion(self) -> None:
        self.start()
        if (
            not self.take
        ):  # Backing out of some contact, perhaps: the skill's fixture may be touched.
            skill, scene = self._library.skill, self._desk.scene
            fixture = self._desk.studio.cell.fixtures.get(skill.record.fixture) if skill else None
            if self._desk.current and scene:
                self._desk.studio.guard(scene.others(self._desk.target), fixture)

    def _around(self) -> Around:
        take, scene = self.take, self._desk.scene
        if take is None:
            return scene.objects if scene and self._desk.current else (), None
        others = take.scene.others(take.target)
        if take.carry.holding and take.carry.grasp:
            return others, take.carry.grasp.inverse().apply(take.target.points)
        if take.carry.grasp:  # It was let go, and may have swung or fallen since.
            return others, None
        return (*others, take.target), None

    def _look_in_hand(self) -> None:
        """Whenever the arm rests with the object, see how that lies in the hand."""
        desk, take, studio = self._desk, self.take, self._desk.studio
        if not (take and take.carry.holding and (grasp := take.carry.grasp) and desk.report):
            return
        if desk.report.status.busy or self._looked == studio.epoch or desk.jobs.busy("in hand"):
            return
        self._looked = epoch = studio.epoch

        def found(seen: Pose | None) -> None:
            if seen and studio.epoch == epoch:
                take.correct(seen)

        desk.jobs.start(
            "in hand", "", lambda job: studio.look_in_hand(job, take.target.points, grasp), found
        )

    def _on_report(self) -> None:
        self._look_in_hand()
        missing = self.take.missing if self.take else ""
        if missing != self._missing:
            self._missing = missing
            self._desk.notices.say("")
            self.changed.emit()
