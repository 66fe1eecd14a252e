"""The paper's baselines, at the transformer's size: encoded sizes in, positions out."""

import torch
from torch import Tensor, nn

from studio.knolling.network import ENCODED, encode

SLOTS = 10


class Baseline(nn.Module):
    """Called like `LayoutModel`, but trained on the L1 distance."""

    def place(self, sizes: Tensor) -> Tensor:
        raise NotImplementedError

    def forward(self, sizes: Tensor, near: Tensor, _given: Tensor) -> Tensor:
        return (self.place(sizes) - near).abs().sum(dim=-1)


class Lstm(Baseline):
    def __init__(self) -> None:
        super().__init__()
        self.cells, self.head = nn.LSTM(2 * ENCODED, 82, 2, batch_first=True), nn.Linear(82, 2)

    def place(self, sizes: Tensor) -> Tensor:
        near: Tensor = self.head(self.cells(encode(sizes))[0])
        return near


class Mlp(Baseline):
    """For up to `SLOTS` objects."""

    def __init__(self) -> None:
        super().__init__()
        hidden = [
            part
            for width in (2 * ENCODED * SLOTS, 158, 158)
            for part in (nn.Linear(width, 158), nn.GELU())
        ]
        self.layers = nn.Sequential(*hidden, nn.Linear(158, 2 * SLOTS))

    def place(self, sizes: Tensor) -> Tensor:
        slots = torch.nn.functional.pad(encode(sizes), (0, 0, 0, SLOTS - sizes.shape[1]))
        near: Tensor = self.layers(slots.flatten(1)).unflatten(1, (SLOTS, 2))[:, : sizes.shape[1]]
        return near
