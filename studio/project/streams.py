"""A take's time streams, as MCAP with JSON messages."""

import base64
import io
import json
from collections.abc import Iterable
from dataclasses import dataclass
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


@dataclass(frozen=True)
class Message:
    """One sample of a stream. Bytes among its fields are stored as base64."""

    topic: str
    time: float  # seconds since the take began, as the device measured them
    fields: dict[str, Any]


def encode_streams(messages: Iterable[Message]) -> bytes:
    buffer = io.BytesIO()
    writer = Writer(buffer)
    writer.start(library="tabletop-studio")
    channels = {}
    for topic, properties in _SCHEMAS.items():
        schema = json.dumps({"type": "object", "properties": properties}).encode()
        schema_id = writer.register_schema(f"studio.{topic}", "jsonschema", schema)
        channels[topic] = writer.register_channel(f"/{topic}", "json", schema_id)
    for message in messages:
        stamp = max(round(message.time * 1e9), 0)
        data = json.dumps(message.fields, default=lambda raw: base64.b64encode(raw).decode())
        writer.add_message(channels[message.topic], stamp, data.encode(), stamp)
    writer.finish()
    return buffer.getvalue()
