"""A take's time streams, as MCAP with JSON messages."""

import base64
import io
import json
import threading
from typing import Any

from mcap.writer import Writer

_NUMBERS = {"type": "array", "items": {"type": "number"}}
_TEXT = {"type": "string"}
_SCHEMAS: dict[str, dict[str, Any]] = {
    "arm": {
        "joints": _NUMBERS,
        "commanded": _NUMBERS,
        "hand_position": _NUMBERS,
        "hand_quaternion_xyzw": _NUMBERS,
        "width": {"type": "number"},
        "grip": _TEXT,
    },
    "camera": {"frame_id": _TEXT, "format": _TEXT, "data": _TEXT | {"contentEncoding": "base64"}},
}


class StreamWriter:
    """Compresses each message as it comes, so that finishing takes no time. Thread-safe."""

    def __init__(self) -> None:
        self._buffer, self._lock = io.BytesIO(), threading.Lock()
        self._writer = writer = Writer(self._buffer, chunk_size=256 * 1024)
        self._finished = False
        writer.start(library="tabletop-studio")
        self._channels = {}
        for topic, properties in _SCHEMAS.items():
            schema = json.dumps({"type": "object", "properties": properties}).encode()
            schema_id = writer.register_schema(f"studio.{topic}", "jsonschema", schema)
            self._channels[topic] = writer.register_channel(f"/{topic}", "json", schema_id)

    def add(self, topic: str, time: float, fields: dict[str, Any]) -> None:
        """`time` is in seconds since the take began. Bytes are stored as base64."""
        stamp = max(round(time * 1e9), 0)
        data = json.dumps(fields, default=lambda raw: base64.b64encode(raw).decode())
        with self._lock:
            if not self._finished:
                self._writer.add_message(self._channels[topic], stamp, data.encode(), stamp)

    def finish(self) -> bytes:
        with self._lock:
            if not self._finished:
                self._finished = True
                self._writer.finish()
            return self._buffer.getvalue()
