"""Reads lists of objects' sizes, as spreadsheets save them."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from math import isclose
from pathlib import Path
from unicodedata import normalize

from charset_normalizer import from_bytes
from PIL import ImageColor

from studio.core.colour import Colour
from studio.core.errors import InputError
from studio.core.piece import Piece
from studio.core.rect import Rect
from studio.project.checks import check_file

MAX_BYTES = 5_000_000
SUFFIXES = [".csv", ".tsv", ".txt"]
REQUIRED = ("name", "length_mm", "width_mm")
_COLUMNS = {
    "name": "name", "lengthmm": "length_mm", "widthmm": "width_mm", "color": "color",
    "colour": "color", "category": "category",
}  # fmt: skip
_SIZE = re.compile(r"([-+]?(?:\d+[.,]?\d*|[.,]\d+)(?:e[-+]?\d+)?)\s*(?:mm)?", re.IGNORECASE)

Row = tuple[int, list[str]]  # with its line number


def _column(heading: str) -> str:
    return _COLUMNS.get(re.sub(r"[\W_]", "", heading).casefold(), "")


def _rows(text: str, separator: str) -> Iterator[Row]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=separator, skipinitialspace=True)
    for row in reader:
        if any(cells := [cell.strip() for cell in row]):
            yield reader.line_num, cells


def _table(text: str) -> tuple[list[str], list[Row]]:
    """The header is the row, under any separator, that names the most of the columns."""
    best: tuple[int, list[str], list[Row]] = (0, [], [])
    for separator in ",;\t|":
        with suppress(csv.Error):
            rows = list(_rows(text, separator))
            for index, (_, cells) in enumerate(rows[:50]):
                if (known := len(set(map(_column, cells)) - {""})) > best[0]:
                    best = known, cells, rows[index + 1 :]
    return best[1:]


def _size(text: str, column: str) -> float:
    if not text:
        raise ValueError(f"{column} is empty")
    if not (found := _SIZE.fullmatch(normalize("NFKC", text).replace("−", "-").removeprefix("'"))):
        raise ValueError(f"{column} is '{text[:40]}', which is not a number of millimetres")
    if re.fullmatch(r"1[.,]\d{3}", found[1]):
        raise ValueError(
            f"{column} is '{text}', where the mark may or may not mean thousands. "
            "Leave it out, or write fewer decimals"
        )
    if (value := float(found[1].replace(",", "."))) <= 0:
        raise ValueError(f"{column} is {text}, but a size cannot be negative or zero")
    if not 0.5 <= value <= 10_000:
        raise ValueError(f"{column} is {text}, but sizes are in millimetres, from 0.5 to 10000")
    return value / 1000


def _colour(text: str) -> Colour | None:
    try:
        red, green, blue = ImageColor.getrgb(re.sub(r"[\s.]", "", normalize("NFKC", text)))[:3]
    except ValueError:
        return None
    return red, green, blue


def _is_total(name: str, rect: Rect, above: list[Piece]) -> bool:
    """A row that sums those above it, and says so or has no name."""
    if len(above) < 2 or not re.match(r"(grand |sub)?(total|sum|gesamt|som|σ)|$", name.casefold()):
        return False
    return all(isclose(rect[i], sum(p.rect[i] for p in above), abs_tol=6e-4) for i in (3, 4))


def read_sizes(path: Path) -> list[tuple[str, Piece]]:
    """Each row's name as typed, and its piece, whose own name is made unique."""
    check_file(path, SUFFIXES, MAX_BYTES)
    try:
        text = from_bytes(path.read_bytes(), cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    except OSError as error:
        raise InputError(f"{path.name} cannot be read: {error.strerror}.") from error
    if text is None:
        raise InputError(f"{path.name} is not text. Save it as CSV, in UTF-8.")
    header, rows = _table(str(text))
    columns = [_column(heading) for heading in header]
    if missing := [name for name in REQUIRED if name not in columns]:
        raise InputError(
            f"{path.name} is missing the column {' and '.join(missing)}. "
            f"Its header must name {', '.join(REQUIRED)}."
        )
    if twice := [name for name in columns if name and columns.count(name) > 1]:
        raise InputError(f"{path.name} has the column {twice[0]} twice.")
    entries: dict[str, tuple[str, Piece]] = {}
    for line, cells in rows:
        row = dict.fromkeys(_COLUMNS.values(), "") | dict(zip(columns, cells, strict=False))
        units = {row[column].strip("()[]").casefold() for column in REQUIRED[1:]} == {"mm"}
        if cells == header or units or not any(map(str.isalnum, "".join(cells))):
            continue
        try:
            if any(cells[len(header) :]):
                raise ValueError(
                    "it has more cells than the header. Put quotes round a value with a comma"
                )
            rect = Rect(0, 0, 0, *(_size(row[column], column) for column in REQUIRED[1:]))
        except ValueError as error:
            raise InputError(f"{path.name}, line {line} ('{row['name'][:40]}'): {error}.") from None
        if _is_total(row["name"], rect, [piece for _, piece in entries.values()]):
            continue
        name = (
            row["name"]
            if row["name"] and row["name"] not in entries
            else f"{row['name']} (line {line})"
        )
        piece = Piece(
            name,
            rect,
            colour=_colour(row["color"]),
            category=row["category"],
            colour_name=row["color"],
        )
        entries[name] = row["name"], piece
    if not entries:
        raise InputError(f"{path.name} has a header, but no objects under it.")
    return list(entries.values())
