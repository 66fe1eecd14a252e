"""Small input files for the benchmarks that use the studio from outside."""

from pathlib import Path

from PIL import Image, ImageDraw

_COLOURS = "red", "blue", "green", "orange"


def write_pictures(folder: Path, count: int) -> None:
    """Four blocks that are taken to the top one by one, and then back, and so on."""
    folder.mkdir(parents=True)
    for number in range(count):
        pen = ImageDraw.Draw(picture := Image.new("RGB", (640, 480), "gainsboro"))
        for index, colour in enumerate(_COLOURS):
            x, y = 80 + 130 * index, 40 if (number - index + 3) // 4 % 2 else 220 + 50 * index
            pen.rectangle((x, y, x + 70, y + 45), colour)
        picture.save(folder / f"{number}.png")


def write_sizes(path: Path, count: int) -> None:
    rows = (f"box {n},{25 + 7 * n % 23},{15 + 3 * n % 11}\n" for n in range(count))
    path.write_text("name,length_mm,width_mm\n" + "".join(rows))
