"""Reads and writes the field's weights, as safetensors."""

from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save

from studio.core.errors import ModelError
from studio.core.files import write_atomically
from studio.ndf.network import DescriptorField

_REMEDY = "Restore it from the repository, or make a new one with `./run ndf train`."


def best_device() -> torch.device:
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def load_field(path: Path) -> DescriptorField:
    """The trained network, frozen, on the best device."""
    if not path.is_file():
        raise ModelError(f"The descriptor model {path} is missing. {_REMEDY}")
    network = DescriptorField()
    try:
        network.load_state_dict(load_file(path))
    except (SafetensorError, RuntimeError, OSError) as error:
        raise ModelError(f"The descriptor model {path} is damaged. {_REMEDY}") from error
    return network.to(best_device()).requires_grad_(False).eval()


def save_field(network: DescriptorField, path: Path) -> None:
    write_atomically(path, save({k: v.cpu() for k, v in network.state_dict().items()}))
