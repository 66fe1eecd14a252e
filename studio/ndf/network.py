"""The SE(3)-equivariant descriptor field.

Mean-pooled vectors cancel on a body of revolution, so the encoder pools first and second
moments under learned attention instead. Vector Neurons mix the means. Points then see the
pooled result only through invariants, which makes every activation invariant to a rigid motion
of cloud and query together.
"""

from contextlib import nullcontext
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from studio.ndf.recipe import Layers

CLOUD_POINTS = 512
SQUASH = 0.3  # The field regresses tanh(distance / SQUASH), in units of the cloud's RMS radius.


class Latent(NamedTuple):
    """A cloud's code: the decoder's first layer as a quadratic form of the query."""

    centre: Tensor  # (B, 1, 3)
    radius: Tensor  # (B, 1, 1)
    form: Tensor  # (B, 10, width)


def _monomials(p: Tensor) -> Tensor:
    """(..., 3) -> (..., 10): 1, x, y, z, xx, yy, zz, xy, yz, zx."""
    return torch.cat([torch.ones_like(p[..., :1]), p, p * p, p * p.roll(-1, -1)], dim=-1)


def _moments(pooled: Tensor) -> tuple[Tensor, Tensor]:
    """Means (..., 3) and covariances (..., 3, 3), from averaged monomials."""
    mean = pooled[..., 1:4]
    xx, yy, zz, xy, yz, zx = pooled[..., 4:].unbind(-1)
    second = torch.stack([xx, xy, zx, xy, yy, yz, zx, yz, zz], dim=-1).unflatten(-1, (3, 3))
    return mean, second - mean[..., :, None] * mean[..., None, :]


def _quadric(matrix: Tensor, centre: Tensor) -> Tensor:
    """The monomials' coefficients in (p - centre)ᵀ matrix (p - centre)."""
    pulled = (matrix * centre[..., None, :]).sum(-1)
    xx, xy, _, _, yy, yz, zx, _, zz = matrix.flatten(-2).unbind(-1)
    squares = torch.stack([xx, yy, zz, 2 * xy, 2 * yz, 2 * zx], dim=-1)
    constant = (pulled * centre).sum(-1, keepdim=True)
    return torch.cat([constant, -2 * pulled, squares], dim=-1)


def _point_invariants(p: Tensor) -> Tensor:
    """(B, N, 3) -> (B, N, 9), from each point's place in the cloud and its neighbourhood."""

    def dot(a: Tensor, b: Tensor) -> Tensor:
        return (a * b).sum(-1)

    square = dot(p, p)
    gaps = square[:, :, None] + square[:, None] - 2 * p @ p.mT
    pooled = torch.exp((gaps / (-2 * 0.18**2)).clamp(min=-30)) @ _monomials(p)
    density = pooled[..., 0]
    mean, local = _moments(pooled / density[..., None])
    offset, local = (mean - p) * 8, local * 25
    stretched = p @ (p.mT @ p) / p.shape[1]
    features = [
        square, 3 * dot(p, stretched), 9 * dot(stretched, stretched),
        dot(offset, offset), dot(offset, p), dot(p, dot(local, p[..., None, :])),
        local.diagonal(dim1=-2, dim2=-1).sum(-1), local.square().sum((-1, -2)),
        torch.log(density / density.mean(1, keepdim=True)),
    ]  # fmt: skip
    return torch.stack(features, dim=-1)


class VectorNeurons(nn.Module):
    """Two Vector Neuron linear maps around a leaky VN-ReLU, with a shortcut (Deng et al. 2021)."""

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.expand = nn.Linear(channels, 2 * channels, bias=False)
        self.mix = nn.Linear(2 * channels, channels, bias=False)

    def forward(self, vectors: Tensor) -> Tensor:  # (B, 3, C)
        feature, direction = self.expand(vectors).chunk(2, dim=-1)
        along = (feature * direction).sum(1, keepdim=True)
        length = direction.square().sum(1, keepdim=True) + 1e-3
        active = feature - 0.8 * along.clamp(max=0) / length * direction
        mixed: Tensor = self.mix(torch.cat([active, vectors], dim=-1))
        return mixed


class Residual(nn.Module):
    """A pre-activation MLP block. Training may run it, and nothing else, in bfloat16."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.first, self.second = nn.Linear(width, width), nn.Linear(width, width)
        self.fast = False

    def forward(self, x: Tensor) -> Tensor:
        with torch.autocast(x.device.type, torch.bfloat16) if self.fast else nullcontext():
            change: Tensor = self.second(functional.silu(self.first(functional.silu(x))))
        return x + change


class MomentPool(nn.Module):
    """Pools the cloud into `width` invariant quadratic functions of position."""

    def __init__(self, channels: int, heads: int, width: int) -> None:
        super().__init__()
        self.attend = nn.Linear(channels, heads)
        self.vectors = VectorNeurons(heads)
        self.combine = nn.Linear(3 * heads, width, bias=False)
        self.scalars = nn.Linear(channels + 4 * heads, width)

    def forward(self, features: Tensor, monomials: Tensor) -> Tensor:  # -> (B, 10, width)
        weights = self.attend(features).mT.softmax(dim=-1)  # (B, heads, N)
        mean, covariance = _moments(weights @ monomials)
        z = 2 * self.vectors(mean.mT).mT
        identity = torch.eye(3, device=mean.device, dtype=mean.dtype).expand_as(covariance)
        invariants = torch.cat(
            [
                _quadric(identity / 2, mean),
                _quadric(2 * covariance, mean),
                functional.pad(z, (1, 6)),
            ],
            dim=1,
        )  # |p - μ|², (p - μ)ᵀΣ(p - μ) and p·z: (B, 3 heads, 10)
        summary = [
            features.mean(1), mean.square().sum(-1), (mean * z).sum(-1),
            covariance.diagonal(dim1=-2, dim2=-1).sum(-1), 3 * covariance.square().sum((-1, -2)),
        ]  # fmt: skip
        constant = functional.pad(self.scalars(torch.cat(summary, -1))[:, None], (0, 0, 0, 9))
        form: Tensor = self.combine(invariants.mT) + constant
        return form


class DescriptorField(nn.Module):
    """A signed-distance network whose activations describe points relative to an object."""

    cloud_points = CLOUD_POINTS

    def __init__(self, channels: int = 96, width: int = 128) -> None:
        super().__init__()
        self.lift = nn.Sequential(nn.Linear(9, channels), Residual(channels))
        self.pools = nn.ModuleList(MomentPool(channels, 16, channels) for _ in range(6))
        self.mixers = nn.ModuleList(Residual(channels) for _ in range(6))
        self.code = MomentPool(channels, 48, width)
        self.blocks = nn.ModuleList(Residual(width) for _ in range(3))
        self.head = nn.Linear(width, 1)

    @property
    def device(self) -> torch.device:
        return self.head.weight.device

    def read(self, cloud: Tensor) -> "_Read":
        return _Read(self, self.encode(cloud[None]))

    def encode(self, cloud: Tensor) -> Latent:
        """Encode (B, N, 3) clouds, in any unit and pose."""
        centre = cloud.mean(1, keepdim=True)
        radius = (cloud - centre).square().sum(-1, keepdim=True).mean(1, keepdim=True).sqrt()
        points = (cloud - centre) / radius
        monomials = _monomials(points)
        features = self.lift(_point_invariants(points))
        for pool, mixer in zip(self.pools, self.mixers, strict=True):
            features = mixer(features + monomials @ pool(features, monomials))
        return Latent(centre, radius, self.code(features, monomials))

    def forward(self, latent: Latent, queries: Tensor) -> tuple[Tensor, list[Tensor]]:
        """Squashed signed distances (B, Q), and each layer's activations (B, Q, width)."""
        layers = self.activations(latent, queries)
        return self.head(functional.silu(layers[-1]))[..., 0], layers

    def activations(self, latent: Latent, queries: Tensor) -> list[Tensor]:
        layers = [_monomials((queries - latent.centre) / latent.radius) @ latent.form]
        for block in self.blocks:
            layers.append(block(layers[-1]))
        return layers


class _Read(NamedTuple):
    """The network with one cloud's code."""

    network: DescriptorField
    latent: Latent

    def describe(self, points: Tensor, layers: Layers) -> Tensor:
        """The chosen layers' activations, each scaled to the same length."""
        every = self.network.activations(self.latent, points[None])
        stack = torch.stack({"all": every, "first": every[:1], "last": every[-1:]}[layers], -2)[0]
        lengths: Tensor = torch.linalg.vector_norm(stack, dim=-1, keepdim=True)
        return (stack * (32 / lengths)).flatten(1)

    def distance(self, points: Tensor) -> Tensor:
        squashed = self.network(self.latent, points[None])[0][0].clamp(-0.98, 0.98)
        metres: Tensor = squashed.atanh() * SQUASH * self.latent.radius[0, 0]
        return metres
