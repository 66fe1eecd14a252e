"""From a stored skill to what the solver and the planner need, and ways to change one."""

import hashlib
import re
from pathlib import Path

from studio.core.errors import InputError, ProjectError
from studio.core.files import write_atomically
from studio.core.site import Site, usual
from studio.core.workcell import ContactKind, Fixture, Workcell
from studio.ndf.queries import Queries
from studio.ndf.recipe import Recipe
from studio.project.checks import check_file
from studio.project.folder import Project, Skill, StoredDemo

MODELS = "models"
MODEL_SUFFIXES = [".safetensors", ".pth", ".pt"]
MAX_MODEL_BYTES = 100 * 10**6


def declared_fixture(cell: Workcell, skill: Skill) -> Fixture:
    """The skill's fixture, as Setup has it."""
    if (fixture := cell.fixtures.get(skill.record.fixture)) is None:
        raise InputError(
            f"The skill '{skill.record.name}' needs a fixture named '{skill.record.fixture}'. "
            f"This table has: {', '.join(cell.fixtures) or 'none'}."
        )
    return fixture


def _site(stored: StoredDemo, fixture: Fixture) -> Site:
    return stored.record.site.site() if stored.record.site else Site.declared(fixture)


def fixture_of(cell: Workcell, skill: Skill) -> Fixture:
    """The skill's fixture, with its anchor where the demos left their objects."""
    fixture = declared_fixture(cell, skill)
    sites = [_site(stored, fixture) for stored in skill.in_use]
    return usual(sites).on(fixture) if sites else fixture


def recipe_of(cell: Workcell, skill: Skill) -> Recipe:
    """Demos that record their sites can be solved without their fixture on this table."""
    record, sites = skill.record, [s.record.site.site() for s in skill.in_use if s.record.site]
    recorded = sites and len(sites) == len(skill.in_use)
    contact: ContactKind = usual(sites).contact if recorded else fixture_of(cell, skill).contact
    grasp, anchor = (
        Queries(each.sigma_m, each.offset_m)
        for each in (record.grasp_queries, record.anchor_queries)
    )
    return Recipe(skill.demos, contact, grasp, anchor, model_of(skill))


def model_of(skill: Skill) -> Path | None:
    """None for the shipped one."""
    return skill.folder.parent.parent / MODELS / skill.record.model if skill.record.model else None


def adopt_model(project: Project, path: Path) -> str:
    """Copy a model into the project, so that the folder stays whole. Gives its name there."""
    check_file(path, MODEL_SUFFIXES, MAX_MODEL_BYTES)
    try:
        content = path.read_bytes()
        stem = re.sub(r"[^\w-]+", "-", path.stem, flags=re.ASCII)[:50]
        name = f"{stem}.{hashlib.sha256(content).hexdigest()[:8]}{path.suffix.lower()}"
        write_atomically(project.root / MODELS / name, content)
    except OSError as error:
        raise ProjectError(f"{path} could not be copied into the project: {error}") from error
    return name
