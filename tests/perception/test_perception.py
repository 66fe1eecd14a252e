from dataclasses import replace

import numpy as np
import pytest
import trimesh
from scipy.spatial import KDTree

from studio.app.job import Job
from studio.app.sight import Sight
from studio.control.commands import Reach
from studio.core.pose import Pose
from studio.core.scene import Scene, SceneObject
from studio.motion.hulls import arm_solids
from studio.perception.segmentation import segment
from studio.perception.verification import verify
from tests.helpers import ROOMY_MUG, seen_from_above, standing


def test_table_fixtures_and_arm_are_not_objects(studio):
    assert studio.observe(Job()).arm_clear
    studio.run(Job(), Reach(Pose.from_axes((0.5, 0, 0.1), (1, 0, 0), (0, 0, -1))))
    scene = studio.observe(Job())
    assert scene.objects == ()
    assert not scene.arm_clear


def test_noise_at_the_far_end_of_the_table_is_no_object(studio):
    try:
        for seed in (3, 9):  # Here it rises highest.
            studio.sight.call(Job(), Sight.use_stereo, seed)
            assert studio.observe(Job()).objects == ()
    finally:
        studio.sight.call(Job(), Sight.use_stereo, None)


def test_each_object_is_found_whole_and_to_the_millimetre(studio):
    items = [
        standing("mug", 1, 0.45, 0.12, 2),
        standing("bowl", 2, 0.58, -0.08),
        standing("bottle", 3, 0.38, -0.1),
    ]
    studio.set_table(Job(), items)
    objects = studio.observe(Job()).objects
    assert len(objects) == 3
    for item, pose in zip(items, studio.report(Job()).poses, strict=True):
        surface = pose.apply(
            trimesh.Trimesh(item.shape.mesh.vertices, item.shape.mesh.faces).sample(200_000)
        )
        found = min(
            objects, key=lambda o: np.linalg.norm(o.points.mean(axis=0) - surface.mean(axis=0))
        )
        assert KDTree(surface).query(found.points)[0].max() < 0.002
        assert (
            np.abs(np.ptp(found.points[:, :2], axis=0) - np.ptp(surface[:, :2], axis=0)).max()
            < 0.004
        )


def test_a_table_that_is_off_its_calibration_is_still_removed(studio, cell, robot):
    studio.set_table(Job(), [standing("mug", 1)])
    error = Pose.of((0, 0, 0.004)) @ Pose.turn((0.003, 0, 0))
    frames = [
        replace(frame, calibration=replace(frame.calibration, pose=error @ frame.calibration.pose))
        for frame in studio.observe(Job()).frames
    ]
    objects, _ = segment(frames, cell, arm_solids(robot, robot.home, 0.08))
    assert max(np.ptp(item.points, axis=0).max() for item in objects) < 0.4
    assert any(np.linalg.norm(item.points.mean(axis=0)[:2] - [0.5, 0]) < 0.03 for item in objects)


@pytest.mark.parametrize(
    ("place", "outcome", "words"),
    [
        ((0.52, 0.32, 0.17), "worked", "hangs"),
        ((0.5, 0, 0), "failed", "where it started"),
        ((0.52, 0.25, 0), "failed", "not on the rack"),
        (None, "unseen", "could not be seen"),
    ],
)
def test_the_second_look_says_what_happened(cell, place, outcome, words):
    cloud = seen_from_above("mug", ROOMY_MUG)
    target, bystander = (SceneObject("", cloud + np.array([0.5, y, 0])) for y in (0, -0.2))
    moved = [SceneObject("", cloud + place)] if place else []
    before, after = Scene((target, bystander), (), True), Scene((bystander, *moved), (), True)
    verdict = verify(before, target, cloud, cell.fixtures["rack"], after)
    assert verdict.outcome == outcome
    assert words in verdict.message


@pytest.mark.parametrize(("tipped", "outcome"), [(0, "worked"), (np.pi / 2, "failed")])
def test_a_bottle_whose_top_is_out_of_the_pictures_is_judged_by_the_rest(cell, tipped, outcome):
    shelf, rng = cell.fixtures["shelf"], np.random.default_rng(0)
    cloud = rng.uniform((-0.03, -0.03, 0), (0.03, 0.03, 0.33), (2000, 3))
    ended = Pose.of((0, 0, 0.03 * np.sin(tipped))) @ Pose.turn((0, tipped, 0))
    seen = (shelf.anchor @ ended).apply(cloud)
    target, after = (
        SceneObject("", cloud),
        Scene((SceneObject("", seen[seen[:, 2] < 0.38]),), (), True),
    )
    verdict = verify(Scene((target,), (), True), target, shelf.anchor.apply(cloud), shelf, after)
    assert verdict.outcome == outcome
