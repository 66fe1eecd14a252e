"""Trains the corner detector from random weights."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor, nn

from studio.core.arrays import Array, Image, Indices
from studio.learning.optimiser import Optimiser, has_fast_bfloat16

Photo = tuple[Image, Array, Indices]  # a square picture, (N, 4, 2) corners and (N,) forms
BATCH = 12
RATE = 3e-3
REPORT_EVERY = 250


class CornerLoss(nn.Module):
    """A rectangle has no first corner, so the best of the four cyclic orders counts."""

    def forward(self, predicted: Tensor, true: Tensor, _visible: Tensor, area: Tensor) -> Tensor:
        orders = torch.stack([true[..., :2].roll(shift, dims=1) for shift in range(4)])
        distances = ((predicted - orders).square().sum(dim=-1) + 1e-4).sqrt().mean(dim=-1)
        return (distances.amin(dim=0) / area[:, 0].clamp(min=1) ** 0.25).mean()


def _varied(photo: Photo, rng: Generator) -> Photo:
    """Mirrored, turned and with its colours swapped. The corners all wind the same way."""
    image, quads, forms = photo
    if rng.random() < 0.5:
        image, quads = image.swapaxes(0, 1), quads[..., ::-1]
    for axis in np.flatnonzero(rng.random(2) < 0.5).tolist():
        image = np.flip(image, 1 - axis)
        quads = np.where(np.arange(2) == axis, len(image) - quads, quads)
    first, second = quads[:, 1] - quads[:, 0], quads[:, 2] - quads[:, 1]
    backwards = first[:, 0] * second[:, 1] < first[:, 1] * second[:, 0]
    return (
        image[..., rng.permutation(3)],
        np.where(backwards[:, None, None], quads[:, ::-1], quads),
        forms,
    )


def _batch(photos: Sequence[Photo], rng: Generator, device: torch.device) -> dict[str, Tensor]:
    images, quads, forms = zip(*(_varied(photo, rng) for photo in photos), strict=True)
    points = np.concatenate(quads) / len(images[0])
    low, high = points.min(axis=1).clip(0, 1), points.max(axis=1).clip(0, 1)
    arrays = {
        "batch_idx": np.repeat(np.arange(len(photos)), [len(each) for each in forms]),
        "cls": np.concatenate(forms),
        "bboxes": np.c_[(low + high) / 2, high - low],
        "keypoints": points,
        "gain": rng.uniform(0.6, 1.25, (len(photos), 1, 1, 1)) / 255,
        "img": np.stack(images),
    }
    batch = {key: torch.from_numpy(value).to(device).float() for key, value in arrays.items()}
    batch["img"] = (batch["img"] * batch["gain"]).clamp(max=1).permute(0, 3, 1, 2)
    return batch


def train(network: Any, photos: Sequence[Photo], steps: int, seed: int) -> Iterator[str]:
    """Fit `network` in place. Yields a line at each point where it is worth saving."""
    rng, device = np.random.default_rng(seed), next(network.parameters()).device
    criterion = network.init_criterion()
    criterion.keypoint_loss = CornerLoss()
    optimiser, fast = Optimiser(network, clip=10.0), has_fast_bfloat16(device)
    losses = []
    network.train()
    for step in range(1, steps + 1):
        batch = _batch([photos[i] for i in rng.integers(len(photos), size=BATCH)], rng, device)
        with torch.autocast(device.type, torch.bfloat16, enabled=fast):
            outputs = network(batch["img"])
        exact = {
            k: [f.float() for f in v] if k == "feats" else v.float() for k, v in outputs.items()
        }
        parts = criterion(exact, batch)[0] / BATCH
        optimiser.step(parts.sum(), RATE * min(step / 100, 1, 1.5 * (1 - step / (steps + 1))))
        losses.append(parts.tolist())
        if step % REPORT_EVERY == 0 or step == steps:
            box, corner, _, form, _ = np.mean(losses, axis=0)
            yield f"step {step} of {steps}: box {box:.3f}, corner {corner:.3f}, form {form:.3f}"
            losses.clear()
