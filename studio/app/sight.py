"""The camera service: simulated cameras and the perception that follows them.

The window imports this module only to name its methods, so the heavy imports are inside them.
"""

from collections.abc import Generator, Sequence
from typing import TYPE_CHECKING

from studio.core.frame import Frame
from studio.core.scene import Scene
from studio.core.workcell import Workcell
from studio.motion.robot import load_robot
from studio.sim.shape import Item, Shape, Snapshot

if TYPE_CHECKING:
    from studio.motion.visuals import LinkVisual


class Sight:
    """Each method is a generator: it streams progress, and can be dropped between yields."""

    def __init__(self, cell: Workcell) -> None:
        from studio.sim.cameras import Mirror, SimCamera

        self._cell, self._robot = cell, load_robot(cell.robot)
        self._mirror = Mirror(cell)
        self._cameras = [SimCamera(self._mirror, calibration) for calibration in cell.cameras]
        self._overhead = SimCamera(self._mirror, cell.overhead)

    def visuals(self) -> Generator[str, None, "tuple[LinkVisual, ...]"]:
        from studio.motion.visuals import link_visuals

        yield "Loading the arm"
        return link_visuals(self._robot)

    def generate(self, kind: str, seed: int) -> Generator[str, None, Shape]:
        from studio.sim.procedural import generate

        yield f"Making a {kind}"
        return generate(kind, seed)

    def mess(self, count: int, crowded: bool, seed: int) -> Generator[str, None, list[Item]]:
        from numpy.random import default_rng

        from studio.sim.sundries import TOUCHING, box, messy_table

        yield "Scattering boxes"
        rng = default_rng(seed)
        return messy_table(
            self._cell.mat, [box(rng) for _ in range(count)], rng, TOUCHING * crowded
        )

    def scene(self, name: str, seed: int) -> Generator[str, None, list[Item]]:
        from numpy.random import default_rng

        from studio.sim.props import set_scene

        yield f"Setting the {name} scene"
        return set_scene(name, self._cell.mat, default_rng(seed))

    def stock(self, items: Sequence[Item]) -> Generator[str, None, None]:
        self._mirror.stock(items)
        yield "Setting the table"

    def observe(self, snapshot: Snapshot, epoch: int) -> Generator[str, None, Scene]:
        from studio.motion.hulls import arm_solids
        from studio.perception.segmentation import find_objects

        self._mirror.show(snapshot)
        frames = []
        for camera in self._cameras:
            yield f"Looking from the {camera.calibration.name}"
            frames.append(camera.capture())
        yield "Finding objects"
        arm = arm_solids(self._robot, snapshot.joints, snapshot.width)
        clear = bool(self._robot.hand(snapshot.joints).position[2] > self._cell.clear_height)
        return Scene(find_objects(frames, self._cell, arm), tuple(frames), clear, epoch)

    def overhead(self, snapshot: Snapshot, epoch: int) -> Generator[str, None, Scene]:
        """The overhead camera's frame, with no objects found in it yet."""
        yield "Looking from above"
        self._mirror.show(snapshot)
        return Scene((), (self._overhead.capture(),), False, epoch)

    def glance(self, snapshot: Snapshot, camera: int) -> Generator[str, None, Frame]:
        """One small frame, for the live feed."""
        yield "Looking"
        self._mirror.show(snapshot)
        return self._cameras[camera].halved().capture()

    def close(self) -> None:
        self._mirror.close()
