"""An object's whole surface: what the cameras saw of it, and what the network predicts."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.spatial import KDTree

from studio.core.arrays import Array
from studio.core.pose import Pose
from studio.core.registration import normals_of
from studio.ndf.field import ObjectField

_POINTS, _GUESSES = 2400, 700
_UNSEEN = 0.007  # A predicted point this far from every observed one adds something.


@dataclass(frozen=True, eq=False)
class Body:
    """In the cloud's frame."""

    seen: Array  # (N, 3): every observed point that the predicted surface bears out
    doubted: Array  # the other observed points: flying pixels, or details that the network misses
    points: Array  # (M, 3): some of the seen, and then the predicted ones
    normals: Array  # (M, 3), of either sign
    guessed: int  # how many of `points` are predicted
    middle: Array  # (3,), a guess at the centre of mass
    error: float  # how far the predicted surface is from the observed points, on average
    on_table: bool  # whether the plane z = 0 is known to be a table

    @cached_property
    def tree(self) -> KDTree:
        return KDTree(self.points)

    @cached_property
    def whole(self) -> Array:
        """Every point, observed or predicted."""
        return np.vstack([self.seen, self.points[len(self.points) - self.guessed :]])

    def round(self, peg: Pose) -> Array:
        """`whole`, less what is merely predicted to lie in a peg's way. Its fit weighed that."""
        aside = np.linalg.norm(peg.inverse().apply(self.whole)[:, 1:], axis=1)
        return np.asarray(self.whole[(np.arange(len(aside)) < len(self.seen)) | (aside > 0.012)])


def _projected(field: ObjectField, points: Array) -> tuple[Array, Array, Array]:
    """Onto the predicted surface by Newton steps, with the last step's lengths and directions."""
    for _ in range(3):
        distances, normals = field.slopes(points)
        points = points - distances[:, None] * normals
    return points, distances, normals


def _predicted(field: ObjectField) -> tuple[Array, Array]:
    """Points all over the predicted surface, from seeds round the cloud, and normals."""
    rng = np.random.default_rng(0)
    # The far side of most things is about where the near side would be if turned round.
    seeds = np.vstack([field.points, 2 * field.centre - field.points])
    seeds = seeds + 0.25 * field.radius * rng.normal(size=seeds.shape)
    apart = np.asarray(KDTree(field.points).query(seeds)[0])
    chosen = np.argsort(-apart * rng.random(len(seeds)) ** 2)[:_GUESSES]
    points, distances, normals = _projected(field, seeds[chosen])
    # Far from the cloud the field has stray zeros, which have few neighbours.
    spacing = np.asarray(KDTree(np.vstack([points, field.points])).query(points, k=[5])[0])[:, 0]
    settled = (np.abs(distances) < 0.002) & (spacing < 0.22 * field.radius)
    return points[settled], normals[settled]


def complete(field: ObjectField, on_table: bool, webs: bool) -> Body:
    """Points off the predicted surface are doubted if they are sparse, as flying pixels are.

    Real sensors also fill a handle's hole with a dense web. With `webs`, that is doubted too, at
    the price of any true detail that the network misses.
    """
    errors = field.depths(field.points)
    limit = max(0.0035, float(np.quantile(errors, 0.75)))
    nearest = KDTree(field.points).query(field.dense)[1]
    doubtful = np.flatnonzero(errors[nearest] > limit / 2)
    doubted = doubtful[field.depths(field.dense[doubtful]) > limit]
    if len(doubted) and not webs:
        every = KDTree(field.dense, balanced_tree=False)
        usual, own = (
            np.asarray(every.query(p, k=[8])[0]) for p in (field.points, field.dense[doubted])
        )
        doubted = doubted[own[:, 0] > 1.5 * np.median(usual)]
    seen = np.delete(field.dense, doubted, axis=0)
    points = np.random.default_rng(0).permutation(seen)[:_POINTS]
    tree = KDTree(seen, balanced_tree=False)
    normals, flat = normals_of(tree, points)
    normals[~flat] = field.slopes(points[~flat])[1]  # Noise, or both sides of a thin wall.
    guesses, slopes = _predicted(field)
    new = np.asarray(tree.query(guesses)[0]) > _UNSEEN
    if on_table:
        new &= guesses[:, 2] > 0
    whole = np.vstack([field.points[:300], guesses[new][::3]])
    return Body(
        seen, field.dense[doubted], np.vstack([points, guesses[new]]),
        np.vstack([normals, slopes[new]]), int(new.sum()), whole.mean(axis=0),
        float(np.abs(errors).mean()), on_table,
    )  # fmt: skip


def far_faces(field: ObjectField, body: Body) -> Array:
    """The unseen sides of the seen walls and handles, which `body` is too coarse to hold."""
    seen = body.points[: len(body.points) - body.guessed]
    depths = np.random.default_rng(0).uniform(0.003, 0.012, (len(seen), 1))
    points, distances, _ = _projected(field, seen - depths * field.slopes(seen)[1])
    apart = np.asarray(KDTree(body.seen, balanced_tree=False).query(points)[0])
    return np.asarray(points[(np.abs(distances) < 0.001) & (apart > 0.0025)])
