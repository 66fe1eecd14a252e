"""Runs a service's generator methods, in this process or in a child."""

import queue
import threading
import traceback
from collections.abc import Callable, Generator
from contextlib import suppress
from multiprocessing.connection import Connection
from typing import Any, Concatenate, Generic, ParamSpec, Protocol, TypeVar

from studio.app.children import Child
from studio.app.job import Job
from studio.app.memory import REST, give_back
from studio.core.errors import StudioError, WorkerError

P = ParamSpec("P")
T = TypeVar("T")


class Service(Protocol):
    def close(self) -> None: ...


S = TypeVar("S", bound=Service)
Method = Callable[Concatenate[S, P], Generator[Any, None, T]]


class LocalWorker(Generic[S]):
    """The service, in the caller's own thread."""

    alive = True

    def __init__(self, make: Callable[[], S]) -> None:
        self._service = make()

    def call(self, job: Job, method: Method[S, P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        return job.drain(method(self._service, *args, **kwargs))

    def replace(self, make: Callable[[], S]) -> None:
        self._service.close()
        self._service = make()

    def close(self) -> None:
        self._service.close()


def _answer(
    connection: "Connection[Any, Any]", ticket: int, steps: Generator[Any, None, object]
) -> None:
    """Stream one call's items and its outcome. Any newer message cancels it."""

    def report(item: object) -> None:
        connection.send((ticket, "item", item))
        if connection.poll():
            job.cancel()

    job = Job(report)
    try:
        connection.send((ticket, "result", job.drain(steps)))
    except StudioError as error:
        connection.send((ticket, "error", error))
    except ConnectionError:
        raise
    except Exception as error:
        traceback.print_exc()
        connection.send((ticket, "error", WorkerError(f"Unexpected failure: {error!r}")))


def _serve(connection: "Connection[Any, Any]", make: Callable[[], Service]) -> None:
    service = make()
    while True:
        if not connection.poll(REST):
            give_back()
        ticket, method, args, kwargs = connection.recv()
        if ticket is None:  # Another service takes over, with the imports that this one paid for.
            service.close()
            service = method()
        elif method is not None:  # else a cancellation
            _answer(connection, ticket, method(service, *args, **kwargs))


class ProcessWorker(Generic[S]):
    """The service, in a low-priority child process. Calls take turns, from any thread."""

    def __init__(
        self, name: str, make: Callable[[], S], started: bool = True, niceness: int = 10
    ) -> None:
        self._name = name
        self.child = Child(name, _serve, niceness, make)
        self._replies = queue.SimpleQueue[tuple[int, str, Any]]()
        self._turn, self._ticket = threading.Lock(), 0
        self._reader = threading.Thread(target=self._read, name=f"{name} reader", daemon=True)
        self._reader.start()
        if started:
            self.child.start()

    @property
    def alive(self) -> bool:
        return self._reader.is_alive()

    def call(self, job: Job, method: Method[S, P, T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        while not self._turn.acquire(timeout=0.02):
            job.check()
        try:
            job.check()
            self._ticket += 1
            self._send(method, args, kwargs)
            while not job.cancelled:
                try:
                    ticket, kind, value = self._replies.get(timeout=0.02)
                except queue.Empty:
                    if not self.alive:
                        raise WorkerError(f"The {self._name} process has died.") from None
                    continue
                if ticket != self._ticket:  # left over from a cancelled call
                    continue
                if kind == "error":
                    raise value
                if kind == "result":
                    result: T = value
                    return result
                job.report(value)
            self._send(None, (), {})
            job.check()
            raise AssertionError("a cancelled job raises")
        finally:
            self._turn.release()

    def replace(self, make: Callable[[], S]) -> None:
        with self._turn, suppress(OSError):
            self.child.connection.send((None, make, (), {}))

    def close(self) -> None:
        self.child.end()
        self._reader.join()
        with self._turn:  # A call on another thread must notice the end first.
            self.child.connection.close()

    def _send(self, *request: object) -> None:
        with suppress(OSError):  # A death is noticed while waiting for the reply.
            self.child.connection.send((self._ticket, *request))

    def _read(self) -> None:
        with suppress(EOFError, OSError):
            while True:
                self._replies.put(self.child.connection.recv())


Worker = LocalWorker[S] | ProcessWorker[S]
