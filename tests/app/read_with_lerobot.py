"""Run by LeRobot's own Python: loads a dataset, and saves all that it gives for a test."""

import sys
from pathlib import Path

import numpy as np
from lerobot.datasets.dataset_tools import delete_episodes
from lerobot.datasets.lerobot_dataset import LeRobotDataset

root, target = map(Path, sys.argv[1:])
dataset = LeRobotDataset("local/export", root=root, video_backend="pyav")
items = [dataset[index] for index in range(len(dataset))]
arrays = {key: np.stack([np.asarray(item[key]) for item in items]) for key in items[0]}
for key in dataset.meta.video_keys:
    arrays[key] = 255 * arrays[key].transpose(0, 2, 3, 1)
if dataset.num_episodes > 1:  # Its tools work on the per-episode tables.
    fewer = delete_episodes(dataset, [0], target.with_name("fewer"), "local/fewer")
    assert fewer.num_episodes == dataset.num_episodes - 1
np.savez(target, action_mean=dataset.meta.stats["action"]["mean"], **arrays)
