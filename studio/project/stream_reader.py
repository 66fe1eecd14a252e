"""Reads a take's streams at any time, by the file's index, and mends one that a crash cut off."""

import io
import json
import os
import struct
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np
from mcap.data_stream import ReadDataStream
from mcap.exceptions import McapError
from mcap.reader import NonSeekingReader, SeekingReader
from mcap.records import Chunk
from mcap.stream_reader import get_chunk_data_stream
from zstandard import ZstdError

from studio.core.arrays import Array, Indices
from studio.core.errors import ProjectError
from studio.core.files import replacing
from studio.project.streams import StreamWriter

MAX_RECORD = 64 * 2**20
_HEAD = 9  # of every MCAP record: its opcode and its length
_MESSAGE = struct.Struct("<BQHIQQ")  # that head; channel, sequence, log time and publish time
_CUT = (McapError, ZstdError, ValueError, KeyError, StopIteration, MemoryError, struct.error)


class Stream:
    """An open `streams.mcap`. Any thread may read, and a message costs one chunk at most."""

    def __init__(self, path: Path) -> None:
        self._path, self._chunk = path, lru_cache(8)(self._read_chunk)
        self._index: dict[str, Indices] = {}  # each (N, 3): nanoseconds, chunk, offset within it
        with self.reading():
            self._file = path.open("rb")
            try:
                self._read_index()
            except BaseException:
                self._file.close()
                raise
        self._times = {topic: rows[:, 0] / 1e9 for topic, rows in self._index.items()}

    @property
    def topics(self) -> list[str]:
        """Those that have messages, in the order of their first."""
        return list(self._index)

    def times(self, topic: str) -> Array:
        return self._times.get(topic, np.zeros(0))

    def number_at(self, topic: str, time: float) -> int:
        """Which message was the newest at `time`. Before the first, that is the first."""
        return max(int(np.searchsorted(self.times(topic), time + 1e-7, "right")) - 1, 0)

    def read(self, topic: str, number: int) -> dict[str, Any]:
        stamp, chunk, offset = self._index[topic][number].tolist()
        with self.reading():
            data = self._chunk(chunk)
            _, length, _, _, logged, _ = _MESSAGE.unpack_from(data, offset)
            if logged != stamp:
                raise ValueError("its index does not match its messages")
            fields: dict[str, Any] = json.loads(
                data[offset + _MESSAGE.size : offset + _HEAD + length]
            )
            return fields

    def messages(self, topic: str) -> Iterator[tuple[float, dict[str, Any]]]:
        for number, time in enumerate(self.times(topic).tolist()):
            yield time, self.read(topic, number)

    def close(self) -> None:
        self._file.close()

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Report what goes wrong in here as damage to this file."""
        try:
            yield
        except (*_CUT, OSError, TypeError, OverflowError) as error:
            cause = getattr(error, "strerror", "") or str(error) or "it ends too soon"
            raise ProjectError(f"{self._path} is damaged: {cause}.") from error

    def _read_index(self) -> None:
        summary = SeekingReader(self._file, record_size_limit=MAX_RECORD).get_summary()
        if summary is None:
            raise ValueError("it has no index")
        self._chunks, parts = summary.chunk_indexes, defaultdict[str, list[Indices]](list)
        for number, chunk in enumerate(self._chunks):
            if max(chunk.chunk_length, chunk.uncompressed_size) > MAX_RECORD:
                raise ValueError(f"a chunk is larger than {MAX_RECORD // 2**20} MB")
            for channel, start in chunk.message_index_offsets.items():
                # The library would make a tuple of every entry, which takes ten times as long.
                (size,) = struct.unpack("<I", self._bytes(start + _HEAD + 2, 4))
                pairs = np.frombuffer(self._bytes(start + _HEAD + 6, size), "<i8").reshape(-1, 2)
                rows = np.full((len(pairs), 3), number)
                rows[:, ::2] = pairs
                parts[summary.channels[channel].topic.removeprefix("/")].append(rows)
        for topic, found in parts.items():
            rows = np.concatenate(found)
            self._index[topic] = rows[np.argsort(rows[:, 0], kind="stable")]

    def _bytes(self, start: int, size: int) -> bytes:
        return os.pread(self._file.fileno(), min(size, MAX_RECORD), start)

    def _read_chunk(self, number: int) -> bytes:
        entry = self._chunks[number]
        record = self._bytes(entry.chunk_start_offset + _HEAD, entry.chunk_length - _HEAD)
        chunk = Chunk.read(ReadDataStream(io.BytesIO(record)))
        stream, length = get_chunk_data_stream(chunk, validate_crc=True)
        return stream.read(length)


def mend(path: Path) -> float:
    """Rewrite the file, with an index, up to its last whole chunk. Returns that many seconds."""
    seconds = 0.0
    with path.open("rb") as old, replacing(path) as new:
        writer = StreamWriter(new)
        reader = NonSeekingReader(old, validate_crcs=True, record_size_limit=MAX_RECORD)
        with suppress(*_CUT):
            for _, channel, message in reader.iter_messages(log_time_order=False):
                time = message.log_time / 1e9
                writer.add(channel.topic.removeprefix("/"), time, json.loads(message.data))
                seconds = max(seconds, time)
        writer.finish()
    return seconds
