"""The camera service: the cameras, real or simulated, and the perception that follows them.

The window imports this module only to name its methods, so the heavy imports are inside them.
"""

from collections.abc import Generator, Iterator, Sequence
from itertools import chain, cycle
from typing import TYPE_CHECKING

import numpy as np

from studio.core.arrays import Array
from studio.core.errors import InputError, MotionError
from studio.core.frame import Calibration, Frame
from studio.core.hardware import Mount
from studio.core.plan import Expected
from studio.core.scene import Scene, SceneObject
from studio.core.workcell import Workcell
from studio.motion.robot import load_robot
from studio.sim.shape import Item, Shape, Snapshot

if TYPE_CHECKING:
    from studio.motion.visuals import LinkVisual
    from studio.perception.intruders import Lookout

View = tuple[Frame, Snapshot]
NO_CAMERA = "There is no calibrated camera yet. Add one in Setup."


class Sight:
    """Each method is a generator: it streams progress, and can be dropped between yields."""

    def __init__(self, cell: Workcell, truth: Workcell) -> None:
        from studio.app.cameras import Cameras

        self.cell, self.robot, self.cameras = cell, load_robot(cell.robot), Cameras(cell, truth)
        self._lookout: Lookout | None = None
        self._turns: Iterator[Sequence[Calibration]] = iter(())
        self._watched: list[Frame] = []

    def use(self, cell: Workcell, truth: Workcell) -> Generator[str, None, None]:
        self.cell, self.robot = cell, load_robot(cell.robot)
        self.cameras.use(cell, truth)
        yield "Applying the setup"

    def visuals(self, arm: Mount) -> Generator[str, None, "tuple[LinkVisual, ...]"]:
        from studio.motion.visuals import link_visuals

        yield "Loading the arm"
        return link_visuals(load_robot(arm))

    def generate(self, kind: str, seed: int) -> Generator[str, None, Shape]:
        from studio.sim.procedural import generate

        yield f"Making a {kind}"
        return generate(kind, seed)

    def mess(self, count: int, crowded: bool, seed: int) -> Generator[str, None, list[Item]]:
        from studio.sim.sundries import TOUCHING, box, messy_table

        yield "Scattering boxes"
        rng = np.random.default_rng(seed)
        return messy_table(self.cell.mat, [box(rng) for _ in range(count)], rng, TOUCHING * crowded)

    def scene(self, name: str, seed: int) -> Generator[str, None, list[Item]]:
        from studio.sim.mixed import mixed_table
        from studio.sim.props import set_scene

        yield f"Setting the {name} scene"
        rng = np.random.default_rng(seed)
        if name == "mixed":
            return mixed_table(self.cell, rng)
        return set_scene(name, self.cell.mat, rng)

    def use_stereo(self, seed: int | None) -> Generator[str, None, None]:
        self.cameras.use_stereo(seed)
        yield "Changing the cameras"

    def stock(self, items: Sequence[Item]) -> Generator[str, None, None]:
        self.cameras.stock(items)
        yield "Setting the table"

    def observe(
        self, snapshot: Snapshot, epoch: int, earlier: Sequence[View] = ()
    ) -> Generator[str, None, Scene]:
        """With every fused camera. `earlier` views, from other postures, are fused in."""
        from studio.motion.hulls import arm_solids
        from studio.perception.segmentation import segment

        if not self.cell.cameras:
            raise InputError(NO_CAMERA)
        views = []
        for camera in self.cell.cameras:
            yield f"Looking from the {camera.name}"
            views.append((self.cameras.capture(camera.name, snapshot), snapshot))
        yield "Finding objects"
        frames, postures = zip(*views, *earlier, strict=True)
        arm = [
            s for p in dict.fromkeys(postures) for s in arm_solids(self.robot, p.joints, p.width)
        ]
        objects, specks = segment(frames, self.cell, arm)
        clear = bool(self.robot.hand(snapshot.joints).position[2] > self.cell.clear_height)
        return Scene(objects, frames, clear, epoch, (*specks, *self._blind_spots(frames)))

    def overhead(self, snapshot: Snapshot, epoch: int) -> Generator[str, None, Scene]:
        """The overhead camera's frame, with no objects found in it yet."""
        if self.cell.overhead is None:
            raise InputError(NO_CAMERA)
        yield "Looking from above"
        frames = (self.cameras.capture(self.cell.overhead.name, snapshot),)
        return Scene((), frames, False, epoch, self._blind_spots(frames))

    def glance(
        self, snapshot: Snapshot, camera: str, small: bool = True
    ) -> Generator[str, None, Frame]:
        yield "Looking"
        return self.cameras.capture(camera, snapshot, small)

    def check(self, snapshot: Snapshot, before: Sequence[Frame]) -> Generator[str, None, None]:
        """Raises `MotionError` unless the cameras see the model, and what they saw `before`."""
        from studio.perception.agreement import disagreements, has_changed

        for name in dict.fromkeys(frame.calibration.name for frame in before):
            yield "Checking the table"
            now = self.cameras.capture(name, snapshot)
            self.cameras.require_live(name)
            for clause in disagreements(
                now, self.cell, self.robot, snapshot.joints, snapshot.width
            ):
                raise MotionError(
                    f"The camera '{name}' sees {clause}. Has it or that been bumped? Check it in "
                    "Setup. The arm has not moved."
                )
            for old in (frame for frame in before if frame.calibration.name == name):
                same = np.abs(old.calibration.pose.twist_to(now.calibration.pose)).max() < 0.002
                if same and has_changed(old, now, self.cell):
                    raise MotionError("The table has changed since the plan was made. Look again.")

    def begin_watch(self, expected: Expected) -> Generator[str, None, None]:
        from studio.perception.intruders import Lookout

        self._lookout = Lookout(self.cell, self.robot, expected)
        self._turns = chain([self.cell.cameras], cycle((camera,) for camera in self.cell.cameras))
        yield "Watching"

    def watch(self, snapshot: Snapshot) -> Generator[str, None, tuple[Frame, ...]]:
        """Small frames for `is_clear` to judge: from every fused camera at first, then in turn."""
        yield "Watching"
        cameras = next(self._turns)
        frames = tuple(self.cameras.capture(camera.name, snapshot, True) for camera in cameras)
        for camera in cameras:
            self.cameras.require_live(camera.name)
        # A moving camera's pose is not known well enough at the instant of its frame.
        self._watched = [
            f.thinned(2) for f, c in zip(frames, cameras, strict=True) if not c.on_wrist
        ]
        return frames

    def is_clear(
        self, lately: Sequence[tuple[Array, float]], ahead: Array
    ) -> Generator[str, None, bool]:
        assert self._lookout is not None
        yield "Watching"
        return self._lookout.is_clear(self._watched, lately, ahead)

    def close(self) -> None:
        self.cameras.close()

    def _blind_spots(self, frames: Sequence[Frame]) -> tuple[SceneObject, ...]:
        if not self.cell.live:
            return ()
        from studio.perception.blind_spots import blind_spots

        spots = (spot for frame in frames for spot in blind_spots(frame, self.cell))
        return tuple(SceneObject("something that gives no depth", spot) for spot in spots)
