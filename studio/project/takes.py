"""The records of runs, and what the operator adds to any take afterwards."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from studio.project.records import MAX_NAME, Dated, PoseRecord, Record

RUN, REVIEW, SETUP = "run.json", "review.json", "setup.json"
MAX_NOTE = 2000

Purpose = Literal["solve", "tidy", "prefer", "move", "teach", "script"]
Judgement = Literal["worked", "failed"]
Outcome = Literal["worked", "failed", "unseen", "stopped", "interrupted"]
Seconds = Annotated[float, Field(ge=0)]
Note = Annotated[str, StringConstraints(strip_whitespace=True, max_length=MAX_NOTE)]


class RunRecord(Dated):
    """Written when a take begins, as interrupted, and again when it ends."""

    job: Purpose
    robot: str
    simulated: bool
    seconds: Seconds = 0.0
    outcome: Outcome = "interrupted"
    message: str = ""
    skill: str = ""  # its name at the time
    skill_id: str = ""
    demos: tuple[str, ...] = ()
    models: dict[str, str] = Field(default_factory=dict)  # each file's name, and its SHA-256
    seeds: dict[str, int] = Field(default_factory=dict)
    confidence: float | None = None
    series: str = ""
    corrects: str = ""  # the run that this take took over from


class Mark(Record):
    time_s: Seconds
    text: Note


class Review(Record):
    """Laid over a take, which itself never changes."""

    verdict: Judgement | None = None
    label: Annotated[str, StringConstraints(strip_whitespace=True, max_length=MAX_NAME)] = ""
    note: Note = ""
    marks: tuple[Mark, ...] = ()
    trim_s: tuple[Seconds, Seconds] | None = None
    grasp: PoseRecord | None = None
    anchor: PoseRecord | None = None

    @model_validator(mode="after")
    def _keeps_something(self) -> Self:
        if self.trim_s and self.trim_s[0] >= self.trim_s[1]:
            raise ValueError("the trim ends before it starts")
        return self

    def changed(self, **changes: object) -> "Review":
        return Review.model_validate(dict(self) | changes)


UNREVIEWED = Review()


def read_review(folder: Path) -> Review:
    try:
        return Review.model_validate_json((folder / REVIEW).read_bytes())
    except FileNotFoundError:
        return UNREVIEWED


@dataclass(frozen=True, eq=False)
class StoredRun:
    folder: Path
    record: RunRecord
    review: Review = UNREVIEWED

    @classmethod
    def read(cls, folder: Path) -> "StoredRun":
        record = RunRecord.model_validate_json((folder / RUN).read_bytes())
        return cls(folder, record, read_review(folder))

    @property
    def outcome(self) -> Outcome:
        """The operator's verdict counts over the studio's own."""
        return self.review.verdict or self.record.outcome
