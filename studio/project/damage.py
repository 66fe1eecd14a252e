"""What reading a damaged file raises, and how that is put to the operator."""

import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from zipfile import BadZipFile

from pydantic import ValidationError

from studio.core.errors import ProjectError

# RuntimeError comes from zip files and from flat solids.
DAMAGE = (
    OSError, ValueError, KeyError, IndexError, EOFError, MemoryError, BadZipFile, zlib.error,
    RuntimeError,
)  # fmt: skip


def cause_of(error: Exception) -> str:
    """One of `DAMAGE`, in a few words."""
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        message = first["msg"].removeprefix("Value error, ")
        return f"{'.'.join(map(str, first['loc']))} {message}".strip()
    return str(error).split("\n")[0] or "it ends too soon"


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Any of `DAMAGE` becomes a `ProjectError` that names the file."""
    try:
        yield
    except DAMAGE as error:
        raise ProjectError(f"{path} is damaged: {cause_of(error)}.") from error
