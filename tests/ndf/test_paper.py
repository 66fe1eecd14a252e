import numpy as np
import pytest
import torch
from numpy.testing import assert_allclose

from studio.core.errors import ModelError
from studio.ndf.field import ObjectField
from studio.ndf.paper import PaperNetwork
from studio.ndf.weights import load_model
from tests.helpers import seen_from_above


@pytest.fixture(scope="module")
def checkpoint(tmp_path_factory):
    shapes = {key: value.shape for key, value in PaperNetwork().state_dict().items()}
    state = {
        key: np.random.RandomState(i).standard_normal(shapes[key]) / np.sqrt(shapes[key][-1])
        for i, key in enumerate(sorted(shapes))
    }
    path = tmp_path_factory.mktemp("paper") / "weights.pth"
    torch.save({key: torch.tensor(value).float() for key, value in state.items()}, path)
    return path


def test_it_has_the_size_of_the_official_network():
    state = PaperNetwork().state_dict()
    assert (len(state), sum(value.numel() for value in state.values())) == (55, 1_757_185)


def test_it_gives_the_official_networks_output(checkpoint, test_data):
    official, network = np.load(test_data / "ndf_robot_reference.npz"), load_model(checkpoint).cpu()
    latent = network.encode(torch.tensor(official["cloud"]))
    logits, descriptors = network(latent, torch.tensor(official["queries"]))
    assert_allclose(latent, official["latent"], atol=1e-5)
    assert_allclose(descriptors, official["descriptors"], atol=1e-5)
    assert_allclose(logits.sigmoid(), official["occupancy"], atol=1e-5)


def test_the_solver_can_read_it_like_our_own(checkpoint):
    field = ObjectField(load_model(checkpoint), seen_from_above("mug", 1))
    assert field.describe(field.surface[:5]).shape == (5, 2049)
    assert np.abs(field.depths(field.points[:5])).max() <= 0.03


def test_a_checkpoint_that_is_damaged_or_holds_code_is_refused_unrun(checkpoint, tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "ran").touch, ()

    torch.save({"encoder": Trap()}, tmp_path / "code.pth")
    torch.save({"other": torch.zeros(3)}, tmp_path / "other.pth")
    (tmp_path / "cut.pth").write_bytes(checkpoint.read_bytes()[:9000])
    for name in ("code", "other", "cut"):
        with pytest.raises(ModelError, match="damaged, or is not"):
            load_model(tmp_path / f"{name}.pth")
    assert not (tmp_path / "ran").exists()
