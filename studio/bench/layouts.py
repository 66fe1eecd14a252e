"""The layout models against their teacher, and the layouts against published ones."""

import time
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.random import default_rng

from studio.app.tidy_compute import layout_model
from studio.core.arrays import Array
from studio.core.paths import LAYOUT_MODEL
from studio.core.piece import Piece, Tabletop
from studio.core.rect import Rect
from studio.knolling.layout import lay_out
from studio.knolling.rows import pack, square_limit
from studio.knolling.snap import row_starts, snap
from studio.knolling.training import MODELS, box_sizes
from studio.knolling.wishes import Layout, Wishes
from studio.learning.weights import load_weights

GAP = 0.015
SCENES = 2000
TABLE = np.array([0.3, 0.34])


def _scores(model: Any, sizes: Array) -> dict[str, float]:
    """Free-running, on sizes in no order. The row width comes from their total area alone."""
    limits = square_limit(sizes)[:, None, None]
    raw = model.place(torch.from_numpy(sizes / limits).float()).numpy() * limits
    far = raw + sizes - GAP
    overlaps = ((raw[:, :, None] < far[:, None]) & (far[:, :, None] > raw[:, None])).all(axis=-1)
    snapped = [
        snap(s, row_starts(s, r), np.full(2, np.inf), np.zeros((0, 2, 2)))
        for s, r in zip(sizes, raw, strict=True)
    ]
    return {
        "error_mm": round(
            1000 * float(np.linalg.norm(raw - pack(sizes, limits[:, 0, 0]), axis=-1).mean()), 2
        ),
        "overlap_free": round(float((overlaps.sum(axis=(1, 2)) == sizes.shape[1]).mean()), 4),
        "snap_mm": round(1000 * float(np.linalg.norm(np.array(snapped) - raw, axis=-1).mean()), 2),
    }


def _compact(sizes: Array) -> Layout:
    pieces = tuple(Piece(str(i), Rect(0, 0, 0, *size)) for i, size in enumerate(sizes.tolist()))
    return lay_out(layout_model(), Tabletop(pieces, TABLE), Wishes(gap=GAP))[0]


def bench_models(seed: int) -> dict[str, Any]:
    rng, table = default_rng(seed), dict[str, dict[int, dict[str, float]]]()
    scenes = {count: box_sizes(rng, SCENES, count) + GAP for count in (2, 4, 6, 8, 10)}
    for kind, make in MODELS.items():
        path = LAYOUT_MODEL if kind == "transformer" else LAYOUT_MODEL.with_stem(f"layout-{kind}")
        model = load_weights(make(), path, "layout model", f"train layout --model {kind}")
        table[kind] = {count: _scores(model, sizes) for count, sizes in scenes.items()}
    previews = {}
    for count in (10, 30):
        seconds = []
        for sizes in box_sizes(rng, 21, count):
            began = time.perf_counter()
            _compact(sizes)
            seconds.append(time.perf_counter() - began)
        previews[count] = round(1000 * float(np.median(seconds)), 1)
    ours = table["transformer"][10]
    return {
        "model_error_mm": ours["error_mm"],
        "model_overlap_free": ours["overlap_free"],
        "snap_mm": ours["snap_mm"],
        "models_by_objects": table,
        "preview_ms_by_objects": previews,
    }


def bench_area(path: Path) -> dict[str, Any]:
    """Against layouts in columns of scene, x, y, size along x and size along y, in millimetres."""
    rows, theirs, ours = np.loadtxt(path, delimiter=",", skiprows=1), [], []
    for scene in np.unique(rows[:, 0]):
        middles, sizes = np.hsplit(rows[rows[:, 0] == scene, 1:] / 1000, 2)
        theirs.append(
            ((middles + sizes / 2).max(axis=0) - (middles - sizes / 2).min(axis=0)).prod()
        )
        ours.append(_compact(np.sort(sizes)[:, ::-1]).extent)
    extents = np.array(ours)
    return {
        "layouts": len(theirs),
        "area_ratio": round(float(extents.prod(axis=1).mean() / np.mean(theirs)), 3),
        "longest_sides_ratio": round(float((extents.max(axis=1) / extents.min(axis=1)).max()), 2),
    }
