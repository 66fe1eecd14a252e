"""How each kind of fixture meets an object: its symmetries, and what counts as a good fit.

Descriptors find the right place to within a few millimetres. The object's surface supplies the
rest.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple, Protocol

import numpy as np
from scipy.ndimage import maximum_filter
from scipy.spatial import KDTree

from studio.core.arrays import Array, unit
from studio.core.pose import Pose
from studio.core.site import widest_gap
from studio.ndf.body import Body
from studio.ndf.queries import gaussian_points

SAG = 0.035  # radians by which an object may tip in the hand, on its way to a surface
_TIGHT = 0.01  # With less room than this round its axis, a peg looks for more.
_NARROWEST = 0.005  # Less room than this is no hole.
_OPEN = 0.9  # radians: a ring with a wider gap is no ring
_LEANS = np.vstack([np.zeros(2), gaussian_points(40, 2)])


class Fit(NamedTuple):
    """A pose, settled on the object."""

    pose: Pose
    misfit: float  # metres; zero for a contact that leaves nothing to wish for
    room: float = 0.0  # a grasp's opening, or how much higher to let go over a surface


class Contact(Protocol):
    """A tool in its own frame."""

    @property
    def spacing(self) -> float:
        """How far apart two candidates must be to offer the planner a real choice."""

    def centred(self, points: Array) -> Pose:
        """A slide that changes nothing about the contact and puts the origin on the object."""

    def hunches(self, body: Body) -> list[Pose]:
        """Poses that are worth starting from, whatever the descriptors say."""

    def fit(self, pose: Pose, body: Body) -> Fit:
        """The best fit near `pose`."""


def _unheld(peg: Pose, points: Array) -> float:
    """A misfit for the gap, if there is one, in the ring that the points make round a peg."""
    local = peg.inverse().apply(points)
    loop = local[(np.abs(local[:, 0]) < 0.03) & (np.linalg.norm(local[:, 1:], axis=1) < 0.075)]
    return 0.01 * max(widest_gap(loop[:, 1:]) - _OPEN, 0)


def _widest(peg: Pose, points: Array) -> Pose:
    """The widest place near a peg that has a ring of points all round it."""
    steps, local = np.linspace(-0.016, 0.016, 41), peg.inverse().apply(points)
    spots = np.stack(np.meshgrid(steps, steps), axis=-1)
    rooms = np.asarray(KDTree(local[:, 1:]).query(spots, k=3)[0]).mean(axis=-1)
    scores = np.minimum(rooms, _TIGHT) - 0.01 * np.linalg.norm(spots, axis=-1)
    peaks = scores == maximum_filter(scores, 3)
    ring = local[(np.abs(local[:, 0]) < 0.03) & (np.linalg.norm(local[:, 1:], axis=1) < 0.045), 1:]
    best = (s for s in spots[peaks][np.argsort(-scores[peaks])] if widest_gap(ring - s) < _OPEN)
    return peg @ Pose.of((0, *next(best, (0, 0))))


def _through_web(peg: Pose, body: Body, unheld: float) -> tuple[Pose, float]:
    """Where no way through shows, the middle of a web is the best guess, or else `peg` itself."""
    web = peg.inverse().apply(body.doubted)
    if len(web := web[np.linalg.norm(web, axis=1) < 0.03]) <= 30:
        return peg, unheld
    peg = peg @ Pose.of(web.mean(axis=0))
    return peg, min(unheld, 0.003 + _unheld(peg, np.vstack([body.points, body.doubted])))


def _matter(body: Body) -> Array:
    """All that was seen, doubted or not, and what is predicted where the network was right."""
    observed, guesses = np.vstack([body.seen, body.doubted]), body.whole[len(body.seen) :]
    trusted = np.asarray(KDTree(body.doubted).query(guesses, k=[5])[0])[:, 0] > 0.025
    # Cameras see a thing on a table from above, and not how thick its bars are.
    undersides = [observed - [0, 0, 0.002]] * body.on_table
    return np.vstack([observed, guesses[trusted], *undersides])


@dataclass(frozen=True)
class Peg:
    """A rod along x, which wants `clearance` between its axis and the object, and a loop round."""

    clearance: float = 0.013
    spacing: float = 0.0

    def centred(self, points: Array) -> Pose:
        nearest = np.argsort(np.linalg.norm(points * [0.3, 1, 1], axis=1))[:30]
        return Pose.of((points[nearest, 0].mean(), 0, 0))

    def hunches(self, body: Body) -> list[Pose]:
        return []

    def fit(self, pose: Pose, body: Body) -> Fit:
        everything = _matter(body)
        careful, room = self._roomiest(pose, everything)
        tight = room < _TIGHT or _unheld(careful, everything)
        if tight and (fit := self._in_widest(pose, careful, body, everything)):
            return fit
        # Clear even of doubted points if that leaves most of the room. If not, they are a web.
        if room < 0.9 * self.clearance and len(body.doubted):
            bold, more = self._roomiest(pose, body.whole)
            if room < max(0.7 * min(more, self.clearance), 0.006):
                careful, room = bold, more
        unheld = _unheld(careful, body.points)
        if room < _NARROWEST or unheld:
            careful, unheld = _through_web(pose, body, unheld)
        return Fit(careful, max(0.009 - room, 0) + unheld)

    def _in_widest(self, pose: Pose, along: Pose, body: Body, matter: Array) -> Fit | None:
        """In the widest hole near `pose`, if there is one that holds a peg."""
        start = _widest(Pose.of(pose.position, along.rotation), matter)
        peg, room = self._roomiest(start, matter)
        if room <= _NARROWEST + 0.001 or _unheld(peg, matter):
            return None
        # Doubted points line a hole more often than they bound it, so they give way a bit.
        outward = unit(peg.inverse().apply(body.doubted) * [0, 1, 1]) @ peg.rotation.T
        eased = replace(body, doubted=body.doubted + 0.0035 * outward)
        return Fit(self._roomiest(peg, _matter(eased))[0], max(0.009 - room, 0))

    def _roomiest(self, pose: Pose, points: Array) -> tuple[Pose, float]:
        """The axis near `pose` that is farthest from the points, and how far that is."""
        points = points[
            np.linalg.norm(pose.inverse().apply(points)[:, 1:], axis=1).argsort()[:2500]
        ]
        moves = np.vstack([np.zeros(4), gaussian_points(120, 4)])
        room = 0.0
        for size in (1.0, 0.5, 0.2):
            local = pose.inverse().apply(points)
            radial = np.linalg.norm(local[:, 1:], axis=1) - 0.2 * size * np.abs(local[:, 0])
            x, y, z = local[np.argsort(radial)[: int(200 + 400 * size)]].T.astype(np.float32)
            # Each trial axis is shifted in y and z, and slopes in both.
            trials = (size * moves * [0.004, 0.004, 0.14, 0.14]).astype(np.float32)
            dy, dz, sy, sz = trials.T[..., None]
            squares = (y - dy - sy * x) ** 2 + (z - dz - sz * x) ** 2
            rooms = np.sqrt(squares.min(axis=1))
            detour = np.linalg.norm(trials * [0.22, 0.22, 0.008, 0.008], axis=1)
            best = int((np.minimum(rooms, self.clearance) - detour).argmax())
            room, (shift, slope) = float(rooms[best]), trials[best].reshape(2, 2)
            pose = pose @ Pose.of((0, *shift)) @ Pose.turn((0, -slope[1], slope[0]))
        return pose, room


def _flatness(heights: Array, slack: float) -> Array:
    """(K, N) -> (K,): the logarithm of how many points lie within about `slack` of the lowest."""
    over = np.maximum(heights - np.partition(heights, 2, axis=1)[:, 2:3], 0)
    return np.asarray(np.log(np.exp(-over / slack).sum(axis=1)))


@dataclass(frozen=True)
class Surface:
    """The plane z = 0, with the object standing on it."""

    spacing: float = 0.0

    def centred(self, points: Array) -> Pose:
        return Pose.of((*points[:, :2].mean(axis=0), 0))

    def hunches(self, body: Body) -> list[Pose]:
        return [Pose.of((*body.middle[:2], 0))] if body.on_table else []

    def fit(self, pose: Pose, body: Body) -> Fit:
        up = pose.rotation[:, 2]
        if body.on_table and up[2] > np.cos(np.radians(35)) and abs(pose.position[2]) < 0.025:
            # It stands on its base already, so the table shows exactly where that is.
            level = Pose.from_axes((*body.middle[:2], 0), pose.rotation[:, 0], (0, 0, 1))
            return Fit(level, 0.0, SAG * float(np.ptp(body.points[:, :2], axis=0).max()))
        points = body.whole
        for size, slack in ((0.2, 0.008), (0.07, 0.004), (0.025, 0.002)):
            # Level the base, and with less weight the top: a bowl's rim is seen, its foot is not.
            local = (points - body.middle) @ pose.rotation
            order, ups = np.argsort(local[:, 2]), unit(np.c_[size * _LEANS, np.ones(len(_LEANS))])
            ends = local[order[: len(order) // 4]], -local[order[-len(order) // 4 :]]
            low, high = (_flatness(np.matmul(ups, end.T, dtype=np.float32), slack) for end in ends)
            up = pose.rotation @ ups[(low + 0.6 * high - size * np.hypot(*_LEANS.T)).argmax()]
            pose = Pose.from_axes(pose.position, pose.rotation[:, 0], up)
        local = (points - body.middle) @ pose.rotation
        base = float(np.partition(local[:, 2], 2)[2])
        sole = local[local[:, 2] < base + 0.005, :2]
        footing = (sole @ unit(_LEANS[1:17]).T).max(axis=0).min()
        tipping = max(0.08 * -base - float(footing), 0.0)
        # A base that no camera saw may reach lower than predicted.
        hidden = float(((body.seen - body.middle) @ up).min()) - base
        room = float(np.clip(2 * hidden, 0.001, 0.012))
        return Fit(Pose.of(body.middle + base * up, pose.rotation), tipping, room)


@dataclass(frozen=True)
class Seat:
    """Any other fixture: the object goes where the descriptors say."""

    spacing: float = 0.005

    def centred(self, points: Array) -> Pose:
        return Pose()

    def hunches(self, body: Body) -> list[Pose]:
        return []

    def fit(self, pose: Pose, body: Body) -> Fit:
        return Fit(pose, 0.0)
