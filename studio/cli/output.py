"""Keeps standard output for results alone."""

import json
import os
import sys
from typing import Any


def _lines(value: Any, indent: str = "") -> list[str]:
    lines = []
    for key, item in value.items():
        if isinstance(item, dict) and item:
            lines += [f"{indent}{key}:", *_lines(item, indent + "  ")]
        elif isinstance(item, list) and item and isinstance(item[0], list):
            rows = ["".join(f"{number:10.5f}" for number in row) for row in item]
            lines += [f"{indent}{key}:", *(indent + row for row in rows)]
        else:
            lines.append(f"{indent}{key}: {'none' if item in ([], {}, None) else item}")
    return lines


def table(rows: list[dict[str, Any]]) -> str:
    """Aligned columns, under their keys."""
    cells = [[str(cell) for cell in row] for row in (*rows[:1], *(row.values() for row in rows))]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join("  ".join(map(str.ljust, row, widths)).rstrip() for row in cells)


class Output:
    """Once made, whatever else is printed, by PyBullet's C code too, goes to standard error."""

    def __init__(self, as_json: bool) -> None:
        self.as_json = as_json
        sys.stdout.flush()
        self.stream = os.fdopen(os.dup(1), "w", errors="backslashreplace")
        os.dup2(2, 1)

    def progress(self, text: str) -> None:
        print(text, file=sys.stderr, flush=True)

    def result(self, value: dict[str, Any] | list[dict[str, Any]], text: str | None = None) -> None:
        """Print `value` as JSON if that was asked for; else `text`, or `value` as plain lines."""
        if self.as_json:
            text = json.dumps(value, indent=2)
        elif text is None:
            items = value if isinstance(value, list) else [value]
            text = "\n\n".join("\n".join(_lines(item)) for item in items)
        print(text, file=self.stream, flush=True)

    def fail(self, message: str) -> None:
        self.progress(message)
        if self.as_json:
            self.result({"error": message})
