"""Trains the shipped networks on simulated data. Each function yields lines of progress."""

import multiprocessing
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path
from typing import TypeVar

import torch

from studio.knolling import training as layouts
from studio.learning.weights import best_device, save_weights
from studio.motion.bullet import Bullet
from studio.ndf.dataset import Example, make_example
from studio.ndf.network import DescriptorField
from studio.ndf.training import train
from studio.perception import training as corners
from studio.sim.photos import take_photo
from studio.sim.procedural import training_shape

T = TypeVar("T")
_bullet = cache(Bullet)  # one for each generating process


def _generate(make: Callable[[int], T], count: int, what: str) -> Generator[str, None, list[T]]:
    made = []
    with ProcessPoolExecutor(mp_context=multiprocessing.get_context("spawn")) as pool:
        for item in pool.map(make, range(count), chunksize=20):
            made.append(item)
            if len(made) % 1000 == 0:
                yield f"{len(made)} of {count} {what}"
    return made


def _photo(index: int) -> corners.Photo:
    return take_photo(_bullet(), index)


def _example(index: int) -> Example:
    return make_example(training_shape(index).mesh, index)


def train_field(out: Path, shapes: int, steps: int, seed: int) -> Iterator[str]:
    """Generate the data, train, and write `out` at every report."""
    examples = yield from _generate(_example, shapes, "shapes")
    torch.manual_seed(seed)
    network = DescriptorField().to(best_device())
    for report in train(network, examples, steps, seed):
        save_weights(network, out)
        yield (
            f"step {report.step} of {steps}: loss {report.loss:.4f}, "
            f"held-out error {report.error_mm:.2f} mm"
        )


def train_detector(out: Path, photos: int, steps: int, seed: int) -> Iterator[str]:
    """Render the pictures, train, and write `out` at every report."""
    from studio.perception.yolo import corner_network  # Spare the generating processes this.

    rendered = yield from _generate(_photo, photos, "pictures")
    torch.manual_seed(seed)
    network = corner_network().to(best_device())
    for line in corners.train(network, rendered, steps, seed):
        save_weights(network, out, half=True)
        yield line


def train_layout(out: Path, kind: str, steps: int, seed: int) -> Iterator[str]:
    """Train one of `layouts.MODELS`, and write `out` at every report."""
    torch.manual_seed(seed)
    network = layouts.MODELS[kind]().to(best_device())
    for line in layouts.train(network, kind, steps, seed):
        save_weights(network, out)
        yield line
