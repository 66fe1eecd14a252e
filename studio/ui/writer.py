"""The open project, and the one thread that writes to it, in order."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from studio.app.catalogue import Entry, entries
from studio.core.errors import InputError, StudioError
from studio.project.folder import Project, Skill
from studio.project.records import LayoutRecord
from studio.project.sequences import Shelf
from studio.project.store import Stored
from studio.ui.desk import Desk
from studio.ui.undo import Act, Edit


@dataclass(frozen=True)
class Contents:
    """What is on the disk."""

    skills: list[Skill] = field(default_factory=list)
    layouts: list[Stored[LayoutRecord]] = field(default_factory=list)
    shelf: Shelf = field(default_factory=Shelf)
    entries: list[Entry] = field(default_factory=list)
    interrupted: int = 0

    @classmethod
    def of(cls, project: Project) -> "Contents":
        skills, layouts = project.skills(), project.items("layout", LayoutRecord)
        takes = entries(project, skills)
        return cls(skills, layouts, Shelf.of(project), takes, len(project.interrupted()))


class Writer(QObject):
    written = Signal(object, str)  # the Contents after a write, and why that failed, if it did

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk)
        self._desk, self._thread = desk, ThreadPoolExecutor(1, "project writer")
        self.project: Project | None = None

    def require_project(self) -> Project:
        if self.project is None:
            raise InputError("No project is open. Open one from the File menu.")
        return self.project

    def close(self) -> None:
        """Finish writing, and let go of the project."""
        self._thread.shutdown()
        if self.project:
            self.project.close()

    def settle(self) -> None:
        """Wait until every edit so far is on the disk. Not for the window's thread."""
        self._thread.submit(lambda: None).result()

    def push(self, text: str, *acts: Act) -> None:
        """An `Edit` whose functions run on the writer's thread."""
        self._desk.undo.push(Edit(text, *(partial(self.write, act) for act in acts)))

    def push_addition(self, text: str, folder: Path, create: Act) -> None:
        project = self.require_project()
        self.push(text, lambda: project.restore(folder), lambda: project.trash(folder), create)

    def write(self, work: Act, reread: bool = True, then: Act = lambda: None) -> None:
        """`then` runs on the window's thread, just before it is told of the new contents."""

        def tell(contents: Contents, problem: str) -> None:
            then()
            self.written.emit(contents, problem)

        def run() -> None:
            problem = ""
            try:
                work()
            except StudioError as error:
                problem = str(error)
            except Exception as error:  # A failed write must be seen, whatever its cause.
                problem = f"Unexpected failure while saving: {error!r}"
            if reread or problem:
                contents = Contents.of(self.project) if self.project else Contents()
                self._desk.jobs.post(partial(tell, contents, problem))

        self._thread.submit(run)
