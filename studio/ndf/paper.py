"""The NDF paper's own network, with the parameter names of `ndf_robot`'s checkpoints.

A Vector Neuron PointNet and an occupancy decoder. It is hundreds of times slower than ours, and is
here for users' checkpoints and as the speed baseline.
"""

from pathlib import Path

import torch
from torch import Tensor, nn
from torch.nn import functional

from studio.core.errors import ModelError
from studio.ndf.recipe import Layers

CHECKPOINTS = (".pth", ".pt")
MAX_BYTES = 100 * 10**6
SCALE = 10.0
_NEIGHBOURS, _SLOPE = 20, 0.2


def _leaky(features: Tensor, directions: Tensor) -> Tensor:
    """(..., 3, C) twice: shrink each vector's part that points against its direction."""
    along = (features * directions).sum(-2, keepdim=True).clamp(max=0)
    length = directions.square().sum(-2, keepdim=True) + 1e-6
    return features - (1 - _SLOPE) * along / length * directions


class _Linear(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.map_to_feat = nn.Linear(inputs, outputs, bias=False)

    def forward(self, vectors: Tensor) -> Tensor:
        mixed: Tensor = self.map_to_feat(vectors)
        return mixed


class _Activation(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        self.map_to_dir = nn.Linear(channels, channels, bias=False)

    def forward(self, vectors: Tensor) -> Tensor:
        return _leaky(vectors, self.map_to_dir(vectors))


class _EdgeLayer(_Linear):
    def __init__(self) -> None:
        super().__init__(3, 128)
        self.map_to_dir = nn.Linear(3, 128, bias=False)

    def forward(self, vectors: Tensor) -> Tensor:
        return _leaky(self.map_to_feat(vectors), self.map_to_dir(vectors))


class _VectorBlock(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.actvn_0, self.fc_0 = _Activation(256), _Linear(256, 128)
        self.actvn_1, self.fc_1 = _Activation(128), _Linear(128, 128)
        self.shortcut = _Linear(256, 128)

    def forward(self, vectors: Tensor) -> Tensor:
        change: Tensor = self.fc_1(self.actvn_1(self.fc_0(self.actvn_0(vectors))))
        return change.add(self.shortcut(vectors))


class _Encoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.conv_pos, self.fc_pos = _EdgeLayer(), _Linear(128, 256)
        self._blocks = [_VectorBlock() for _ in range(5)]
        for number, block in enumerate(self._blocks):
            self.add_module(f"block_{number}", block)
        self.actvn_c, self.fc_c = _Activation(128), _Linear(128, 256)

    def forward(self, cloud: Tensor) -> Tensor:  # (N, 3) -> (256, 3)
        neighbours = cloud[torch.cdist(cloud, cloud).topk(_NEIGHBOURS, largest=False).indices]
        own = cloud[:, None].expand_as(neighbours)
        edges = torch.stack([neighbours - own, own, torch.linalg.cross(neighbours, own)], dim=-1)
        vectors = self._blocks[0](self.fc_pos(self.conv_pos(edges).mean(1)))  # (N, 3, C)
        for block in self._blocks[1:]:
            vectors = block(torch.cat([vectors, vectors.mean(0).expand_as(vectors)], dim=-1))
        latent: Tensor = self.fc_c(self.actvn_c(vectors.mean(0)))
        return latent.T


class _Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.fc_0, self.fc_1 = nn.Linear(256, 256), nn.Linear(256, 256)

    def forward(self, x: Tensor) -> Tensor:
        return x.add(self.fc_1(self.fc_0(x.relu()).relu()))


class _Decoder(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.z_in, self.fc_in = _Linear(256, 256), nn.Linear(513, 256)
        self._blocks = [_Block() for _ in range(5)]
        for number, block in enumerate(self._blocks):
            self.add_module(f"block{number}", block)
        self.fc_out = nn.Linear(256, 1)

    def forward(self, latent: Tensor, points: Tensor) -> tuple[Tensor, list[Tensor]]:
        own = (latent * self.z_in(latent.T).T).sum(-1).expand(len(points), -1)
        layers = [torch.cat([points.square().sum(-1, keepdim=True), points @ latent.T, own], -1)]
        for layer in (self.fc_in, *self._blocks):
            layers.append(layer(layers[-1]))
        return self.fc_out(functional.leaky_relu(layers[-1], _SLOPE))[:, 0], layers


class PaperNetwork(nn.Module):
    """Points are in metres from the cloud's mean."""

    cloud_points = 1500

    def __init__(self) -> None:
        super().__init__()
        self.encoder, self.decoder = _Encoder(), _Decoder()

    @property
    def device(self) -> torch.device:
        return self.decoder.fc_out.weight.device

    def encode(self, cloud: Tensor) -> Tensor:
        latent: Tensor = self.encoder(SCALE * cloud)
        return latent

    def forward(
        self, latent: Tensor, points: Tensor, layers: Layers = "all"
    ) -> tuple[Tensor, Tensor]:
        """(N, 3) -> the occupancy's logits (N,), and unit descriptors (N, 2049)."""
        logits, every = self.decoder(latent, SCALE * points)
        chosen = {"all": every, "first": every[:1], "last": every[-1:]}[layers]
        return logits, functional.normalize(torch.cat(chosen, dim=-1), dim=-1)

    def read(self, cloud: Tensor) -> "_Read":
        return _Read(self, cloud)


class _Read:
    """The network with one cloud's code. Occupancy stands in for distance, by its usual slope."""

    def __init__(self, network: PaperNetwork, cloud: Tensor) -> None:
        self._network, self._latent = network, network.encode(cloud)
        some = cloud[:200].clone().requires_grad_()
        (gradient,) = torch.autograd.grad(network(self._latent, some)[0].sum(), some)
        self._slope = gradient.norm(dim=-1).median().clamp(min=1e-6)

    def describe(self, points: Tensor, layers: Layers) -> Tensor:
        described: Tensor = self._network(self._latent, points, layers)[1]
        return described.mul((8 * described.shape[-1]) ** 0.5)

    def distance(self, points: Tensor) -> Tensor:
        metres: Tensor = -self._network(self._latent, points)[0] / self._slope
        return 0.03 * (metres / 0.03).tanh()


def load_checkpoint(path: Path) -> PaperNetwork:
    """The frozen network, on the CPU. Only tensors are read from the file; no code in it runs."""
    if not path.is_file():
        raise ModelError(f"The checkpoint {path} is missing.")
    if path.stat().st_size > MAX_BYTES:
        raise ModelError(f"{path} is larger than the limit of {MAX_BYTES // 10**6} MB.")
    network = PaperNetwork()
    try:
        state = torch.load(path, map_location="cpu", weights_only=True)
        network.load_state_dict({k.removeprefix("module."): value for k, value in state.items()})
    except Exception as error:  # The reader raises whatever the damage happens to cause.
        raise ModelError(
            f"{path} is damaged, or is not the state dictionary of an ndf_robot occupancy network."
        ) from error
    if not all(weight.isfinite().all() for weight in network.parameters()):
        raise ModelError(f"{path} holds weights that are not finite.")
    return network.requires_grad_(False).eval()
