"""Chooses the next move from the table as it is now.

A piece whose target is free goes straight there. When none can, a blocker is swept aside or parked,
or a crowded piece is separated from its neighbours.
"""

from collections import Counter
from collections.abc import Generator, Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from studio.core.fingers import Fingers
from studio.core.piece import Tabletop
from studio.core.rect import Rect
from studio.knolling.grips import why_unholdable
from studio.knolling.moves import NEARLY, Action, Mode, Outcome, in_place, miss
from studio.knolling.options import parkings, places, separations, sweeps
from studio.knolling.situation import Situation

TRIES: Mapping[Mode, int] = {"place": 4, "park": 3, "sweep": 4, "separate": 4}  # for each piece


@dataclass
class Controller:
    """One job's targets, and the count of its tries."""

    targets: Mapping[str, Rect]
    fingers: Fingers
    untouchable: frozenset[str] = frozenset()
    modes: frozenset[Mode] = frozenset(TRIES)
    done: list[Action] = field(default_factory=list)
    troubles: dict[str, str] = field(default_factory=dict)  # each piece's last one

    def options(self, table: Tabletop, doubt: float = 0.0) -> Iterator[Action]:
        """Useful moves, best first. `doubt` is how far off the hand may be."""
        now, tries = self._situation(table), Counter((a.mode, a.name) for a in self.done)

        order, anything = list(self.targets), np.ones(len(now.rects), bool)
        bulky = np.array(
            [p.name not in self.targets for p in now.pieces] + [False] * len(table.fixed), bool
        )

        def everything() -> Iterator[Action]:
            yield from sweeps(now, bulky, False, now.loose)  # while there is still room to
            yield from places(now, order, doubt, harmless=True)
            yield from sweeps(now, anything, True, now.loose)
            yield from parkings(now)
            yield from separations(now, now.loose)
            yield from sweeps(now, anything, False, now.loose)
            yield from places(now, order, doubt, harmless=False)
            # As a last resort, pieces that are in place may be pushed, and are then put back.
            yield from separations(now, now.loose | now.settled)
            yield from sweeps(now, now.loose, False, now.loose | now.settled)

        for action in everything():
            left = (
                action.mode in self.modes and tries[action.mode, action.name] < TRIES[action.mode]
            )
            if left and not any(action.repeats(old) for old in self.done):
                yield action

    def placed(self, table: Tabletop) -> tuple[str, ...]:
        return tuple(
            p.name
            for p in table.pieces
            if p.name in self.targets and in_place(p, self.targets[p.name])
        )

    def outcome(self, table: Tabletop) -> Outcome:
        now = self._situation(table)
        left = {
            name: "the camera no longer sees it" for name in self.targets if not table.named(name)
        }
        left |= {table.pieces[index].name: self._why_left(now, index) for index in now.waiting}
        return Outcome(tuple(self.done), self.placed(table), left)

    def forecast(self, table: Tabletop) -> Generator[str, None, Outcome]:
        """The whole job, if every move went as meant. It uses up this controller."""
        while action := next(self.options(table), None):
            self.done.append(action)
            yield f"Move {len(self.done)}"
            table = replace(table, pieces=action.after(table.pieces))
        return self.outcome(table)

    def _situation(self, table: Tabletop) -> Situation:
        return Situation(table, self.targets, self.fingers, self.untouchable)

    def _why_left(self, now: Situation, index: int) -> str:
        piece, goal = now.pieces[index], now.goals[index]
        if reason := why_unholdable(piece, self.fingers) or self.troubles.get(piece.name):
            return reason
        if (off := miss(piece, goal)) < NEARLY:
            turn = np.degrees(abs(goal.yaw - piece.rect.yaw))
            return f"it is still {1000 * off:.1f} mm and {turn:.0f}° from its target"
        if now.covered[index]:
            return "something lies on it"
        if index in now.crowded:
            return "there is no room for the fingers round it"
        blockers = np.flatnonzero(now.blockers[index, now.grips[index][0]])
        if not len(blockers):
            return f"it did not stay where it was put, in {TRIES['place']} tries"
        known = blockers[0] < len(now.pieces)
        return f"{now.pieces[blockers[0]].name if known else 'something else'} is in its place"
