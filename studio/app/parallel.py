"""Spreads independent pieces of work over this machine's cores, or over a Ray cluster."""

import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from itertools import chain
from multiprocessing import Pipe, get_context
from multiprocessing.connection import Connection
from threading import Thread
from typing import Any, TypeVar

from studio.core.errors import InputError, WorkerError

T = TypeVar("T")
R = TypeVar("R")
_work: Callable[[Any], Any]  # in each worker process


def _adopt(work: Callable[[Any], Any], lifeline: "Connection[Any, Any]") -> None:
    """Start a local worker, which ends at once when its parent lets go of the line, or dies."""

    def orphaned() -> None:
        lifeline.poll(None)
        os._exit(1)

    global _work
    _work = work
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.environ["OMP_NUM_THREADS"] = "1"
    os.dup2(sys.stderr.fileno(), 1)  # PyBullet prints to standard output.
    Thread(target=orphaned, daemon=True).start()


def _do(item: object) -> object:
    return _work(item)


class _Actor:
    """A Ray worker. It keeps `work`, and so whatever that has loaded, between items."""

    def __init__(self, work: Callable[[Any], Any]) -> None:
        self._work = work

    def do(self, items: Sequence[object]) -> list[object]:
        return [self._work(item) for item in items]


@dataclass(frozen=True)
class Pool:
    """Where work runs."""

    workers: int | None = None  # by default, one for each core
    ray: str | None = None  # a cluster's address

    def map(self, work: Callable[[T], R], items: Sequence[T], chunk: int = 1) -> Iterator[R]:
        """`work` of each item, in order. Each worker gets its own copy of `work`, once."""
        if self.ray:
            return self._on_cluster(self.ray, work, items, chunk)
        workers = min(self.workers or len(os.sched_getaffinity(0)), len(items) // chunk)
        return map(work, items) if workers <= 1 else _on_cores(workers, work, items, chunk)

    def _on_cluster(
        self, address: str, work: Callable[[T], R], items: Sequence[T], chunk: int
    ) -> Iterator[R]:
        os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
        os.environ.setdefault("RAY_NUM_REDIS_GET_RETRIES", "2")
        try:
            import ray
            from ray.exceptions import RayError
        except ImportError as error:
            raise InputError("Ray is not installed. Install tabletop-studio[ray].") from error
        if address == "local":  # Ray would start a cluster of its own, open to the network.
            raise InputError("Give the address of a running Ray cluster, as HOST:PORT.")
        try:
            ray.init(address, log_to_driver=False)
        except (OSError, ValueError, RuntimeError, RayError) as error:
            raise InputError(f"There is no Ray cluster at {address}: {error}") from error
        try:
            chunks = [items[start : start + chunk] for start in range(0, len(items), chunk)]
            count = min(self.workers or len(chunks), int(ray.cluster_resources().get("CPU", 0)))
            if not count:
                raise InputError(f"The Ray cluster at {address} has no CPUs.")
            shared, actor = ray.put(work), ray.remote(num_cpus=1)(_Actor)
            actors = ray.util.ActorPool([actor.remote(shared) for _ in range(count)])
            yield from chain.from_iterable(actors.map(lambda a, part: a.do.remote(part), chunks))
        except RayError as error:
            raise WorkerError(f"The Ray cluster failed: {error}") from error
        finally:
            ray.shutdown()


def _on_cores(
    workers: int, work: Callable[[T], R], items: Sequence[T], chunk: int
) -> Iterator[Any]:
    theirs, ours = Pipe(duplex=False)
    pool = ProcessPoolExecutor(workers, get_context("spawn"), _adopt, (work, theirs))
    try:
        yield from pool.map(_do, items, chunksize=chunk)
    except BrokenProcessPool as error:
        raise WorkerError("A worker process died. Try fewer, with --workers.") from error
    finally:
        with theirs:
            ours.close()  # so that Ctrl-C need not wait for the work that has begun
            pool.shutdown()
