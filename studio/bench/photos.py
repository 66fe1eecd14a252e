"""The detector on real, labelled photos."""

import json
import time
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import linear_sum_assignment

from studio.app.tidy_compute import detector
from studio.core.rect import Rect, stack
from studio.project.images import read_image

PIXELS_PER_MM = 1.559  # in the Knolling Bot authors' photos
NEAR = 12  # pixels between a label's centre and its detection's


def bench_photos(folder: Path) -> dict[str, Any]:
    """`labels.json` lists each `file`, its `centres_px`, and perhaps `sizes_m_unordered`."""
    labelled = detected = found = 0
    errors, seconds = [], []
    for entry in json.loads((folder / "labels.json").read_bytes()):
        image, began = read_image(folder / entry["file"])[0], time.perf_counter()
        rects = stack([Rect.fit(each.quad) for each in detector().detect(image)])
        seconds.append(time.perf_counter() - began)
        distances = np.linalg.norm(np.array(entry["centres_px"])[:, None] - rects[:, :2], axis=2)
        found += int((distances[linear_sum_assignment(np.minimum(distances, NEAR))] < NEAR).sum())
        labelled, detected = labelled + len(distances), detected + len(rects)
        if sizes := entry.get("sizes_m_unordered"):
            true = 1000 * np.sort(sizes)[:, ::-1]
            apart = np.abs(true[:, None] - rects[:, 3:] / PIXELS_PER_MM).mean(axis=2)
            errors += apart[linear_sum_assignment(apart)].tolist()
    return {
        "objects": labelled,
        "found": round(found / labelled, 4),
        "false": round((detected - found) / max(detected, 1), 4),
        "size_error_mm": round(float(np.mean(errors)), 2) if errors else None,
        "sizes_known": len(errors),
        "ms_per_image": round(1000 * float(np.median(seconds)), 1),
    }
