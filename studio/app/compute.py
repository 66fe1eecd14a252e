"""The compute service: the descriptor field, the planner and convex decomposition.

The window imports this module only to name its methods, so the heavy imports are inside them.
"""

from collections.abc import Generator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from cachetools import LRUCache

from studio.core.arrays import Array, thin
from studio.core.goal import Goal, Grasp, Push
from studio.core.plan import Plan
from studio.core.pose import Pose
from studio.core.scene import SceneObject
from studio.core.workcell import Workcell
from studio.motion.ik import solve_ik
from studio.motion.robot import load_robot
from studio.ndf.recipe import Recipe
from studio.ndf.solution import Colouring, Iteration, Solution
from studio.sim.shape import Shape

if TYPE_CHECKING:
    from studio.motion.collision import CollisionChecker
    from studio.motion.planner import Planner
    from studio.ndf.solver import EncodedSkill

REMEMBERED = 10  # encoded skills
TOUCH = 0.002  # Teleop may touch things, so an overlap shallower than this is no collision.


@dataclass(frozen=True, eq=False)
class Posture:
    """How the arm would stand with its hand at some pose."""

    pose: Pose
    joints: Array
    problem: str  # empty when the pose is within reach and clear


class Compute:
    """Each method is a generator: it streams progress, and can be dropped between yields."""

    def __init__(self, cell: Workcell, model: Path) -> None:
        self.cell, self._model, self.robot = cell, model, load_robot(cell.robot)
        self._skills: LRUCache[object, EncodedSkill] = LRUCache(REMEMBERED)

    def use_torch(self) -> None:
        import torch

        torch.set_num_threads(1)  # The tensors are small, and the window needs the other core.

    @cached_property
    def _checker(self) -> "CollisionChecker":
        from studio.motion.collision import CollisionChecker

        return CollisionChecker(self.cell)

    @cached_property
    def planner(self) -> "Planner":
        from studio.motion.planner import Planner

        return Planner(self.cell, self._checker)

    def encoded(self, recipe: Recipe) -> Generator[str, None, "EncodedSkill"]:
        """The skill, ready to solve with. It is encoded afresh if its model's file has changed."""
        path = recipe.model or self._model
        key = recipe.key, path.stat().st_mtime_ns if path.is_file() else None
        if key not in self._skills:
            yield "Loading the model"
            from studio.ndf.solver import EncodedSkill
            from studio.ndf.weights import load_model

            self.use_torch()
            network = load_model(path)
            yield "Encoding the demos"
            self._skills[key] = EncodedSkill(network, recipe, self.robot.max_width)
        return self._skills[key]

    def encode(self, recipe: Recipe) -> Generator[str, None, None]:
        yield from self.encoded(recipe)

    def solve(
        self, recipe: Recipe, cloud: Array, on_table: bool = False
    ) -> Generator[str | float | Colouring | Iteration, None, Solution]:
        skill = yield from self.encoded(recipe)
        yield "Searching"
        solution = yield from skill.solve(cloud, on_table)
        if not on_table:
            return solution
        return solution.preferring(lambda grasp: self.planner.reaches(grasp.pose, grasp.room))

    def plan(
        self, goal: Goal | Push, joints: Array, width: float, others: Sequence[SceneObject]
    ) -> Generator[str, None, Plan]:
        if isinstance(goal, Push):
            return self.planner.push(goal, joints, width, others)
        return (yield from self.planner.pick_and_place(goal, joints, width, others))

    def place_held(
        self, goal: Goal, grasp: Grasp, joints: Array, others: Sequence[SceneObject]
    ) -> Generator[str, None, Plan]:
        return (yield from self.planner.place_held(goal, grasp, joints, others))

    def go(
        self,
        label: str,
        goal: Array | Pose,
        joints: Array,
        width: float,
        objects: Sequence[SceneObject],
    ) -> Generator[str, None, Plan]:
        yield "Planning the way"
        return self.planner.go(label, goal, joints, width, objects)

    def withdraw(
        self, joints: Array, width: float, objects: Sequence[SceneObject]
    ) -> Generator[str, None, Plan]:
        yield "Planning the way out"
        return self.planner.withdraw(joints, width, objects)

    def posture(
        self,
        pose: Pose,
        joints: Array,
        width: float,
        objects: Sequence[SceneObject],
        held: Array | None,
    ) -> Generator[str, None, Posture]:
        """Whether teleop could bring the hand from `joints` to `pose`."""
        from studio.motion.collision import VOXEL, Obstacle, Surroundings

        yield "Checking the pose"
        (found,), (reached,) = solve_ik(self.robot, pose.matrix[None], joints[None])
        around = Surroundings(
            tuple(map(Obstacle, objects)), None if held is None else thin(held, VOXEL)
        )
        gap = self._checker.gap(found, width, around)
        low, high = self.cell.workspace
        if not reached:
            return Posture(pose, found, "Out of the arm's reach.")
        if gap.distance < -TOUCH:
            return Posture(pose, found, f"A collision between {gap.between}.")
        inside = np.all((pose.position > low) & (pose.position < high))
        return Posture(pose, found, "" if inside else "Outside the workspace.")

    def load_shape(self, path: Path) -> Generator[str, None, Shape]:
        from studio.project.meshes import read_mesh
        from studio.sim.decomposition import decompose

        yield f"Reading {path.name}"
        mesh = read_mesh(path)
        yield f"Splitting {path.name} into convex parts"
        return decompose(path.stem, mesh)

    def close(self) -> None:
        if "_checker" in vars(self):
            self._checker.close()
