"""A take on its way to the disk. Adding to it never waits, and a failing disk loses nothing."""

import os
import threading
from collections import deque
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import IO, Any, cast

from studio.core.files import write_atomically, write_folder
from studio.project.streams import STREAMS, StreamWriter

INTERVAL = 0.5  # between writes: the most that a crash can cost, on a disk that keeps up
MOST_FRAMES = 120  # waiting to be written; further ones are dropped
MOST_HELD = 500 * 10**6  # bytes in memory while the disk fails; frames are dropped after that

Fields = Callable[[], dict[str, Any] | None]  # None is no message
Files = Callable[[], Mapping[str, bytes]]


class _Tail:
    """The end of the stream file: what is not yet known to be on the disk."""

    def __init__(self) -> None:
        self.start, self.held = 0, bytearray()

    def write(self, data: bytes) -> None:
        self.held += data

    def tell(self) -> int:
        return self.start + len(self.held)

    def flush(self) -> None:
        """The MCAP writer calls this. Only `append_to` touches the disk."""

    def append_to(self, path: Path) -> None:
        """After a failure, the same bytes are written again, to the same place."""
        with path.open("r+b") as file:
            file.seek(self.start)
            file.write(self.held)
            file.flush()
            os.fsync(file.fileno())
        self.start, self.held = self.tell(), bytearray()


class Recording:
    """Messages and files are given as functions, which a thread of its own calls in order."""

    def __init__(self, folder: Path | None, files: Files) -> None:
        """The folder appears with `files` in it. Without one, all stays in memory until `save`."""
        self.folder = folder
        self.problem = ""  # why the last write failed
        self._messages, self._frames = (deque[tuple[str, float, Fields]]() for _ in range(2))
        self._makers, self._files = deque([files]), {STREAMS: b""}
        self._tail = _Tail()
        self._streams = StreamWriter(cast(IO[bytes], self._tail))
        self._created = self._finished = self._cut = False
        self._ended, self._writing = threading.Event(), threading.Lock()
        self._thread = threading.Thread(target=self._run, name="recording", daemon=True)
        self._thread.start()

    @property
    def crowded(self) -> bool:
        return len(self._frames) >= MOST_FRAMES

    def add(self, topic: str, time: float, fields: Fields) -> None:
        if self._cut:
            return
        if not topic.startswith("camera"):
            self._messages.append((topic, time, fields))
        elif not self.crowded and len(self._tail.held) < MOST_HELD:
            self._frames.append((topic, time, fields))

    def put(self, files: Files) -> None:
        self._makers.append(files)

    def cut(self) -> None:
        """Take no more messages."""
        self._cut = True

    def end(self) -> None:
        """Cut, and write what remains in the background."""
        self.cut()
        self._ended.set()

    def wait(self) -> None:
        """End, and wait for that last write."""
        self.end()
        self._thread.join()

    def flush(self) -> None:
        """Write what has been added. A failure is kept in `problem`, and the data in memory."""
        try:
            self._write()
            self.problem = ""
        except OSError as error:
            self.problem = error.strerror or str(error)

    def save(self, beside: Path, files: Mapping[str, bytes]) -> Path:
        """Complete the folder, at `beside` if it has no place yet. After `OSError`, try again."""
        self.wait()
        self.folder = self.folder or beside
        self.put(lambda: files)
        self._write(finish=True)
        return self.folder

    def _run(self) -> None:
        self.flush()
        while not self._ended.wait(INTERVAL):
            self.flush()
        self.flush()

    def _write(self, finish: bool = False) -> None:
        with self._writing:
            while self._makers:
                self._files |= self._makers.popleft()()
            # Frames get chunks of their own, so that a plot of the arm need not unpack them.
            for waiting in () if self._finished else (self._messages, self._frames):
                for _ in range(len(waiting)):
                    topic, time, make = waiting.popleft()
                    if (fields := make()) is not None:
                        self._streams.add(topic, time, fields)
                self._streams.end_chunk()
            if finish and not self._finished:
                self._finished = True
                self._streams.finish()
            if self.folder is None:
                return
            if not self._created:
                write_folder(self.folder, self._files)
                self._created, self._files = True, {}
            for name in list(self._files):
                write_atomically(self.folder / name, self._files[name])
                del self._files[name]
            if self._tail.held:
                self._tail.append_to(self.folder / STREAMS)
