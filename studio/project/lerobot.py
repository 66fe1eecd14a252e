"""Writes a LeRobot dataset of version 3.0. `docs/runs.md` describes its columns."""

import json
from collections.abc import Mapping, Sequence
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from numpy.typing import NDArray

from studio.core.arrays import Image

FILES_PER_CHUNK = 1000
# LeRobot looks frames up by float32 times, to 0.1 ms. Those are too coarse in a longer video.
FILE_SECONDS = 600
QUANTILES = (0.01, 0.1, 0.5, 0.9, 0.99)
_FILE = "chunk-{chunk_index:03d}/file-{file_index:03d}"
_DATA, _VIDEO = f"data/{_FILE}.parquet", f"videos/{{video_key}}/{_FILE}.mp4"

Columns = dict[str, NDArray[Any]]


def _stats(values: NDArray[Any]) -> dict[str, Any]:
    rows = values.reshape(len(values), -1).astype(np.float64)
    found = {"min": rows.min(0), "max": rows.max(0), "mean": rows.mean(0), "std": rows.std(0)}
    found |= {f"q{100 * q:02.0f}": np.quantile(rows, q, axis=0) for q in QUANTILES}
    return {name: each.tolist() for name, each in found.items()} | {"count": [len(rows)]}


def _colour_stats(histograms: NDArray[np.int64], frames: int) -> dict[str, Any]:
    """From each channel's (256,) counts. Levels run from 0 to 1, and each figure is 3×1×1."""
    levels, shares = np.arange(256) / 255, histograms / histograms.sum(axis=1, keepdims=True)
    below, mean = shares.cumsum(axis=1), shares @ levels
    cuts = {"min": 0.0, "max": 1 - 1e-12} | {f"q{100 * q:02.0f}": q for q in QUANTILES}
    found = {name: levels[(below > cut).argmax(axis=1)] for name, cut in cuts.items()}
    found |= {"mean": mean, "std": np.sqrt(np.maximum(shares @ levels**2 - mean**2, 0))}
    return {name: v.reshape(3, 1, 1).tolist() for name, v in found.items()} | {"count": [frames]}


def _write_table(table: pa.Table, path: Path) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    pq.write_table(table, path)


class _Video:
    def __init__(self, path: Path, fps: int, size: tuple[int, int]) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._file, self._fps, self._count = av.open(str(path), "w"), fps, 0
        # Training reads frames at random, so every other one is a key frame.
        options = {"g": "2", "crf": "21", "preset": "veryfast", "threads": "1"}
        self._stream = self._file.add_stream("libx264", fps, options)
        self._stream.width, self._stream.height = size
        self._stream.pix_fmt = "yuv420p"

    def add(self, picture: Image) -> None:
        frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), "rgb24")
        frame.pts, frame.time_base = self._count, Fraction(1, self._fps)
        self._count += 1
        self._file.mux(self._stream.encode(frame))

    def close(self) -> None:
        try:
            self._file.mux(self._stream.encode())
        finally:
            self._file.close()


class Dataset:
    """Call `begin_episode`, `add_pictures` for each frame and `end_episode`; at last, `finish`.

    An episode that is begun but never ended is no part of the dataset.
    """

    def __init__(
        self,
        folder: Path,
        fps: int,
        robot: str,
        names: Mapping[str, Sequence[str] | None],
        sizes: Mapping[str, tuple[int, int]],
    ) -> None:
        """`names` are those of each column's numbers; `sizes` each video's width and height."""
        self._folder, self._fps, self._robot = folder, fps, robot
        self._names, self._sizes = names, sizes
        self.episodes = self.frames = 0
        self._tasks: dict[str, int] = {}
        self._rows: list[dict[str, Any]] = []  # one for each episode
        self._columns: list[Columns] = []
        self._videos: dict[str, _Video] = {}
        self._file = self._first = 0  # its number, and its first episode
        self._filmed = self._start = 0  # frames in its videos: now, and before this episode
        self._colours = {key: np.zeros((2, 3, 256), np.int64) for key in sizes}  # episode, all

    def begin_episode(self) -> None:
        if self._filmed >= FILE_SECONDS * self._fps and self._first < self.episodes:
            self._end_file()
        self._start = self._filmed
        for histograms in self._colours.values():
            histograms[0] = 0

    def add_pictures(self, pictures: Mapping[str, Image]) -> None:
        for key, size in self._sizes.items():
            if key not in self._videos:
                path = self._folder / _VIDEO.format(video_key=key, **self._place)
                self._videos[key] = _Video(path, self._fps, size)
            self._videos[key].add(pictures[key])
            for channel, levels in enumerate(pictures[key][::4, ::4].reshape(-1, 3).T):
                self._colours[key][0, channel] += np.bincount(levels, minlength=256)
        self._filmed += 1

    def end_episode(self, task: str, columns: Columns) -> None:
        numbers = np.arange(length := self._filmed - self._start)
        columns = columns | {
            "timestamp": (numbers / self._fps).astype(np.float32),
            "frame_index": numbers,
            "episode_index": np.full(length, self.episodes),
            "index": self.frames + numbers,
            "task_index": np.full(length, self._tasks.setdefault(task, len(self._tasks))),
        }
        row: dict[str, Any] = {
            "episode_index": self.episodes, "tasks": [task], "length": length,
            "dataset_from_index": self.frames, "dataset_to_index": self.frames + length,
            "meta/episodes/chunk_index": 0, "meta/episodes/file_index": 0,
        }  # fmt: skip
        row |= {f"data/{name}": number for name, number in self._place.items()}
        stats = {key: _stats(values) for key, values in columns.items()}
        for key, histograms in self._colours.items():
            times = {"from_timestamp": self._start, "to_timestamp": self._filmed}
            row |= {f"videos/{key}/{name}": at / self._fps for name, at in times.items()}
            row |= {f"videos/{key}/{name}": number for name, number in self._place.items()}
            stats[key] = _colour_stats(histograms[0], length)
            histograms[1] += histograms[0]
        row |= {f"stats/{key}/{name}": v for key in stats for name, v in stats[key].items()}
        self._rows.append(row)
        self._columns.append(columns)
        self.episodes, self.frames = self.episodes + 1, self.frames + length

    def finish(self, extra: Mapping[str, Any]) -> None:
        """`extra` is further files for `meta`, by name, as JSON."""
        self._end_file()
        meta, columns = self._folder / "meta", self._joined(0)
        episodes = meta / "episodes" / f"{_FILE.format(chunk_index=0, file_index=0)}.parquet"
        _write_table(pa.Table.from_pylist(self._rows), episodes)
        tasks = pa.table({"task_index": list(self._tasks.values()), "task": list(self._tasks)})
        _write_table(tasks.replace_schema_metadata(_indexed_by_task()), meta / "tasks.parquet")
        stats = {key: _stats(values) for key, values in columns.items()}
        stats |= {key: _colour_stats(h[1], self.frames) for key, h in self._colours.items()}
        for name, content in {"stats": stats, "info": self._info(columns), **extra}.items():
            (meta / f"{name}.json").write_text(json.dumps(content, indent=2) + "\n")

    def close(self) -> None:
        while self._videos:
            self._videos.popitem()[1].close()

    @property
    def _place(self) -> dict[str, int]:
        chunk, file = divmod(self._file, FILES_PER_CHUNK)
        return {"chunk_index": chunk, "file_index": file}

    def _joined(self, first: int) -> Columns:
        parts = self._columns[first:]
        return {key: np.concatenate([part[key] for part in parts]) for key in parts[0]}

    def _end_file(self) -> None:
        self.close()
        if self._first < self.episodes:
            arrays = {
                key: pa.FixedSizeListArray.from_arrays(v.ravel(), v.shape[1]) if v.ndim > 1 else v
                for key, v in self._joined(self._first).items()
            }
            _write_table(pa.table(arrays), self._folder / _DATA.format(**self._place))
        self._file, self._first, self._filmed = self._file + 1, self.episodes, 0

    def _info(self, columns: Columns) -> dict[str, Any]:
        features: dict[str, Any] = {
            key: {"dtype": v.dtype.name, "shape": v.shape[1:] or [1], "names": self._names.get(key)}
            for key, v in columns.items()
        }
        for key, (width, height) in self._sizes.items():
            video = {"height": height, "width": width, "channels": 3, "fps": self._fps}
            video_info = video | {"codec": "h264", "pix_fmt": "yuv420p"}
            features[key] = {
                "dtype": "video",
                "shape": [height, width, 3],
                "names": ["height", "width", "channels"],
                "info": {f"video.{name}": value for name, value in video_info.items()}
                | {"is_depth_map": False, "has_audio": False},
            }
        return {
            "codebase_version": "v3.0", "robot_type": self._robot, "fps": self._fps,
            "total_episodes": self.episodes, "total_frames": self.frames,
            "total_tasks": len(self._tasks), "splits": {"train": f"0:{self.episodes}"},
            "chunks_size": FILES_PER_CHUNK, "data_files_size_in_mb": 100,
            "video_files_size_in_mb": 200, "data_path": _DATA,
            "video_path": _VIDEO if self._sizes else None, "features": features,
        }  # fmt: skip


def _indexed_by_task() -> dict[str, str]:
    """LeRobot reads the tasks with pandas, and needs their texts as the frame's index."""
    kinds = {"task_index": ("int64", "int64"), "task": ("unicode", "object")}
    columns = [
        {"name": name, "field_name": name, "pandas_type": a, "numpy_type": b, "metadata": None}
        for name, (a, b) in kinds.items()
    ]
    return {
        "pandas": json.dumps({"index_columns": ["task"], "column_indexes": [], "columns": columns})
    }
