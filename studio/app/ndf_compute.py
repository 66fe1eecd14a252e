"""More of the compute service, for skills. Each function is called like one of its methods.

The window imports this module only to name them, so the heavy imports are inside.
"""

from collections.abc import Generator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from studio.app.compute import Compute
from studio.core.arrays import Array
from studio.core.pose import Pose
from studio.core.scene import SceneObject
from studio.ndf.recipe import Recipe
from studio.ndf.solution import DemoError, Followed, Match, Volume

if TYPE_CHECKING:
    from studio.ndf.following import Follower

_followers: "WeakKeyDictionary[Compute, tuple[object, Follower]]" = WeakKeyDictionary()


def check_model(compute: Compute, path: Path) -> Generator[str, None, None]:
    """Raises `ModelError` unless the file is a descriptor model."""
    yield f"Reading {path.name}"
    from studio.ndf.weights import load_model

    compute.use_torch()
    load_model(path)


def follow(compute: Compute, recipe: Recipe, cloud: Array) -> Generator[str, None, Followed]:
    """The poses on the next cloud of a moving object."""
    from studio.ndf.following import Follower

    skill = yield from compute.encoded(recipe)
    if compute not in _followers or _followers[compute][0] is not skill:
        _followers[compute] = skill, Follower(skill)
    return _followers[compute][1].update(cloud)


def find_in_hand(
    compute: Compute, points: Array, grasp: Pose, hand: Pose, seen: Sequence[SceneObject]
) -> Generator[str, None, Pose | None]:
    from studio.perception.in_hand import seen_grasp

    yield "Finding the object in the hand"
    return seen_grasp(points, grasp, hand, seen)


def demo_error(compute: Compute, recipe: Recipe, index: int) -> Generator[str, None, DemoError]:
    from studio.ndf.inspection import leave_one_out

    return leave_one_out((yield from compute.encoded(recipe)), index)


def match_point(
    compute: Compute, recipe: Recipe, cloud: Array, point: Array, other: Array
) -> Generator[str, None, Match]:
    from studio.ndf.inspection import match

    skill = yield from compute.encoded(recipe)
    return match(skill.field(cloud), point, skill.field(other))


def predict_volume(compute: Compute, recipe: Recipe, cloud: Array) -> Generator[str, None, Volume]:
    from studio.ndf.inspection import predicted_volume

    return predicted_volume((yield from compute.encoded(recipe)).field(cloud))
