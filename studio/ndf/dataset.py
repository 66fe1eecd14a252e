"""Training data: surface samples with visibility, and imperfect clouds drawn from them."""

from dataclasses import dataclass

import fpsample
import numpy as np
import trimesh
from embreex import mesh_construction, rtcore_scene
from numpy.random import Generator
from scipy.spatial import KDTree

from studio.core.arrays import Array, Indices, Mask, unit
from studio.core.mesh import Mesh
from studio.ndf.network import CLOUD_POINTS

SURFACE_POINTS = 2048
QUERY_POINTS = 3072
VIEWS = 32


@dataclass(frozen=True, eq=False)
class Example:
    """What training keeps of one watertight mesh."""

    surface: Array  # (S, 3), in farthest-point order, so that any prefix is evenly spread
    views: Array  # (V, 3) unit directions towards the cameras
    visible: Mask  # (V, S)
    queries: Array  # (Q, 3)
    distances: Array  # (Q,) signed, negative inside


def make_example(mesh: Mesh, seed: int) -> Example:
    """Sample a mesh's surface, visibility and signed distance."""
    rng = np.random.default_rng(seed)
    solid = trimesh.Trimesh(mesh.vertices, mesh.faces, process=False)
    dense, faces = trimesh.sample.sample_surface(solid, 16000, seed=seed)[:2]
    normals = solid.face_normals[faces]
    scene = rtcore_scene.EmbreeScene()
    mesh_construction.TriangleMesh(scene, np.asarray(solid.triangles, dtype=np.float32))

    def first_hit(origins: Array, directions: Array) -> Indices:
        hits: Indices = scene.run(origins.astype(np.float32), directions.astype(np.float32))
        return hits

    order = fpsample.bucket_fps_kdline_sampling(dense[:8000], SURFACE_POINTS, h=5, start_idx=0)
    surface = dense[order]
    level = 1 - (2 * np.arange(VIEWS) + 1) / VIEWS
    azimuth = np.arange(VIEWS) * 2.399963 + rng.uniform(0, 2 * np.pi)
    views = np.c_[np.sqrt(1 - level**2)[:, None] * np.c_[np.cos(azimuth), np.sin(azimuth)], level]
    visible = views @ normals[order].T > 0.08
    view, point = np.nonzero(visible)
    visible[view, point] = first_hit((surface + 2e-4 * normals[order])[point], views[view]) < 0

    # Parts that stick out (handles, rims, caps) are small but are where arms and pegs go.
    size = float(np.sqrt(((surface - surface.mean(0)) ** 2).sum(1).mean()))
    outlying = np.linalg.norm(surface[:, :2] - np.median(surface[:, :2], axis=0), axis=1)
    weight = 1 + 4.0 * (outlying > 1.12 * np.quantile(outlying, 0.7))
    around = surface[rng.choice(SURFACE_POINTS, QUERY_POINTS, p=weight / weight.sum())]
    spread = size * rng.choice([0.04, 0.15, 0.4, 0.9], (QUERY_POINTS, 1), p=[0.25, 0.4, 0.25, 0.1])
    queries = around + spread * rng.normal(size=(QUERY_POINTS, 3))
    gap, nearest = KDTree(dense, leafsize=32, compact_nodes=False).query(queries, eps=0.05)
    to_plane = np.abs(((queries - dense[nearest]) * normals[nearest]).sum(1))
    gap = np.maximum(to_plane, np.sqrt(np.maximum(gap**2 - solid.area / len(dense) / 3, 0)))
    rays = unit(rng.normal(size=(QUERY_POINTS, 3)))
    hit = first_hit(queries, rays)
    inside = (hit >= 0) & ((solid.face_normals[hit] * rays).sum(1) > 0)
    single = np.float32
    signed = np.where(inside, -gap, gap).astype(single)
    return Example(surface.astype(single), views, visible, queries.astype(single), signed)


def draw_cloud(example: Example, rng: Generator) -> Array:
    """What one to four depth cameras might see of the object, on a table or in the air."""
    surface = example.surface
    up = np.array([0.0, 0.0, 1.0]) if rng.random() < 0.55 else unit(rng.normal(size=3))
    elevation = example.views @ up
    allowed = np.flatnonzero((elevation > 0.15) & (elevation < 0.92))
    views = rng.choice(allowed, rng.choice([1, 2, 3, 4, 4, 5]), replace=False)
    seen = example.visible[views]
    keep = seen.any(axis=0)
    if rng.random() < 0.8:  # Removing the table takes the lowest millimetres with it.
        height = surface @ up
        keep &= height > height.min() + rng.uniform(0.001, 0.008)
    for _ in range(rng.choice([0, 0, 0, 1, 3])):  # dropouts and occlusions
        hole = surface[rng.integers(len(surface))]
        keep &= ((surface - hole) ** 2).sum(1) > rng.uniform(0.008, 0.025) ** 2
    chosen = np.flatnonzero(keep if keep.sum() > 60 else seen.any(axis=0) | (surface @ up > 0))
    if len(chosen) < 60:
        chosen = np.arange(len(surface))
    if rng.random() < 0.15:
        chosen = rng.permutation(chosen)
    chosen = np.resize(chosen, CLOUD_POINTS)
    cloud = surface[chosen] + rng.normal(size=(CLOUD_POINTS, 3)) * rng.uniform(0, 0.0008)
    if rng.random() < 0.35:  # real sensors: misaligned cameras, noise, and webs across edges
        camera = (seen[:, chosen] * rng.random((len(views), CLOUD_POINTS))).argmax(axis=0)
        cloud += rng.normal(size=(len(views), 3))[camera] * rng.uniform(0, 0.0025)
        cloud += rng.normal(size=cloud.shape) * rng.uniform(0, 0.0015)
        a, b = rng.integers(CLOUD_POINTS, size=(2, rng.integers(1, 500)))
        near = np.linalg.norm(cloud[a] - cloud[b], axis=1) < 0.04
        a, b = a[near], b[near]
        cloud[a] += rng.random((len(a), 1)) * (cloud[b] - cloud[a])
        strays = rng.integers(CLOUD_POINTS, size=rng.integers(6))
        cloud[strays] += rng.normal(size=(len(strays), 3)) * 0.01
    return np.asarray(cloud, dtype=np.float32)
