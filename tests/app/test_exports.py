import io
import json
import os
import subprocess
import tempfile
import zipfile
from contextlib import closing
from pathlib import Path

import av
import numpy as np
import pyarrow.parquet as pq
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mcap.reader import make_reader
from mcap_protobuf.decoder import DecoderFactory
from numpy.testing import assert_allclose
from PIL import Image

from studio.app.catalogue import entries
from studio.app.episodes import Sampling
from studio.app.exporter import Exporter
from studio.app.job import Job
from studio.app.playback import Playback
from studio.app.skill_exchange import brought_fixture, import_skill, skill_package
from studio.core.errors import CancelledError, InputError
from studio.core.pose import Pose
from studio.project import lerobot
from studio.project.clouds import read_cloud
from studio.project.folder import Project
from studio.project.records import PoseRecord
from studio.project.setup import Setup
from studio.project.skill_file import read_skill, skill_bytes
from studio.project.takes import Review
from tests.takes import ADDRESS, VERSION_1, level, ramp, version_1

JOB = Job()
LEFT = "observation.images.front_left"


@pytest.fixture
def project(tmp_path):
    with closing(Project(version_1(tmp_path), writable=True)) as opened:
        yield opened


def export(project, target, job=JOB, **sampling):
    ids = [entry.id for entry in entries(project)]
    return job.drain(Exporter().lerobot(project.root, ids, target, Sampling(**sampling)))


def read_by_its_tables(root):
    info = json.loads((root / "meta/info.json").read_text())
    rows = [
        row for path in sorted(root.glob("data/*/*")) for row in pq.read_table(path).to_pylist()
    ]
    found = {key: np.array([row[key] for row in rows]) for key in rows[0]}
    episodes = pq.read_table(root / "meta/episodes/chunk-000/file-000.parquet").to_pylist()
    found["task"] = np.array([episodes[row["episode_index"]]["tasks"][0] for row in rows])
    found["action_mean"] = json.loads((root / "meta/stats.json").read_text())["action"]["mean"]
    for key in (key for key, about in info["features"].items() if about["dtype"] == "video"):
        frames = []
        for episode in episodes:
            place = {
                name: episode[f"videos/{key}/{name}"] for name in ("chunk_index", "file_index")
            }
            with av.open(root / info["video_path"].format(video_key=key, **place)) as video:
                every = [frame.to_ndarray(format="rgb24") for frame in video.decode(video=0)]
            first = round(episode[f"videos/{key}/from_timestamp"] * info["fps"])
            frames += every[first : first + episode["length"]]
        found[key] = np.array(frames, float)
    return found


def read_by_lerobot(root):
    if not (python := os.environ.get("STUDIO_LEROBOT_PYTHON")):
        pytest.fail("Set STUDIO_LEROBOT_PYTHON to a Python that has lerobot[dataset].")
    script, target = Path(__file__).with_name("read_with_lerobot.py"), root.with_name("read.npz")
    offline = {"HF_HUB_OFFLINE": "1", "HF_HOME": str(root.with_name("hub"))}
    subprocess.run([python, script, root, target], env=os.environ | offline, check=True)
    return dict(np.load(target))


readers = pytest.mark.parametrize(
    "read", [read_by_its_tables, pytest.param(read_by_lerobot, marks=pytest.mark.lerobot)]
)


@readers
def test_frames_states_and_actions_of_real_runs_line_up(
    project, tmp_path, robot, read, monkeypatch
):
    monkeypatch.setattr(lerobot, "FILE_SECONDS", 3)  # The third episode begins another file.
    runs = [ramp(project, skill=name) for name in ("a", "b <i>", "a")]
    project.review(runs[1].folder, Review(trim_s=(0.5, 1.7)))
    blind, failed = ramp(project, blind_after=1), ramp(project, 0.5, "failed")
    made = export(project, tmp_path / "set", width=64)
    why = {each["id"]: each["reason"] for each in made["skipped"]}
    assert "no frame within" in why[blind.folder.name]
    assert "successful" in why[failed.folder.name]
    assert len(list((tmp_path / "set").glob("data/*/*"))) == 2

    found = read(tmp_path / "set")
    assert np.bincount(found["episode_index"]).tolist() == [20, 12, 20]
    assert found["task"][[0, 20, 32]].tolist() == ["a", "b <i>", "a"]
    assert_allclose(found["timestamp"], found["frame_index"] / 10, atol=1e-5)
    times = found["timestamp"] + 0.5 * (found["episode_index"] == 1)
    joints = robot.home + 0.1 * times[:, None]
    assert_allclose(found["observation.state"][:, :7], joints, atol=1e-4)
    assert_allclose(found["action"][:, :7], joints + 0.01 + 0.001, atol=1e-4)
    assert_allclose(found["action"][:, 7], 0.03 * (times < 0.85), atol=1e-6)
    assert_allclose(found[LEFT].mean(axis=(1, 2, 3)), level(times), atol=3)  # A frame is 8 levels.
    assert_allclose(found["action_mean"], found["action"].mean(axis=0), atol=1e-5)
    assert not found["simulated"].any()

    notes = (tmp_path / "set/meta/tabletop_studio.json").read_text()
    first = json.loads(notes)["episodes"][0]
    assert (first["origin"], first["cameras"][LEFT]["focal_px"]) == ("real", [50, 50])
    assert ADDRESS not in notes


@readers
def test_a_simulated_runs_frames_are_those_that_its_camera_saw_then(project, tmp_path, read):
    (run,) = project.runs()
    with closing(Playback(run)) as playback:
        number = playback.stream.number_at("camera/front left", 2.2)
        time = playback.stream.times("camera/front left")[number]
        filmed = Image.fromarray(playback.picture("front left", number)).resize((160, 120))
        joints = playback.tick(time).joints
    project.review(run.folder, Review(verdict="worked", trim_s=(time - 0.3, time + 0.4)))
    made = export(project, tmp_path / "set", width=160, cameras=("front left",))
    assert "no camera frames" in made["skipped"][0]["reason"]
    found = read(tmp_path / "set")
    assert np.abs(found[LEFT] - np.asarray(filmed)).mean(axis=(1, 2, 3)).argmin() == 3
    assert_allclose(found["observation.state"][3, :7], joints, atol=1e-5)
    assert found["simulated"].all()


def test_an_export_that_is_cancelled_or_refused_leaves_nothing(project, tmp_path):
    ramp(project)
    job = Job(lambda item: isinstance(item, float) and item > 0.3 and job.cancel())
    with pytest.raises(CancelledError):
        export(project, tmp_path / "set", job)
    with pytest.raises(InputError, match="lacks one of the cameras"):
        export(project, tmp_path / "set", cameras=("wrist",))
    with pytest.raises(InputError, match="inside the project"):
        export(project, project.root / "runs/set")
    with pytest.raises(InputError, match="exists already"):
        export(project, tmp_path)
    assert list(tmp_path.iterdir()) == [project.root]
    assert export(project, tmp_path / "set", cameras=())["episodes"] == 2  # with the old demo


def test_a_take_is_written_with_foxgloves_schemas_and_its_cloud_as_ply(tmp_path, robot):
    (run,) = Project(VERSION_1).runs()
    JOB.drain(Exporter().mcap(VERSION_1, run.folder.name[:5], tmp_path / "take.mcap"))
    topics, schemas = {}, set()
    with (tmp_path / "take.mcap").open("rb") as file:
        reader = make_reader(file, validate_crcs=True, decoder_factories=[DecoderFactory()])
        for schema, channel, message, decoded in reader.iter_decoded_messages():
            time = message.log_time / 1e9 - run.record.created.timestamp()
            topics.setdefault(channel.topic, []).append((time, decoded))
            schemas.add(schema.name.removeprefix("foxglove."))
    assert schemas == {
        "SceneUpdate", "FrameTransforms", "PointCloud", "JointStates", "PoseInFrame",
        "CompressedImage", "CameraCalibration", "Log",
    }  # fmt: skip
    assert_allclose([topics["/hand"][n][0] for n in (0, -1)], run.review.trim_s, atol=0.01)
    time, transforms = topics["/tf"][40]
    places = {each.child_frame_id: each.translation for each in transforms.transforms}
    assert {e.frame_id for e in topics["/scene"][0][1].entities} <= {"world", *places}
    (_, lens), (_, image) = (
        topics[f"/camera/front_left/{t}"][-1] for t in ("calibration", "image")
    )
    assert (Image.open(io.BytesIO(image.data)).width, image.frame_id in places) == (
        lens.width,
        True,
    )
    with closing(Playback(run)) as playback:
        tick, points = playback.tick(time + 1e-3), playback.stages[0].target.points
    palm = places[robot.links[robot.hand_link].name]
    truly = robot.link_frames(tick.joints)[robot.hand_link, :3, 3]
    assert_allclose((palm.x, palm.y, palm.z), truly, atol=1e-6)
    assert_allclose(np.frombuffer(topics["/cloud"][0][1].data, "<f4").reshape(-1, 4)[:, :3], points)

    JOB.drain(Exporter().ply(VERSION_1, run.folder.name, tmp_path / "cloud.ply"))
    assert_allclose(read_cloud(tmp_path / "cloud.ply"), points, atol=1e-6)


def test_a_skill_travels_with_its_corrections_and_its_fixture(project, tmp_path):
    (stored,) = project.skill("Mugs").stored
    moved = stored.demo.grasp.moved((0, 0, 0.004, 0, 0, 0))
    project.review(stored.folder, Review(grasp=PoseRecord.of(moved)))
    JOB.drain(Exporter().skill(project.root, "mugs", path := tmp_path / "mugs.skill"))
    rack, shelf = (ours := Setup.shipped()).fixtures
    elsewhere = rack.model_copy(
        update={"name": "tree", "pose": PoseRecord.of(Pose.turn((0, 0, 1)))}
    )
    namesake = shelf.model_copy(update={"name": "rack"})

    same = import_skill(project, "a", path, ours.changed(fixtures=[elsewhere]))
    assert (same.name, same.fixture, same.located, same.warnings) == ("Mugs (2)", "tree", True, [])
    (demo,) = project.skill(same.name).demos
    assert_allclose(demo.grasp.matrix, moved.matrix, atol=1e-9)
    assert_allclose(demo.cloud, stored.demo.cloud)

    other = import_skill(
        project, "b", path, Setup.shipped("wx200-table").changed(fixtures=[namesake])
    )
    assert (other.fixture, other.located) == ("rack (2)", False)
    assert "Panda's gripper" in other.warnings[0]
    assert brought_fixture(project.skill(other.name)).solids == rack.solids


@pytest.fixture(scope="module")
def packed():
    return skill_bytes(skill_package(Project(VERSION_1).skill("Mugs")))


@given(st.floats(0, 0.9999), st.integers(0, 255))
def test_a_damaged_skill_file_is_refused_or_reads_exactly_the_same(packed, place, bits):
    content = bytearray(packed)
    content[int(place * len(packed))] ^= bits
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "a.skill")).write_bytes(packed)
        whole = read_skill(path)
        path.write_bytes(content if bits else packed[: int(place * len(packed))])
        try:
            read = read_skill(path)
        except InputError as error:
            read, message = whole, str(error)
            assert "a.skill" in message
    assert read.about == whole.about
    assert_allclose(read.demos[0].cloud, whole.demos[0].cloud)


def pickled():
    np.savez(content := io.BytesIO(), points=np.array([{}], dtype=object))
    return content.getvalue()


@pytest.mark.parametrize(
    ("member", "change", "words"),
    [
        ("skill.json", lambda text: text.replace(b'"format": 1', b'"format": 2'), "Update"),
        ("skill.json", lambda text: text.replace(b'"width_m": 0.0', b'"width_m": 0.5'), "fingers"),
        ("demos/0/cloud.npz", lambda _: pickled(), "damaged"),
        ("demos/0/thumbnail.png", lambda _: b"<svg/>", "damaged"),
    ],
)
def test_a_skill_that_cannot_be_used_is_refused_whole(
    project, tmp_path, packed, member, change, words
):
    with (
        zipfile.ZipFile(io.BytesIO(packed)) as old,
        zipfile.ZipFile(tmp_path / "a.skill", "w") as new,
    ):
        for name in old.namelist():
            new.writestr(name, (change if name == member else bytes)(old.read(name)))
    with pytest.raises(InputError, match=words):
        import_skill(project, "a", tmp_path / "a.skill", Setup.shipped())
    assert len(list((project.root / "skills").iterdir())) == 1
