"""The geometry of one look: what waits, what can be gripped, and what is in whose way."""

from collections.abc import Mapping

import numpy as np

from studio.core.arrays import Array, Mask
from studio.core.fingers import MARGIN, RELEASE, Fingers
from studio.core.piece import Tabletop
from studio.core.rect import Rect, free_spots, gaps, stack
from studio.knolling.grips import Grip, can_push, finger_room, finger_zones, grips, why_unholdable
from studio.knolling.moves import in_place, turn_needed

LOWERING = 0.0075  # between an object being put down and its neighbours
GRID = 0.01  # of parking spots


class Situation:
    """Indices count the pieces, and then the fixed things. `goals` holds those that wait."""

    def __init__(
        self,
        table: Tabletop,
        targets: Mapping[str, Rect],
        fingers: Fingers,
        untouchable: frozenset[str],
    ) -> None:
        self.fingers, self.size, self.pieces = fingers, table.size, table.pieces
        self.rects = stack([*(piece.rect for piece in table.pieces), *table.fixed])
        self.goals = {
            index: piece.rect.at(target.centre, piece.rect.yaw + turn_needed(piece, target))
            for index, piece in enumerate(table.pieces)
            if (target := targets.get(piece.name)) and not in_place(piece, target)
        }
        self.waiting, fixed = list(self.goals), len(table.fixed)
        self._tops = np.array([piece.top for piece in table.pieces] + [np.inf] * fixed)
        bases = np.array([piece.base for piece in table.pieces] + [0.0] * fixed)
        over = (gaps(self.rects[:, None], self.rects) < 0) & (bases > self._tops[:, None] - 0.002)
        self.covered = over.any(axis=1)
        pushable = [
            can_push(piece, fingers)
            and piece.name not in untouchable
            and (index in self.goals or piece.name not in targets)
            for index, piece in enumerate(table.pieces)
        ]
        self.loose: Mask = np.array(pushable + [False] * fixed, bool) & ~self.covered & (bases == 0)
        self.settled = np.array(
            [p.name in targets and i not in self.goals for i, p in enumerate(table.pieces)]
            + [False] * fixed,
            bool,
        )
        self.grips = {index: self._grips(index) for index in self.waiting}
        self.blockers = {
            (index, grip): self._in_way(index, grip)
            for index in self.waiting
            for grip in self.grips[index]
        }
        self.crowded = [
            index
            for index in self.waiting
            if not (
                self.grips[index]
                or self.covered[index]
                or why_unholdable(self.pieces[index], fingers)
            )
        ]
        self.trespass = self.trespassers(self.rects)

    def trespassers(self, rects: Array) -> Mask:
        """(waiting, all): which of `rects` lie on or beside another piece's target."""
        near = (
            gaps(stack(list(self.goals.values()))[:, None], rects) < self.fingers.least_gap - 0.003
        )
        near[np.arange(len(near)), self.waiting] = False
        return near

    def crowding(self, rects: Array) -> float:
        """One for each waiting piece without room for the fingers, and more the less it has."""
        short = np.clip(2 * MARGIN - finger_room(rects, self.waiting, self.fingers), 0, 0.03)
        return float((short > MARGIN).sum() + 20 * short.sum())

    def walls_in(self, index: int) -> bool:
        """Whether a piece, once in place, would leave another no room among those that stay."""
        rects = self.rects.copy()
        rects[index] = self.goals[index]
        staying = ~self.loose
        staying[index] = True
        beside = gaps(rects[index], rects) < self.fingers.least_gap
        for other in self.waiting:
            if other != index and beside[other] and self.loose[other]:
                among = np.vstack([rects[other], rects[staying]])
                if finger_room(among, [0], self.fingers)[0] < MARGIN:
                    return True
        return False

    def parking_spot(self, index: int) -> Rect | None:
        """The nearest place that is clear of everything, and of the targets still to be filled."""
        if not self.grips.get(index):
            return None
        grid = np.mgrid[0 : self.size[0] : GRID, 0 : self.size[1] : GRID, 0:2].reshape(3, -1).T
        spots = np.c_[grid * (1, 1, np.pi / 2), np.tile(self.rects[index, 3:], (len(grid), 1))]
        goals = [goal for other, goal in self.goals.items() if other != index]
        taken = [*goals, *np.delete(self.rects, index, axis=0)]
        spots = spots[free_spots(spots, taken, self.size, self.fingers.least_gap + 0.002)]
        away = np.linalg.norm(spots[:, :2] - self.rects[index, :2], axis=1)
        return Rect(*spots[away.argmin()].tolist()) if len(spots) else None

    def _grips(self, index: int) -> list[Grip]:
        piece = self.pieces[index]
        if self.covered[index] or why_unholdable(piece, self.fingers):
            return []
        near = (self._tops > piece.base + 0.001) & (np.arange(len(self.rects)) != index)
        return grips(piece, self.rects[near], self.fingers)

    def _in_way(self, index: int, grip: Grip) -> Mask:
        goal = np.array(self.goals[index])
        zones = finger_zones(goal, grip.axis, RELEASE, self.fingers)
        blocked: Mask = (gaps(goal, self.rects) < LOWERING) | (
            gaps(zones[:, None], self.rects) < MARGIN
        ).any(axis=0)
        blocked[index] = False
        return blocked
