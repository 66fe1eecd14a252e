"""Writes a take as MCAP with Foxglove's schemas: its 3D, image, plot and log panels read it."""

from collections.abc import Generator, Sequence
from itertools import pairwise
from typing import IO, Any

import foxglove
import numpy as np
from foxglove import channels, messages

from studio.app.playback import Playback
from studio.core.arrays import Array
from studio.core.frame import Calibration
from studio.core.mesh import Mesh
from studio.core.pose import Pose
from studio.motion.visuals import link_visuals
from studio.project.stages import Stage

WORLD = "world"
FRAME_RATE = 30  # of the links' and objects' frames. The joints come at every tick.
_TABLE, _FIXTURE, _PATH = (0.72, 0.68, 0.62), (0.62, 0.45, 0.28), (0.23, 0.56, 0.94)


def _parts(pose: Pose) -> tuple[messages.Vector3, messages.Quaternion]:
    (x, y, z), (i, j, k, w) = pose.position.tolist(), pose.quaternion_xyzw.tolist()
    return messages.Vector3(x=x, y=y, z=z), messages.Quaternion(x=i, y=j, z=k, w=w)


def _pose(pose: Pose) -> messages.Pose:
    position, orientation = _parts(pose)
    return messages.Pose(position=position, orientation=orientation)


def _points(points: Array) -> list[messages.Point3]:
    return [messages.Point3(x=x, y=y, z=z) for x, y, z in points.tolist()]


def _colour(rgb: Sequence[float]) -> messages.Color:
    return messages.Color(r=rgb[0], g=rgb[1], b=rgb[2], a=1.0)


class _File:
    def __init__(self, playback: Playback, context: foxglove.Context) -> None:
        self._playback, self._context = playback, context
        self._epoch = round(playback.take.record.created.timestamp() * 1e6) * 1000
        self._channels: dict[str, Any] = {}
        self._cameras = [*filter(None, map(playback.calibration, playback.cameras))]
        self._joints = [f"joint_{n + 1}" for n in range(len(playback.robot.home))]

    def _stamp(self, time: float) -> messages.Timestamp:
        return messages.Timestamp(*divmod(self._epoch + round(time * 1e9), 10**9))

    def _log(self, topic: str, time: float, message: object) -> None:
        if topic not in self._channels:
            kind = getattr(channels, f"{type(message).__name__}Channel")
            self._channels[topic] = kind(topic, context=self._context)
        self._channels[topic].log(message, log_time=self._epoch + round(time * 1e9))

    def scenery(self, time: float) -> None:
        """Each mesh is locked to a frame, so it is sent once."""
        playback, cell = self._playback, self._playback.cell
        solids = [solid.mesh for fixture in cell.fixtures.values() for solid in fixture.solids]
        meshes: list[tuple[str, Mesh, Sequence[float]]] = [(WORLD, cell.table.mesh, _TABLE)]
        meshes += [(WORLD, mesh, _FIXTURE) for mesh in solids]
        meshes += [(f"object/{n}", i.shape.mesh, i.colour) for n, i in enumerate(playback.items)]
        meshes += [
            (playback.robot.links[part.link].name, part.mesh, part.colour)
            for part in link_visuals(playback.robot)
        ]
        entities = [
            messages.SceneEntity(
                timestamp=self._stamp(time), frame_id=frame, id=str(number), frame_locked=True,
                triangles=[
                    messages.TriangleListPrimitive(
                        pose=_pose(Pose()), points=_points(mesh.vertices), color=_colour(rgb),
                        indices=mesh.faces.ravel().tolist(),
                    )
                ],
            )
            for number, (frame, mesh, rgb) in enumerate(meshes)
        ]  # fmt: skip
        self._log("/scene", time, messages.SceneUpdate(entities=entities))

    def stage(self, time: float, stage: Stage) -> None:
        stamp, robot = self._stamp(time), self._playback.robot
        rows = [np.insert(o.points, 3, n, axis=1) for n, o in enumerate(stage.scene.objects)]
        kind = messages.PackedElementFieldNumericType.Float32
        fields = [
            messages.PackedElementField(name=name, offset=4 * index, type=kind)
            for index, name in enumerate(("x", "y", "z", "object"))
        ]
        cloud = messages.PointCloud(
            timestamp=stamp, frame_id=WORLD, pose=_pose(Pose()), point_stride=16, fields=fields,
            data=b"".join(each.astype("<f4").tobytes() for each in rows),
        )  # fmt: skip
        self._log("/cloud", time, cloud)
        if stage.plan and stage.plan.moves:
            line = messages.LinePrimitive(
                pose=_pose(Pose()), thickness=0.003, color=_colour(_PATH),
                points=_points(robot.hand_path(stage.plan)),
            )  # fmt: skip
            entity = messages.SceneEntity(timestamp=stamp, frame_id=WORLD, id="path", lines=[line])
            self._log("/plan", time, messages.SceneUpdate(entities=[entity]))

    def tick(self, time: float, with_frames: bool) -> None:
        playback, stamp = self._playback, self._stamp(time)
        tick = playback.tick(time)
        measured = dict(zip(self._joints, tick.joints.tolist(), strict=True))
        commanded = dict(zip(self._joints, tick.commanded.tolist(), strict=True))
        for name, state in (
            ("measured", measured | {"gripper": tick.width}),
            ("commanded", commanded),
        ):
            joints = [messages.JointState(name=key, position=value) for key, value in state.items()]
            self._log(f"/joints/{name}", time, messages.JointStates(timestamp=stamp, joints=joints))
        hand = messages.PoseInFrame(timestamp=stamp, frame_id=WORLD, pose=_pose(tick.hand))
        self._log("/hand", time, hand)
        if with_frames:
            links = zip(
                playback.robot.links,
                playback.robot.link_frames(tick.joints, tick.width),
                strict=True,
            )
            frames = {link.name: Pose(frame) for link, frame in links}
            frames |= {f"camera/{eye.name}": eye.at(tick.hand).pose for eye in self._cameras}
            frames |= {f"object/{n}": pose for n, pose in enumerate(playback.poses(time))}
            transforms = [
                messages.FrameTransform(
                    timestamp=stamp, parent_frame_id=WORLD, child_frame_id=name,
                    translation=shift, rotation=turn,
                )
                for name, (shift, turn) in zip(frames, map(_parts, frames.values()), strict=True)
                if name != WORLD
            ]  # fmt: skip
            self._log("/tf", time, messages.FrameTransforms(transforms=transforms))

    def picture(self, time: float, camera: str, number: int) -> None:
        playback, frame, stamp = self._playback, f"camera/{camera}", self._stamp(time)
        topic, jpeg = "/" + frame.replace(" ", "_"), playback.jpeg(camera, number)
        image = messages.CompressedImage(timestamp=stamp, frame_id=frame, data=jpeg, format="jpeg")
        self._log(f"{topic}/image", time, image)
        if calibration := playback.calibration(camera):
            height, width = playback.picture(camera, number).shape[:2]
            self._log(
                f"{topic}/calibration", time, _lens(calibration.resized(width, height), stamp)
            )

    def note(self, time: float, name: str, text: str) -> None:
        level = messages.LogLevel.Info
        log = messages.Log(timestamp=self._stamp(time), level=level, message=text, name=name)
        self._log("/events", time, log)


def _lens(camera: Calibration, stamp: messages.Timestamp) -> messages.CameraCalibration:
    (fx, fy), (cx, cy) = camera.focal, camera.centre
    return messages.CameraCalibration(
        timestamp=stamp, frame_id=f"camera/{camera.name}", width=camera.width,
        height=camera.height, distortion_model="plumb_bob", D=[0.0] * 5,
        K=[fx, 0, cx, 0, fy, cy, 0, 0, 1], R=np.eye(3).ravel().tolist(),
        P=[fx, 0, cx, 0, 0, fy, cy, 0, 0, 0, 1, 0],
    )  # fmt: skip


def write_foxglove(playback: Playback, target: IO[bytes]) -> Generator[float, None, None]:
    """What the trim keeps, in order of time. Times are the wall clock's."""
    (start, end), take, stream = playback.span, playback.take, playback.stream
    context = foxglove.Context()
    file = _File(playback, context)
    due: list[tuple[float, Any, tuple[object, ...]]] = [(start, file.scenery, ())]

    def kept(times: Sequence[float]) -> list[tuple[int, float]]:
        """With the one that still holds at the start."""
        spans = enumerate(pairwise([*times, np.inf]))
        return [(n, max(at, start)) for n, (at, until) in spans if at <= end and until > start]

    due += [(at, file.stage, (playback.stages[n],)) for n, at in kept(playback.starts)]
    framed = -np.inf
    for _, time in kept(stream.times("arm").tolist()):
        with_frames = time - framed > 1 / FRAME_RATE - 1e-3
        framed = time if with_frames else framed
        due.append((time, file.tick, (with_frames,)))
    for camera, topic in playback.cameras.items():
        due += [(at, file.picture, (camera, n)) for n, at in kept(stream.times(topic).tolist())]
    notes = [(time, "studio", text) for time, text in playback.events]
    notes += [(mark.time_s, "operator", mark.text) for mark in take.review.marks]
    due += [(time, file.note, (who, text)) for time, who, text in notes if start <= time <= end]
    due.sort(key=lambda each: each[0])
    with foxglove.open_mcap(target, context=context) as writer:
        about = {"record": take.record, "review": take.review}
        writer.write_metadata("tabletop_studio", {k: v.model_dump_json() for k, v in about.items()})
        for number, (time, write, arguments) in enumerate(due):
            write(time, *arguments)
            if number % 200 == 0:
                yield number / len(due)
