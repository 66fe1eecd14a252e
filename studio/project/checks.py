"""What every reader checks before it opens a user's file."""

from pathlib import Path

from studio.core.errors import InputError


def check_file(path: Path, suffixes: list[str], max_bytes: int) -> None:
    """Refuse a file that is missing, of another kind, empty or too large, before reading it."""
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    if path.suffix.lower() not in suffixes:
        raise InputError(f"{path.name} is not one of these kinds of file: {', '.join(suffixes)}.")
    if (size := path.stat().st_size) == 0:
        raise InputError(f"{path.name} is empty.")
    if size > max_bytes:
        raise InputError(f"{path.name} is larger than the limit of {max_bytes // 10**6} MB.")
