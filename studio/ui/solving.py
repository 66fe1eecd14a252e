"""The Solve workspace's flow: search, choose among candidates, plan, execute, verify."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, Signal

from studio.app import placing
from studio.app.job import Job
from studio.app.placing import Route
from studio.app.skills import fixture_of
from studio.app.studio import Prepared
from studio.core.scene import Scene
from studio.core.workcell import Fixture
from studio.ndf.solution import CONFIDENT, ROLES, Choice, Colouring, Iteration, Role, Solution
from studio.perception.verification import Verdict
from studio.ui.desk import Desk, Next
from studio.ui.following import Following
from studio.ui.jobs import TABLE
from studio.ui.library import Library
from studio.ui.notices import Tone
from studio.ui.undo import Edit

STEPS = ("Look at the table", "Choose the object", "Solve and plan", "Execute", "Check the result")
_TONES: dict[str, Tone] = {"worked": "good", "failed": "bad", "unseen": "warn"}


class Solving(QObject):
    """Everything here is forgotten when the object, the scene or the skill's demos change."""

    changed = Signal()
    iterated = Signal()

    def __init__(self, desk: Desk, library: Library) -> None:
        super().__init__(desk)
        self._desk, self._library, self._undo = desk, library, desk.undo
        self.colouring: Colouring | None = None
        self.iterations: list[Iteration] = []
        self.solution: Solution | None = None
        self.choices: dict[Role, Choice] = dict.fromkeys(ROLES, Choice())
        self.route: Route | None = None
        self.verdict: Verdict | None = None
        self.executing = False
        self._refusal = ""
        self._version: object = None
        self._taught: object = None
        self._force = 0.0
        self.following = Following(desk, library)
        self.following.changed.connect(self.clear)
        self.following.sighted.connect(self.changed)
        desk.selected.connect(self.clear)
        desk.changed.connect(self._on_desk)
        library.changed.connect(self._on_library)

    @property
    def prepared(self) -> Prepared | None:
        return self.route.prepared if self.route else None

    @property
    def fixture(self) -> Fixture | None:
        skill, cell = self._library.skill, self._desk.studio.cell
        return fixture_of(cell, skill) if skill and skill.record.fixture in cell.fixtures else None

    def next(self) -> Next:
        desk, skill = self._desk, self._library.skill
        if self.executing:
            return Next("Executing…", "Esc stops the arm at once.", step=3)
        if self.following.active:
            hint = "The object is not in sight. The arm does not move."
            if seen := self.following.sighting:
                hint = (
                    f"Confidence {seen.followed.confidence:.2f}. {1 / seen.seconds:.1f} looks a "
                    f"second, each solved in {1000 * seen.followed.seconds:.0f} ms."
                )
            return Next("Stop following", hint, self.following.stop, 1)
        if not skill or not skill.stored:
            return Next("Solve", "This needs a skill with at least one demo. Record one in Teach.")
        if first := desk.prerequisite():
            return (
                Next(first.label, first.hint, first.act, len(STEPS))
                if self.verdict and desk.spent
                else first
            )
        if desk.jobs.busy("solve", "plan"):
            return Next("Planning…" if self.solution else "Solving…", "", step=2)
        if self.solution is None:
            return Next(
                "Solve", "Find the grasp and the placement. The arm does not move.", self.solve, 2
            )
        if self.route is None:
            if self._refusal:
                return Next(
                    "Execute",
                    "There is no plan. Pick other candidates, or move the object.",
                    step=2,
                )
            return Next("Plan", "The arm does not move.", self.plan, 2)
        if desk.immobile:
            return Next("Execute", desk.immobile, step=3)
        if self.route.detour == "look":
            hint = "The arm will give it a quarter turn, and go on only if it is then sure."
            return Next("Turn it and look again", hint, self.execute, 3)
        seconds = self.route.prepared.plan.duration
        hint = f"The arm will follow the drawn path: {seconds:.0f} s at full speed."
        if self.route.detour:
            hint = "The arm will put it down as drawn, look again, and take it by another grasp."
        sure = self.solution.confidence >= CONFIDENT
        return Next("Execute" if sure else "Execute anyway", hint, self.execute, 3)

    def clear(self) -> None:
        self._desk.jobs.cancel("solve", "plan")
        self.colouring, self.iterations, self.solution, self.route = None, [], None, None
        self.choices, self._refusal, self.verdict = dict.fromkeys(ROLES, Choice()), "", None
        self.changed.emit()

    def solve(self) -> None:
        desk, skill, target = self._desk, self._library.skill, self._desk.target
        if skill and target and not desk.prerequisite():
            self.clear()
            desk.notices.say("")
            desk.jobs.start(
                "solve", "Solving", lambda job: desk.studio.solve(job, skill, target.points),
                self._solved, self._on_partial,
            )  # fmt: skip

    def choose(self, role: Role, choice: Choice, text: str) -> None:
        """Pick or veto, undoably, and plan again."""
        apply = partial(self._set_choice, self.solution, role)
        self._undo.push(Edit(text, partial(apply, choice), partial(apply, self.choices[role])))

    def plan(self) -> None:
        desk, skill, solution = self._desk, self._library.skill, self.solution
        scene, target, choices = desk.scene, desk.target, dict(self.choices)
        if not (solution and skill and self.fixture and scene and target) or self.executing:
            return

        def work(job: Job) -> Route:
            errand = placing.errand_of(desk.studio, skill)
            return placing.plan(desk.studio, job, errand, scene, target, solution, choices)

        self.route, self._refusal = None, ""
        desk.jobs.start("plan", "Planning", work, self._planned, failed=self._refused)
        self.changed.emit()

    def execute(self) -> None:
        desk, route, skill = self._desk, self.route, self._library.skill
        if route is None or skill is None or desk.prerequisite() or desk.immobile:
            return

        def work(job: Job) -> tuple[Verdict, Scene]:
            return placing.carry_out(desk.studio, job, route, skill)

        self.executing = True
        desk.notices.say("")
        desk.jobs.start(
            TABLE, "Executing", work, self._verified, self._corrected, failed=desk.report_failure
        )
        self.changed.emit()

    def _set_choice(self, solution: Solution | None, role: Role, choice: Choice) -> None:
        if solution is self.solution and not self.executing:
            self.choices[role] = choice
            self.plan()

    def _on_partial(self, item: Colouring | Iteration) -> None:
        if isinstance(item, Colouring):
            self.colouring = item
            self.changed.emit()
        else:
            self.iterations.append(item)
            self.iterated.emit()

    def _solved(self, solution: Solution) -> None:
        self.solution = solution
        self.plan()

    def _planned(self, route: Route) -> None:
        self.route, grasp, text = route, route.prepared.plan.grasp, ""
        if route.detour == "look":
            text = "It matches the demos poorly from this side. To go on as it is, pick a grasp."
        elif route.confidence < CONFIDENT:
            text = "This object matches the demos poorly. Check the ghosts before executing."
        elif route.detour:
            text = "No one grasp reaches both ends, so the plan has a regrasp. Check it."
        elif self.solution and grasp and not self.solution.is_taught(grasp):
            text = "The arm cannot use a taught grasp here, so the plan has another. Check it."
        self._desk.notices.say(text, "warn")
        self.changed.emit()

    def _refused(self, reason: str) -> None:
        self._refusal = reason
        self._desk.notices.say(reason)
        self.changed.emit()

    def _corrected(self, news: Prepared | Route) -> None:
        if isinstance(news, Route):
            self.route = news
            text = f"It was found again, and the rest is planned. Confidence {news.confidence:.2f}."
            self._desk.notices.say(text, "good")
        elif self.route:
            self.route = replace(self.route, prepared=news)
            self._desk.notices.say(
                "The object shifted in the hand, so the path was corrected.", "good"
            )
        self.changed.emit()

    def _verified(self, result: tuple[Verdict, Scene]) -> None:
        verdict, scene = result
        self.executing = False
        self._desk.show_scene(scene, spent=verdict.outcome == "worked")
        self.verdict = verdict
        self._desk.notices.say(verdict.message, _TONES[verdict.outcome])
        self.changed.emit()

    def _on_desk(self) -> None:
        self.executing = self.executing and self._desk.jobs.busy(TABLE)
        if self.colouring and not self._desk.current and not self.executing:
            self.clear()

    def _on_library(self) -> None:
        desk, skill = self._desk, self._library.skill
        version, was = self._library.version, self._taught
        self._taught = skill and (skill.id, [demo.id for demo in skill.demos])
        force, self._force = self._force, skill.record.force_n if skill else 0.0
        if version != self._version:
            # If only the model or the query points have changed, show at once what that does.
            again = was == self._taught and bool(self.solution or desk.jobs.busy("solve"))
            self._version = version
            self.following.stop()
            if not self.executing:
                self.clear()
            if again and not self.executing:
                self.solve()
            elif skill and skill.stored and self.fixture:
                desk.jobs.start("warm", "", lambda job: desk.studio.warm_up(job, skill))
        elif force != self._force:
            self.plan()
