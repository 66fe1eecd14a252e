"""An arm's description and forward kinematics."""

import json
from dataclasses import asdict, dataclass
from functools import cache, lru_cache
from importlib.resources import files
from pathlib import Path
from xml.etree import ElementTree

import numpy as np

from studio.core.arrays import Array, frozen
from studio.core.hardware import Mount
from studio.core.paths import RESOURCES
from studio.core.plan import Plan
from studio.core.pose import Pose
from studio.motion.urdf import Geometry, numbers, origin, with_fingers_moved


@dataclass(frozen=True, eq=False)
class Link:
    """A rigid part of the arm."""

    name: str
    parent: int  # the base's is -1
    visual: tuple[Geometry, ...]
    collision: tuple[Geometry, ...]


class Robot:
    """A serial arm with two fingers: a URDF file, and the limits in `resources/robots`.

    The URDF lists parents before children. Its revolute joints are the arm's, and its
    prismatic joints are the fingers.
    """

    def __init__(self, mount: Mount) -> None:
        entry = json.loads((RESOURCES / "robots" / f"{mount.description}.json").read_bytes())
        entry |= asdict(mount.limits) if mount.limits else {}
        self.base = mount.base
        self.name: str = entry["name"]
        package = entry["urdf"].get("package")
        folder = Path(str(files(package))) if package else RESOURCES / "robots"
        self.urdf: Path = folder / entry["urdf"]["path"]
        if any(mount.fingertip):
            self.urdf = with_fingers_moved(self.urdf, mount.fingertip)
        self.lower, self.upper = frozen(entry["lower"]), frozen(entry["upper"])
        self.velocity, self.acceleration = frozen(entry["velocity"]), frozen(entry["acceleration"])
        self.jerk, self.home = frozen(entry["jerk"]), frozen(entry["home"])
        self.min_width: float = entry["min_width"]
        self.max_width: float = entry["max_width"]
        self.max_force: float = entry["max_force"]
        self.careful_force: float = entry["careful_force"]  # at which a careful move stops
        self.tracking_limit: float = entry["tracking_limit"]  # between commanded and measured
        # Where an arm without brakes lies down, before its torque goes off.
        self.rest: Array | None = frozen(entry["rest"]) if "rest" in entry else None

        root = ElementTree.parse(self.urdf).getroot()
        elements = root.findall("link")
        names = [element.attrib["name"] for element in elements]
        parents = [-1] * len(names)
        self.revolute: list[int] = []  # the links that each kind of joint moves
        self.fingers: list[int] = []
        # A joint's transform is terms · (1, sin q, 1 - cos q, slide), by Rodrigues' formula.
        self._terms = np.zeros((len(names), 4, 4, 4))
        self._terms[0, 0] = self.base.matrix
        self._axes = np.zeros((len(names), 3))
        for joint in root.findall("joint"):
            parent, child = (
                names.index(joint.findall(role)[0].attrib["link"]) for role in ("parent", "child")
            )
            parents[child] = parent
            place, axis = origin(joint).matrix, numbers(joint.find("axis"), "xyz")
            spin, slide = np.zeros((2, 4, 4))
            spin[:3, :3], slide[:3, 3] = np.cross(np.eye(3), axis), axis
            self._terms[child] = place @ np.stack([np.eye(4), spin, spin @ spin, slide])
            self._axes[child] = axis
            {"revolute": self.revolute, "prismatic": self.fingers}.get(
                joint.attrib["type"], []
            ).append(child)

        def shapes(link: ElementTree.Element, role: str) -> tuple[Geometry, ...]:
            return tuple(Geometry(element, self.urdf.parent) for element in link.findall(role))

        self.links = tuple(
            Link(name, parent, shapes(e, "visual"), shapes(e, "collision"))
            for name, parent, e in zip(names, parents, elements, strict=True)
        )
        self.hand_link = names.index(entry["hand_link"])
        self.hand_offset = Pose.of(np.add(entry["hand_offset"], mount.fingertip))
        near, far = ([names.index(name) for name in group] for group in entry["self_collision"])
        self.self_collision = [(a, b) for a in near for b in far]

    def link_frames(self, joints: Array, width: float = 0.0) -> Array:
        """(..., J) joint angles -> (..., L, 4, 4) link frames."""
        weights = np.zeros((*joints.shape[:-1], len(self.links), 1, 4))
        weights[..., 0, 0] = 1
        weights[..., self.revolute, 0, 1] = np.sin(joints)
        weights[..., self.revolute, 0, 2] = 1 - np.cos(joints)
        weights[..., self.fingers, 0, 3] = width / 2
        frames = (weights @ self._terms.reshape(-1, 4, 16)).reshape(*weights.shape[:-2], 4, 4)
        for index, link in enumerate(self.links[1:], start=1):
            frames[..., index, :, :] = frames[..., link.parent, :, :] @ frames[..., index, :, :]
        return frames

    def hand_frames(self, link_frames: Array) -> Array:
        """(..., L, 4, 4) -> (..., 4, 4): between the fingertips, +z approaching, y closing."""
        return link_frames[..., self.hand_link, :, :] @ self.hand_offset.matrix

    def hand(self, joints: Array) -> Pose:
        return _hand(self, tuple(joints.tolist()))

    def hand_path(self, plan: Plan) -> Array:
        """(N, 3) points that the hand passes."""
        joints = np.vstack([move.joints[::4] for move in plan.moves])
        return self.hand_frames(self.link_frames(joints))[:, :3, 3]

    def hand_and_jacobian(self, joints: Array) -> tuple[Array, Array]:
        """The hand's frames, and (..., 6, J) maps from joint speeds to its twist in the world."""
        frames = self.link_frames(joints)
        hand, moved = self.hand_frames(frames), frames[..., self.revolute, :3, :]
        axes = (moved[..., :3] @ self._axes[self.revolute, :, None])[..., 0]
        levers, after, before = hand[..., None, :3, 3] - moved[..., 3], [1, 2, 0], [2, 0, 1]
        # A cross product, without the overhead of NumPy's.
        linear = axes[..., after] * levers[..., before] - axes[..., before] * levers[..., after]
        return hand, np.swapaxes(np.concatenate([linear, axes], axis=-1), -1, -2)

    def gripper_frames(self, width: float) -> dict[int, Pose]:
        """The palm's and fingers' link frames, in the hand frame."""
        frames = self.link_frames(self.home, width)
        to_hand = Pose(self.hand_frames(frames)).inverse()
        return {link: to_hand @ Pose(frames[link]) for link in (self.hand_link, *self.fingers)}


@lru_cache(8)  # A control tick asks several times for the same few postures.
def _hand(robot: Robot, joints: tuple[float, ...]) -> Pose:
    return Pose(robot.hand_frames(robot.link_frames(np.array(joints))))


@cache
def load_robot(mount: Mount | str) -> Robot:
    return load_robot(Mount(mount)) if isinstance(mount, str) else Robot(mount)
