"""Parallel work whose result does not depend on the number of cores.

A threaded BLAS adds numbers up in an order that varies with its thread count, and training
amplifies the last bit. So BLAS gets one thread, and as many threads as it had take whole tasks.
"""

import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from typing import Any, TypeVar

Task = TypeVar("Task")
Result = TypeVar("Result")


class _Blas:
    """The limit is global to the process, so the first holder sets it and the last lifts it."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._holders = 0
        self._before: list[int] = []

    @contextmanager
    def __call__(self) -> Iterator[int]:
        with self._lock:
            if not self._holders:
                self._before = [library.num_threads for library in _libraries()]
                if any(count > 1 for count in self._before):
                    _set_threads([1] * len(self._before))
            self._holders += 1
        try:
            yield min(self._before, default=1)
        finally:
            with self._lock:
                self._holders -= 1
                if not self._holders and any(count > 1 for count in self._before):
                    _set_threads(self._before)


def _set_threads(counts: list[int]) -> None:
    from threadpoolctl import OpenBLASController

    # threadpoolctl heeds only the thread that set a limit, and our last holder may be another.
    OpenBLASController.clear_controlling_thread(force=True)
    for library, count in zip(_libraries(), counts, strict=True):
        library.set_num_threads(count)
    OpenBLASController.clear_controlling_thread()


@cache
def _libraries() -> Any:
    from threadpoolctl import ThreadpoolController

    return ThreadpoolController().select(user_api="blas").lib_controllers


single_blas_thread = _Blas()  # a context manager that yields the thread count that BLAS had


def map_in_threads(function: Callable[[Task], Result], tasks: Iterable[Task]) -> Iterator[Result]:
    """Like the built-in `map`. Consume it to the end: BLAS is limited until then."""
    tasks = list(tasks)
    with single_blas_thread() as threads:
        if min(threads, len(tasks)) <= 1:
            yield from map(function, tasks)
        else:
            with ThreadPoolExecutor(threads) as pool:
                yield from pool.map(function, tasks)
