"""Reads point clouds that users bring."""

import re
from collections.abc import Callable
from pathlib import Path

import numpy as np
import trimesh
from pypcd4 import PointCloud

from studio.core.arrays import Array
from studio.core.errors import InputError
from studio.project.checks import check_file

MAX_BYTES = 500_000_000
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)(e[-+]?\d+)?|[-+]?(nan|inf)", re.IGNORECASE)


def _fields(line: str) -> list[str]:
    """A comma is a decimal mark only in a line that something else divides."""
    line = line.partition("#")[0].replace('"', "").strip()
    if ";" in line:
        return [field.strip() for field in line.split(";")]
    spaced = line.split()
    if len(spaced) >= 3 and all(map(_NUMBER.fullmatch, spaced)) and not spaced[0].endswith(","):
        return spaced
    return [field.strip() for field in line.split(",")] if "," in line else spaced


def _read_xyz(path: Path) -> Array:
    """Rows of x, y and z, under any title. A header, where there is one, names the columns."""
    rows: list[list[float]] = []
    columns = [0, 1, 2]
    for number, line in enumerate(path.read_text("utf-8-sig").splitlines(), start=1):
        fields = _fields(line)
        if not any(fields):
            continue
        names = [field.lower().lstrip("/") for field in fields]
        if {"x", "y", "z"} <= set(names):
            columns = [names.index(axis) for axis in "xyz"]
            continue
        try:
            rows.append([float(fields[column].replace(",", ".")) for column in columns])
        except (ValueError, IndexError):
            if rows:
                raise ValueError(f"line {number} is not three numbers: {line[:60]!r}") from None
    return np.array(rows)


def _read_npy(path: Path) -> Array:
    array = np.asarray(np.load(path, allow_pickle=False), dtype=np.float64)
    if array.ndim == 2 and len(array) == 3 and array.shape[1] > 9:
        return array.T
    if array.ndim in (2, 3) and array.shape[-1] in (3, 4, 6, 7, 9):  # colours or normals follow
        return array[..., :3].reshape(-1, 3)
    return array


def _read_ply(path: Path) -> Array:
    parts = trimesh.load_scene(path, file_type="ply", process=False).geometry.values()
    return np.vstack([np.empty((0, 3)), *(part.vertices for part in parts)])


def _read_pcd(path: Path) -> Array:
    return np.asarray(PointCloud.from_path(path).numpy(("x", "y", "z")), dtype=np.float64)


_READERS: dict[str, Callable[[Path], Array]] = {
    ".npy": _read_npy,
    ".ply": _read_ply,
    ".pcd": _read_pcd,
    ".xyz": _read_xyz,
}


def read_cloud(path: Path) -> Array:
    """The file's points as they are; the solver checks that they make sense."""
    check_file(path, list(_READERS), MAX_BYTES)
    try:
        return _READERS[path.suffix.lower()](path)
    except Exception as error:  # The parsers raise whatever the damage happens to cause.
        raise InputError(f"{path.name} could not be read as a cloud: {error}") from error
