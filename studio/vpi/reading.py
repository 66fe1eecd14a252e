"""What a reasoner makes of a sequence of pictures. Places are in the pictures' own pixels."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from studio.core.arrays import Array, Image
from studio.core.colour import Colour
from studio.core.preference import Preference, Relation

Point = tuple[float, float]
SURE, LEAD = 0.5, 1.4  # A clear preference has this probability, and this many times the next's.

CAPTIONS: dict[Preference, str] = {
    "same_color": "Group by colour", "same_shape": "Group by shape",
    "same_category": "Group by category", "horizontal_line": "Horizontal line",
    "vertical_line": "Vertical line", "top": "At the top", "bottom": "At the bottom",
    "left": "On the left", "right": "On the right", "center": "In the centre",
}  # fmt: skip
GROUPINGS = {"same_color": "colour", "same_shape": "shape", "same_category": "category"}
RELATIONS: tuple[Relation, ...] = ("to_the_left_of", "to_the_right_of", "in_front_of", "behind")


@dataclass(frozen=True, eq=False)
class Picture:
    colour: Image
    depth: Array | None = None  # metres; 0 where there is no reading


@dataclass(frozen=True)
class Thing:
    """An object. Its number is its mark in the pictures."""

    number: int
    colour: str
    shape: str
    rgb: Colour
    size: Point  # across and down, where it was last seen whole
    category: str = ""

    @property
    def name(self) -> str:
        return f"{self.colour} {self.category or self.shape}"


@dataclass(frozen=True)
class Residual:
    """One object's move, between the pictures `step` - 1 and `step`."""

    step: int
    source: int
    start: Point
    end: Point
    target: int | None  # the object that it was put by
    relation: Relation | None
    description: str = ""
    ignored: bool = False  # The operator says that it meant nothing.
    confirmed: bool = False  # The operator chose the target.


@dataclass(frozen=True, eq=False)
class Seen:
    """The objects, where each is in every picture, and what moved."""

    things: Mapping[int, Thing]
    places: tuple[Mapping[int, Point], ...]
    residuals: tuple[Residual, ...]
    table: Array  # (2, 2): the corners of the box round the table
    notes: tuple[str, ...] = ()
    aside: tuple[int, ...] = ()  # objects that take no part in the preference

    @property
    def meant(self) -> list[Residual]:
        """The moves that the operator has not said to ignore."""
        return [move for move in self.residuals if not move.ignored]

    def in_play(self) -> "Seen":
        """As if those were not there."""
        places = tuple({n: at for n, at in p.items() if n not in self.aside} for p in self.places)
        residuals = tuple(move for move in self.residuals if move.source not in self.aside)
        return replace(self, places=places, residuals=residuals, aside=())


@dataclass(frozen=True, eq=False)
class Reading:
    """`preference` is None when it is unclear, or only given in `words`."""

    seen: Seen
    odds: Mapping[Preference, float]  # What is left of 1 is for moves that follow no rule.
    preference: Preference | None
    words: str = ""
    tokens: int = 0

    @property
    def leaders(self) -> list[Preference]:
        return sorted(self.odds, key=lambda each: -self.odds[each])[:2]


def sentence(source: Thing, target: Thing | None, relation: Relation | None) -> str:
    where = (
        f" {relation.replace('_', ' ')} the {target.name} ({target.number})"
        if target and relation
        else ""
    )
    return f"Move the {source.name} ({source.number}){where}."


def relation_of(place: Point, reference: Point) -> Relation:
    """As the picture shows it: lower is in front."""
    right, down = place[0] - reference[0], place[1] - reference[1]
    if abs(right) >= abs(down):
        return "to_the_right_of" if right > 0 else "to_the_left_of"
    return "in_front_of" if down > 0 else "behind"
