"""Trains the field to reconstruct signed distance from partial clouds. No other labels."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor
from torch.utils.data import DataLoader, Dataset

from studio.learning.optimiser import has_fast_bfloat16
from studio.learning.stepping import stepper
from studio.ndf.dataset import QUERY_POINTS, Example, draw_cloud
from studio.ndf.network import SQUASH, DescriptorField, Residual
from studio.ndf.solution import TrainingReport

CHECKED = 96
QUERIES = 448
RATE = 3e-3
TUNING_RATE = 2e-3  # for a network that has been trained before
REPORT_EVERY = 50


def _batch(examples: Sequence[Example], rng: Generator) -> list[Tensor]:
    """Clouds, queries and true distances. The network is equivariant, so none is rotated."""
    picks = rng.integers(QUERY_POINTS, size=QUERIES)
    arrays = (
        [draw_cloud(example, rng) for example in examples],
        [example.queries[picks] for example in examples],
        [example.distances[picks] for example in examples],
    )
    return [torch.from_numpy(np.stack(array)) for array in arrays]


@dataclass(frozen=True)
class Batches(Dataset[list[Tensor]]):
    """Each step's batch. It depends on the seed and the step alone."""

    examples: Sequence[Example]
    size: int
    seed: int

    def __getitem__(self, step: int) -> list[Tensor]:
        rng = np.random.default_rng([self.seed, step])
        chosen = rng.integers(len(self.examples), size=self.size)
        return _batch([self.examples[i] for i in chosen], rng)

    def on(self, device: torch.device, steps: range) -> Iterator[list[Tensor]]:
        """To keep up with a GPU, the other cores draw the clouds."""
        workers = min(len(os.sched_getaffinity(0)) - 1, self.size // 16) * (device.type == "cuda")
        loader = DataLoader(
            self, batch_size=None, sampler=steps, num_workers=workers, pin_memory=workers > 0,
            multiprocessing_context="fork" if workers else None,  # They share the examples.
        )  # fmt: skip
        for batch in loader:
            yield [part.to(device, non_blocking=True) for part in batch]


@torch.no_grad()
def _error_mm(network: DescriptorField, batch: list[Tensor]) -> float:
    clouds, queries, distances = batch
    latent = network.encode(clouds)
    predicted = network(latent, queries)[0].clamp(-0.99, 0.99).atanh() * SQUASH
    error = (predicted * latent.radius[..., 0] - distances).abs()
    return 1000 * float(error[distances.abs() < 0.01].mean())


def train(
    network: DescriptorField,
    batches: Batches,
    held_out: Sequence[Example],
    steps: int,
    rate: float = RATE,
    done: int = 0,
) -> Iterator[TrainingReport]:
    """Fit `network` in place, from step `done`.

    The first report is of the network as it came. The optimiser's moments are not kept between
    runs, so the rate warms up again after every start.
    """
    device, left = network.device, range(done + 1, steps + 1)
    checked = [held_out[i % len(held_out)] for i in range(CHECKED)]
    check = [part.to(device) for part in _batch(checked, np.random.default_rng(0))]
    for module in network.modules():
        if isinstance(module, Residual):
            module.fast = has_fast_bfloat16(device)

    def loss_of(clouds: Tensor, queries: Tensor, distances: Tensor) -> Tensor:
        latent = network.encode(clouds)
        target = torch.tanh(distances / latent.radius[..., 0] / SQUASH)
        loss: Tensor = (network(latent, queries)[0] - target).abs().mean()
        return loss

    first = [part.to(device) for part in batches[done + 1]]
    yield TrainingReport(done, loss_of(*first).item(), _error_mm(network, check))
    take_step, losses = stepper(network, loss_of, rate, first), []
    for step, batch in zip(left, batches.on(device, left), strict=True):
        share = min((step - done) / min(100, steps / 4), 1, 1.4 * (1 - step / (steps + 1)))
        losses.append(take_step(batch, share))
        if step % REPORT_EVERY == 0 or step == steps:
            yield TrainingReport(step, float(torch.stack(losses).mean()), _error_mm(network, check))
            losses.clear()
