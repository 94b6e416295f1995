"""The worker processes of one open library."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from imgsom.errors import ImageError, InputError
from imgsom.library.workers.pool import Executor, Lost, Workers, run_batches, usable_cores

Item = TypeVar("Item")
Result = TypeVar("Result")

MOST_WORKERS = 256
_KEPT_IDLE = 2
_BACKGROUND = "background"
_MOST_IN_BACKGROUND = 3  # each holds a model


class Pools:
    def __init__(self, workers: int | None, *, isolates_queries: bool) -> None:
        self._isolates_queries = isolates_queries
        self._size = usable_cores() if workers is None else _checked(workers)
        self.background_size = min(self._size, _MOST_IN_BACKGROUND)
        # Also by process id: a forked child inherits pools whose threads do not run in it.
        self._pools: dict[tuple[int, str, int], Workers] = {}
        self._guard = threading.Lock()

    @contextmanager
    def executor(
        self,
        workers: int | None = None,
        scheduler: str | None = None,
        *,
        in_background: bool = False,
    ) -> Iterator[Executor]:
        """Where long jobs run: this machine's cores, or the Dask cluster at `scheduler`."""
        if scheduler is not None:
            from imgsom.library.workers.dask import Cluster

            with Cluster(scheduler) as cluster:
                yield cluster
            return
        if in_background:
            pool, kept = self._pool(_BACKGROUND, self.background_size), 0
        else:
            pool = self._pool("jobs", self._size if workers is None else _checked(workers))
            kept = _KEPT_IDLE
        try:
            yield pool
        finally:
            pool.rest(kept)

    def isolated(self, function: Callable[[Item], Result], item: Item) -> Result:
        """Decode something in a worker, without queueing behind a long job."""
        [result] = run_batches(self._pool("requests", 2), function, [[item]])
        if isinstance(result, Lost):
            raise ImageError(f"the decoder {result.reason}")
        return result

    def decode_query(self, function: Callable[[Item], Result], item: Item) -> Result:
        """In a worker if the library was opened `isolated`, so that a crash costs one query."""
        return self.isolated(function, item) if self._isolates_queries else function(item)

    def share_query(
        self, function: Callable[[Item], Result], items: list[Item]
    ) -> Iterator[Result | Lost]:
        """`function` of each item. If `isolated`, in the workers that decode queries."""
        if not self._isolates_queries:
            return map(function, items)
        size = max(1, len(items) // 8)
        batches = (items[start : start + size] for start in range(0, len(items), size))
        return run_batches(self._pool("requests", 2), function, batches)

    def close(self) -> None:
        for (owner, *_), pool in list(self._pools.items()):
            if owner == os.getpid():
                pool.close()

    def _pool(self, purpose: str, size: int) -> Workers:
        key = os.getpid(), purpose, size
        with self._guard:
            if key not in self._pools:
                self._pools[key] = Workers(size, in_background=purpose == _BACKGROUND)
            return self._pools[key]


def _checked(workers: int) -> int:
    if not 1 <= workers <= MOST_WORKERS:
        raise InputError(f"workers must be from 1 to {MOST_WORKERS}, not {workers}")
    return workers
