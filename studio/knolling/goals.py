"""Turns the controller's actions into the planner's goals, in the world and aimed off."""

from dataclasses import replace

import numpy as np

from studio.core.arrays import Array
from studio.core.fingers import RELEASE, TIP_HEIGHT, Fingers
from studio.core.goal import Goal, Grasp, Placement, Push
from studio.core.piece import Piece, Tabletop
from studio.core.pose import Pose
from studio.core.rect import Rect, axes, corners, turn_between
from studio.core.scene import Scene, SceneObject
from studio.core.symmetry import GRIPPER_SYMMETRIES
from studio.core.workcell import Mat
from studio.knolling.aim import Aim
from studio.knolling.moves import Action

SPACING = 0.005
OVER = 0.022  # from the tallest piece to what is carried over it
DROP = 0.0004
GENTLEST = 3.0  # newtons
SQUEEZE = 1.6e5  # newtons a cubic metre: twice the weight of solid steel


class Goals:
    """For one look at the table. `scene` is that look as the arm's own joints would measure it."""

    def __init__(
        self, table: Tabletop, mat: Mat, fingers: Fingers, aim: Aim, max_force: float
    ) -> None:
        assert table.scene is not None
        self._table, self._mat, self._fingers = table, mat, fingers
        self._aim, self._max_force = aim, max_force
        self._objects = {p.name: SceneObject(p.name, self._surface(p)) for p in table.pieces}
        fixed = [replace(item, points=self._shifted(item.points)) for item in table.scene.objects]
        self.scene: Scene = replace(table.scene, objects=(*self._objects.values(), *fixed))
        tops = [piece.top for piece in table.pieces if piece.height <= fingers.tallest]
        self._clearance = max(tops, default=0) + OVER

    def of(self, action: Action) -> Goal | Push:
        if action.stroke:
            start = self._aim.commanded(action.stroke.start)
            ends = self._mat.to_world(
                start.centre + np.outer([0, action.stroke.length], axes(start)[0])
            )
            hands = tuple(self._hand(start, 1, 0) @ twin for twin in GRIPPER_SYMMETRIES)
            touched = tuple(self._objects[name] for name in {*action.ends, action.name})
            return Push(_least_turned(hands), ends[1] - ends[0], touched, self._clearance)
        piece, grip = self._table.named(action.name), action.grip
        assert piece is not None
        assert grip is not None
        floor = max(piece.base, piece.top - self._fingers.tallest)
        start, end = (self._aim.commanded(r) for r in (piece.rect, action.ends[action.name]))
        hands = tuple(self._hand(start, grip.axis, floor) @ twin for twin in GRIPPER_SYMMETRIES)
        grasps = [
            Grasp(hand, grip.opening, 0.1 * rank, rank)
            for rank, hand in enumerate(_least_turned(hands))
        ]
        # Only the lesser turn: the aim's model of the grip assumes it.
        end = end._replace(yaw=start.yaw + turn_between(start.yaw, end.yaw))
        motion = (
            Pose.of((0, 0, DROP - piece.base))
            @ self._mat.pose(end)
            @ self._mat.pose(start).inverse()
        )
        release = min(start[3 + grip.axis] + 2 * RELEASE, grip.opening)
        placement = Placement(motion, np.array([0, 0, self._clearance]), opening=release)
        weight = SQUEEZE * piece.rect.length * piece.rect.width * piece.height
        force = min(max(weight, GENTLEST), self._max_force)
        lift = max(self._clearance - piece.base, OVER)
        return Goal(self._objects[piece.name], tuple(grasps), (placement,), force, lift)

    def _hand(self, rect: Rect, axis: int, floor: float) -> Pose:
        """Pointing down over the rectangle, and closing along one of its axes."""
        height = floor + TIP_HEIGHT + self._fingers.tip
        middle, beside = self._mat.to_world(
            rect.centre + np.outer([0, 1], axes(rect)[1 - axis]), height
        )
        return Pose.from_axes(middle, beside - middle, (0, 0, -1))

    def _shifted(self, points: Array) -> Array:
        error = self._aim.error(self._mat.from_world(points.mean(axis=0)))
        shifted: Array = points - np.append(error[::-1], 0)
        return shifted

    def _surface(self, piece: Piece) -> Array:
        """Points on a piece's top and sides."""
        rect = self._aim.commanded(piece.rect)
        first, second, _, last = corners(rect)
        steps = np.ceil(np.array([*rect[3:], piece.height]) / SPACING).astype(int) + 1
        u, v, w = np.mgrid[
            0 : 1 : steps[0] * 1j, 0 : 1 : steps[1] * 1j, 0 : 1 : max(steps[2], 2) * 1j
        ]
        skin = (u % 1 == 0) | (v % 1 == 0) | (w == 1)
        flat = first + np.outer(u[skin], second - first) + np.outer(v[skin], last - first)
        low = piece.base + TIP_HEIGHT
        return self._mat.to_world(flat, low + w[skin] * max(piece.top - low, 0))


def _least_turned(hands: tuple[Pose, ...]) -> tuple[Pose, ...]:
    """Those first whose +x points most nearly away from the arm's base."""
    return tuple(sorted(hands, key=lambda hand: -float(hand.rotation[:2, 0] @ hand.position[:2])))
