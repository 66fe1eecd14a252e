"""Exports a layout as CSV, SVG or PNG."""

import csv
import io
import re
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, tostring

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from studio.core.arrays import Array
from studio.core.errors import InputError
from studio.core.files import write_atomically, writing
from studio.core.piece import Piece, contrast, hex_colour
from studio.core.rect import corners
from studio.project.records import LayoutRecord

BORDER = 10  # millimetres round the table


def _text_cell(text: str) -> str:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{text}" if text.lstrip().startswith(("=", "+", "-", "@")) else text


def _csv(layout: LayoutRecord) -> bytes:
    writer = csv.writer(text := io.StringIO())
    writer.writerow(
        ["name", "length_mm", "width_mm", "color", "category", "x_mm", "y_mm", "yaw_deg"]
    )
    for piece in layout.pieces():
        x, y, yaw, length, width = (
            np.array(piece.rect) * (1000, 1000, 180 / np.pi, 1000, 1000)
        ).round(2)
        colour = piece.colour_name or (hex_colour(piece) if piece.colour else "")
        name, colour, category = map(_text_cell, (piece.name, colour, piece.category))
        writer.writerow([name, length, width, colour, category, x, y, yaw])
    return text.getvalue().encode("utf-8-sig")


def _outline(piece: Piece) -> Array:
    if piece.form != "disc":
        return 1000 * corners(piece.rect)
    angles = np.linspace(0, 2 * np.pi, 48, endpoint=False)
    ring: Array = 1000 * (
        piece.rect.centre + piece.rect.width / 2 * np.c_[np.cos(angles), np.sin(angles)]
    )
    return ring


def _type_size(piece: Piece) -> float:
    """In millimetres, so that the name fits across the piece."""
    return min(6, 1500 * float(np.ptp(corners(piece.rect)[:, 0])) / max(len(piece.name), 1))


def _svg(layout: LayoutRecord) -> bytes:
    """At true size."""
    width, height = (round(1000 * side, 2) for side in layout.table_m)
    outer = width + 2 * BORDER, height + 2 * BORDER
    root = Element(
        "svg", xmlns="http://www.w3.org/2000/svg", width=f"{outer[0]}mm", height=f"{outer[1]}mm"
    )
    root.set("viewBox", f"{-BORDER} {-BORDER} {outer[0]} {outer[1]}")
    root.attrib |= {"stroke-width": "0.3", "font-family": "sans-serif", "text-anchor": "middle"}
    SubElement(root, "rect", width=str(width), height=str(height), fill="white", stroke="#999")
    for piece in layout.pieces():
        points = " ".join(f"{x:.2f},{y:.2f}" for x, y in _outline(piece))
        SubElement(root, "polygon", points=points, fill=hex_colour(piece), stroke="#222")
        (x, y), size = 1000 * piece.rect.centre, _type_size(piece)
        label = SubElement(
            root,
            "text",
            {"font-size": f"{size:.2f}"},
            x=f"{x:.2f}",
            y=f"{y + size / 3:.2f}",
            fill=contrast(piece),
        )
        label.text = re.sub(r"[\x00-\x1f]", " ", piece.name)  # XML cannot hold these.
    content: bytes = tostring(root, "utf-8", xml_declaration=True)
    return content


def _png(layout: LayoutRecord) -> bytes:
    table = 1000 * np.array(layout.table_m)
    scale = 3200 / (table.max() + 2 * BORDER)  # drawn at twice the size, for smooth edges
    image = Image.new("RGB", ((table + 2 * BORDER) * scale).astype(int).tolist(), "white")
    draw = ImageDraw.Draw(image)
    draw.rectangle(
        [BORDER * scale] * 2 + ((table + BORDER) * scale).tolist(), outline="#999", width=3
    )
    for piece in layout.pieces():
        points = ((_outline(piece) + BORDER) * scale).ravel().tolist()
        draw.polygon(points, hex_colour(piece), "#222", 3)
        font = ImageFont.load_default(max(_type_size(piece) * scale, 1))
        middle = ((1000 * piece.rect.centre + BORDER) * scale).tolist()
        draw.text(middle, " ".join(piece.name.split()), contrast(piece), font, "mm")
    image.reduce(2).save(content := io.BytesIO(), "PNG", compress_level=3)
    return content.getvalue()


WRITERS = {".png": _png, ".svg": _svg, ".csv": _csv}


def export_layout(layout: LayoutRecord, path: Path) -> None:
    """In the format that the suffix names."""
    if (writer := WRITERS.get(path.suffix.lower())) is None:
        raise InputError(f"{path.name} does not end in one of: {', '.join(WRITERS)}.")
    with writing(path):
        write_atomically(path, writer(layout))
