import csv
import io
from contextlib import closing
from xml.etree import ElementTree

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from studio.core.errors import InputError
from studio.core.piece import Piece, Tabletop
from studio.core.rect import Rect
from studio.project.drawings import export_layout
from studio.project.folder import Project
from studio.project.images import read_image
from studio.project.records import LayoutRecord
from studio.project.sizes import read_sizes

PIECES = (
    Piece("=1+1 <b>", Rect(0.05, 0.03, 0, 0.06, 0.02), colour=(200, 0, 0), category="@tool"),
    Piece("coin", Rect(0.05, 0.08, np.pi / 2, 0.02, 0.02), form="disc"),
)
LAYOUT = LayoutRecord.of(
    "mine", Tabletop(PIECES, np.array([0.2, 0.1])), {p.name: p.rect for p in PIECES}, 0.015
)


def sizes_in(folder, content):
    (path := folder / "sizes.CSV").write_bytes(
        content if isinstance(content, bytes) else content.encode()
    )
    return [
        (name, round(1000 * p.rect.length, 6), round(1000 * p.rect.width, 6))
        for name, p in read_sizes(path)
    ]


@pytest.mark.parametrize(
    "content",
    [
        "name,length_mm,width_mm\nclé,40.5,20\nb,30,16\n",
        "name,length_mm,width_mm\n,mm,mm\nclé,40.5,20\nb,30,16\n---\nTotal,70.5,36\n",
        "\ufeffName;Length (mm);Width (mm)\r\nclé;40,5;20\r\n;;\r\nb;30;16\r\n",
        "My desk, January\n\nWIDTH_MM\tNote\tname\tlength mm\n20\t\tclé\t40.5 mm\n16\tx\tb\t30\n",
        'sep=,\nname, length_mm, width_mm,\n"clé", "40,5", 20,\n b , 3.0E+01, 16,',
        "name\tlength_mm\twidth_mm\r\nclé\t40.5\t20\r\nb\t30\t16\r\n".encode("utf-16"),
        "name;length_mm;width_mm\rclé;40,5;20\rb;30;16".encode("cp1252"),
    ],
)
def test_size_files_as_spreadsheets_save_them(tmp_path, content):
    assert sizes_in(tmp_path, content) == [("clé", 40.5, 20), ("b", 30, 16)]


@given(
    st.lists(
        st.tuples(
            st.text('ab ,;"é', max_size=6).map(str.strip), st.integers(1, 900), st.integers(1, 900)
        ),
        min_size=1,
    ),
    st.sampled_from(",;\t"),
)
def test_any_rows_come_back(tmp_path_factory, rows, separator):
    csv.writer(text := io.StringIO(), delimiter=separator).writerows(
        [("name", "length_mm", "width_mm"), *rows]
    )
    assert sizes_in(tmp_path_factory.mktemp("rows"), text.getvalue()) == rows


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("name,length_mm,width_mm\na,30,20\nb,-4,20", "line 3.*length_mm is -4.*negative"),
        ("name,length_mm\na,30", "missing the column width_mm"),
        ("name,length_cm,width_cm\na,3,2", "missing the column length_mm and width_mm"),
        ("name,length_mm,width_mm\na,30", "width_mm is empty"),
        ("name,length_mm,width_mm\na,nan,3", "not a number"),
        ("name,length_mm,width_mm\na,30,5,20", "more cells than the header"),
        ("name;length_mm;width_mm\na;1.200;20", "thousands"),
        ("name,length_mm,width_mm\na,0.03,0.02", "in millimetres"),
        ("name,length_mm,width_mm,Width (mm)\na,3,2,1", "twice"),
        ("name,length_mm,width_mm\n", "no objects"),
    ],
)
def test_a_bad_size_file_names_the_cause(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        sizes_in(tmp_path, content)


def test_exports_show_the_layout_and_keep_text_as_text(tmp_path):
    for suffix in ("csv", "SVG", "png"):
        export_layout(LAYOUT, tmp_path / f"out.{suffix}")
    first, second = csv.DictReader((tmp_path / "out.csv").read_text("utf-8-sig").splitlines())
    assert (first["name"], first["category"], first["x_mm"], second["yaw_deg"]) == (
        "'=1+1 <b>",
        "'@tool",
        "50.0",
        "90.0",
    )
    assert [piece.rect[3:] for _, piece in read_sizes(tmp_path / "out.csv")] == [
        p.rect[3:] for p in PIECES
    ]
    drawing = ElementTree.parse(tmp_path / "out.SVG")
    assert [text.text for text in drawing.findall("{*}text")] == ["=1+1 <b>", "coin"]
    assert drawing.find("{*}polygon").get("points").startswith("20.00,20.00 80.00,20.00")
    picture = Image.open(tmp_path / "out.png")
    assert picture.getpixel((picture.width * 33 // 220, picture.height * 33 // 120)) == (200, 0, 0)
    with pytest.raises(InputError, match="does not end in"):
        export_layout(LAYOUT, tmp_path / "out.pdf")


def test_a_saved_layout_reopens_beside_a_damaged_one(tmp_path):
    with closing(Project(tmp_path, writable=True)) as project:
        project.put("layout", "good", LAYOUT)
        (project.put("layout", "bad", LAYOUT) / "layout.json").write_text("{")
    project = Project(tmp_path)
    assert [stored.record.pieces() for stored in project.items("layout", LayoutRecord)] == [PIECES]
    assert project.skills() == []
    assert [path.name for path in project.damaged] == ["bad"]


def test_a_photo_is_read_upright_and_reduced(tmp_path):
    image, exif = Image.new("RGB", (3200, 1600), "white"), Image.Exif()
    image.paste("red", (0, 0, 800, 800))
    exif[0x0112] = 6  # taken with the camera on its side
    image.save(tmp_path / "phone.JPG", exif=exif)
    pixels, scale = read_image(tmp_path / "phone.JPG")
    assert (pixels.shape, scale) == ((1600, 800, 3), 2)
    assert pixels[10, -10, 1] < 50 < pixels[10, 10, 1]


def test_an_unreadable_image_names_the_cause(tmp_path):
    Image.effect_noise((200, 200), 50).save(whole := io.BytesIO(), "PNG")
    for content, cause in (
        (b"", "not a readable image"),
        (b"text", "not a readable"),
        (whole.getvalue()[:999], "truncated"),
    ):
        (tmp_path / "a.png").write_bytes(content)
        with pytest.raises(InputError, match=cause):
            read_image(tmp_path / "a.png")
    with pytest.raises(InputError, match="No such file"):
        read_image(tmp_path / "b.png")
