"""The large objects of a table, the skill that suits each, and where each is to be put away."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.spatial import KDTree

from studio.core.arrays import Array, thin
from studio.core.goal import Goal
from studio.core.piece import Piece, Tabletop
from studio.core.rect import Rect
from studio.core.scene import SceneObject
from studio.core.workcell import Fixture, Mat
from studio.ndf.solution import CONFIDENT, Solution
from studio.project.folder import Skill

STILL = 0.004  # An object whose points are all this near to new ones has not moved.
OVER = 0.015


@dataclass(frozen=True, eq=False)
class Ware:
    """An object that is too large to be tidied from above."""

    piece: Piece  # its name, colour and outline, in the mat's plane
    item: SceneObject
    tried: Mapping[object, Solution] = field(default_factory=dict)  # by their recipes' keys
    skill: Skill | None = None  # Without one, it stays on the table.
    solution: Solution | None = None  # that skill's
    chosen: bool = False  # by the operator, and not by confidence
    berth: Fixture | None = None
    ghost: Array | None = None  # (N, 3): its surface, at rest in the berth
    turned_over: bool = False  # on its way to a surface
    obstacle: str = ""  # why it has a skill and no berth

    @property
    def name(self) -> str:
        return self.piece.name

    @property
    def confidence(self) -> float:
        return self.solution.confidence if self.solution else 0.0

    @property
    def is_doubtful(self) -> bool:
        """Whether it has a skill, and the operator should check what that makes of it."""
        odd = self.berth is None or self.turned_over or self.confidence < CONFIDENT
        return self.skill is not None and odd

    def goal(self, berth: Fixture) -> Goal:
        assert self.skill is not None
        assert self.solution is not None
        return self.solution.goal(self.item, berth, self.skill.record.force_n)

    @property
    def fate(self) -> str:
        """What the preview says of it."""
        if self.berth:
            doubts = ", turned over" * self.turned_over + ", unsure" * (self.confidence < CONFIDENT)
            return f"goes on the {self.berth.name}{doubts}"
        why = self.obstacle or ("you chose so" if self.chosen else "no skill is sure of it")
        return f"stays: {why}"

    def is_still(self, item: SceneObject) -> bool:
        """Whether a newer cloud shows it as it was. It may show more, if a neighbour left."""
        away = KDTree(item.points).query(thin(self.item.points, STILL))[0]
        grown = np.ptp(item.points, axis=0) - np.ptp(self.item.points, axis=0)
        return bool(np.quantile(away, 0.99) < STILL and grown.max() < 2 * STILL)


@dataclass(frozen=True, eq=False)
class Stowage:
    """The wares, with those that leave the table first, in the order of their moves."""

    wares: tuple[Ware, ...]
    mat: Mat

    @property
    def leaving(self) -> list[Ware]:
        return [ware for ware in self.wares if ware.berth]

    def named(self, name: str) -> Ware | None:
        return next((ware for ware in self.wares if ware.name == name), None)

    def ware_at(self, outline: Rect) -> Ware | None:
        """The one of which the overhead camera sees that outline, which may be of a part."""
        for ware in self.wares:
            flat = self.mat.from_world(ware.item.points) - outline.centre
            middle = np.linalg.norm(ware.piece.rect.centre - outline.centre)
            if min(middle, np.linalg.norm(flat, axis=1).min()) < min(OVER, outline.width / 2):
                return ware
        return None

    def cleared(self, table: Tabletop) -> Tabletop:
        """The table, as it will be once they have left."""

        def stays(outline: Rect) -> bool:
            return self.ware_at(outline) not in self.leaving

        pieces = tuple(piece for piece in table.pieces if stays(piece.rect))
        return replace(table, pieces=pieces, fixed=tuple(filter(stays, table.fixed)))
