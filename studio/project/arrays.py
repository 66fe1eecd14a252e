"""Arrays in `.npz` files. Nothing is unpickled, and nothing unpacks past a limit."""

import io
from collections.abc import Mapping
from pathlib import Path
from typing import IO, Any
from zipfile import ZipFile

import numpy as np
from numpy.typing import NDArray

MAX_UNPACKED = 200 * 10**6


def pack(arrays: Mapping[str, NDArray[Any]]) -> bytes:
    np.savez_compressed(content := io.BytesIO(), allow_pickle=False, **arrays)
    return content.getvalue()


def unpack(file: Path | IO[bytes]) -> dict[str, NDArray[Any]]:
    """Every array, each of finite numbers. Raises one of `DAMAGE`."""
    with ZipFile(file) as archive:
        if sum(member.file_size for member in archive.infolist()) > MAX_UNPACKED:
            raise ValueError(f"its arrays are larger than {MAX_UNPACKED // 10**6} MB")
        arrays = {
            name.removesuffix(".npy"): np.lib.format.read_array(
                io.BytesIO(archive.read(name)), allow_pickle=False
            )
            for name in archive.namelist()
        }
    if any(each.dtype.kind not in "fiu" or not np.isfinite(each).all() for each in arrays.values()):
        raise ValueError("an array holds something other than finite numbers")
    return arrays
