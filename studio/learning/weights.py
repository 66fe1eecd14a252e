"""Reads and writes networks' weights, as safetensors."""

from pathlib import Path
from typing import TypeVar

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save

from studio.core.errors import ModelError
from studio.core.files import write_atomically

N = TypeVar("N", bound=torch.nn.Module)


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def load_weights(network: N, path: Path, what: str, command: str) -> N:
    """The network, frozen. Errors call it `what`, and name the `command` that trains it."""
    remedy = f"Restore it from the repository, or make a new one with `./run {command}`."
    if not path.is_file():
        raise ModelError(f"The {what} {path} is missing. {remedy}")
    try:
        network.load_state_dict(load_file(path))
    except (SafetensorError, RuntimeError, OSError) as error:
        raise ModelError(f"The {what} {path} is damaged. {remedy}") from error
    return network.requires_grad_(False).eval()


def save_weights(
    network: torch.nn.Module, path: Path, half: bool = False, metadata: dict[str, str] | None = None
) -> None:
    """With `half`, matrices are stored in 16 bits."""
    tensors = {
        name: (value.half() if half and value.ndim > 1 else value).cpu().contiguous()
        for name, value in network.state_dict().items()
    }
    write_atomically(path, save(tensors, metadata))
