"""A skill as one file: a zip of its description, and each demo's cloud and thumbnail."""

import io
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated
from zipfile import ZIP_DEFLATED, ZipFile

from PIL import Image as Pillow
from pydantic import Field

from studio.core.errors import InputError
from studio.project.checks import check_file
from studio.project.damage import DAMAGE, cause_of
from studio.project.demos import CLOUD, THUMBNAIL, DemoFiles, read_points
from studio.project.records import (
    DemoRecord,
    Manifest,
    Name,
    Positive,
    Record,
    SkillRecord,
    as_json,
)
from studio.project.setup import FixtureRecord
from studio.project.streams import StreamWriter

SUFFIX, FORMAT, ABOUT = ".skill", 1, "skill.json"
MAX_BYTES, MAX_ABOUT, MOST_DEMOS, MOST_POINTS = 300 * 10**6, 10**7, 1000, 25 * 10**6
LARGEST_THUMBNAIL = 512


class Gripper(Record):
    robot: Name
    min_width_m: float
    max_width_m: Positive


class About(Manifest):
    skill: SkillRecord
    fixture: FixtureRecord
    gripper: Gripper
    models: dict[str, str]  # each file's name, and its SHA-256
    demos: Annotated[list[DemoRecord], Field(min_length=1, max_length=MOST_DEMOS)]


@dataclass(frozen=True, eq=False)
class Package:
    """No motion, video or device address is in it."""

    about: About
    demos: list[DemoFiles]


def skill_bytes(package: Package) -> bytes:
    with ZipFile(content := io.BytesIO(), "w") as archive:
        archive.writestr(ABOUT, as_json(package.about), ZIP_DEFLATED)
        for number, demo in enumerate(package.demos):
            files = demo.contents()
            for name in (CLOUD, THUMBNAIL):
                archive.writestr(f"demos/{number}/{name}", files[name])
    return content.getvalue()


def _thumbnail(content: bytes) -> bytes:
    """Encoded afresh, so that the window only ever draws a small, sound picture."""
    if not content:
        return content
    with Pillow.open(io.BytesIO(content), formats=["PNG"]) as picture:
        if max(picture.size) > LARGEST_THUMBNAIL:
            raise ValueError("a thumbnail is too large")
        picture.convert("RGB").save(fresh := io.BytesIO(), "PNG")
    return fresh.getvalue()


def _read(archive: ZipFile, name: str) -> Package:
    if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
        raise InputError(f"{name} unpacks to more than the limit of {MAX_BYTES // 10**6} MB.")
    if archive.getinfo(ABOUT).file_size > MAX_ABOUT:
        raise ValueError(f"its {ABOUT} is larger than {MAX_ABOUT // 10**6} MB")
    text = archive.read(ABOUT)
    if (version := Manifest.model_validate_json(text).format) > FORMAT:
        raise InputError(f"{name} has format {version}. Update Tabletop Studio to import it.")
    about, demos, points = About.model_validate_json(text), [], 0
    about.fixture.fixture()  # which fails if a part of it is flat
    streams = StreamWriter().finish()
    for number, record in enumerate(about.demos):
        cloud = read_points(io.BytesIO(archive.read(f"demos/{number}/{CLOUD}")))
        if (points := points + len(cloud)) > MOST_POINTS:
            raise InputError(f"{name} has more than the limit of {MOST_POINTS:,} points.")
        picture = _thumbnail(archive.read(f"demos/{number}/{THUMBNAIL}"))
        demos.append(DemoFiles(record, cloud, picture, streams))
    return Package(about, demos)


def read_skill(path: Path) -> Package:
    """All of it is checked before any of it is used."""
    check_file(path, [SUFFIX], MAX_BYTES)
    try:
        with ZipFile(path) as archive:
            return _read(archive, path.name)
    except (*DAMAGE, SyntaxError, Pillow.DecompressionBombError) as error:
        raise InputError(
            f"{path.name} is damaged, or is not a skill file: {cause_of(error)}. "
            "Nothing was imported. Ask for another copy."
        ) from error
