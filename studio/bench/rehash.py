"""Takes of any length for the benchmarks, made by feeding a stored demo to the real recorder."""

import shutil
from contextlib import closing
from dataclasses import replace
from itertools import count
from pathlib import Path

import numpy as np

from studio.app.catalogue import entries, find
from studio.app.filming import REAL_RATE
from studio.app.messages import Report
from studio.app.playback import Playback
from studio.app.tape import Tape
from studio.control.commands import Status
from studio.control.controller import PERIOD
from studio.project.folder import DemoFiles, Project, Skill, new_id
from studio.project.records import as_json
from studio.project.setup import Setup
from studio.project.starter import STARTER
from studio.project.takes import RUN, SETUP, Purpose, RunRecord
from studio.sim.cameras import Mirror
from studio.sim.shape import Snapshot

PICTURES = 12  # for each camera: more than one chunk holds, so that none compresses away
NOISE = 4  # levels, which makes a JPEG as large as a real camera's


class Rehash:
    """The first starter demo, over and over, at the control rate and with two cameras."""

    def __init__(self) -> None:
        self.skill = Project(STARTER).skill("mug-on-rack")
        self._demo, self._setup, rng = (
            self.skill.stored[0],
            Setup.shipped(),
            np.random.default_rng(0),
        )
        with closing(Playback(self._demo)) as playback, closing(Mirror(playback.cell)) as mirror:
            ticks = list(map(playback.numbered, range(playback.ticks)))
            mirror.show(Snapshot(0.0, ticks[0].joints, ticks[0].width, ()))
            self._stage, views = (
                playback.stages[0],
                list(map(mirror.render, playback.cell.cameras[:2])),
            )
        self._frames = [
            [replace(f, colour=(f.colour + noise).clip(0, 255).astype("u1")) for f in views]
            for noise in (rng.normal(0, NOISE, views[0].colour.shape) for _ in range(PICTURES))
        ]
        self._states = [
            Status(0.0, t.joints, t.commanded, t.hand, t.width, t.grip, True, "", 0.0, "", "")
            for t in ticks
        ]
        self._ticks = count()

    def skill_in(self, project: Project) -> Skill:
        if not project.skills():
            project.save_skill(new_id(), self.skill.record)
        return project.skills()[0]

    def begin(self, project: Project, skill: Skill, job: Purpose) -> Tape:
        record = RunRecord(
            job=job, robot=self._demo.record.robot, simulated=True, skill=skill.record.name,
            skill_id=skill.id, demos=tuple(demo.id for demo in self.skill.demos),
        )  # fmt: skip
        files = {RUN: as_json(record), SETUP: as_json(self._setup)}
        tape, self._ticks = Tape(project.record(lambda: files), record), count()
        tape.add_stage(self._stage)
        return tape

    def tick(self, tape: Tape) -> int:
        """Returns how many the take has."""
        number = next(self._ticks)
        status = replace(self._states[number % len(self._states)], time=number * PERIOD)
        tape.on_report(Report(status, (), 0))
        shot, between = divmod(number, round(1 / PERIOD / REAL_RATE))
        for frame in () if between else self._frames[shot % len(self._frames)]:
            tape.on_frame(replace(frame, time=status.time))
        return number + 1

    def save(self, project: Project, skill: Skill, tape: Tape) -> str:
        """As a demo, if it was begun as one. Returns its id."""
        assert tape.recording.folder is not None
        take_id, demo = tape.recording.folder.name, self._demo
        if tape.record.job == "teach":
            record = demo.record.model_copy(update={"seconds": tape.seconds})
            files = DemoFiles(record, demo.demo.cloud, demo.thumbnail.read_bytes(), tape.recording)
            project.add_demo(skill, take_id, files)
        else:
            ended = {"seconds": tape.seconds, "outcome": "worked"}
            project.add_run(tape.recording, tape.record.model_copy(update=ended))
        return take_id


def crowd(root: Path, rehash: Rehash, takes: int) -> None:
    """Copies of one demo and of one run, half and half."""
    with closing(Project(root, writable=True)) as project:
        skill = rehash.skill_in(project)
        for job in ("teach", "solve"):
            rehash.tick(tape := rehash.begin(project, skill, job))
            take_id = rehash.save(project, skill, tape)
            folder = find(entries(project), take_id).home
            for _ in range(takes // 2 - 1):
                shutil.copytree(folder, folder.with_name(new_id()), copy_function=shutil.copyfile)
