"""Keeps a process that runs all day from growing."""

import ctypes

REST = 3.0  # seconds without work, after which it is worth doing


def give_back() -> None:
    """Return freed memory to the system. glibc keeps it, and each thread's heap grows holes."""
    ctypes.CDLL(None).malloc_trim(0)
