"""Finds small objects in an image, each by the four corners of its top."""

from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np
import torch

from studio.core.arrays import Array, Image
from studio.core.piece import FORMS, Form
from studio.core.rect import Rect, corners, stack
from studio.learning.weights import best_device, load_weights
from studio.perception.edges import find_edges, fit_rect
from studio.perception.side_faces import without_side_faces
from studio.perception.yolo import corner_network

SIDE = 448  # of the network's input, along the image's longer side
USUAL = 30  # pixels across an object there, as in most of training
CANDIDATE, CONFIDENT = 0.15, 0.45
STRAIGHT: dict[Form, float] = {"box": 0.7, "rod": 0.7, "disc": 0.2}


@dataclass(frozen=True, eq=False)
class Detection:
    quad: Array  # (4, 2) pixels, in order, with whole numbers at pixel centres
    confidence: float
    form: Form
    trust: float  # how many pixels the corners may be off


def _overlap(a: Array, b: Array) -> float:
    """Intersection over union."""
    shared = cv2.intersectConvexConvex(a, b)[0]
    either = cv2.contourArea(a) + cv2.contourArea(b) - shared
    return float(shared / max(either, 1e-6))


def _merge(quads: Array, scores: Array, pixel: float) -> list[Detection]:
    """One detection for each cluster of the network's guesses, with their corners averaged."""
    total = scores.sum(axis=1).clip(max=1)
    left, found = np.argsort(-total)[:1500], []
    middles = quads.mean(axis=1)
    while len(left) and total[left[0]] >= CONFIDENT:
        best = quads[left[0]]
        reach = np.linalg.norm(best - middles[left[0]], axis=1).max()
        near = left[np.linalg.norm(middles[left] - middles[left[0]], axis=1) <= reach]
        hull = cv2.convexHull(best).astype(np.float32)
        overlaps = np.array(
            [_overlap(hull, cv2.convexHull(quads[i]).astype(np.float32)) for i in near]
        )
        overlaps[0] = 1
        voters = near[overlaps > 0.65]
        orders = np.stack([np.roll(quads[voters], shift, axis=1) for shift in range(4)], axis=1)
        aligned = orders[
            np.arange(len(voters)), np.abs(orders - best).sum(axis=(2, 3)).argmin(axis=1)
        ]
        quad = np.average(aligned, axis=0, weights=total[voters] ** 2).astype(float)
        if (rect := Rect.fit(quad)).width > 3 * pixel:
            form = FORMS[scores[voters].sum(axis=0).argmax()]
            trust = max(0.9 * pixel, 0.025 * np.sqrt(rect.length * rect.width))
            found.append(Detection(corners(rect), float(total[left[0]]), form, trust))
        left = left[~np.isin(left, near[overlaps > 0.35])]
    return found


class Detector:
    """The trained network."""

    def __init__(self, path: Path) -> None:
        network = load_weights(corner_network(), path, "detector", "train detector")
        self._device = best_device()
        fused = network.fuse(verbose=False)  # type: ignore[operator]
        self._network = fused.to(self._device, memory_format=torch.channels_last)

    def guess(self, image: Image) -> list[Detection]:
        """The network's own corners. Very small or large objects get a second look, rescaled."""
        found = self._run(image, SIDE)
        longest = max(image.shape[:2])
        sizes = [
            np.sqrt(cv2.contourArea(d.quad.astype(np.float32))) * SIDE / longest for d in found
        ]
        usual = float(np.median(sizes)) if sizes else USUAL / 2.5
        side = int(np.clip(SIDE * USUAL / usual, 160, max(min(longest, 1024), SIDE)))
        return found if 0.45 < side / SIDE < 1.7 else self._run(image, side)

    def detect(self, image: Image) -> list[Detection]:
        """With the corners moved onto the image's edges, from colour alone."""
        channels, found = image.astype(np.float32), self.guess(image)
        rects = [fit_rect(*find_edges(channels, d.quad, d.trust, STRAIGHT[d.form])) for d in found]
        tops = without_side_faces(channels, list(corners(stack(rects))), max(image.shape) / 640)
        return [
            replace(each, quad=top if each.form == "box" else corners(rect))
            for each, rect, top in zip(found, rects, tops, strict=True)
        ]

    def _run(self, image: Image, side: int) -> list[Detection]:
        shape = np.array(image.shape[1::-1])
        width, height = np.maximum(np.round(shape * side / shape.max()), 1).astype(int).tolist()
        small = cv2.resize(image, (width, height), interpolation=cv2.INTER_AREA)
        padded = cv2.copyMakeBorder(small, 0, -height % 32, 0, -width % 32, cv2.BORDER_REPLICATE)
        with torch.inference_mode():
            batch = torch.from_numpy(padded).to(self._device)[None].permute(0, 3, 1, 2) / 255
            rows = self._network(batch)[0][0].T.cpu().numpy()
        rows = rows[rows[:, 4:-8].sum(axis=1) > CANDIDATE]
        quads = (rows[:, -8:].reshape(-1, 4, 2) * shape / (width, height) - 0.5).astype(np.float32)
        inside = ((quads.mean(axis=1) > 0) & (quads.mean(axis=1) < shape)).all(axis=1)
        return _merge(quads[inside], rows[inside, 4:-8], float(shape.max() / side))
