"""One stage of a take, as a file: the scene, and the goal and the plan that were made for it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import numpy as np

from studio.core.goal import Goal, Grasp, Placement, Push
from studio.core.plan import Close, Move, Open, Plan, Step
from studio.core.pose import Pose
from studio.core.scene import Scene, SceneObject
from studio.project.arrays import pack, unpack
from studio.project.damage import reading
from studio.project.records import PoseRecord, Record, Vector, as_json


@dataclass(frozen=True, eq=False)
class Stage:
    """A demo has no goal or plan. Frames are in the take's streams, and not in `scene`."""

    scene: Scene
    target: SceneObject | None
    goal: Goal | Push | None = None
    plan: Plan | None = None


class _Grasp(Record):
    pose: PoseRecord
    opening_m: float
    cost: float

    @classmethod
    def of(cls, grasp: Grasp) -> "_Grasp":
        return cls(pose=PoseRecord.of(grasp.pose), opening_m=grasp.opening, cost=grasp.cost)

    def value(self) -> Grasp:
        return Grasp(self.pose.pose(), self.opening_m, self.cost)


class _Placement(Record):
    motion: PoseRecord
    approach_m: Vector
    cost: float
    opening_m: float | None

    @classmethod
    def of(cls, place: Placement) -> "_Placement":
        motion, approach = PoseRecord.of(place.motion), place.approach.tolist()
        return cls(motion=motion, approach_m=approach, cost=place.cost, opening_m=place.opening)

    def value(self) -> Placement:
        return Placement(
            self.motion.pose(), np.array(self.approach_m), self.cost, opening=self.opening_m
        )


class _Goal(Record):
    grasps: list[_Grasp]
    placements: list[_Placement]
    force_n: float
    clearance_m: float | None


class _Push(Record):
    hands: list[PoseRecord]
    shift_m: Vector
    touched: list[str]
    clearance_m: float


class _Step(Record):
    label: str
    kind: Literal["move", "open", "close"]
    amount: float  # seconds, metres or newtons


class _Plan(Record):
    steps: list[_Step]
    grasp: _Grasp | None
    placement: _Placement | None


class _Stage(Record):
    objects: list[str]
    target: int | None
    goal: _Goal | _Push | None
    plan: _Plan | None


def _goal(goal: Goal | Push) -> _Goal | _Push:
    if isinstance(goal, Push):
        return _Push(
            hands=list(map(PoseRecord.of, goal.hands)), shift_m=goal.shift.tolist(),
            touched=[each.name for each in goal.touched], clearance_m=goal.clearance,
        )  # fmt: skip
    return _Goal(
        grasps=list(map(_Grasp.of, goal.grasps)),
        placements=list(map(_Placement.of, goal.placements)),
        force_n=goal.force,
        clearance_m=goal.clearance,
    )


def _step(step: Step) -> _Step:
    if isinstance(step, Move):
        return _Step(label=step.label, kind="move", amount=step.duration)
    if isinstance(step, Open):
        return _Step(label=step.label, kind="open", amount=step.width)
    return _Step(label=step.label, kind="close", amount=step.force)


def stage_files(number: int, stage: Stage) -> dict[str, bytes]:
    """The arrays come first, so that a stage whose record is there is whole."""
    objects, plan = [*stage.scene.others(stage.target), *filter(None, [stage.target])], stage.plan
    arrays: dict[str, Any] = {
        f"object{index}": each.points.astype(np.float32) for index, each in enumerate(objects)
    }
    for index, step in enumerate(plan.steps if plan else ()):
        if isinstance(step, Move):
            arrays[f"move{index}"] = np.c_[step.times, step.joints].astype(np.float32)
    record = _Stage(
        objects=[each.name for each in objects],
        target=len(objects) - 1 if stage.target else None,
        goal=_goal(stage.goal) if stage.goal else None,
        plan=_Plan(
            steps=list(map(_step, plan.steps)),
            grasp=_Grasp.of(plan.grasp) if plan.grasp else None,
            placement=_Placement.of(plan.placement) if plan.placement else None,
        ) if plan else None,
    )  # fmt: skip
    return {f"stage-{number}.npz": pack(arrays), f"stage-{number}.json": as_json(record, None)}


def _read(path: Path) -> Stage:
    record, arrays = _Stage.model_validate_json(path.read_bytes()), unpack(path.with_suffix(".npz"))
    objects = tuple(
        SceneObject(name, arrays[f"object{index}"].astype(np.float64).reshape(-1, 3))
        for index, name in enumerate(record.objects)
    )
    target = None if record.target is None else objects[record.target]
    goal: Goal | Push | None = None
    if isinstance(wish := record.goal, _Push):
        hands: tuple[Pose, ...] = tuple(hand.pose() for hand in wish.hands)
        touched = tuple(each for each in objects if each.name in wish.touched)
        goal = Push(hands, np.array(wish.shift_m), touched, wish.clearance_m)
    elif wish and target:
        grasps, places = (g.value() for g in wish.grasps), (p.value() for p in wish.placements)
        goal = Goal(target, tuple(grasps), tuple(places), wish.force_n, wish.clearance_m)
    plan, steps = None, list[Step]()
    if made := record.plan:
        for index, step in enumerate(made.steps):
            if step.kind == "move":
                rows = arrays[f"move{index}"].astype(np.float64)
                steps.append(Move(step.label, rows[:, 0], rows[:, 1:]))
            else:
                steps.append((Open if step.kind == "open" else Close)(step.label, step.amount))
        plan = Plan(
            tuple(steps),
            made.grasp.value() if made.grasp else None,
            made.placement.value() if made.placement else None,
        )
    # No look has this epoch, so a stored scene can never be mistaken for the present table.
    return Stage(Scene(objects, (), True, epoch=-1), target, goal, plan)


def read_stages(folder: Path) -> list[Stage]:
    stages = list[Stage]()
    while (path := folder / f"stage-{len(stages)}.json").exists():
        with reading(path):
            stages.append(_read(path))
    return stages
