"""Writes a take's time streams, as MCAP with JSON messages."""

import base64
import io
import json
from typing import IO, Any

from mcap.writer import Writer

STREAMS = "streams.mcap"
_NUMBER, _TEXT = {"type": "number"}, {"type": "string"}
_NUMBERS = {"type": "array", "items": _NUMBER}
_SCHEMAS: dict[str, dict[str, Any]] = {
    "arm": {
        "joints": _NUMBERS,
        "commanded": _NUMBERS,
        "hand_position": _NUMBERS,
        "hand_quaternion_xyzw": _NUMBERS,
        "width": _NUMBER,
        "grip": _TEXT,
        "step": _TEXT,
    },
    "camera": {"frame_id": _TEXT, "format": _TEXT, "data": _TEXT | {"contentEncoding": "base64"}},
    "event": {"text": _TEXT, "stage": {"type": "integer"}, "grasp": {"type": "object"}},
    "objects": {"poses": {"type": "array", "items": _NUMBERS}},
}


class StreamWriter:
    """Compresses each message as it comes, so that finishing takes no time. For one thread."""

    def __init__(self, file: IO[bytes] | None = None) -> None:
        """Without a `file`, `finish` returns the bytes."""
        self._buffer = io.BytesIO()
        self._writer = Writer(file or self._buffer, chunk_size=512 * 1024)
        self._writer.start(library="tabletop-studio")
        self._channels: dict[str, int] = {}
        self._finished = False

    def add(self, topic: str, time: float, fields: dict[str, Any]) -> None:
        """`time` is in seconds since the take began. Bytes are stored as base64.

        The first part of a topic, such as `camera/front`, names its schema.
        """
        if topic not in self._channels:
            kind, writer = topic.partition("/")[0], self._writer
            schema = json.dumps({"type": "object", "properties": _SCHEMAS[kind]}).encode()
            schema_id = writer.register_schema(f"studio.{kind}", "jsonschema", schema)
            self._channels[topic] = writer.register_channel(f"/{topic}", "json", schema_id)
        stamp = max(round(time * 1e9), 0)
        data = json.dumps(fields, default=lambda raw: base64.b64encode(raw).decode())
        self._writer.add_message(self._channels[topic], stamp, data.encode(), stamp)

    def end_chunk(self) -> None:
        """Hand the file all that was added, as a chunk that can be read without the rest."""
        self._writer.flush()

    def finish(self) -> bytes:
        """Only the first call adds the index."""
        if not self._finished:
            self._finished = True
            self._writer.finish()
        return self._buffer.getvalue()
