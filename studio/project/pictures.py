"""Reads a folder of pictures, with their depth images."""

from pathlib import Path

import numpy as np
from PIL import Image as Pillow

from studio.core.arrays import Array, Image
from studio.core.errors import InputError
from studio.project.images import read_image

SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".bmp", ".tif", ".tiff", ".avif")
MOST_PICTURES = 200
LONGEST = 960  # pixels, as pictures are kept


def read_depth(path: Path, shape: tuple[int, ...]) -> Array:
    """From 16-bit millimetres, to metres at a colour image's `shape`."""
    try:
        with Pillow.open(path, formats=["PNG"]) as file:
            if not file.mode.startswith("I"):
                raise InputError(f"{path.name} is not a 16-bit depth image in millimetres.")
            if abs(file.width / file.height * shape[0] / shape[1] - 1) > 0.02:
                raise InputError(f"{path.name} does not have the same shape as its picture.")
            return (
                np.asarray(file.resize((shape[1], shape[0]), Pillow.Resampling.NEAREST), np.float32)
                / 1000
            )
    except (OSError, ValueError, SyntaxError, Pillow.DecompressionBombError) as error:
        raise InputError(f"{path.name} cannot be read as a depth image: {error}") from error


def read_pictures(folder: Path) -> tuple[list[tuple[Image, Array | None]], float]:
    """In natural name order. Also how many of the first file's pixels each of its own spans."""
    try:
        files = {path.name.casefold(): path for path in folder.iterdir() if path.name[0] != "."}
    except OSError as error:
        raise InputError(f"{folder} cannot be read as a folder: {error.strerror}.") from error
    names = [name for name in files if name.endswith(SUFFIXES) and not name.startswith("depth_")]
    stems = {Path(name).stem for name in names}
    for name, path in files.items():
        if name.endswith((".heic", ".heif")) and Path(name).stem not in stems:
            raise InputError(f"{path.name} is a HEIC file. Export the photos as JPEG.")
    if not names:
        raise InputError(f"{folder} holds no images ({', '.join(SUFFIXES)}).")
    if len(names) > MOST_PICTURES:
        raise InputError(f"{folder} holds {len(names)} images. The limit is {MOST_PICTURES}.")
    from natsort import natsorted  # slow to load

    pictures, scales = [], []
    for name in natsorted(names, key=lambda name: Path(name).stem):
        image, scale = read_image(files[name], LONGEST)
        depth = files.get(f"depth_{Path(name).stem}.png") or files.get(f"depth_{name}.png")
        pictures.append((image, read_depth(depth, image.shape) if depth else None))
        scales.append(scale)
    return pictures, scales[0]
