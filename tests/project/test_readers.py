import numpy as np
import pytest
import trimesh
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from pypcd4 import PointCloud

from studio.core.errors import InputError
from studio.project.clouds import read_cloud
from studio.project.meshes import read_mesh
from studio.sim.procedural import generate
from tests.helpers import vectors

POINTS = np.random.default_rng(0).uniform(-0.1, 0.1, (60, 3)).round(5)
WRITERS = {
    "a.npy": lambda path: np.save(path, POINTS),
    "colours.npy": lambda path: np.save(path, np.c_[POINTS, POINTS]),
    "transposed.npy": lambda path: np.save(path, POINTS.T),
    "a.PLY": lambda path: trimesh.PointCloud(POINTS).export(path, "ply"),
    "a.pcd": lambda path: PointCloud.from_xyz_points(POINTS).save(path),
    "a.xyz": lambda path: np.savetxt(path, POINTS),
    "named.xyz": lambda path: np.savetxt(
        path, np.c_[POINTS[:, 0] + 1, POINTS[:, ::-1]], header="i Z Y X", comments=""
    ),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_kind_of_cloud_file_gives_the_same_points(tmp_path, name):
    WRITERS[name](tmp_path / name)
    assert_allclose(read_cloud(tmp_path / name), POINTS, atol=1e-7)


@given(
    st.lists(vectors(9), min_size=1, max_size=4),
    st.sampled_from(
        [(" ", "."), ("\t", "."), (",", "."), (", ", "."), (";", "."), (";", ","), ("\t", ",")]
    ),
    st.sampled_from(["", "Scan of a mug\n\n", "# note\n", "\ufeff", "4\n"]),
    st.sampled_from(["\n", "\r\n", "\n\n"]),
)
def test_text_clouds_read_the_same_however_they_were_saved(tmp_path_factory, rows, marks, top, end):
    path = tmp_path_factory.getbasetemp() / "typed.xyz"
    lines = (marks[0].join(f"{value:.6f}".replace(".", marks[1]) for value in row) for row in rows)
    path.write_bytes((top + end.join(lines) + end).encode())
    assert_allclose(read_cloud(path), rows, atol=1e-6)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.xyz", b"1 2 3\n4 five 6\n", "line 2"),
        ("a.xyz", b"", "empty"),
        ("a.npy", b"\x80\x04pickle", "could not be read"),
        ("a.ply", b"ply\nformat nonsense", "could not be read"),
        ("a.pcd", b"\x00\x01\x02", "could not be read"),
        ("a.las", b"1 2 3", "kinds of file"),
    ],
)
def test_a_bad_cloud_file_is_refused_with_its_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read_cloud(tmp_path / name)


@pytest.mark.parametrize("suffix", ["obj", "STL", "ply", "glb"])
@pytest.mark.parametrize("unit", [1, 1000])
def test_a_mesh_comes_out_upright_in_metres_on_the_table(tmp_path, suffix, unit):
    mesh = generate("mug", 1).mesh
    vertices = mesh.vertices[:, [0, 2, 1]] * [1, 1, -1] if suffix == "glb" else mesh.vertices
    trimesh.Trimesh((vertices + 3) * unit, mesh.faces).export(
        tmp_path / f"m.{suffix}", suffix.lower()
    )
    read = read_mesh(tmp_path / f"m.{suffix}").vertices
    assert_allclose(np.ptp(read, axis=0), np.ptp(mesh.vertices, axis=0), atol=1e-5)
    assert read[:, 2].min() == 0
    assert np.median(read[:, 2]) == pytest.approx(np.median(mesh.vertices[:, 2]), abs=0.003)


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.obj", b"v 0 0 0\nv 1 0 0\nf 1 2 9\n", "broken"),
        ("a.obj", b"not a mesh at all", "broken"),
        ("a.stl", b"\x00" * 80 + b"\xff\xff\x00\x00" + b"\x01" * 30, "broken"),
        ("a.glb", b"glTF\x02\x00", "broken"),
        ("a.stl", trimesh.creation.box((1, 1, 1)).export(file_type="stl"), "unit unclear"),
    ],
    ids=["face", "text", "cut", "glb", "unit"],
)
def test_a_bad_mesh_is_refused_with_its_cause(tmp_path, name, content, cause):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=cause):
        read_mesh(tmp_path / name)
