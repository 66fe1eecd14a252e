"""Trains the layout models on the teacher's layouts."""

from collections.abc import Callable, Iterator
from functools import cache

import numpy as np
import torch
from numpy.random import Generator, default_rng
from torch import nn

from studio.core.arrays import Array
from studio.knolling.baselines import SLOTS, Lstm, Mlp
from studio.knolling.network import MOST, LayoutModel
from studio.knolling.optimiser import propose
from studio.knolling.rows import pack, square_limit
from studio.learning.optimiser import Optimiser

MODELS: dict[str, Callable[[], nn.Module]] = {
    "transformer": LayoutModel, "no-pretraining": LayoutModel, "lstm": Lstm, "mlp": Mlp,
}  # fmt: skip
TOKENS = 1200  # objects in a batch
RATE = 4e-3
PRETRAINING = 0.35  # of the steps
OPTIMISED = 60  # scenes of each size that the optimiser arranges
TRAINING_SEEDS = 2**40
REPORT_EVERY = 500


def box_sizes(rng: Generator, scenes: int, count: int) -> Array:
    """Lengths and widths of the paper's boxes."""
    return np.sort(rng.uniform((0.016, 0.016), (0.048, 0.036), (scenes, count, 2)))[..., ::-1]


def _sizes(rng: Generator, scenes: int, count: int) -> Array:
    """With gaps. Most scenes hold boxes, and the rest anything from 8 to 160 mm."""
    anything = np.sort(0.008 * 20 ** rng.random((scenes, count, 2)))[..., ::-1]
    mixed = rng.random((scenes, count, 1)) < rng.choice(
        [0, 0.2, 1], (scenes, 1, 1), p=[0.7, 0.2, 0.1]
    )
    return np.where(mixed, anything, box_sizes(rng, scenes, count)) + rng.uniform(
        0, 0.03, (scenes, 1, 1)
    )


@cache
def _optimised(count: int) -> Array:
    """(S, N, 2) in row widths, as the optimiser orders and turns them."""
    rng = default_rng(TRAINING_SEEDS + count)
    return np.array([
        proposal.sizes(sizes) / proposal.limit
        for sizes in _sizes(rng, OPTIMISED, count)
        for proposal in propose(sizes, 0, np.full(2, 9.0), True, rng, rng.random())
    ])  # fmt: skip


def _scenes(rng: Generator, count: int) -> Array:
    """Half from the optimiser, varied a little, and half in any order at any row width."""
    half, pool = TOKENS // count // 2, _optimised(count)
    good = pool[rng.integers(len(pool), size=half)] * rng.uniform(0.95, 1.05, (half, count, 2))
    sizes = _sizes(rng, half, count)
    turned = rng.random((half, count, 1)) < rng.choice([0, 0.5, 1], (half, 1, 1))
    sizes = np.where(turned, sizes[..., ::-1], sizes)
    limits = square_limit(sizes) * np.exp(0.25 * rng.normal(size=half))
    return np.concatenate([good, sizes / limits[:, None, None]]).clip(0, (0.99, np.inf))


def train(network: nn.Module, kind: str, steps: int, seed: int) -> Iterator[str]:
    """Fit one of the `MODELS` in place. Yields a line at each point where it is worth saving.

    Pre-training has up to five objects, or up to ten of which the first are arranged already.
    Fine-tuning has whole scenes, and disturbs the earlier objects as the model's own errors do.
    """
    rng, optimiser = default_rng(TRAINING_SEEDS + seed), Optimiser(network, clip=1.0)
    device, losses = next(network.parameters()).device, []
    for step in range(1, steps + 1):
        early = kind == "transformer" and step < PRETRAINING * steps
        many = not early and isinstance(network, LayoutModel) and rng.random() < 0.4
        count = int(rng.integers(SLOTS, MOST + 1) if many else rng.integers(1, SLOTS + 1))
        sizes = _scenes(rng, count)
        near = pack(sizes, 1.0)
        given = near + (0 if early else 2e-4) * rng.normal(size=near.shape)
        each = network(*(torch.from_numpy(a).float().to(device) for a in (sizes, near, given)))
        loss = each[:, max(count - 5, 0) * early :].mean()
        optimiser.step(loss, RATE * min(step / 100, 1, (1.4 * (1 - step / (steps + 1))) ** 2))
        losses.append(loss.item())
        if step % REPORT_EVERY == 0 or step == steps:
            yield f"step {step} of {steps}: loss {np.mean(losses):.4f}"
            losses.clear()
