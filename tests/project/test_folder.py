import errno
import os
import shutil
import subprocess
import sys
from contextlib import closing
from dataclasses import replace
from datetime import timedelta

import numpy as np
import pytest
from numpy.testing import assert_allclose

from studio.core.errors import InputError, ProjectError
from studio.project.folder import IN_USE, DemoFiles, Project
from studio.project.records import SkillRecord
from studio.project.starter import STARTER

WRITER = """
import sys
from pathlib import Path
from studio.project.folder import DemoFiles, Project, new_id
from studio.project.starter import STARTER
stored = Project(STARTER).skill("mug-on-rack").stored[0]
project = Project(Path(sys.argv[1]), writable=True)
skill = project.skill("Cups")
while True:
    files = DemoFiles(stored.record, stored.demo.cloud, b"png", b"m" * 100_000)
    print(project.add_demo(skill, new_id(), files).name, flush=True)
"""


@pytest.fixture
def project(tmp_path):
    with closing(Project(tmp_path / "p", writable=True)) as made:
        made.save_skill("s", SkillRecord(name="Cups", fixture="rack"))
        yield made


@pytest.fixture
def files(mug_skill):
    return DemoFiles(mug_skill.stored[0].record, mug_skill.demos[0].cloud, b"png", b"mcap")


def test_a_demo_reads_back_as_it_was_stored(project, files, mug_skill):
    project.add_demo(project.skill("cups "), "d", files)
    (demo,) = Project(project.root).skill("CUPS").demos
    assert_allclose(demo.cloud, files.cloud)
    assert_allclose(demo.anchor.matrix, mug_skill.demos[0].anchor.matrix)


def test_deleting_moves_to_the_trash_and_can_be_undone(project, files):
    folder = project.add_demo(project.skill("Cups"), "d", files)
    project.trash(folder)
    assert not project.skill("Cups").demos
    project.restore(folder)
    assert len(project.skill("Cups").demos) == 1


def test_every_demo_that_was_reported_saved_survives_a_kill(project):
    project.close()
    saved = []
    for count in (1, 4, 9):
        with subprocess.Popen(
            [sys.executable, "-c", WRITER, project.root], stdout=subprocess.PIPE, text=True
        ) as writer:
            saved += [writer.stdout.readline().strip() for _ in range(count)]
            writer.kill()
    with closing(Project(project.root, writable=True)) as reopened:
        stored = reopened.skill("Cups").stored
        assert set(saved) <= {item.demo.id for item in stored}
        assert all((item.folder / "streams.mcap").stat().st_size == 100_000 for item in stored)
        assert not reopened.damaged


def test_a_full_disk_is_named_and_leaves_nothing_half_written(project, files, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    skill = project.skill("Cups")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(ProjectError, match="No space left"):
        project.add_demo(skill, "d", files)
    assert list((skill.folder / "demos").iterdir()) == []


@pytest.mark.parametrize("name", ["demo.json", "cloud.npz"])
def test_one_damaged_demo_is_reported_and_the_rest_opens(tmp_path, name):
    shutil.copytree(STARTER, tmp_path / "p")
    folder = Project(tmp_path / "p").skill("mug-on-rack").stored[3].folder
    (folder / name).write_bytes((folder / name).read_bytes()[:100])
    project = Project(tmp_path / "p")
    assert len(project.skill("mug-on-rack").demos) == 9
    assert list(project.damaged) == [folder]


def test_a_pickled_cloud_is_never_loaded(project, files):
    folder = project.add_demo(project.skill("Cups"), "d", files)
    np.savez(folder / "cloud.npz", points=np.array([{}], dtype=object))
    assert not project.skill("Cups").demos
    assert folder in project.damaged


def test_a_second_writer_a_newer_format_and_a_strange_folder_are_refused(project, tmp_path):
    with pytest.raises(ProjectError, match="another window"):
        Project(project.root, writable=True)
    with pytest.raises(ProjectError, match="not a project"):
        Project(tmp_path, writable=True)
    (project.root / "project.json").write_text('{"format": 2}')
    with pytest.raises(ProjectError, match="format 2"):
        Project(project.root)


def test_a_name_is_only_text_and_is_used_once(project):
    name = "../../<b>Tässe</b> 杯"
    assert (
        project.save_skill("t", SkillRecord(name=name, fixture="rack")).parent
        == project.root / "skills"
    )
    assert project.skill(name).record.name == name
    with pytest.raises(InputError, match="already"):
        project.save_skill("u", SkillRecord(name="cups", fixture="shelf"))
    with pytest.raises(InputError, match=r"The skills are: .*Cups"):
        project.skill("Plates")


def test_a_large_skill_keeps_every_demo_and_is_solved_from_the_newest(project, files):
    start = files.record.created
    for number in range(IN_USE + 2):
        record = files.record.model_copy(update={"created": start + timedelta(seconds=number)})
        project.add_demo(project.skills()[0], f"d{number}", replace(files, record=record))
    skill = project.skill("Cups")
    assert len(skill.stored) == IN_USE + 2
    assert [demo.id for demo in skill.demos] == [f"d{n}" for n in range(2, IN_USE + 2)]
