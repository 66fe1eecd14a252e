"""`bench ndf-speed`: our solver against the paper's network, timed in one run."""

import os
import statistics
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import torch
import trimesh

from studio.core.arrays import Array
from studio.core.paths import NDF_MODEL
from studio.core.pose import Pose
from studio.ndf.following import Follower
from studio.ndf.paper import PaperNetwork
from studio.ndf.rays import Rays
from studio.ndf.recipe import Recipe
from studio.ndf.solver import EncodedSkill
from studio.ndf.weights import load_field
from studio.sim.procedural import generate

STARTS, QUERIES, STEPS = 10, 500, 250  # the paper's defaults, for each of the two poses
_TIMED_STEPS, _TIMED_ENCODINGS, _MUGS, _FRAMES = 8, 3, 9, 60
_VIEWS = np.array([[x, y, 0.8] for x in (-0.8, 0.8) for y in (-0.8, 0.8)]) / np.sqrt(1.92)


def _seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


def _cloud(seed: int, count: int, sampling: int = 0) -> Array:
    """A generated mug, as four cameras see it."""
    rays = Rays(generate("mug", seed).mesh, np.random.default_rng(0))
    points, faces = trimesh.sample.sample_surface(rays.solid, 3 * count, seed=sampling)[:2]
    return np.asarray(points[rays.sees(points, faces, _VIEWS).any(axis=0)][:count])


def _reference(cloud: Array) -> dict[str, float]:
    """Seconds to encode one start's cloud, and for one Adam step of all starts.

    Its weights are random, which takes as long, and frozen, which is faster than the official code.
    """
    network = PaperNetwork().requires_grad_(False).eval()
    points = torch.tensor(cloud[: network.cloud_points] - cloud.mean(axis=0), dtype=torch.float32)
    latent, queries = network.encode(points), 0.025 * torch.randn(QUERIES, 3)
    wanted, twists = network(latent, queries)[1], torch.randn(STARTS, 6, requires_grad=True)
    adam = torch.optim.Adam([twists], lr=0.01)

    def step() -> None:
        skew = torch.linalg.cross(torch.eye(3)[None], twists[:, None, 3:].expand(-1, 3, -1))
        moved = queries @ torch.linalg.matrix_exp(skew) + 0.05 * twists[:, None, :3]
        described = network(latent, moved.flatten(0, 1))[1].unflatten(0, (STARTS, QUERIES))
        adam.zero_grad()
        (described - wanted).abs().mean().backward()
        adam.step()

    step()
    encode = partial(network.encode, points)
    return {
        "encoding": statistics.median(_seconds(encode) for _ in range(_TIMED_ENCODINGS)),
        "step": statistics.median(_seconds(step) for _ in range(_TIMED_STEPS)),
    }


def _follow(skill: EncodedSkill) -> dict[str, Any]:
    """A mug that moves by 10 mm and turns by 6° between clouds, each sampled afresh."""
    follower, pose, frames = Follower(skill), Pose(), []
    rng, dense = np.random.default_rng(0), _cloud(0, 60_000)
    first, drift = follower.update(dense[:10_000]), []
    for number in range(_FRAMES):
        pose = pose.moved([0.01 * np.cos(number / 9), 0.01 * np.sin(number / 9), 0, 0.03, 0, 0.1])
        cloud = pose.apply(rng.permutation(dense)[:10_000]) + rng.normal(0, 5e-4, (10_000, 3))
        frames.append(follower.update(cloud))
        off = ((pose @ first.poses["anchor"]).inverse() @ frames[-1].poses["anchor"]).position
        drift.append(float(np.linalg.norm(off[1:])))
    return {
        "follow_hz": round(_FRAMES / sum(frame.seconds for frame in frames), 1),
        "follow_full_searches": sum(frame.searched for frame in frames),
        "follow_peg_error_mm": round(1000 * statistics.mean(drift), 1),
    }


def bench_speed(recipe: Recipe, max_width: float, report: Callable[[str], None]) -> dict[str, Any]:
    """Ours runs on one thread, as it does in the window. The reference gets every core."""
    torch.set_num_threads(1)
    network, clouds = load_field(NDF_MODEL).cpu(), [_cloud(seed, 10_000) for seed in range(_MUGS)]
    skill = EncodedSkill(network, recipe, max_width)

    def median(skill: EncodedSkill, clouds: list[Array]) -> float:
        skill.solved(clouds[0])
        return round(statistics.median(_seconds(partial(skill.solved, c)) for c in clouds), 3)

    report("Timing the solver")
    seconds, following = median(skill, clouds), _follow(skill)
    large = median(skill, [_cloud(seed, 300_000) for seed in range(3)])
    report("Timing it with 100 demos")
    began, demos = time.perf_counter(), (recipe.demos * 100)[:100]
    many = EncodedSkill(network, replace(recipe, demos=demos), max_width)
    encoding, with_many = time.perf_counter() - began, median(many, clouds)
    report("Timing the paper's network")
    torch.set_num_threads(threads := len(os.sched_getaffinity(0)))
    parts = _reference(clouds[0])
    reference = 2 * (STARTS * parts["encoding"] + STEPS * parts["step"])
    return {
        "seconds": seconds,
        "reference_seconds": round(reference, 1),
        "speedup": round(reference / seconds),
        **following,
        "reference_extrapolated_from": f"{_TIMED_STEPS} of {2 * STEPS} steps at "
        f"{parts['step']:.3f} s, and {_TIMED_ENCODINGS} of {2 * STARTS} encodings at "
        f"{parts['encoding']:.3f} s, on {threads} threads",
        "seconds_300000_points": large,
        "seconds_100_demos": with_many,
        "encoding_100_demos_seconds": round(encoding, 1),
    }
