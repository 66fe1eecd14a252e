"""Procedural kitchenware. A kind and a seed name one object for good.

Training draws seeds from `TRAINING_SEEDS` upwards. Everything else stays below that, so
demonstrations and benchmarks only ever meet objects that the network has not seen.
"""

from collections.abc import Callable

import numpy as np
from numpy.random import Generator

from studio.core.errors import InputError
from studio.sim import oddware, plainware
from studio.sim.shape import Shape
from studio.sim.solids import Solid

Maker = Callable[[Generator], Solid]
TRAINING_SEEDS = 2**40
KINDS: dict[str, Maker] = {
    "mug": plainware.mug,
    "bowl": plainware.bowl,
    "bottle": plainware.bottle,
    "cup": plainware.cup,
    "box": plainware.box,
    "canister": oddware.canister,
    "pan": oddware.pan,  # never trained on, so that it can stand for a user's own objects
}
# The other makers of each kind, each as often as it is listed.
ODD: dict[str, tuple[Maker, ...]] = {
    "mug": (oddware.mug,) * 3,
    "bowl": (oddware.bowl,) * 4 + (oddware.pet_bowl,),
    "bottle": (oddware.bottle,) * 5 + (oddware.canister,),
    "cup": (oddware.cup,) * 2,
}
TRAINING_MIX = ("mug",) * 8 + ("bowl",) * 4 + ("bottle",) * 5 + ("cup", "cup", "box")


def generate(kind: str, seed: int, varied: bool = False) -> Shape:
    """The object of this kind and seed: a plain one, or if `varied`, any that a kitchen holds.

    A mug's handle points along +x.
    """
    if kind not in KINDS:
        raise InputError(f"There is no object kind '{kind}'. Choose from: {', '.join(KINDS)}.")
    rng, make = np.random.default_rng(seed), KINDS[kind]
    if varied:
        makers = (make, *ODD.get(kind, ()))
        make = makers[rng.integers(len(makers))]
    return make(rng).shape(f"{kind} {seed}")


def training_shape(index: int) -> Shape:
    """One object of the training set."""
    return generate(TRAINING_MIX[index % len(TRAINING_MIX)], TRAINING_SEEDS + index, varied=True)
