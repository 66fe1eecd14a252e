"""The three tasks, and what the simulator's truth says: how to do each, and if it is done."""

from dataclasses import dataclass

import numpy as np
import trimesh

from studio.core.errors import InputError
from studio.core.pose import Pose
from studio.core.workcell import Fixture
from studio.sim.shape import Shape
from studio.sim.truth import Loop, find_loop, is_threaded, wall_grasp
from studio.sim.world import World

PEG_RADIUS = 0.005
PEG_PLAY = 0.002  # Bullet pads every hull by 1 mm, and a peg needs some room beyond that.
GRASP_DEPTH = 0.018
FINGERTIP = 0.01
TOUCHING = 0.002


@dataclass(frozen=True)
class Task:
    name: str
    kind: str
    fixture: str
    force: float


TASKS = {
    task.name: task
    for task in (
        Task("mug-on-rack", "mug", "rack", 40.0),
        Task("bowl-on-shelf", "bowl", "shelf", 50.0),
        Task("bottle-on-shelf", "bottle", "shelf", 40.0),
        Task("pan-on-shelf", "pan", "shelf", 60.0),  # no starter skill: see docs/training.md
    )
}


def task_named(name: str) -> Task:
    if name not in TASKS:
        raise InputError(f"There is no task '{name}'. Choose from: {', '.join(TASKS)}.")
    return TASKS[name]


class Truth:
    """One object's exact geometry, as a task needs it."""

    def __init__(self, task: Task, shape: Shape, max_width: float) -> None:
        self._task, self._mesh, self._max_width = task, shape.mesh, max_width
        self._loop: Loop | None = find_loop(shape.mesh) if task.kind == "mug" else None

    def exclusion(self) -> str:
        """Why no method could do the task with this object; empty if one could."""
        if self._task.kind == "mug" and (
            not self._loop or self._loop.radius < PEG_RADIUS + PEG_PLAY
        ):
            return "its handle cannot pass the peg"
        if self._task.kind == "bottle" and self._neck()[1] > self._max_width - 0.005:
            return "its top does not fit the gripper"
        return ""

    def offers_no_grasp(self, pose: Pose) -> bool:
        """Whether it is a bowl upside down, wider than the gripper a fingertip under its top."""
        if self._task.kind != "bowl" or pose.rotation[2, 2] > -0.9:
            return False
        solid = trimesh.Trimesh(self._mesh.vertices, self._mesh.faces, process=False)
        outline = trimesh.intersections.mesh_plane(solid, (0, 0, 1), (0, 0, FINGERTIP))
        angles = np.radians(range(0, 180, 10))
        widths = np.ptp(outline.reshape(-1, 3)[:, :2] @ [np.cos(angles), np.sin(angles)], axis=0)
        return bool(widths.min() > self._max_width - 0.005)

    def demonstration(self) -> tuple[Pose, float, Pose]:
        """A good grasp, the width that it closes to, and the anchor, in the object's frame."""
        if self._loop is not None:
            x, y, _ = self._loop.frame.position
            return *wall_grasp(self._mesh, float(np.arctan2(-y, -x)), GRASP_DEPTH), self._loop.frame
        if self._task.kind == "bowl":
            return *wall_grasp(self._mesh, np.pi / 2, 0.014), Pose()
        if self._task.kind == "pan":
            return *self._handle(), Pose()
        return *self._neck(), Pose()

    def is_done(self, world: World, fixture: Fixture, index: int = 0) -> bool:
        """Whether that object of the world rests on the fixture, the right way round, unaided."""
        pose = world.poses()[index]
        if (
            world.gap(index, fixture.name) > TOUCHING
            or min(world.gap(index, "table"), world.gap(index, "arm")) < TOUCHING
        ):
            return False
        if self._loop is not None:
            return is_threaded(self._loop, pose, fixture)
        local = fixture.anchor.inverse() @ pose
        return bool(local.rotation[2, 2] > np.cos(np.radians(15)) and abs(local.position[2]) < 0.01)

    def _neck(self) -> tuple[Pose, float]:
        """A grasp from above, on a bottle's top."""
        vertices = self._mesh.vertices
        height = vertices[:, 2].max() - GRASP_DEPTH
        width = np.ptp(vertices[vertices[:, 2] > height - 0.01][:, 1])
        return Pose.from_axes((0, 0, height), (1, 0, 0), (0, 0, -1)), float(width)

    def _handle(self) -> tuple[Pose, float]:
        """A grasp from above, across a pan's handle, near the pan."""
        vertices = self._mesh.vertices
        x = -vertices[:, 0].min() + 0.025
        solid = trimesh.Trimesh(vertices, self._mesh.faces, process=False)
        outline = trimesh.intersections.mesh_plane(solid, (1, 0, 0), (x, 0, 0)).reshape(-1, 3)
        pose = Pose.from_axes((x, 0, outline[:, 2].mean()), (1, 0, 0), (0, 0, -1))
        return pose, float(np.ptp(outline[:, 1]))
