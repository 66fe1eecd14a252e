"""A project's demos and runs in one list: finding, filtering and counting them."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from studio.core.errors import InputError
from studio.project.folder import Project, Skill, StoredDemo, StoredTake
from studio.project.takes import StoredRun

Origin = Literal["real", "simulated"]
Result = Literal["demo", "worked", "failed", "unseen", "stopped", "interrupted"]
_JOBS = {"tidy": "Tidy", "prefer": "Prefer", "move": "Shown move", "script": "Script"}


@dataclass(frozen=True, eq=False)
class Entry:
    """A demo or a run."""

    take: StoredTake
    name: str  # its skill's as it is now, or else its job's
    skill_id: str
    home: Path  # its folder, or where it came from if it has been deleted

    @property
    def id(self) -> str:
        return self.home.name

    @cached_property
    def deleted(self) -> bool:
        return self.home != self.take.folder

    @property
    def result(self) -> Result:
        return "demo" if isinstance(self.take, StoredDemo) else self.take.outcome

    @property
    def origin(self) -> Origin:
        return "simulated" if self.take.record.simulated else "real"

    @cached_property
    def words(self) -> str:
        """All that a search looks in."""
        record, review = self.take.record, self.take.review
        parts = [self.id, self.name, self.result, record.robot, review.label, review.note]
        parts += [mark.text for mark in review.marks]
        parts += [self.take.record.message] if isinstance(self.take, StoredRun) else []
        return "\n".join(parts).casefold()


def _same(typed: str, name: str) -> bool:
    return typed.strip().casefold() == name.casefold()


@dataclass(frozen=True)
class Filter:
    """What is empty matches everything. Deleted takes are shown alone, or not at all."""

    name: str = ""
    results: tuple[Result, ...] = ()
    origin: Origin | None = None
    label: str = ""
    text: str = ""
    deleted: bool = False

    def matches(self, entry: Entry) -> bool:
        return (
            entry.deleted == self.deleted
            and (not self.name or _same(self.name, entry.name))
            and (not self.label or _same(self.label, entry.take.review.label))
            and (not self.results or entry.result in self.results)
            and (not self.origin or self.origin == entry.origin)
            and (not self.text or all(word in entry.words for word in self.text.casefold().split()))
        )


@dataclass(frozen=True)
class Rate:
    """Runs that were stopped, interrupted or not seen have no verdict, and do not count."""

    name: str
    origin: Origin
    worked: int
    judged: int
    unjudged: int


def entries(project: Project, skills: Sequence[Skill] | None = None) -> list[Entry]:
    """Newest first, the deleted ones included."""
    skills = project.skills() if skills is None else skills
    names = {skill.id: skill.record.name for skill in skills}

    def entry(home: Path, take: StoredTake) -> Entry:
        if isinstance(take, StoredDemo):
            skill_id = home.parts[-3]
            return Entry(take, names.get(skill_id, "A deleted skill"), skill_id, home)
        run = take.record
        return Entry(
            take, names.get(run.skill_id, _JOBS.get(run.job, run.skill)), run.skill_id, home
        )

    present: list[StoredTake] = [demo for skill in skills for demo in skill.stored]
    found = [entry(take.folder, take) for take in (*present, *project.runs())]
    found += [entry(*each) for each in project.trashed().items()]
    return sorted(found, key=lambda each: -each.take.record.created.timestamp())


def find(among: Iterable[Entry], take_id: str) -> Entry:
    """By its id, or by the start of it."""
    wanted = take_id.strip().casefold()
    found = [each for each in among if wanted and each.id.startswith(wanted) and not each.deleted]
    if len(found) != 1:
        many = "More than one take has" if found else "No take has"
        raise InputError(f"{many} an id that starts with '{take_id}'. `runs list` shows them.")
    return found[0]


def rates(among: Iterable[Entry]) -> list[Rate]:
    """For each skill or job, real and simulated apart."""
    counts: dict[tuple[str, Origin], Counter[str]] = {}
    for entry in among:
        take = entry.take
        if isinstance(take, StoredRun) and take.record.job != "teach" and not entry.deleted:
            counts.setdefault((entry.name, entry.origin), Counter())[entry.result] += 1
    return [
        Rate(*key, n["worked"], judged := n["worked"] + n["failed"], n.total() - judged)
        for key, n in sorted(counts.items(), key=lambda item: item[0])
    ]
