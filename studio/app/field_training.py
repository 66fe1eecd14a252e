"""Trains the descriptor field, on generated shapes or on a folder of meshes. Needs no labels.

The window imports this module only to name its methods, so the heavy imports are inside them.
"""

import hashlib
from collections.abc import Generator
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from pydantic import BaseModel, Field, ValidationError

from studio.app.parallel import Pool
from studio.core.arrays import Array
from studio.core.errors import InputError
from studio.core.mesh import Mesh
from studio.ndf.solution import TrainingReport

if TYPE_CHECKING:
    from studio.ndf.dataset import Example

MAX_SHAPES = 50_000  # Each takes 0.2 MB of memory.
SCRATCH, TUNING = (12_000, 20_000), (400, 1000)  # the usual numbers of shapes and steps
BATCH, MAX_BATCH = 24, 1024


class Course(BaseModel):
    """What to train, and how far it has got. It is stored inside the model's file."""

    meshes: Path | None = None
    base: Path | None = None  # the weights to start from; None for random ones
    shapes: int = Field(ge=2, le=MAX_SHAPES)
    steps: int = Field(ge=1)
    batch: int = Field(default=BATCH, ge=1, le=MAX_BATCH)
    seed: int = Field(default=0, ge=0)
    contents: str = ""  # a digest of the meshes
    history: list[tuple[int, float, float]] = []  # each a `TrainingReport`

    @property
    def done(self) -> int:
        return self.history[-1][0] if self.history else 0

    @classmethod
    def stored_in(cls, path: Path) -> "Course":
        from safetensors import SafetensorError, safe_open

        try:
            with safe_open(path, "numpy") as file:
                return cls.model_validate_json((file.metadata() or {})["course"])
        except (OSError, SafetensorError, KeyError, ValidationError) as error:
            raise InputError(f"{path} holds no training to resume.") from error


@dataclass(frozen=True)
class Skipped:
    """A mesh file that could not be used."""

    reason: str


def _example(source: tuple[int, Mesh | None]) -> "Example":
    """One training example: a generated shape, or a mesh stretched at random."""
    from studio.ndf.dataset import make_example
    from studio.perception.denoising import denoised
    from studio.sim.procedural import training_shape
    from studio.sim.stereo import stereo_depth

    index, mesh = source

    def sensor(depth: Array, focal: float, rng: np.random.Generator) -> Array:
        """Mostly cleaned, as the studio's own depth is. A cloud from a file may be raw."""
        measured = stereo_depth(depth, focal, rng)
        return denoised(measured, 0.0015) if index % 3 else measured

    if mesh is None:
        return make_example(training_shape(index).mesh, index, sensor)
    rng = np.random.default_rng(index)
    stretch = np.exp(rng.uniform(-0.15, 0.15) + rng.uniform(-0.12, 0.12, 3))
    return make_example(Mesh(mesh.vertices * stretch, mesh.faces), index, sensor)


def _read(folder: Path) -> Generator[str | Skipped, None, list[Mesh]]:
    from studio.project.meshes import mesh_paths, read_mesh

    meshes = []
    for number, path in enumerate(paths := mesh_paths(folder)):
        if number % 20 == 0:
            yield f"Reading mesh {number + 1} of {len(paths)}"
        try:
            meshes.append(read_mesh(path, any_unit=True))
        except InputError as error:
            yield Skipped(str(error))
    if not meshes:
        raise InputError(f"None of the meshes in {folder} could be read.")
    return [meshes[i] for i in np.random.default_rng(0).permutation(len(meshes))]


def _sources(course: Course, meshes: list[Mesh]) -> tuple[list[tuple[int, Mesh | None]], int]:
    """What to make the examples of, and how many of the first are held out.

    With meshes, a tenth of them is held out if there are five or more. A third of the examples is
    still generated, so that the model keeps what it knew.
    """
    held, spare = int(np.clip(course.shapes // 10, 1, 96)), (len(meshes) + 5) // 10
    checked, rest = meshes[:spare] or meshes, meshes[spare:]
    chosen = [checked[i % len(checked)] if meshes else None for i in range(held)]
    count = max(course.shapes - held, 3 * len(rest) // 2)
    chosen += [rest[(i - i // 3) % len(rest)] if rest and i % 3 < 2 else None for i in range(count)]
    return list(enumerate(chosen)), held


class Trainer:
    """The training service. The window runs it in a low-priority process of its own."""

    def train(
        self, out: Path, course: Course, pool: Pool
    ) -> Generator[str | float | Skipped | TrainingReport, None, Course]:
        """Write `out` at every report. A course that has begun goes on from the weights there."""
        if out.exists() and not course.history:
            raise InputError(f"{out} exists already. Resume it, or name a new file.")
        if out.suffix != ".safetensors":
            raise InputError(f"{out.name} must end in .safetensors.")
        yield "Loading PyTorch"
        import torch

        from studio.learning.weights import best_device, save_weights
        from studio.ndf.network import DescriptorField
        from studio.ndf.training import RATE, TUNING_RATE, Batches, train
        from studio.ndf.weights import load_field

        yield from (TrainingReport(*row) for row in course.history)
        if course.done >= course.steps:
            return course
        if pool.workers:
            torch.set_num_threads(pool.workers)
        torch.manual_seed(course.seed)
        start = out if course.history else course.base
        network = (
            load_field(start).requires_grad_() if start else DescriptorField().to(best_device())
        )
        meshes = (yield from _read(course.meshes)) if course.meshes else []
        digest = hashlib.sha256(b"".join(mesh.vertices.tobytes() for mesh in meshes)).hexdigest()
        if course.history and digest != course.contents:
            raise InputError(f"The meshes in {course.meshes} have changed. Start a new model.")
        (sources, held), examples = _sources(course, meshes), []
        for example in pool.map(_example, sources, chunk=10):
            examples.append(example)
            if len(examples) % 50 == 0:
                yield f"Scanning shape {len(examples)} of {len(sources)}"
        yield "Training"
        rate = TUNING_RATE if course.base else RATE
        history, batches = list(course.history), Batches(examples[held:], course.batch, course.seed)
        for report in train(network, batches, examples[:held], course.steps, rate, course.done):
            if not history or report.step > history[-1][0]:
                history.append(report)
                course = course.model_copy(update={"contents": digest, "history": history})
                try:
                    save_weights(network, out, metadata={"course": course.model_dump_json()})
                except OSError as error:
                    raise InputError(f"{out} cannot be written: {error.strerror}.") from error
                yield report
                yield report.step / course.steps
        return course

    def close(self) -> None:
        pass
