"""Loads a trained field: one of ours, or a checkpoint of the paper's network."""

from pathlib import Path

from studio.learning.weights import best_device, load_weights
from studio.ndf.field import Model
from studio.ndf.network import DescriptorField
from studio.ndf.paper import CHECKPOINTS, load_checkpoint


def load_field(path: Path) -> DescriptorField:
    """The trained network, frozen, on the best device."""
    return load_weights(DescriptorField(), path, "descriptor model", "ndf train").to(best_device())


def load_model(path: Path) -> Model:
    """Either kind of network, by the file's suffix."""
    if path.suffix.lower() in CHECKPOINTS:
        return load_checkpoint(path).to(best_device())
    return load_field(path)
