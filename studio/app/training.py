"""Trains the knolling networks on simulated data. Each function yields lines of progress."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path

import torch

from studio.app.parallel import Pool
from studio.knolling import training as layouts
from studio.learning.weights import best_device, save_weights
from studio.motion.bullet import Bullet
from studio.perception import training as corners
from studio.sim.photos import take_photo

_bullet = cache(Bullet)  # one for each generating process


def _photo(index: int) -> corners.Photo:
    return take_photo(_bullet(), index)


def train_detector(out: Path, photos: int, steps: int, seed: int) -> Iterator[str]:
    """Render the pictures, train, and write `out` at every report."""
    from studio.perception.yolo import corner_network  # Spare the generating processes this.

    rendered = []
    for photo in Pool().map(_photo, range(photos), chunk=20):
        rendered.append(photo)
        if len(rendered) % 1000 == 0:
            yield f"{len(rendered)} of {photos} pictures"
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
