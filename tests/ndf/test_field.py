import numpy as np
import pytest
import torch
from hypothesis import given
from numpy.testing import assert_allclose

from studio.core.errors import InputError, ModelError
from studio.core.paths import NDF_MODEL
from studio.learning.weights import save_weights
from studio.ndf.cloud import checked
from studio.ndf.dataset import make_example
from studio.ndf.field import ObjectField
from studio.ndf.network import DescriptorField
from studio.ndf.training import Batches, train
from studio.ndf.weights import load_field
from studio.sim.procedural import generate
from tests.helpers import poses, seen_from_above

CLOUD = seen_from_above("mug", 1)
QUERIES = CLOUD[:40] + np.random.default_rng(0).normal(size=(40, 3)) * 0.02


@pytest.fixture(scope="module")
def network():
    return load_field(NDF_MODEL)


def describe(network, cloud, queries):
    field = ObjectField(network, cloud)
    return field.describe(field.local(queries)).cpu().numpy()


@given(poses)
def test_descriptors_do_not_change_under_rigid_motion_of_cloud_and_query(network, pose):
    moved = describe(network, pose.apply(CLOUD), pose.apply(QUERIES))
    assert_allclose(moved, describe(network, CLOUD, QUERIES), atol=0.03)


def test_descriptors_do_change_when_only_the_query_moves(network):
    moved = describe(network, CLOUD, QUERIES + np.array([0.01, 0, 0]))
    assert np.abs(moved - describe(network, CLOUD, QUERIES)).max(axis=1).min() > 0.3


@pytest.mark.parametrize("kind", ["mug", "bowl", "bottle"])
def test_the_shipped_model_predicts_the_surface_of_unseen_objects(network, kind):
    errors = []
    for seed in range(5):
        example = make_example(generate(kind, seed).mesh, seed)
        near = np.abs(example.distances) < 0.01
        field = ObjectField(network, seen_from_above(kind, seed))
        predicted = field.distance(field.local(example.queries[near])).cpu().numpy()
        errors.append(np.abs(predicted - example.distances[near]).mean())
    assert np.mean(errors) < 0.0015


def test_training_lowers_the_loss_and_its_weights_load_again(tmp_path):
    examples = [make_example(generate("mug", seed).mesh, seed) for seed in range(4)]
    torch.manual_seed(0)
    network = DescriptorField()
    untrained, trained = train(network, Batches(examples[1:], 24, 0), examples[:1], 30)
    save_weights(network, tmp_path / "new.safetensors")
    loaded = next(
        train(
            load_field(tmp_path / "new.safetensors").requires_grad_(),
            Batches(examples, 2, 0),
            examples[:1],
            1,
        )
    )
    assert loaded.loss < 0.8 * untrained.loss
    assert loaded.error_mm == trained.error_mm


def test_a_missing_or_damaged_model_is_named(tmp_path):
    path = tmp_path / "ndf.safetensors"
    with pytest.raises(ModelError, match=r"ndf\.safetensors is missing"):
        load_field(path)
    path.write_bytes(NDF_MODEL.read_bytes()[:5000])
    with pytest.raises(ModelError, match="damaged"):
        load_field(path)


@pytest.mark.parametrize(
    ("cloud", "cause"),
    [
        (np.zeros((0, 3)), "empty"),
        (CLOUD[:9], "too few points: 9"),
        (CLOUD * np.nan, "NaN"),
        (CLOUD * 1000, "millimetres"),
        (CLOUD * 100, "centimetres"),
        (CLOUD / 1000, "tiny"),
        (np.zeros((500, 3)), "tiny"),
        (CLOUD * [1, 1, 0], "flat"),
        (CLOUD[:, :2], "shape"),
    ],
)
def test_an_unusable_cloud_is_refused_with_its_cause(cloud, cause):
    with pytest.raises(InputError, match=cause):
        checked(cloud)


def test_pixels_without_a_reading_are_left_out():
    padded = np.vstack([np.full((4000, 3), np.nan), np.zeros((4000, 3)), CLOUD])
    assert_allclose(checked(padded), CLOUD)
