"""Solves clouds on their own, with no table and no arm."""

from dataclasses import replace
from functools import cached_property
from pathlib import Path

from studio.app.compute import Compute
from studio.app.job import Job
from studio.app.ndf_compute import follow
from studio.app.skills import recipe_of
from studio.core.arrays import Array
from studio.core.errors import InputError
from studio.core.paths import NDF_MODEL
from studio.core.workcell import load_workcell
from studio.ndf.cloud import checked
from studio.ndf.recipe import Recipe
from studio.ndf.solution import Followed, Solution
from studio.project.folder import Project, Skill
from studio.project.starter import STARTER, own_starter_path


class CloudSolver:
    """One skill, found by name when first needed.

    Without a project, the skill is one of those shipped, or else one that was taught in the
    window's starter project.
    """

    def __init__(self, skill: str, project: Path | None = None, model: Path | None = None) -> None:
        """A `model` takes the place of the skill's own."""
        self.warnings: list[str] = []
        self._name, self._project, self._cell = skill, project, load_workcell()
        self._compute = Compute(self._cell, NDF_MODEL)
        self._model = model

    def solve(self, cloud: Array) -> Solution:
        return Job().drain(self._compute.solve(self._recipe, checked(cloud)))

    def follow(self, cloud: Array) -> Followed:
        """For clouds of one moving object, in order. All but the first are many times as fast."""
        return Job().drain(follow(self._compute, self._recipe, cloud))

    @cached_property
    def _recipe(self) -> Recipe:
        recipe = recipe_of(self._cell, self._find())
        return replace(recipe, model=self._model or recipe.model)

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
