"""Follows the objects through a sequence, one picture at a time.

Only the first picture is split into objects. After that, what has not changed stays what it was,
so objects that are put against each other are still told apart.
"""

from dataclasses import dataclass, replace

import cv2
import numpy as np
from scipy import ndimage
from scipy.optimize import linear_sum_assignment

from studio.core.arrays import Array, Mask
from studio.core.errors import InputError
from studio.vpi.alignment import aligned, changes
from studio.vpi.appearance import Look, describe, unlikeness
from studio.vpi.foreground import SMALLEST, Foreground, find_foreground, morph, parts
from studio.vpi.reading import Picture, Point, Residual, Seen, Thing, relation_of

MOST_OBJECTS = 60
VACATED = 0.15  # of an object's pixels, for it to have moved
UNLIKE = 1.1


@dataclass(frozen=True, eq=False)
class _Object:
    mask: Mask
    look: Look
    place: Array
    size: Array


def _object(seen: Foreground, mask: Mask) -> _Object:
    pixels = np.argwhere(mask)[:, ::-1]
    return _Object(mask, describe(seen, mask), pixels.mean(axis=0), np.ptp(pixels, axis=0) + 1.0)


def _split(seen: Foreground, blob: Mask) -> list[Mask]:
    """Where the depth jumps inside it, or where it narrows between two colours."""
    least = max(0.15 * blob.sum(), SMALLEST)
    cores = (
        parts(morph(blob & ~seen.steps, cv2.MORPH_OPEN, 2), least) if seen.steps[blob].any() else []
    )
    if len(cores) < 2:
        room = cv2.distanceTransform(blob.view(np.uint8), cv2.DIST_L2, 3)
        cores = parts(room > 0.62 * room.max(), least / 12)
        if len(cores) < 2 or len({describe(seen, core).colour for core in cores}) < 2:
            return [blob]
    nearest = np.argmin(
        [cv2.distanceTransform((~c).view(np.uint8), cv2.DIST_L2, 3) for c in cores], axis=0
    )
    return [blob & (nearest == index) for index in range(len(cores))]


@dataclass(frozen=True, eq=False)
class Tracked:
    """The state after some pictures. `then` gives the next, and leaves this one as it is."""

    first: Picture
    last: Foreground
    objects: dict[int, _Object]  # those on the table now
    seen: Seen

    @classmethod
    def start(cls, picture: Picture) -> "Tracked":
        found = find_foreground(picture)
        if len(blobs := parts(found.mask)) > MOST_OBJECTS:
            raise InputError(
                f"The first picture shows {len(blobs)} separate things, "
                f"and the limit is {MOST_OBJECTS}. Is the table patterned?"
            )
        masks = [mask for blob in blobs for mask in _split(found, blob)]
        objects = {number: _object(found, mask) for number, mask in enumerate(masks, start=1)}
        scale = picture.colour.shape[1] / found.image.shape[1]
        return cls(picture, found, {}, Seen({}, (), (), found.table * scale))._with(
            found, objects, {}, []
        )

    def then(self, picture: Picture) -> "Tracked":
        before, step = self.last, len(self.seen.places)
        after = find_foreground(aligned(picture, before.image, self.first))
        changed = changes(before.image, after.image)
        bare = changed & ~morph(after.mask, cv2.MORPH_DILATE, 1)
        left = {
            n: o
            for n, o in self.objects.items()
            if bare[o.mask].mean() > VACATED or changed[o.mask].mean() > 0.85
        }
        objects = {number: each for number, each in self.objects.items() if number not in left}
        still = np.any([*(each.mask for each in objects.values()), 0 * bare], axis=0) & ~changed
        loose = morph(after.mask & ~morph(still, cv2.MORPH_DILATE, 1), cv2.MORPH_OPEN, 1)
        least = max(
            SMALLEST, 0.2 * min((each.look.area for each in self.objects.values()), default=0)
        )
        fresh, uncovered = list[Mask](), list[Mask]()
        for part in parts(loose, least):
            new = (changed & ~before.mask)[part].mean() > VACATED or changed[part].mean() > 0.85
            (fresh if new else uncovered).append(np.asarray(ndimage.binary_fill_holes(part)))
        origins = {number: each.place for number, each in left.items()}
        numbers = iter(range(max(self.seen.things, default=0) + 1, 2**31))
        for number, old in left.items():
            # Two objects had been taken for one, and one of them is still there.
            for rest in (
                p for p in uncovered if old.mask[p].mean() > 0.6 and p.sum() > 0.2 * old.look.area
            ):
                objects[next(numbers)] = _object(after, rest)
                if (gone := morph(old.mask & ~rest & changed, cv2.MORPH_OPEN, 1)).sum() > SMALLEST:
                    left[number] = _object(before, gone)
                    origins[number] = left[number].place
        split_off = set(objects) - set(self.objects)
        arrived, notes, moves = [_object(after, mask) for mask in fresh], [], {}
        costs = np.array(
            [[unlikeness(a.look, b.look) for b in arrived] for a in left.values()]
        ).reshape(len(left), len(arrived))
        pairs = {
            list(left)[a]: int(b)
            for a, b in zip(*linear_sum_assignment(costs), strict=True)
            if costs[a, b] < UNLIKE
        }
        for number, index in pairs.items():
            objects[number] = arrived[index]
            if (
                np.linalg.norm(arrived[index].place - origins[number])
                > 0.15 * arrived[index].size.min()
            ):
                moves[number] = origins[number]
        added = [each for index, each in enumerate(arrived) if index not in pairs.values()]
        objects |= {next(numbers): each for each in added}
        if len(objects) > MOST_OBJECTS:
            raise InputError(
                f"Picture {step + 1} does not show the same table from the same place."
            )
        if added or len(pairs) < len(left):
            notes.append(f"{len(added)} appeared and {len(left) - len(pairs)} vanished")
        if len(moves) != 1:
            notes.append(
                f"{len(moves)} objects moved at once"
                if moves
                else "no visible change"
                if not notes
                else "nothing moved"
            )
        earlier = {number: objects[number].place for number in split_off}
        return self._with(
            after,
            objects,
            moves,
            [f"Picture {step + 1}: {', and '.join(notes)}."] * bool(notes),
            earlier,
        )

    def _with(
        self,
        last: Foreground,
        objects: dict[int, _Object],
        moves: dict[int, Array],
        notes: list[str],
        earlier: dict[int, Array] | None = None,
    ) -> "Tracked":
        """`moves` gives where each moved object was. `earlier` ones were there all along."""
        scale, seen = self.first.colour.shape[1] / last.image.shape[1], self.seen

        def point(place: Array, shift: float = 0.5) -> Point:
            x, y = ((place + shift) * scale - shift).round(1).tolist()
            return x, y

        things, places = (
            dict(seen.things),
            {number: point(each.place) for number, each in objects.items()},
        )
        for number, each in objects.items():
            # An object keeps its first description, unless that was of two objects together.
            if number not in things or (earlier and number in moves):
                things[number] = Thing(
                    number, each.look.colour, each.look.shape, each.look.rgb, point(each.size, 0)
                )
        residuals = []
        for number, origin in moves.items():
            others = {
                other: np.hypot(*np.subtract(at, places[number]))
                for other, at in places.items()
                if other != number
            }
            target = min(others, key=others.__getitem__, default=None)
            relation = relation_of(places[number], places[target]) if target else None
            residuals.append(
                Residual(len(seen.places), number, point(origin), places[number], target, relation)
            )
        history = tuple(
            {**old, **{n: point(p) for n, p in (earlier or {}).items()}} for old in seen.places
        )
        seen = Seen(
            things,
            (*history, places),
            (*seen.residuals, *residuals),
            seen.table,
            (*seen.notes, *notes),
        )
        return replace(self, last=last, objects=objects, seen=seen)
