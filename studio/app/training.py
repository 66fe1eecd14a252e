"""Trains the descriptor field on procedural shapes."""

import multiprocessing
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import torch

from studio.ndf.dataset import Example, make_example
from studio.ndf.network import DescriptorField
from studio.ndf.training import train
from studio.ndf.weights import best_device, save_field
from studio.sim.procedural import training_shape


def _example(index: int) -> Example:
    return make_example(training_shape(index).mesh, index)


def train_field(out: Path, shapes: int, steps: int, seed: int) -> Iterator[str]:
    """Generate the data, train, and write `out` at every report. Yields lines of progress."""
    examples = []
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        for example in pool.map(_example, range(shapes), chunksize=20):
            examples.append(example)
            if len(examples) % 1000 == 0:
                yield f"{len(examples)} of {shapes} shapes"
    torch.manual_seed(seed)
    network = DescriptorField().to(best_device())
    for report in train(network, examples, steps, seed):
        save_field(network, out)
        yield (
            f"step {report.step} of {steps}: loss {report.loss:.4f}, "
            f"held-out error {report.error_mm:.2f} mm"
        )
