"""What the solver needs to know of a skill. Free of torch, so that the window can hold it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from studio.core.demo import Demo
from studio.core.workcell import ContactKind
from studio.ndf.queries import AROUND_CONTACT, Queries
from studio.ndf.solution import Role

Layers = Literal["all", "first", "last"]


@dataclass(frozen=True, eq=False)
class Recipe:
    """A skill, as a value that crosses between processes."""

    demos: tuple[Demo, ...]
    contact: ContactKind
    grasp_queries: Queries = AROUND_CONTACT
    anchor_queries: Queries = AROUND_CONTACT
    model: Path | None = None  # if not the studio's own
    layers: Layers = "all"  # whose activations make the descriptor

    @property
    def key(self) -> tuple[object, ...]:
        """Recipes with equal keys solve alike, given the same weights."""
        ids = tuple(demo.id for demo in self.demos)
        return ids, self.contact, self.grasp_queries, self.anchor_queries, self.model, self.layers

    def queries(self, role: Role) -> Queries:
        return self.grasp_queries if role == "grasp" else self.anchor_queries
