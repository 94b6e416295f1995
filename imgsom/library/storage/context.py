"""What the parts of an open library share."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import TypeVar

from imgsom.errors import ImageError, InputError
from imgsom.library.results import Progress
from imgsom.library.storage.catalogue import Catalogue
from imgsom.library.storage.layout import Storage
from imgsom.library.workers.pool import Executor, Lost, Workers, run_batches, usable_cores

Item = TypeVar("Item")
Result = TypeVar("Result")

MOST_WORKERS = 256


class Context:
    def __init__(
        self, storage: Storage, progress: Progress, workers: int | None, *, isolates_queries: bool
    ) -> None:
        self.storage = storage
        self.catalogue = Catalogue(storage)
        self.progress = progress
        self._isolates_queries = isolates_queries
        self._size = usable_cores() if workers is None else _checked(workers)
        self._pools: dict[tuple[str, int], Workers] = {}
        self._guard = threading.Lock()

    @contextmanager
    def executor(
        self, workers: int | None = None, scheduler: str | None = None
    ) -> Iterator[Executor]:
        """Where long jobs run: this machine's cores, or the Dask cluster at `scheduler`."""
        if scheduler is not None:
            from imgsom.library.workers.dask import Cluster

            with Cluster(scheduler) as cluster:
                yield cluster
            return
        pool = self._pool("jobs", self._size if workers is None else _checked(workers))
        try:
            yield pool
        finally:
            pool.rest()

    def isolated(self, function: Callable[[Item], Result], item: Item) -> Result:
        """Decode something in a worker, without queueing behind a long job."""
        [result] = run_batches(self._pool("requests", 2), function, [[item]])
        if isinstance(result, Lost):
            raise ImageError(f"the decoder {result.reason}")
        return result

    def decode_query(self, function: Callable[[Item], Result], item: Item) -> Result:
        """In a worker if the library was opened `isolated`, so that a crash costs one query."""
        return self.isolated(function, item) if self._isolates_queries else function(item)

    @contextmanager
    def lock(self, name: str, *, wait: bool = True) -> Iterator[None]:
        waiting = partial(self.progress, "Waiting for other work on this library", 0, None)
        with self.storage.lock(name, wait=wait, waiting=waiting):
            yield

    def close(self) -> None:
        for pool in self._pools.values():
            pool.close()
        self.storage.close()

    def _pool(self, purpose: str, size: int) -> Workers:
        with self._guard:
            if (purpose, size) not in self._pools:
                self._pools[purpose, size] = Workers(size)
            return self._pools[purpose, size]


def _checked(workers: int) -> int:
    if not 1 <= workers <= MOST_WORKERS:
        raise InputError(f"workers must be from 1 to {MOST_WORKERS}, not {workers}")
    return workers
