"""Keeps standard output for results alone."""

import json
import os
import sys
import time
from collections.abc import Collection, Iterator
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from studio.app.job import Job

T = TypeVar("T")
QUIET = 2.0  # seconds between two lines of progress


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
        self.as_json, self._due = as_json, time.monotonic() + QUIET
        sys.stdout.flush()
        self.stream = os.fdopen(os.dup(1), "w", errors="backslashreplace")
        os.dup2(2, 1)

    def progress(self, text: str) -> None:
        print(text, file=sys.stderr, flush=True)

    def now_and_then(self, text: str) -> None:
        """Progress that a quick command never shows."""
        if time.monotonic() >= self._due:
            self._due = time.monotonic() + QUIET
            self.progress(text)

    def counted(self, inputs: Collection[T]) -> Iterator[T]:
        """Each in turn, with progress if there are several."""
        for number, each in enumerate(inputs, start=1):
            if len(inputs) > 1:
                self.now_and_then(f"{number}/{len(inputs)} {each}")
            yield each

    def job(self) -> "Job":
        """One that shows its progress."""
        from studio.app.job import Job

        doing, share = "", ""

        def report(item: object) -> None:
            nonlocal doing, share
            doing = item if isinstance(item, str) else doing
            share = f"{item:4.0%}  " if isinstance(item, float) else share
            self.now_and_then(share + doing)

        return Job(report)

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
