"""The descriptor field of one object."""

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor
from torch.nn import functional

from studio.core.arrays import Array
from studio.ndf.cloud import checked, even_sample
from studio.ndf.network import CLOUD_POINTS, SQUASH, DescriptorField

SURFACE_POINTS = 1024


class ObjectField:
    """A cloud, encoded once. Tensors are relative to `centre`, which keeps float32 exact."""

    def __init__(self, network: DescriptorField, cloud: Array) -> None:
        self._network = network
        points = even_sample(checked(cloud), SURFACE_POINTS)
        self.centre: Array = points[:CLOUD_POINTS].mean(axis=0)
        self.surface = self.local(points)  # (S, 3), evenly spread in any prefix
        self._latent = network.encode(self.surface[None, :CLOUD_POINTS])

    def tensor(self, values: ArrayLike) -> Tensor:
        weight = self._network.head.weight
        return torch.tensor(np.asarray(values), dtype=weight.dtype, device=weight.device)

    def local(self, points: Array) -> Tensor:
        """Points of the cloud's own frame, as this field takes them."""
        return self.tensor(points - self.centre)

    def describe(self, points: Tensor) -> Tensor:
        """(..., 3) -> (..., D): every layer's activations, each scaled to length one."""
        layers = self._network(self._latent, points.reshape(1, -1, 3))[1]
        return functional.normalize(torch.stack(layers, -2), dim=-1).reshape(*points.shape[:-1], -1)

    def distance(self, points: Tensor) -> Tensor:
        """(..., 3) -> (...): the predicted signed distance to the surface, good up to 20 mm."""
        squashed = self._network(self._latent, points.reshape(1, -1, 3))[0].clamp(-0.98, 0.98)
        metres: Tensor = squashed.atanh() * SQUASH * self._latent.radius[0]
        return metres.reshape(points.shape[:-1])
