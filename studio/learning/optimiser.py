"""The optimiser that every network here is trained with."""

import torch
from torch import Tensor, nn


def _flat(weight: Tensor) -> Tensor:
    """A matrix that shares a channels-last kernel's memory."""
    return weight.permute(0, 2, 3, 1).reshape(len(weight), -1) if weight.ndim == 4 else weight


class Optimiser:
    """Muon on the matrices and kernels, and AdamW on the rest."""

    def __init__(self, network: nn.Module, clip: float) -> None:
        self._network, self._clip = network, clip
        self._weights = [p for p in network.parameters() if p.requires_grad]
        self._flats = {
            p: _flat(p.detach()) for p in self._weights if p.ndim > 1 and min(p.shape[:2]) > 9
        }
        assert all(p.data_ptr() == flat.data_ptr() for p, flat in self._flats.items())
        rest = [p for p in self._weights if p not in self._flats]
        self._parts = [
            torch.optim.Muon(
                self._flats.values(), weight_decay=0.02, adjust_lr_fn="match_rms_adamw"
            ),
            torch.optim.AdamW(rest, weight_decay=0.0, foreach=True, capturable=rest[0].is_cuda),
        ]

    def step(self, loss: Tensor, rate: float) -> None:
        self._network.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(self._weights, self._clip, foreach=True)
        for weight, flat in self._flats.items():
            flat.grad = None if weight.grad is None else _flat(weight.grad)
        for part in self._parts:
            part.param_groups[0]["lr"] = rate
            part.step()


def has_fast_bfloat16(device: torch.device) -> bool:
    return device.type == "cuda" or torch.cpu._is_avx512_bf16_supported()
