"""Recovers a take that a crash interrupted."""

from collections import deque
from contextlib import closing
from pathlib import Path

from studio.app.playback import Playback
from studio.app.take import Take
from studio.core.workcell import Fixture
from studio.project.folder import Project
from studio.project.takes import StoredRun


def retrace(playback: Playback, fixture: Fixture) -> Take:
    """A take that has followed the object through a stored one, which must have a target."""
    stage = playback.stages[0]
    assert stage.target is not None
    take = Take(stage.scene, stage.target, fixture)
    for name in playback.cameras:
        if playback.ticks and (calibration := playback.calibration(name)):
            take.views.append((calibration.at(playback.tick(0).hand), playback.picture(name, 0)))
    regrasps = deque(playback.regrasps)
    for tick in map(playback.numbered, range(playback.ticks)):
        while regrasps and regrasps[0][0] <= tick.time:
            take.correct(regrasps.popleft()[1])
        take.follow(tick, tick.time)
    return take


def recover(project: Project, interrupted: StoredRun) -> Path:
    """Returns its new folder: as a demo if it was a complete one, and else among the runs."""
    run = project.mend(interrupted)
    skill = next((each for each in project.skills() if each.id == run.record.skill_id), None)
    if run.record.job == "teach" and skill:
        with closing(Playback(run)) as playback:
            fixture = playback.cell.fixtures.get(skill.record.fixture)
            if fixture and playback.stages[0].target:
                take = retrace(playback, fixture)
                take.head = run.record
                if not take.missing:
                    return project.adopt(run, (skill, take.files("teleop")))
    return project.adopt(run)
