"""Makes a skill of `ndf_robot` demonstrations."""

import hashlib
import io
from collections import Counter
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from pydantic import ValidationError

from studio.app.skills import recipe_of
from studio.app.take import THUMBNAIL
from studio.core.arrays import Array
from studio.core.errors import InputError
from studio.core.pose import Pose
from studio.core.workcell import Workcell
from studio.ndf.cloud import checked
from studio.project.folder import DemoFiles, Project, Skill, new_id
from studio.project.ndf_robot import ForeignDemo, read_demos
from studio.project.records import MAX_NAME, DemoRecord, PoseRecord, SkillRecord
from studio.project.streams import StreamWriter

FORCE = 40.0


@dataclass(frozen=True)
class Imported:
    count: int
    skipped: dict[Path, str]


def _thumbnail(cloud: Array) -> bytes:
    """The cloud from a little above, across its longest level direction, darker with depth."""
    centred = cloud - (cloud.min(axis=0) + cloud.max(axis=0)) / 2
    wide = np.linalg.eigh(np.cov(centred[:, :2].T))[1][:, -1]
    x, y, depth = (centred @ Pose.from_axes(0, (*wide, 0), (-wide[1], wide[0], -0.5)).rotation).T
    pixels = THUMBNAIL * (0.5 + 0.42 * np.c_[x, y] / np.abs([x, y]).max())
    draw = ImageDraw.Draw(image := Image.new("RGB", (THUMBNAIL, THUMBNAIL), (58, 62, 70)))
    shades = np.interp(depth, (depth.min(), depth.max()), (1, 0.35))
    for index in np.argsort(-depth):
        colour = tuple(round(shades[index] * level) for level in (130, 190, 240))
        draw.circle(tuple(pixels[index]), 1, colour)
    image.save(buffer := io.BytesIO(), "PNG")
    return buffer.getvalue()


def _files(demo: ForeignDemo) -> DemoFiles:
    """With the object standing on z = 0, as ours do."""
    down = Pose.of((0, 0, -float(np.quantile(demo.cloud[:, 2], 0.001))))
    grasp, anchor, release = (
        PoseRecord.of(down @ pose) for pose in (demo.grasp, demo.anchor, demo.release)
    )
    record = DemoRecord(
        created=datetime.now(UTC), source="imported", robot="Panda", simulated=True, seconds=0,
        grasp=grasp, anchor=anchor, release=release, width_m=demo.width,
    )  # fmt: skip
    cloud = down.apply(demo.cloud)
    return DemoFiles(record, cloud, _thumbnail(cloud), StreamWriter().finish())


def _skill(project: Project, cell: Workcell, name: str, contact: str) -> Skill:
    """The skill of this name, made for the first fixture of this kind if there is none yet."""
    if name.strip().casefold() not in {s.record.name.casefold() for s in project.skills()}:
        fitting = [fixture.name for fixture in cell.fixtures.values() if fixture.contact == contact]
        if not fitting:
            raise InputError(f"These demos need a fixture with a {contact}. Add one in Setup.")
        try:
            record = SkillRecord(name=name, fixture=fitting[0], force_n=FORCE)
        except ValidationError as error:
            raise InputError(f"A skill's name has 1 to {MAX_NAME} characters.") from error
        project.save_skill(new_id(), record)
    return project.skill(name)


def import_demos(project: Project, cell: Workcell, folder: Path, name: str) -> Imported:
    """Add a folder's demos to a skill. Importing the same demo again changes nothing."""
    demos, skipped = read_demos(folder)
    if not demos:
        return Imported(0, skipped)
    skill = _skill(project, cell, name, Counter(d.contact for d in demos).most_common(1)[0][0])
    contact, count = recipe_of(cell, skill).contact, 0
    for demo in demos:
        demo_id = hashlib.sha256(demo.cloud.tobytes() + demo.anchor.matrix.tobytes()).hexdigest()[
            :12
        ]
        try:
            checked(demo.cloud)
            if demo.contact != contact:
                raise InputError(f"It ends on a {demo.contact}, and the skill on a {contact}.")
            if (skill.folder / "demos" / demo_id).exists():
                raise InputError("The skill has this demo already.")
        except InputError as error:
            skipped[demo.file] = str(error)
        else:
            project.add_demo(skill, demo_id, _files(demo))
            count += 1
    return Imported(count, dict(sorted(skipped.items())))
