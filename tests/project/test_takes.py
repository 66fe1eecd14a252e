import errno
import os
import tempfile
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from mcap.reader import make_reader
from numpy.testing import assert_allclose

from studio.app.catalogue import Filter, entries, rates
from studio.app.playback import Playback
from studio.app.recovery import recover
from studio.core.errors import ProjectError
from studio.project.folder import Project
from studio.project.records import PoseRecord, as_json
from studio.project.stream_reader import Stream, mend
from studio.project.streams import STREAMS, StreamWriter
from studio.project.takes import RUN, Review, RunRecord
from tests.takes import VERSION_1, level, ramp, version_1

HEAD = RunRecord(job="script", robot="Panda", simulated=True)


@pytest.fixture
def project(tmp_path):
    with closing(Project(version_1(tmp_path), writable=True)) as opened:
        yield opened


def counted():
    """Fifty numbered messages, in five chunks."""
    writer = StreamWriter()
    for number in range(50):
        writer.add("event", number / 10, {"text": str(number)})
        if number % 10 == 9:
            writer.end_chunk()
    return writer.finish()


def numbers_in(path):
    with closing(Stream(path)) as stream:
        return [int(fields["text"]) for _, fields in stream.messages("event")]


def test_the_project_of_format_1_opens_and_every_take_in_it_plays():
    project = Project(VERSION_1)
    found = entries(project)
    assert sorted((e.name, e.result, e.deleted) for e in found) == [
        ("Mugs", "demo", False),
        ("Mugs", "demo", True),
        ("Mugs", "failed", False),
    ]
    assert (len(project.interrupted()), project.damaged) == (1, {})
    (run,) = project.runs()
    assert (run.record.outcome, run.review.label, run.review.trim_s) == (
        "stopped",
        "slow",
        (0.5, 4),
    )
    for entry in found:
        with closing(Playback(entry.take)) as playback:
            assert playback.at(1.0).tick.time == pytest.approx(1.0, abs=0.01)
            assert len(playback.stages[0].target.points) > 500


@given(st.integers(0, len(counted())))
def test_a_stream_cut_anywhere_is_mended_to_its_whole_chunks(cut):
    content = counted()
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, STREAMS)).write_bytes(content)
        with path.open("rb") as file:
            chunks = make_reader(file).get_summary().chunk_indexes
        whole = sum(chunk.chunk_start_offset + chunk.chunk_length <= cut for chunk in chunks)
        path.write_bytes(content[:cut])
        assert mend(path) == pytest.approx(max(whole - 0.1, 0))
        assert numbers_in(path) == list(range(10 * whole))


@given(st.integers(0, len(counted()) - 1), st.integers(1, 255))
def test_a_damaged_stream_never_gives_a_wrong_message(place, bits):
    content = bytearray(counted())
    content[place] ^= bits
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, STREAMS)).write_bytes(content)
        try:
            with closing(Stream(path)) as stream:
                read = list(stream.messages("event"))
        except ProjectError as error:
            read, message = [], str(error)
            assert "is damaged" in message
    assert all(fields["text"] == str(round(10 * time)) for time, fields in read)


def test_a_seek_gives_the_joints_and_the_pictures_of_that_moment(project, robot):
    with closing(Playback(ramp(project))) as playback:
        for time in (1.5, 0.0, 0.75, 2.0):
            now = playback.at(time)
            assert_allclose(now.tick.joints, robot.home + 0.1 * time, atol=1e-4)
            assert_allclose([p.mean() for p in now.pictures.values()], [level(time)] * 2, atol=1)


def test_a_forgotten_take_stops_growing_and_says_so(project, monkeypatch):
    monkeypatch.setattr("studio.app.tape.MOST_HOURS", 1 / 3600)
    with closing(Playback(ramp(project))) as playback:
        assert playback.seconds == pytest.approx(1, abs=0.01)
        assert "Nothing is recorded past" in playback.events[-1][1]


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EROFS])
@pytest.mark.parametrize("from_the_start", [True, False])
def test_a_failing_disk_is_named_and_costs_nothing_once_it_works(
    project, monkeypatch, code, from_the_start
):
    def fail(_):
        raise OSError(code, os.strerror(code))

    def add(numbers):
        for number in numbers:
            recording.add("event", number, lambda number=number: {"text": str(number)})
        recording.flush()

    before = len(project.runs())
    with monkeypatch.context() as patch:
        if from_the_start:
            patch.setattr(os, "fsync", fail)
        recording = project.record(lambda: {RUN: as_json(HEAD)})
        add(range(5))
        patch.setattr(os, "fsync", fail)
        add(range(5, 9))
        assert recording.problem == os.strerror(code)
        with pytest.raises(ProjectError, match=os.strerror(code)):
            project.add_run(recording, HEAD)
        assert len(project.runs()) == before
    assert numbers_in(project.add_run(recording, HEAD).folder / STREAMS) == list(range(9))


def test_a_take_under_way_is_not_offered_but_one_that_was_left_is_recovered(project):
    (left,) = project.interrupted()
    recording = project.record(lambda: {RUN: as_json(HEAD)})
    recording.flush()
    assert [take.folder for take in project.interrupted()] == [left.folder]
    project.abandon(recording)
    folder = recover(project, left)
    assert Project(project.root).interrupted() == []
    (run,) = [run for run in project.runs() if run.folder == folder]
    with closing(Playback(run)) as playback:
        assert (run.outcome, playback.seconds) == ("interrupted", pytest.approx(run.record.seconds))
        assert playback.seconds > 0.5


def test_a_review_changes_what_is_used_and_never_what_was_recorded(project):
    (stored,) = project.skill("Mugs").stored
    recorded = {path: path.read_bytes() for path in stored.folder.iterdir()}
    moved = stored.demo.grasp.moved((0.01, 0, 0, 0, 0, 0))
    project.review(stored.folder, Review(grasp=PoseRecord.of(moved), trim_s=(1, 2)))
    (demo,) = Project(project.root).skill("Mugs").demos
    assert_allclose(demo.grasp.matrix, moved.matrix, atol=1e-9)
    assert demo.id != stored.demo.id  # or the solver would keep what it had encoded
    assert all(path.read_bytes() == content for path, content in recorded.items())
    project.review(stored.folder, Review())
    assert project.skill("Mugs").demos[0].id == stored.demo.id


def test_a_deleted_demo_goes_back_to_its_skill_in_a_later_session(project):
    (deleted,) = filter(Filter(deleted=True).matches, entries(project))
    skill = project.skill("Mugs")
    project.trash(skill.folder)
    with pytest.raises(ProjectError, match="skill has been deleted"):
        project.restore(deleted.home)
    project.restore(skill.folder)
    project.restore(deleted.home)
    assert len(project.skill("Mugs").demos) == 2


def test_rates_keep_real_and_simulated_apart_and_follow_the_operator(project):
    runs = [
        ramp(project, 0.1, each, skill="Mugs") for each in ("worked", "worked", "unseen", "failed")
    ]
    project.review(runs[0].folder, Review(verdict="failed", note="It swung off."))
    project.trash(runs[3].folder)
    found = entries(project)
    assert [(r.origin, r.worked, r.judged, r.unjudged) for r in rates(found)] == [
        ("real", 1, 2, 1),
        ("simulated", 0, 1, 0),
    ]
    swung = filter(Filter("mugs", ("failed",), "real", text="SWUNG").matches, found)
    assert [entry.home for entry in swung] == [runs[0].folder]


def test_a_damaged_run_is_reported_and_left_as_it_is(project):
    good, bad = ramp(project, 0.1), ramp(project, 0.1)
    (bad.folder / RUN).write_text('{"job": "solve"')
    (good.folder / STREAMS).write_bytes((good.folder / STREAMS).read_bytes()[:-30])
    reopened = Project(project.root)
    assert len(reopened.runs()) == 2
    assert list(reopened.damaged) == [bad.folder]
    with pytest.raises(ProjectError, match=r"streams\.mcap is damaged"):
        Playback(good)


def test_damage_deep_in_a_cloud_is_found_when_it_is_first_read(project):
    path = project.skills()[0].stored[0].folder / "cloud.npz"
    content = np.fromfile(path, np.uint8)
    content[len(content) // 2] ^= 1
    content.tofile(path)
    with pytest.raises(ProjectError, match=r"cloud\.npz is damaged"):
        len(project.skills()[0].demos[0].cloud)
    assert (project.skills()[0].stored, list(project.damaged)) == ((), [path.parent])
