import subprocess
import sys

import numpy as np
import pytest
import torch

from studio.app.tidy_compute import detector
from studio.bench.photos import bench_photos
from studio.core.errors import ModelError
from studio.core.rect import Rect, corners, turn_between
from studio.motion.bullet import Bullet
from studio.perception.detector import Detector
from studio.perception.edges import find_edges, fit_rect
from studio.perception.training import CornerLoss, train
from studio.perception.yolo import corner_network
from studio.sim.photos import take_photo
from tests.helpers import DRAWN, drawing


def assert_finds(found, rects, scale=1):
    assert len(found) == len(rects)
    for true in rects:
        seen = min(
            (Rect.fit((d.quad + 0.5) / scale) for d in found),
            key=lambda r: abs(r.x - true.x) + abs(r.y - true.y),
        )
        assert np.abs(np.subtract(seen, true)[[0, 1, 3, 4]]).max() < 1
        assert abs(turn_between(seen.yaw, true.yaw)) < np.radians(2)


@pytest.mark.parametrize("scale", [1, 2.5])
def test_corners_are_found_at_any_resolution(scale):
    assert_finds(detector().detect(drawing(scale)), DRAWN, scale)


def test_a_bare_table_has_no_objects():
    assert detector().detect(np.full((480, 640, 3), 190, np.uint8)) == []


def test_edges_pull_a_rough_outline_onto_the_object():
    true = DRAWN[0]
    rough = corners(true.at(true.centre + 1.2, true.yaw + 0.04).grown(0.7)) - 0.5
    fitted = fit_rect(*find_edges(drawing().astype(np.float32), rough, 2, 0.7))
    assert np.abs(np.subtract(fitted, true)[3:]).max() < 0.5
    assert abs(turn_between(fitted.yaw, true.yaw)) < 0.01


def test_real_photos(test_data):
    figures = bench_photos(test_data / "knolling_photos")
    assert figures["found"] >= 0.99
    assert figures["false"] <= 0.01


def test_the_loss_ignores_which_corner_is_first():
    true = torch.tensor(corners(DRAWN))
    area, loss = torch.ones(len(true), 1), CornerLoss()
    assert loss(true.roll(1, dims=1), true, None, area) < 0.02 < loss(true + 1, true, None, area)


def test_training_on_renders_lowers_the_loss(monkeypatch):
    monkeypatch.setattr("studio.perception.training.REPORT_EVERY", 15)
    monkeypatch.setattr("studio.perception.training.BATCH", 2)
    bullet = Bullet()
    photos = [take_photo(bullet, index) for index in (1, 3)]
    bullet.disconnect()
    torch.manual_seed(0)
    first, last = (
        float(line.split("corner ")[1].split(",")[0])
        for line in train(corner_network(), photos, 30, 0)
    )
    assert last < first


def test_a_missing_model_is_named_and_never_fetched(tmp_path):
    with pytest.raises(ModelError, match=r"missing.*train detector"):
        Detector(tmp_path / "yolov8n-pose.pt")


def test_detecting_opens_no_connection():
    program = """
import sys
import numpy, torch
events = []
reaching = "socket.connect", "socket.getaddrinfo", "socket.sendto"
sys.addaudithook(lambda event, _: event in reaching and events.append(event))
from studio.app.tidy_compute import detector
detector().detect(numpy.zeros((64, 64, 3), numpy.uint8))
print(events)
"""
    done = subprocess.run(
        [sys.executable, "-c", program], capture_output=True, text=True, check=True
    )
    assert done.stdout.strip() == "[]"
