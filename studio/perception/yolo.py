"""Ultralytics' YOLOv8n-pose with four corner keypoints, kept off the network.

Only its layers and its loss are used. Its predictor, trainer and checkpoints, which can download,
report and unpickle, are not.
"""

import os

import PIL.Image
import torch

from studio.core.paths import USER
from studio.core.piece import FORMS

(_SETTINGS := USER.user_cache_path / "ultralytics").mkdir(parents=True, exist_ok=True)
os.environ.update(
    YOLO_OFFLINE="true",
    YOLO_AUTOINSTALL="false",
    YOLO_VERBOSE="false",
    YOLO_CONFIG_DIR=str(_SETTINGS),
)
os.environ.setdefault("OMP_NUM_THREADS", str(torch.get_num_threads()))  # It would set 1.
_open_image = PIL.Image.open

from ultralytics.cfg import get_cfg  # noqa: E402
from ultralytics.nn.tasks import PoseModel  # noqa: E402

PIL.Image.open = _open_image  # Its replacement tries to install a decoder for a damaged file.


def corner_network() -> torch.nn.Module:
    """With random weights. It takes (B, 3, H, W) RGB from 0 to 1, with sides divisible by 32."""
    network = PoseModel("yolov8n-pose.yaml", nc=len(FORMS), data_kpt_shape=(4, 2), verbose=False)
    network.args = get_cfg()  # the loss's weights
    ready: torch.nn.Module = network.to(memory_format=torch.channels_last)
    return ready
