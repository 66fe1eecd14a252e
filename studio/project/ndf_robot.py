"""Reads demonstrations in the format of `ndf_robot`, the NDF paper's code. Nothing is unpickled."""

import io
import re
from dataclasses import dataclass
from pathlib import Path
from zipfile import ZipFile

import numpy as np
from scipy.optimize import least_squares

from studio.core.arrays import Array, thin, unit
from studio.core.errors import InputError
from studio.core.pose import Pose
from studio.core.workcell import ContactKind
from studio.project.arrays import MAX_UNPACKED
from studio.project.damage import DAMAGE, cause_of

MAX_FILES = 2000
STRAY = 0.2  # Points this far from the cloud's middle are not on the object.
_NAME = re.compile(r"(grasp|place)_demo_(.+)\.npz", re.IGNORECASE)
_POST = 0.031  # The rack's post lies within this of its axis.


@dataclass(frozen=True, eq=False)
class ForeignDemo:
    """One pair of files. The poses are in the cloud's frame."""

    file: Path  # the grasp's
    cloud: Array
    grasp: Pose
    anchor: Pose
    release: Pose
    width: float
    contact: ContactKind


class _File:
    """Reads only the arrays that are asked for, since some others are pickled."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def array(self, key: str) -> Array:
        try:
            with ZipFile(self.path) as archive:
                if f"{key}.npy" not in archive.namelist():
                    raise ValueError(f"it has no {key}")
                if archive.getinfo(f"{key}.npy").file_size > MAX_UNPACKED:
                    raise ValueError(f"{key} is larger than {MAX_UNPACKED // 10**6} MB")
                content = io.BytesIO(archive.read(f"{key}.npy"))
            return np.lib.format.read_array(content, allow_pickle=False).astype(np.float64)
        except (*DAMAGE, TypeError) as error:
            raise InputError(f"{self.path.name} is damaged: {cause_of(error)}.") from error

    def pose(self, key: str) -> Pose:
        values = self.array(key).ravel()
        if len(values) != 7 or not abs(np.linalg.norm(values[3:]) - 1) + 0 * values.sum() < 0.01:
            raise InputError(f"{self.path.name} is damaged: {key} is not a pose.")
        return Pose.from_xyzw(values[:3], values[3:])

    def points(self, key: str) -> Array:
        points = self.array(key)
        if points.ndim == 2 and points.shape[1] == 3:
            points = points[np.isfinite(points).all(axis=1)]
            if len(points) >= 50:
                return points
        raise InputError(f"{self.path.name} is damaged: {key} is not 50 or more points.")


def _peg(place: _File) -> Pose | None:
    """The rack's peg in the world, with +x along it. Its height differs between versions."""
    try:
        rack, points = place.pose("rack_pose_world"), place.points("rack_pointcloud_gt")
    except InputError:  # Recordings without a rack store None, or nothing.
        return None
    peg = points[(points[:, 0] > _POST) & (points[:, 2] > points[:, 2].min() + 0.03)]
    if len(peg) < 8:
        return None
    middle = peg.mean(axis=0)
    along = np.linalg.svd(peg - middle, full_matrices=False)[2][0]

    def axis(change: Array) -> Pose:  # The rod lies in the rack's xz plane.
        x = unit(along * [1, 0, 1] * np.sign(along[0]) + [0, 0, change[1]])
        return Pose.from_axes(middle * [1, 0, 1] + [0, 0, change[0]], x, np.cross(x, (0, 1, 0)))

    def off_rod(change: Array) -> Array:
        radii = np.linalg.norm(axis(change).inverse().apply(peg)[:, 1:], axis=1)
        return np.asarray(radii - np.median(radii))

    return rack @ axis(least_squares(off_rod, np.zeros(2), loss="soft_l1", f_scale=0.001).x)


def _anchor(place: _File, placed: Array) -> tuple[ContactKind, Pose]:
    """On the peg if that passes through the placed object, or else under it on the shelf."""
    if peg := _peg(place):
        local = peg.inverse().apply(placed)
        radial = np.linalg.norm(local[:, 1:], axis=1)
        around = local[radial.argsort()[: len(local) // 30]]
        if radial.min() < 0.04 and abs(around[:, 0].mean()) < 0.12:
            return "peg", peg @ Pose.of((around[:, 0].mean(), 0, 0))
    try:
        shelf = place.pose("shelf_pose_world")
    except InputError:
        shelf = Pose()
    if np.allclose(shelf.matrix, np.eye(4)):  # what is stored when there is no shelf
        raise InputError(f"{place.path.name} leaves the object on neither a peg nor a shelf.")
    return "surface", Pose.of((*placed[:, :2].mean(axis=0), np.quantile(placed[:, 2], 0.001)))


def _read_pair(grasp: _File, place: _File) -> ForeignDemo:
    cloud = grasp.points("object_pointcloud")
    cloud = cloud[np.linalg.norm(cloud - np.median(cloud, axis=0), axis=1) < STRAY]
    hand = grasp.pose("ee_pose_world")
    x, y, z = hand.inverse().apply(cloud).T
    between = y[(np.abs(x) < 0.012) & (np.abs(y) < 0.04) & (np.abs(z + 0.01) < 0.022)]
    if len(between) < 3:
        raise InputError(f"{grasp.path.name} has nothing between the fingers at its grasp.")
    # The place file's own cloud is the start's, and its hand is short of the end.
    motion = place.pose("obj_pose_world") @ grasp.pose("obj_pose_world").inverse()
    contact, anchor = _anchor(place, motion.apply(cloud))
    low, high = np.quantile(between, [0.02, 0.98])
    hand = hand @ Pose.of((0, (low + high) / 2, 0))  # Closing the fingers centres it.
    return ForeignDemo(
        grasp.path, thin(cloud, 0.002), hand, motion.inverse() @ anchor, motion @ hand,
        float(high - low), contact,
    )  # fmt: skip


def read_demos(folder: Path) -> tuple[list[ForeignDemo], dict[Path, str]]:
    """A folder's demos, and why each other `.npz` file in it was skipped."""
    if not folder.is_dir():
        raise InputError(f"There is no folder {folder}.")
    paths = sorted(path for path in folder.glob("[!.]*") if path.suffix.lower() == ".npz")
    if not paths:
        raise InputError(f"{folder} holds no grasp_demo_<id>.npz or place_demo_<id>.npz files.")
    if len(paths) > MAX_FILES:
        raise InputError(f"{folder} holds more than the limit of {MAX_FILES} .npz files.")
    pairs: dict[str, dict[str, Path]] = {}
    demos, skipped = [], {}
    for path in paths:
        if name := _NAME.fullmatch(path.name):
            pairs.setdefault(name[2], {})[name[1].lower()] = path
        else:
            skipped[path] = "Its name is not grasp_demo_<id>.npz or place_demo_<id>.npz."
    for key, pair in pairs.items():
        try:
            if missing := {"grasp", "place"} - pair.keys():
                raise InputError(f"It is unpaired: there is no {missing.pop()}_demo_{key}.npz.")
            demos.append(_read_pair(_File(pair["grasp"]), _File(pair["place"])))
        except InputError as error:
            skipped |= dict.fromkeys(pair.values(), str(error))
    return demos, skipped
