"""Loads the trained field."""

from pathlib import Path

from studio.learning.weights import best_device, load_weights
from studio.ndf.network import DescriptorField


def load_field(path: Path) -> DescriptorField:
    """The trained network, frozen, on the best device."""
    return load_weights(DescriptorField(), path, "descriptor model", "ndf train").to(best_device())
