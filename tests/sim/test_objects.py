import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from studio.core.convex import Convex
from studio.sim import decomposition
from studio.sim.procedural import KINDS, generate
from studio.sim.truth import find_loop
from tests.helpers import ROOMY_MUG


def depth_in(shape, points):
    return np.min([Convex(part).distance(points, 0.05) for part in shape.parts], axis=0)


@given(st.sampled_from(list(KINDS)), st.integers(0, 2**32), st.booleans())
def test_a_procedural_object_is_repeatable_stands_on_zero_and_is_filled_by_its_parts(
    kind, seed, varied
):
    shape = generate(kind, seed, varied)
    assert_array_equal(shape.mesh.vertices, generate(kind, seed, varied).mesh.vertices)
    assert trimesh.Trimesh(shape.mesh.vertices, shape.mesh.faces, process=False).is_watertight
    assert shape.mesh.vertices[:, 2].min() == pytest.approx(0, abs=1e-6)
    assert np.quantile(depth_in(shape, shape.mesh.vertices[::5]), 0.95) < 0.003


def test_mugs_have_a_loop_and_cups_do_not():
    assert find_loop(generate("mug", ROOMY_MUG).mesh).radius > 0.01
    assert find_loop(generate("cup", ROOMY_MUG).mesh) is None


def test_decomposition_keeps_the_handle_and_the_inside_open_and_is_cached(monkeypatch):
    mesh = generate("mug", ROOMY_MUG).mesh
    shape = decomposition.decompose("mug", mesh)
    openings = np.array([find_loop(mesh).frame.position, (0, 0, mesh.vertices[:, 2].max() - 0.01)])
    assert depth_in(shape, openings).min() > 0  # It underestimates a gap to a thin hull.
    hulls = [Convex(part).mesh for part in shape.parts]
    skins = np.vstack([trimesh.Trimesh(hull.vertices, hull.faces).sample(300) for hull in hulls])
    assert np.linalg.norm(skins[:, None] - openings, axis=-1).min() > 0.008
    monkeypatch.delattr(decomposition, "compute_vhacd")
    assert len(decomposition.decompose("again", mesh).parts) == len(shape.parts)
