"""Small objects as an overhead camera sees them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count, product
from string import ascii_uppercase
from typing import Literal

import numpy as np

from studio.core.arrays import Array, Image
from studio.core.colour import Colour
from studio.core.rect import Rect
from studio.core.scene import Scene

Form = Literal["box", "disc", "rod", "lump"]  # A lump is known by its depth alone.
FORMS: tuple[Form, ...] = ("box", "disc", "rod")  # those that the detector tells apart
UNPAINTED = (150, 170, 195)
LARGE = 0.045  # What is taller is moved by a skill, if one is sure of it.


@dataclass(frozen=True)
class Piece:
    """One object on a mat, with `rect` in the mat's plane. Its name identifies it."""

    name: str
    rect: Rect
    top: float = 0.0  # over the table; 0 when no depth was seen
    base: float = 0.0  # of its underside, if it lies on another piece
    colour: Colour | None = None
    category: str = ""
    form: Form = "box"
    confidence: float = 1.0
    corrected: bool = False  # The operator drew this outline.
    colour_name: str = ""  # as typed in a size file
    cornered: bool = False  # a lump that fills its rectangle, so that its yaw shows

    @property
    def height(self) -> float:
        return self.top - self.base


def hex_colour(piece: Piece) -> str:
    return "#{:02x}{:02x}{:02x}".format(*piece.colour or UNPAINTED)


def contrast(piece: Piece) -> str:
    """For writing on it."""
    red, green, blue = piece.colour or UNPAINTED
    return "#111111" if 0.3 * red + 0.6 * green + 0.1 * blue > 125 else "#ffffff"


@dataclass(frozen=True, eq=False)
class Tabletop:
    """A set of pieces to lay out: from the overhead camera, a photo, or a list of sizes."""

    pieces: tuple[Piece, ...]
    size: Array  # (2,) of the mat
    fixed: tuple[Rect, ...] = ()  # whatever else stands on it, and is never touched
    picture: Image | None = None  # seen from straight above, exactly covering `view`
    view: Rect | None = None
    scene: Scene | None = None  # from a camera only; its objects are those in `fixed`

    def named(self, name: str) -> Piece | None:
        return next((piece for piece in self.pieces if piece.name == name), None)

    def colour_at(self, point: Array) -> Colour | None:
        if self.picture is None or self.view is None:
            return None
        shape = np.array(self.picture.shape[1::-1])
        x, y = (
            (((point - self.view.centre) / self.view[3:] + 0.5) * shape)
            .astype(int)
            .clip(0, shape - 1)
        )
        red, green, blue = self.picture[y, x].tolist()
        return red, green, blue

    def scaled(self, factor: float) -> "Tabletop":
        """A photo's table, at another scale."""

        def grown(rect: Rect) -> Rect:
            return Rect(*(factor * part for part in rect))._replace(yaw=rect.yaw)

        pieces = tuple(replace(piece, rect=grown(piece.rect)) for piece in self.pieces)
        return replace(
            self, pieces=pieces, size=self.size * factor, view=self.view and grown(self.view)
        )


def christened(pieces: Sequence[Piece], taken: Sequence[Piece] = ()) -> list[Piece]:
    """With letters for names, that are not `taken`, in reading order."""
    used = {piece.name for piece in taken}
    names = (
        "".join(letters) for size in count(1) for letters in product(ascii_uppercase, repeat=size)
    )
    free = (name for name in names if name not in used)
    ordered = sorted(pieces, key=lambda piece: (round(piece.rect.y / 0.04), piece.rect.x))
    return [replace(piece, name=name) for piece, name in zip(ordered, free, strict=False)]
