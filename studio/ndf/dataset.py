"""Training data: surface samples with visibility, and imperfect clouds drawn from them."""

from collections.abc import Callable
from dataclasses import dataclass

import fpsample
import numpy as np
import trimesh
from numpy.random import Generator
from scipy.spatial import KDTree

from studio.core.arrays import Array, Mask, unit
from studio.core.mesh import Mesh
from studio.core.pose import Pose
from studio.ndf.network import CLOUD_POINTS
from studio.ndf.rays import Rays

Sensor = Callable[[Array, float, Generator], Array]  # true depth and focal length -> measured depth
SURFACE_POINTS = 2048
QUERY_POINTS = 3072
VIEWS = 32
SCANS, SCAN_POINTS = 4, 640
_FOCAL, _MAX_PIXELS = 500.0, 128


@dataclass(frozen=True, eq=False)
class Example:
    """What training keeps of one mesh."""

    surface: Array  # (S, 3), in farthest-point order, so that any prefix is evenly spread
    views: Array  # (V, 3) unit directions towards the cameras
    visible: Mask  # (V, S)
    queries: Array  # (Q, 3)
    distances: Array  # (Q,) signed, negative inside
    scans: tuple[Array, ...]  # what a noisy sensor made of it, from a ring of cameras


def _any_up(rng: Generator) -> Array:
    """Standing, lying, upside down or anyhow."""
    leaning = rng.normal(size=3)
    ups = np.array([(0, 0, 1), leaning * [1, 1, 0.15], (0, 0, -1), leaning])
    return unit(ups[rng.choice(4, p=[0.42, 0.18, 0.08, 0.32])])


def _scans(rays: Rays, surface: Array, sensor: Sensor, rng: Generator) -> tuple[Array, ...]:
    """Depth images of the object on a table, through the sensor, cut out as segmentation would."""
    up, middle = _any_up(rng), (surface.min(0) + surface.max(0)) / 2
    floor = (surface @ up).min() - (0.15 if rng.random() < 0.2 else 0)
    radius = np.linalg.norm(surface - middle, axis=1).max()
    table, tree, scans = Pose.from_axes(middle, rng.normal(size=3), up), KDTree(surface), []
    reach, margin = rng.uniform(0.005, 0.022), rng.uniform(0.003, 0.008)
    for heading in 2 * np.pi * (np.arange(SCANS) + rng.uniform(-0.3, 0.3, SCANS)) / SCANS:
        away = max(rng.uniform(0.5, 1.0), 2.2 * radius * _FOCAL / _MAX_PIXELS)
        eye = table.apply(away * unit([np.cos(heading), np.sin(heading), rng.uniform(0.3, 1.3)]))
        half = int(1.1 * radius / away * _FOCAL)
        x, y = np.meshgrid(*[np.arange(-half, half + 1) / _FOCAL] * 2)
        camera = Pose.from_axes(eye, np.cross(middle - eye, up), middle - eye)
        directions = np.c_[x.ravel(), y.ravel(), np.ones(x.size)] @ camera.rotation.T
        to_table = (floor - eye @ up) / np.minimum(directions @ up, -1e-3)
        depth = np.minimum(rays.ranges(eye, directions), to_table)
        measured = sensor(depth.reshape(x.shape), _FOCAL, rng).reshape(-1, 1)
        points = (eye + measured * directions)[measured[:, 0] > 0]
        points = rng.permutation(points[points @ up > floor + margin])[: SCAN_POINTS + 100]
        near = np.isfinite(tree.query(points, distance_upper_bound=reach)[0])
        scans.append(points[near][:SCAN_POINTS].astype(np.float32))
    return tuple(scan for scan in scans if len(scan) > 100)


def make_example(mesh: Mesh, seed: int, sensor: Sensor | None = None) -> Example:
    """Sample a mesh's surface, visibility and signed distance, and scan it with the `sensor`."""
    rng = np.random.default_rng(seed)
    rays = Rays(mesh, rng)
    solid = rays.solid
    dense, faces = trimesh.sample.sample_surface(solid, 16000, seed=seed)[:2]
    normals = rays.normals[faces]
    order = fpsample.bucket_fps_kdline_sampling(dense[:8000], SURFACE_POINTS, h=5, start_idx=0)
    surface = dense[order]
    level = 1 - (2 * np.arange(VIEWS) + 1) / VIEWS
    azimuth = np.arange(VIEWS) * 2.399963 + rng.uniform(0, 2 * np.pi)
    views = np.c_[np.sqrt(1 - level**2)[:, None] * np.c_[np.cos(azimuth), np.sin(azimuth)], level]
    visible = rays.sees(surface, faces[order], views)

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
    single = np.float32
    signed = np.where(rays.contains(queries, rng), -gap, gap).astype(single)
    scans = _scans(rays, surface, sensor, rng) if sensor else ()
    return Example(surface.astype(single), views, visible, queries.astype(single), signed, scans)


def _scanned(example: Example, rng: Generator) -> Array:
    """Some of the scans, each out of true by a calibration error, and evenly sampled."""
    count, error = rng.choice([1, 2, 3, 4, 4]), rng.uniform(0, 0.0022)
    chosen = rng.permutation(len(example.scans))[:count]
    points = np.vstack([example.scans[i] + error * rng.normal(size=3) for i in chosen])
    points = rng.permutation(points)[:1500]
    if len(points) > CLOUD_POINTS:
        points = points[fpsample.bucket_fps_kdline_sampling(points, CLOUD_POINTS, h=3, start_idx=0)]
    return np.resize(points, (CLOUD_POINTS, 3)).astype(np.float32)


def draw_cloud(example: Example, rng: Generator) -> Array:
    """What one to five depth cameras might see of the object, on a table or in the air."""
    if example.scans and rng.random() < 0.3:
        return _scanned(example, rng)
    surface, up = example.surface, _any_up(rng)
    elevation = example.views @ up
    allowed = np.flatnonzero((elevation > 0.1) & (elevation < 0.92))
    views = rng.choice(allowed, rng.choice([1, 2, 3, 4, 4, 5]), replace=False)
    seen = example.visible[views]
    keep = seen.any(axis=0)
    if rng.random() < 0.7:  # Removing the table takes the lowest millimetres with it.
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
    if rng.random() < 0.22:  # worse sensors: misaligned cameras, noise, and wide webs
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
