"""Packs a skill for a colleague, and brings a colleague's into a project."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path

import numpy as np

from studio.app.playback import setup_of
from studio.app.recorder import identities
from studio.app.skills import MODELS, model_of
from studio.core.arrays import Array
from studio.core.errors import InputError
from studio.core.paths import NDF_MODEL
from studio.core.workcell import Fixture
from studio.motion.robot import load_robot
from studio.project.damage import reading
from studio.project.folder import DemoFiles, Project, Skill, StoredDemo
from studio.project.records import MAX_NAME, PoseRecord, as_json
from studio.project.setup import FixtureRecord, Setup
from studio.project.skill_file import FORMAT, MOST_DEMOS, About, Gripper, Package, read_skill
from studio.project.takes import SETUP

FIXTURE = "fixture.json"
ALIKE = 0.002


@dataclass(frozen=True)
class Imported:
    name: str
    demos: int
    fixture: str
    located: bool  # whether this table has that fixture already
    warnings: list[str]


def brought_fixture(skill: Skill) -> FixtureRecord | None:
    """The one that came with an imported skill. Its pose is that on its first table."""
    if not (path := skill.folder / FIXTURE).exists():
        return None
    with reading(path):
        return FixtureRecord.model_validate_json(path.read_bytes())


def _gripper(setup: Setup) -> Gripper:
    robot = load_robot(setup.workcell().robot)
    return Gripper(robot=robot.name, min_width_m=robot.min_width, max_width_m=robot.max_width)


def _as_corrected(stored: StoredDemo) -> DemoFiles:
    poses = {"grasp": PoseRecord.of(stored.demo.grasp), "anchor": PoseRecord.of(stored.demo.anchor)}
    picture = stored.thumbnail.read_bytes() if stored.thumbnail.is_file() else b""
    return DemoFiles(stored.record.model_copy(update=poses), stored.demo.cloud, picture, b"")


def skill_package(skill: Skill, spares: Sequence[FixtureRecord] = ()) -> Package:
    """With the fixture and the gripper that its newest demo was made with, or else a spare."""
    if not 1 <= len(skill.stored) <= MOST_DEMOS:
        raise InputError(f"A skill file holds 1 to {MOST_DEMOS} demos, not {len(skill.stored)}.")
    setup, name = setup_of(skill.stored[-1]), skill.record.fixture
    stored = setup.fixtures * (skill.stored[-1].folder / SETUP).exists()
    known = brought_fixture(skill), *stored, *spares, *setup.fixtures
    fixture = next((each for each in known if each and each.name == name), None)
    if fixture is None:
        raise InputError(f"The shape of the fixture '{name}' is not stored with the skill's demos.")
    demos = list(map(_as_corrected, skill.stored))
    about = About(
        format=FORMAT, skill=skill.record, fixture=fixture, gripper=_gripper(setup),
        models=identities([model_of(skill) or NDF_MODEL]), demos=[demo.record for demo in demos],
    )  # fmt: skip
    return Package(about, demos)


def _alike(a: Fixture, b: Fixture) -> bool:
    """Whether they have the same parts, seen from their anchors."""

    def boxes(fixture: Fixture) -> Array:
        parts = [fixture.anchor.inverse().apply(solid.mesh.vertices) for solid in fixture.solids]
        return np.array([(part.min(axis=0), part.max(axis=0)) for part in parts])

    same_kind = (a.contact, len(a.solids)) == (b.contact, len(b.solids))
    return same_kind and bool(np.abs(boxes(a) - boxes(b)).max() < ALIKE)


def _unused(name: str, taken: list[str]) -> str:
    numbered = (f"{name[: MAX_NAME - 6]} ({number})" for number in count(2))
    used = {each.casefold() for each in taken}
    return next(each for each in chain([name], numbered) if each.casefold() not in used)


def import_skill(project: Project, skill_id: str, path: Path, setup: Setup) -> Imported:
    """A name that is in use gets a number. The setup is left alone."""
    package, gripper, warnings = read_skill(path), _gripper(setup), []
    about = package.about
    widths = [demo.width_m for demo in about.demos]
    if max(widths) > gripper.max_width_m:
        raise InputError(
            f"{path.name} grips things {1000 * max(widths):.0f} mm wide, and the {gripper.robot}'s "
            f"fingers open to {1000 * gripper.max_width_m:.0f} mm. Nothing was imported."
        )
    if about.gripper != gripper:
        warnings.append(
            f"It was taught with the {about.gripper.robot}'s gripper. Check its grasps."
        )
    own = project.root / MODELS / about.skill.model
    model = about.skill.model if identities([own]) == about.models else ""
    if not model and about.models != identities([NDF_MODEL]):
        warnings.append("Its model is not here. It uses the shipped one, so results may differ.")
    theirs = about.fixture.fixture()
    same = [each.name for each in setup.fixtures if _alike(each.fixture(), theirs)]
    others = ["table", *(each.name for each in setup.fixtures)]
    fixture = min(same, key=lambda n: n != theirs.name) if same else _unused(theirs.name, others)
    name = _unused(about.skill.name, [skill.record.name for skill in project.skills()])
    record = about.skill.model_copy(update={"name": name, "fixture": fixture, "model": model})
    brought = as_json(about.fixture.model_copy(update={"name": fixture}))
    project.add_skill(skill_id, record, package.demos, {FIXTURE: brought})
    return Imported(name, len(package.demos), fixture, bool(same), warnings)
