"""The descriptor field of one object."""

from typing import Protocol

import numpy as np
import torch
from numpy.typing import ArrayLike
from torch import Tensor

from studio.core.arrays import Array, unit
from studio.ndf.cloud import POOL, checked, even_sample, without_strays
from studio.ndf.recipe import Layers

SURFACE_POINTS = 1024


class Encoded(Protocol):
    """A network that has read one cloud. Points are (N, 3), in metres from the cloud's centre."""

    def describe(self, points: Tensor, layers: Layers) -> Tensor:
        """(N, D) descriptors, scaled so that the mean L1 distance of a good match is 0.5."""

    def distance(self, points: Tensor) -> Tensor:
        """(N,) signed distances to the surface, in metres, good up to 20 mm."""


class Model(Protocol):
    """A descriptor network."""

    cloud_points: int

    @property
    def device(self) -> torch.device: ...

    def read(self, cloud: Tensor) -> Encoded:
        """Encode (`cloud_points`, 3) centred points."""


class ObjectField:
    """A cloud, encoded once. Tensors are relative to `centre`, which keeps float32 exact."""

    def __init__(
        self, network: Model, cloud: Array, layers: Layers = "all", quick: bool = False
    ) -> None:
        """A `quick` field samples no more of the cloud than the network reads."""
        count = network.cloud_points
        self._device, self._layers = network.device, layers
        self.dense = without_strays(checked(cloud), 4 * count if quick else POOL)
        # (S, 3), evenly spread in any prefix
        self.points = even_sample(self.dense, count if quick else max(count, SURFACE_POINTS))
        self.centre: Array = self.points[:count].mean(axis=0)
        self.surface = self.local(self.points)
        self.radius = float(self.surface[:count].square().sum(-1).mean().sqrt())
        self._encoded = network.read(self.surface[:count])

    def tensor(self, values: ArrayLike) -> Tensor:
        return torch.from_numpy(np.array(values, dtype=np.float32)).to(self._device)

    def local(self, points: Array) -> Tensor:
        """Points of the cloud's own frame, as this field takes them."""
        return self.tensor(points - self.centre)

    def describe(self, points: Tensor) -> Tensor:
        """(..., 3) -> (..., D)."""
        described = self._encoded.describe(points.reshape(-1, 3), self._layers)
        return described.reshape(*points.shape[:-1], -1)

    def distance(self, points: Tensor) -> Tensor:
        """(..., 3) -> (...): the predicted signed distance to the surface."""
        return self._encoded.distance(points.reshape(-1, 3)).reshape(points.shape[:-1])

    def depths(self, points: Array) -> Array:
        """`distance`, for points of the cloud's own frame."""
        return self.distance(self.local(points)).cpu().numpy()

    def slopes(self, points: Array) -> tuple[Array, Array]:
        """`depths`, and the directions in which they grow."""
        local = self.local(points).requires_grad_()
        distances = self.distance(local)
        (gradient,) = torch.autograd.grad(distances.sum(), local)
        return distances.detach().cpu().numpy(), unit(gradient.cpu().numpy())
