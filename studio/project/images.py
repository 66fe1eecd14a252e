"""Reads photos."""

import warnings
from pathlib import Path

import numpy as np
from PIL import Image as Pillow
from PIL import ImageOps, UnidentifiedImageError

from studio.core.arrays import Image
from studio.core.errors import InputError

FORMATS = ("PNG", "JPEG", "BMP", "TIFF", "WEBP", "AVIF", "GIF", "PPM")
LONGEST = 1600  # pixels; a larger photo is reduced as it is read
SHORTEST = 32


def read_image(path: Path, most: int = LONGEST) -> tuple[Image, float]:
    """(H, W, 3) RGB, upright as a viewer shows it, and how many of the file's pixels each spans."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", Pillow.DecompressionBombWarning)
            with Pillow.open(path, formats=FORMATS) as file:
                longest = max(file.size)
                file.draft("RGB", (most // 2, most // 2))
                image = ImageOps.exif_transpose(file)
    except Pillow.DecompressionBombError as error:
        raise InputError(f"{path.name} is too large. The limit is 178 megapixels.") from error
    except UnidentifiedImageError as error:
        raise InputError(
            f"{path.name} is not a readable image. Use one of: {', '.join(FORMATS)}."
        ) from error
    except (OSError, ValueError, SyntaxError) as error:
        raise InputError(
            f"{path.name} cannot be read: {getattr(error, 'strerror', '') or error}."
        ) from error
    if min(image.size) < SHORTEST:
        raise InputError(f"{path.name} is too small: {image.width} × {image.height} pixels.")
    if image.mode.startswith("I"):  # 16-bit grey, which Pillow would clip
        image = Pillow.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        image = Pillow.alpha_composite(
            Pillow.new("RGBA", image.size, "white"), image.convert("RGBA")
        )
    image = image.convert("RGB")
    image.thumbnail((most, most))
    return np.array(image), longest / max(image.size)
