"""Trains the field to reconstruct signed distance from partial clouds. No other labels."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from studio.learning.optimiser import Optimiser, has_fast_bfloat16
from studio.ndf.dataset import QUERY_POINTS, Example, draw_cloud
from studio.ndf.network import SQUASH, DescriptorField, Residual

BATCH = 24
QUERIES = 448
RATE = 3e-3
REPORT_EVERY = 500


@dataclass(frozen=True)
class Report:
    """Where training stands."""

    step: int
    loss: float
    error_mm: float  # mean distance error within 10 mm of held-out surfaces


def _batch(examples: Sequence[Example], rng: Generator, device: torch.device) -> list[Tensor]:
    """Clouds, queries and true distances. The network is equivariant, so none is rotated."""
    picks = rng.integers(QUERY_POINTS, size=QUERIES)
    arrays = (
        [draw_cloud(example, rng) for example in examples],
        [example.queries[picks] for example in examples],
        [example.distances[picks] for example in examples],
    )
    return [torch.from_numpy(np.stack(array)).to(device) for array in arrays]


@torch.no_grad()
def _error_mm(network: DescriptorField, batch: list[Tensor]) -> float:
    clouds, queries, distances = batch
    latent = network.encode(clouds)
    predicted = network(latent, queries)[0].clamp(-0.99, 0.99).atanh() * SQUASH
    error = (predicted * latent.radius[..., 0] - distances).abs()
    return 1000 * float(error[distances.abs() < 0.01].mean())


def train(
    network: DescriptorField, examples: Sequence[Example], steps: int, seed: int
) -> Iterator[Report]:
    """Fit `network` in place, holding out a fiftieth of the examples."""
    rng = np.random.default_rng(seed)
    device = network.head.weight.device
    held = max(1, len(examples) // 50)
    check, examples = _batch(examples[:held], rng, device), examples[held:]
    for module in network.modules():
        if isinstance(module, Residual):
            module.fast = has_fast_bfloat16(device)
    optimiser = Optimiser(network, clip=1.0)
    losses = []
    for step in range(1, steps + 1):
        rate = RATE * min(step / 100, 0.5 + 0.5 * math.cos(math.pi * step / (steps + 1)))
        chosen = [examples[i] for i in rng.integers(len(examples), size=BATCH)]
        clouds, queries, distances = _batch(chosen, rng, device)
        latent = network.encode(clouds)
        target = torch.tanh(distances / latent.radius[..., 0] / SQUASH)
        loss = (network(latent, queries)[0] - target).abs().mean()
        optimiser.step(loss, rate)
        losses.append(loss.item())
        if step % REPORT_EVERY == 0 or step == steps:
            yield Report(step, float(np.mean(losses)), _error_mm(network, check))
            losses.clear()
