"""Trains the field to reconstruct signed distance from partial clouds. No other labels."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from studio.learning.optimiser import Optimiser, has_fast_bfloat16
from studio.ndf.dataset import QUERY_POINTS, Example, draw_cloud
from studio.ndf.network import SQUASH, DescriptorField, Residual
from studio.ndf.solution import TrainingReport

BATCH = 24
CHECKED = 96
QUERIES = 448
RATE = 3e-3
TUNING_RATE = 2e-3  # for a network that has been trained before
REPORT_EVERY = 50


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
    network: DescriptorField,
    examples: Sequence[Example],
    held: int,
    steps: int,
    seed: int,
    rate: float = RATE,
    done: int = 0,
) -> Iterator[TrainingReport]:
    """Fit `network` in place, from step `done`. The first `held` examples are held out.

    The first report is of the network as it came. The optimiser's moments are not kept between
    runs, so the rate warms up again after every start.
    """
    device = network.device
    checked = [examples[i % held] for i in range(CHECKED)]
    check, examples = _batch(checked, np.random.default_rng(0), device), examples[held:]
    rng = np.random.default_rng([seed, done])
    for module in network.modules():
        if isinstance(module, Residual):
            module.fast = has_fast_bfloat16(device)
    optimiser = Optimiser(network, clip=1.0)
    losses = []
    for step in range(done + 1, steps + 1):
        share = min((step - done) / min(100, steps / 4), 1, 1.4 * (1 - step / (steps + 1)))
        chosen = [examples[i] for i in rng.integers(len(examples), size=BATCH)]
        clouds, queries, distances = _batch(chosen, rng, device)
        latent = network.encode(clouds)
        target = torch.tanh(distances / latent.radius[..., 0] / SQUASH)
        loss = (network(latent, queries)[0] - target).abs().mean()
        if step == done + 1:
            yield TrainingReport(done, loss.item(), _error_mm(network, check))
        optimiser.step(loss, rate * share)
        losses.append(loss.item())
        if step % REPORT_EVERY == 0 or step == steps:
            yield TrainingReport(step, float(np.mean(losses)), _error_mm(network, check))
            losses.clear()
