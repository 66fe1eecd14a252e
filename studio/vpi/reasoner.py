"""The built-in reasoner: residuals from the pictures alone, and then the preference."""

import hashlib
from collections.abc import Generator, Sequence
from dataclasses import replace

import numpy as np

from studio.core.errors import InputError
from studio.core.preference import Corrections, Label
from studio.vpi.inference import infer
from studio.vpi.reading import Picture, Reading, Seen, Thing, sentence
from studio.vpi.tracker import Tracked

SAME_COLOUR = 45  # the greatest difference in any channel
# What a shape may really be, when it is seen at a slant.
_MISTAKEN = {"oval": "circle", "circle": "oval", "hexagon": "square", "pentagon": "square"}


def fingerprint(picture: Picture) -> bytes:
    return hashlib.sha256(np.ascontiguousarray(picture.colour).data).digest()


def _remembered(thing: Thing, labels: Sequence[Label]) -> str:
    """The category of the first labelled object that it looks like."""
    for shape in (thing.shape, _MISTAKEN.get(thing.shape)):
        for each in labels:
            near = np.abs(np.subtract(each.rgb, thing.rgb)).max() < SAME_COLOUR
            if near and (each.colour, each.shape) == (thing.colour, shape):
                return each.category
    return ""


def corrected(seen: Seen, corrections: Corrections, labels: Sequence[Label] = ()) -> Seen:
    """With remembered categories, the operator's corrections, and a sentence for each move."""
    things = {}
    for number, thing in seen.things.items():
        known = replace(thing, category=thing.category or _remembered(thing, labels))
        things[number] = replace(known, **corrections.things.get(number, {}))  # type: ignore[arg-type]
    residuals, fixes = [], {(fix.step, fix.source): fix for fix in corrections.fixes}
    for move in seen.residuals:
        if fix := fixes.get((move.step, move.source)):
            chosen = fix.target in things and fix.target != move.target
            move = replace(
                move,
                target=fix.target if chosen else move.target,
                relation=fix.relation,
                description="",
                ignored=fix.ignored,
                confirmed=chosen,
            )
        said = sentence(things[move.source], things.get(move.target or 0), move.relation)
        residuals.append(replace(move, description=move.description or said))
    return replace(seen, things=things, residuals=tuple(residuals), aside=corrections.aside)


class Reasoner:
    """It remembers its last sequence, so one more picture costs one picture's work."""

    def __init__(self) -> None:
        self._states: list[tuple[bytes, Tracked]] = []

    def see(self, pictures: Sequence[Picture]) -> Generator[str, None, Seen]:
        if not pictures:
            raise InputError("There are no pictures.")
        for index, picture in enumerate(pictures):
            key = fingerprint(picture)
            if index >= len(self._states) or self._states[index][0] != key:
                yield f"Picture {index + 1} of {len(pictures)}"
                state = (
                    self._states[index - 1][1].then(picture) if index else Tracked.start(picture)
                )
                self._states[index:] = [(key, state)]
        return self._states[len(pictures) - 1][1].seen

    def read(
        self, pictures: Sequence[Picture], corrections: Corrections, labels: Sequence[Label] = ()
    ) -> Generator[str, None, Reading]:
        seen = corrected((yield from self.see(pictures)), corrections, labels)
        return Reading(seen, *infer(seen))
