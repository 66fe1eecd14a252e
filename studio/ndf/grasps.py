"""How a parallel gripper meets an object: settling a grasp, and finding others that would hold."""

from dataclasses import dataclass
from itertools import product

import numpy as np
import torch
from scipy.spatial.transform import Rotation
from torch import Tensor

from studio.core.arrays import Array, unit
from studio.core.pose import Pose
from studio.ndf.body import Body
from studio.ndf.contacts import Fit
from studio.ndf.queries import gaussian_points

# The hand, in its own frame. A smaller one fits wherever this does.
PAD, TIP, PALM = 0.011, 0.009, -0.037  # half a finger's breadth, and where it ends along z
FINGER = 0.02  # its thickness
_PALM_HALF = (0.032, 0.104)
_OUTLINE = np.array([
    *product((-PAD, PAD), (-0.03, 0.03), [TIP]), *product((-0.03, 0.03), (-0.1, 0.1), (PALM, -0.1)),
    *product((-0.06, 0.06), (-0.06, 0.06), (-0.17, -0.26)),
])  # fmt: skip
MARGIN = 0.004
PLAY = 0.011  # between each open finger and the object
HOPELESS = 0.05
_BACK = np.outer(np.arange(4), (0, -0.007, 0, 0, 0))  # from a shoulder, up to the cap
_MOVES = np.vstack([_BACK, gaussian_points(46, 5) * [0.003, 0.007, 0.2, 0.12, 0.14]])
_NEAR, _FAR = 200, 220  # how many points a grasp is judged on: round the pads, and all over


@dataclass(frozen=True)
class Fingers:
    """A gripper that opens to `max_width`, and closed to `width` in the demos."""

    width: float
    max_width: float
    spacing: float = 0.022

    def centred(self, points: Array) -> Pose:
        return Pose()

    def hunches(self, body: Body) -> list[Pose]:
        return []

    def fit(self, pose: Pose, body: Body) -> Fit:
        spans = self._spans
        for size in (1.0, 0.4):
            moves = np.tile(np.eye(4), (len(spans), len(_MOVES), 1, 1))
            moves[..., [0, 2], 3] = size * _MOVES[:, :2]
            moves[..., :3, :3] = Rotation.from_rotvec(size * _MOVES[:, 2:]).as_matrix()
            poses, misfits, openings = self._judge(pose.matrix @ moves, spans, body)
            detour = np.linalg.norm(size * _MOVES * [0.1, 0.1, 0.004, 0.004, 0.004], axis=1)
            best = np.unravel_index((misfits + detour).argmin(), misfits.shape)
            pose, spans = Pose(poses[best]), spans[best[0], None]
        return Fit(pose, float(misfits[best]), float(openings[best]))

    @property
    def _spans(self) -> Array:
        """How far to either side to look for what to close on: a cup's wall, or a whole bottle."""
        return np.array([min(0.8 * self.width + 0.012, 0.02), self.max_width / 2])

    def others(self, body: Body, count: int) -> list[Fit]:
        """Up to `count` distinct grasps that would hold, wherever they are, the firmest first."""
        # Rims, necks and handles are small, and far from the middle.
        far = np.linalg.norm(body.points[: len(body.points) - body.guessed] - body.middle, axis=1)
        lots = np.random.default_rng(0).random(len(far)) / (0.15 + (far / far.max()) ** 3)
        sites = lots.argsort()[: 220 if body.on_table else 60]
        points, normals = body.points[sites], body.normals[sites]
        normals = normals * np.sign(((body.middle - points) * normals).sum(1, keepdims=True) + 1e-9)
        # Across a wall, or across the whole object; from each side of the closing direction.
        across = np.arange(len(sites)) % 2
        points = points + 0.3 * self.max_width * across[:, None] * normals
        down = unit(np.cross(normals, np.cross((1e-3, 2e-3, -1), normals)))
        angles = np.radians(range(-80, 81, 20) if body.on_table else range(0, 360, 30))[:, None]
        z = np.cos(angles) * down[:, None] + np.sin(angles) * np.cross(normals, down)[:, None]
        y = np.broadcast_to(normals[:, None], z.shape)
        frames = np.tile(np.eye(4), (*z.shape[:2], 1, 1))
        frames[..., :3, :] = np.stack([np.cross(y, z), y, z, points[:, None] + 0 * z], axis=-1)
        judged = [
            self._judge(frames[start : start + 10], self._spans[across[start : start + 10]], body)
            for start in range(0, len(sites), 10)  # few enough at once to stay in the cache
        ]
        poses, misfits, openings = (
            np.concatenate(np.concatenate(p)) for p in zip(*judged, strict=True)
        )
        lever = np.linalg.norm(poses[:, :3, 3] - body.middle, axis=1)
        low = (1 + poses[:, 2, 2]) * body.on_table  # An arm finds it easier from above.
        left, found = misfits + 0.03 * lever + 0.004 * low, list[Fit]()
        left[misfits > 0.016] = np.inf
        while len(found) < count and np.isfinite(left.min()):
            best = int(left.argmin())
            found.append(Fit(Pose(poses[best]), float(misfits[best]), float(openings[best])))
            near = np.linalg.norm(poses[:, :3, 3] - poses[best, :3, 3], axis=1) < self.spacing
            left[near & (poses[:, :3, 2] @ poses[best, :3, 2] > 0.95)] = np.inf
        return found

    def _judge(self, frames: Array, spans: Array, body: Body) -> tuple[Array, Array, Array]:
        """(S, K, 4, 4) poses, in S groups that each lie at one site and have one of `spans`.

        Gives the poses centred between their contacts, their misfits and their openings.
        """
        sites = frames[:, 0, :3, 3]
        near = np.asarray(body.tree.query(sites, k=min(3 * _NEAR, len(body.points)))[1])
        # The nearest points all count. Farther out, a sample will do.
        near = np.c_[near[:, : _NEAR // 2], near[:, _NEAR // 2 :: 4]]
        far = np.linspace(0, len(body.points) - 1, _FAR).astype(int)
        chosen = np.c_[near, np.tile(far, (len(sites), 1))]

        def tensor(values: Array) -> Tensor:
            return torch.from_numpy(np.ascontiguousarray(values, dtype=np.float32))

        axes = tensor(frames[..., :3, :3].transpose(3, 0, 1, 2))  # (3, S, K, 3)
        origins = tensor(frames[..., :3, 3] - sites[:, None])
        points = tensor(body.points[chosen] - sites[:, None])
        x, y, z = axes @ points.mT - (axes * origins).sum(-1, keepdim=True)  # each (S, K, N)
        normals = axes[1:] @ tensor(body.normals[chosen]).mT  # along y and z
        judged = self._misfits(x, y, z, normals, tensor(spans)[:, None, None])
        misfits, middles, openings = judged.numpy()
        poses = frames.copy()
        poses[..., :3, 3] += middles[..., None] * frames[..., :3, 1]
        if body.on_table:
            lowest = (poses[..., 2, :3] @ _OUTLINE.T).min(axis=-1) + poses[..., 2, 3]
            # Only friction resists the weight's torque about the closing direction.
            torque = np.cross(body.middle - poses[..., :3, 3], (0, 0, 1))
            twisting = np.abs((torque * poses[..., :3, 1]).sum(axis=-1))
            misfits = misfits + 2 * np.maximum(MARGIN - lowest, 0) + 0.03 * twisting
        return poses, misfits, openings

    def _misfits(self, x: Tensor, y: Tensor, z: Tensor, normals: Tensor, span: Tensor) -> Tensor:
        """(3, S, K): misfit, middle and opening, closing on what is within `span` of y = 0."""
        aside = x.abs()
        outside = 1 - ((aside < PAD) & (z < TIP + 0.002) & (z > PALM) & (y.abs() < span)).float()
        ends, misfit, contacts = [], torch.zeros(x.shape[:-1]), []
        facing, slope, wedge = normals[0].abs(), normals[0] * normals[1], torch.zeros_like(misfit)
        for sign in (1, -1):
            side = sign * y - outside
            ends.append(side.amax(-1, keepdim=True))
            # A pad that is not square to the surface turns the object, or squeezes it out.
            weights = ((side - ends[-1]) / 0.0012).clamp(min=-20).softmax(-1)
            misfit += 0.015 * (1 - (weights * facing).sum(-1))
            wedge -= sign * (weights * slope).sum(-1)
            contacts.append(torch.stack([(weights * x).sum(-1), (weights * z).sum(-1)]))
        middle, half = (ends[0] - ends[1]) / 2, (ends[0] + ends[1]) / 2
        reach = (half + PLAY).clamp(0, self.max_width / 2)
        across, along = (contacts[0] + contacts[1]) / 2
        # A shoulder that widens away from the palm slides out of the fingers, unlike a thin wall.
        tips = (torch.maximum(contacts[0][1], contacts[1][1]) - 0.005).relu()
        misfit += (0.035 * (wedge - 0.15).relu() + tips) * (half[..., 0] > 0.007)
        misfit += 0.06 * ((contacts[0] - contacts[1]).norm(dim=0) - 0.004).relu()
        misfit += 0.5 * (across.abs() - 0.003).relu() + 0.5 * (along - 0.004).relu()
        misfit += 0.6 * ((z + outside).amin(-1) + 0.005).relu().clamp(max=0.02)  # too shallow
        misfit += 2 * (half - reach + 0.004)[..., 0].relu()  # too wide
        beside = (y - middle).abs()
        fingers = torch.minimum(
            torch.minimum(PAD + MARGIN - aside, TIP + MARGIN - z),
            torch.minimum(beside - reach + MARGIN, reach + FINGER + MARGIN - beside),
        )
        palm = torch.minimum(
            torch.minimum(_PALM_HALF[0] - aside, _PALM_HALF[1] - beside), PALM - z
        ) + MARGIN  # fmt: skip
        misfit += 2 * torch.maximum(fingers, palm).amax(-1).relu()
        empty = half[..., 0] < 0
        return torch.stack([
            misfit.masked_fill(empty, HOPELESS), middle[..., 0].masked_fill(empty, 0),
            2 * reach[..., 0].masked_fill(empty, 0.02),
        ])  # fmt: skip
