"""The preferences that a person can show, and what the operator can say about a sequence."""

from dataclasses import dataclass, field
from typing import Literal

from studio.core.colour import Colour

Preference = Literal[
    "same_color", "same_shape", "same_category", "horizontal_line", "vertical_line",
    "top", "bottom", "left", "right", "center",
]  # fmt: skip
Relation = Literal["to_the_left_of", "to_the_right_of", "in_front_of", "behind"]
SCENES = ("block", "polygon", "household", "mixed")  # for the simulator; three are the paper's
Attribute = Literal["colour", "shape", "category"]


@dataclass(frozen=True)
class Fix:
    """The operator's version of the residual of the object `source`, in the picture `step`."""

    step: int
    source: int
    target: int | None
    relation: Relation | None
    ignored: bool = False


@dataclass(frozen=True)
class Label:
    """A category that the operator gave to an object of this look."""

    colour: str
    shape: str
    rgb: Colour
    category: str


@dataclass(frozen=True)
class Corrections:
    """The operator's word, which outranks any reasoner's."""

    things: dict[int, dict[Attribute, str]] = field(default_factory=dict)
    fixes: tuple[Fix, ...] = ()  # the later ones win
    preference: Preference | None = None
    aside: tuple[int, ...] = ()  # objects that are put away, and so follow no preference
