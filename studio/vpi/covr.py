"""Chain-of-Visual-Residuals: a residual for each pair of pictures, and from all, the preference.

The built-in perception supplies what language models get wrong: numbered marks on the objects, and
which of them moved.
"""

import json
from collections.abc import Generator, Sequence
from dataclasses import replace
from typing import Literal

import cv2
import numpy as np
from pydantic import BaseModel

from studio.core.arrays import Image
from studio.core.errors import LanguageError
from studio.core.preference import Corrections, Label, Preference, Relation
from studio.vpi.inference import infer
from studio.vpi.language import Model, prompt
from studio.vpi.reading import Picture, Reading, Seen
from studio.vpi.reasoner import corrected, fingerprint

SIDE = 768  # pixels, as pictures are sent


class Mark(BaseModel):
    number: int
    name: str
    color: str
    shape: str


class VisualResidual(BaseModel):
    source: Mark
    target: Mark
    relation: Relation
    description: str


class Category(BaseModel):
    number: int
    category: str


class Answer(BaseModel):
    description: str
    preference: Preference | Literal["other", "unclear"]
    categories: list[Category]

    @property
    def known(self) -> Preference | None:
        return (
            None if self.preference == "other" or self.preference == "unclear" else self.preference
        )


def marked(pictures: Sequence[Picture], seen: Seen) -> list[Image]:
    """At one size, with each object's number beside it."""
    scale, images = SIDE / max(pictures[0].colour.shape), []
    size = [round(scale * side) for side in pictures[0].colour.shape[1::-1]]
    for picture, places in zip(pictures, seen.places, strict=True):
        image = np.asarray(cv2.resize(picture.colour, size, interpolation=cv2.INTER_AREA), np.uint8)
        for number, place in places.items():
            x, y = (
                (scale * (place - np.multiply(seen.things[number].size, 0.4)))
                .clip(12)
                .astype(int)
                .tolist()
            )
            cv2.circle(image, (x, y), 12, (0, 0, 0), -1, cv2.LINE_AA)
            cv2.putText(
                image,
                str(number),
                (x - 5 * len(str(number)), y + 5),
                0,
                0.5,
                (255, 255, 255),
                1,
                cv2.LINE_AA,
            )
        images.append(image)
    return images


def with_reply(seen: Seen, index: int, reply: VisualResidual) -> Seen:
    """With one residual, and its two objects, as the model describes them."""
    move, things = seen.residuals[index], dict(seen.things)
    for mark in (reply.source, reply.target):
        if mark.number not in seen.places[move.step]:
            raise LanguageError(
                f"The model named an object {mark.number}, which no picture marks. Try again."
            )
        things[mark.number] = replace(
            things[mark.number], colour=mark.color.lower()[:40], shape=mark.shape.lower()[:40]
        )
    if (source := reply.source.number) != move.source:
        end = seen.places[move.step][source]
        move = replace(
            move, source=source, start=seen.places[move.step - 1].get(source, end), end=end
        )
    move = replace(
        move,
        target=None if reply.target.number == source else reply.target.number,
        relation=reply.relation,
        description=reply.description[:300],
    )
    return replace(
        seen, things=things, residuals=(*seen.residuals[:index], move, *seen.residuals[index + 1 :])
    )


class Chain:
    """It keeps every residual, so a new move costs two calls, however long the sequence is."""

    def __init__(self, model: Model) -> None:
        self.model = model
        self._residuals: dict[tuple[bytes, bytes, int], VisualResidual] = {}

    def read(
        self,
        pictures: Sequence[Picture],
        seen: Seen,
        corrections: Corrections,
        labels: Sequence[Label] = (),
    ) -> Generator[str, None, Reading]:
        """`seen` is the built-in perception's, uncorrected. The odds stay the built-in ones."""
        odds, images = infer(corrected(seen, corrections, labels))[0], marked(pictures, seen)
        keys, told = [fingerprint(picture) for picture in pictures], seen
        for index, move in enumerate(seen.residuals):
            key = keys[move.step - 1], keys[move.step], move.source
            if (reply := self._residuals.get(key)) is None:
                numbers = ", ".join(map(str, seen.places[move.step]))
                text = prompt(
                    "residual", hint=f"The one that moved is number {move.source}.", numbers=numbers
                )
                reply = yield from self.model.ask(
                    text, images[move.step - 1 : move.step + 1], VisualResidual
                )
            told = with_reply(told, index, reply)
            self._residuals[key] = reply
        told = corrected(told, corrections, labels)
        if not (moves := told.meant):
            return Reading(told, odds, None, tokens=self.model.tokens)
        chain = "\n".join(
            json.dumps({
                "picture": move.step + 1,
                "source": f"{move.source}: {told.things[move.source].name}",
                "relation": move.relation, "target": move.target, "description": move.description,
            })
            for move in moves
        )  # fmt: skip
        answer = yield from self.model.ask(
            prompt("preference", residuals=chain), images, Answer, "low"
        )
        named = {each.number: each.category[:40] for each in answer.categories}
        things = {
            n: replace(thing, category=thing.category or named.get(n, ""))
            for n, thing in told.things.items()
        }
        return Reading(
            replace(told, things=things),
            odds,
            answer.known,
            answer.description[:300],
            self.model.tokens,
        )
