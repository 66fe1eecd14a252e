"""The Prefer workspace's sequence of pictures, and what the reasoners make of it."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from PySide6.QtCore import QObject, Signal

from studio.app import prefer_compute
from studio.app.job import Job
from studio.app.prefer_compute import Language
from studio.app.workers import ProcessWorker
from studio.core.preference import Attribute, Corrections, Fix, Label, Preference
from studio.project.folder import new_id
from studio.project.records import LabelRecord, SequenceRecord
from studio.ui.desk import Desk
from studio.ui.library import Library
from studio.ui.notices import Notice
from studio.ui.undo import Edit
from studio.vpi.endpoint import Endpoint
from studio.vpi.reading import Picture, Reading


class Story(QObject):
    """It is saved at every change, once it has a move. No picture is sent without an `endpoint`."""

    changed = Signal()
    read = Signal()  # There is a new reading.

    def __init__(self, desk: Desk, library: Library) -> None:
        super().__init__(desk)
        self._desk, self._library = desk, library
        self.id, self.pictures = new_id(), list[Picture]()
        self.record: SequenceRecord | None = None
        self.reading: Reading | None = None
        self.endpoint: Endpoint | None = None
        self._saved = False
        self._labels: Sequence[Label] = ()
        self._language: ProcessWorker[Language] | None = None
        library.changed.connect(self._on_library)

    @property
    def corrections(self) -> Corrections:
        return self.record.corrections if self.record else Corrections()

    @property
    def preference(self) -> Preference | None:
        return self.corrections.preference or (self.reading.preference if self.reading else None)

    @property
    def ready(self) -> bool:
        """Whether the reading is of all the pictures."""
        return bool(self.reading) and not self._desk.jobs.busy("read")

    def close(self) -> None:
        if self._language:
            self._language.close()

    def begin(
        self, name: str, pictures: Sequence[Picture], preference: Preference | None = None
    ) -> None:
        names, corrections = [new_id() for _ in pictures], Corrections(preference=preference)
        record = (
            SequenceRecord(name=name, pictures=names, corrections=corrections) if names else None
        )
        self.id, self._saved, self.reading = new_id(), False, None
        self._set(self.id, record, pictures)

    def resume(self, sequence_id: str, record: SequenceRecord, pictures: Sequence[Picture]) -> None:
        self.id, self._saved, self.reading = sequence_id, True, None
        self.record, self.pictures = record, list(pictures)
        self._reread()

    def append(self, picture: Picture) -> None:
        assert self.record is not None
        self._set(
            self.id,
            self.record.model_copy(update={"pictures": [*self.record.pictures, new_id()]}),
            [*self.pictures, picture],
        )

    def drop_last(self) -> None:
        assert self.record is not None
        fixes = tuple(fix for fix in self.corrections.fixes if fix.step < len(self.pictures) - 1)
        changes = {
            "pictures": self.record.pictures[:-1],
            "corrections": replace(self.corrections, fixes=fixes),
        }
        self._set(self.id, self.record.model_copy(update=changes), self.pictures[:-1])

    def choose(self, preference: Preference | None) -> None:
        self._correct("choice of preference", replace(self.corrections, preference=preference))

    def set_aside(self, numbers: tuple[int, ...]) -> None:
        """It follows from the choice of skills, so it is no edit of its own."""
        self._use_corrections(self.id, replace(self.corrections, aside=numbers))

    def fix(self, fix: Fix) -> None:
        self._correct(
            "correction of a move", replace(self.corrections, fixes=(*self.corrections.fixes, fix))
        )

    def describe(self, number: int, attribute: Attribute, value: str) -> None:
        """A category is also remembered for whatever else looks like this object."""
        things, thing = (
            self.corrections.things,
            self.reading and self.reading.seen.things.get(number),
        )
        self._desk.undo.beginMacro(f"correction of object {number}")
        self._correct(
            "",
            replace(
                self.corrections,
                things=things | {number: things.get(number, {}) | {attribute: value}},
            ),
        )
        if thing and attribute == "category" and self._library.project:
            self._library.add(
                "label", LabelRecord(label=Label(thing.colour, thing.shape, thing.rgb, value))
            )
        self._desk.undo.endMacro()

    def use(self, endpoint: Endpoint | None) -> None:
        self.endpoint = endpoint
        self._reread()

    def _correct(self, text: str, corrections: Corrections) -> None:
        use = partial(self._use_corrections, self.id)
        self._desk.undo.push(Edit(text, partial(use, corrections), partial(use, self.corrections)))

    def _use_corrections(self, sequence_id: str, corrections: Corrections) -> None:
        if self.record:
            record = self.record.model_copy(update={"corrections": corrections})
            self._set(sequence_id, record, self.pictures)

    def _set(
        self, sequence_id: str, record: SequenceRecord | None, pictures: Sequence[Picture]
    ) -> None:
        if sequence_id == self.id:  # Undo leaves a sequence alone that is no longer open.
            self.record, self.pictures = record, list(pictures)
            if record and (self._saved or len(pictures) > 1):
                self._saved = True
                self._library.keep_sequence(
                    self.id, record, [(p.colour, p.depth) for p in pictures]
                )
            self._reread()

    def _on_library(self) -> None:
        if self._library.shelf.labels != self._labels:
            self._labels = self._library.shelf.labels
            self._reread()

    def _reread(self) -> None:
        jobs, compute = self._desk.jobs, self._desk.studio.compute
        jobs.cancel("read", "ask")
        self._desk.notices.set("ask", None)
        arguments = list(self.pictures), self.corrections, self._labels
        if self.pictures:
            jobs.start(
                "read",
                "",
                lambda job: compute.call(job, prefer_compute.read, *arguments),
                self._on_reading,
                failed=self._on_failure,
            )
        self.changed.emit()

    def _on_reading(self, reading: Reading) -> None:
        self._take(reading)
        if self.endpoint and reading.seen.residuals:
            self._ask()

    def _on_failure(self, reason: str) -> None:
        self.reading = None
        self._desk.notices.say(reason)
        self.changed.emit()

    def _take(self, reading: Reading) -> None:
        self.reading = reading
        self.read.emit()
        self.changed.emit()

    def _ask(self) -> None:
        if (endpoint := self.endpoint) is None:
            return
        if self._language is None or not self._language.alive:
            self.close()
            self._language = ProcessWorker("language", Language)
        language, compute = self._language, self._desk.studio.compute
        pictures, corrections, labels = list(self.pictures), self.corrections, self._labels

        def work(job: Job) -> Reading:
            seen = compute.call(job, prefer_compute.see, pictures)
            return language.call(job, Language.read, endpoint, pictures, seen, corrections, labels)

        def failed(reason: str) -> None:
            text = f"{reason} Nothing is lost: the built-in reading is shown."
            self._desk.notices.set("ask", Notice(text, "warn", "Ask again", self._ask))

        self._desk.notices.set("ask", None)
        self._desk.jobs.start("ask", "Language model", work, self._take, failed=failed)
