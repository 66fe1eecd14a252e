"""Solves clouds on their own, with no table and no arm."""

from pathlib import Path

from studio.app.compute import Compute
from studio.app.job import Job
from studio.app.studio import fixture_of
from studio.core.arrays import Array
from studio.core.errors import InputError
from studio.core.paths import NDF_MODEL
from studio.core.workcell import load_workcell
from studio.ndf.cloud import checked
from studio.ndf.solution import Solution
from studio.project.folder import Project, Skill
from studio.project.starter import STARTER, own_starter_path


class CloudSolver:
    """One skill, found by name when first needed.

    Without a project, the skill is one of those shipped, or else one that was taught in the
    window's starter project.
    """

    def __init__(self, skill: str, project: Path | None = None, model: Path = NDF_MODEL) -> None:
        self.warnings: list[str] = []
        self._name, self._project, self._cell = skill, project, load_workcell()
        self._compute = Compute(self._cell, model)
        self._skill: Skill | None = None

    def solve(self, cloud: Array) -> Solution:
        self._skill = skill = self._skill or self._find()
        contact = fixture_of(self._cell, skill).contact
        return Job().drain(self._compute.solve(skill.demos, contact, checked(cloud)))

    def _find(self) -> Skill:
        project = Project(self._project or STARTER)
        try:
            skill = project.skill(self._name)
        except InputError:
            if self._project or not own_starter_path().exists():
                raise
            skill = (project := Project(own_starter_path())).skill(self._name)
        self.warnings = [f"Left out {path}: {why}" for path, why in project.damaged.items()]
        return skill
