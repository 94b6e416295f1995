"""The same batches, run by the workers of a Dask cluster."""

import logging
import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Self

from imgsom.errors import InputError
from imgsom.library.workers.pool import Lost, Workers

_CONNECT_SECONDS = 10
_WORKERLESS_SECONDS = 60


class Cluster:
    """An `Executor`. The caller stays the only process that writes to the library."""

    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError as error:
            raise InputError(
                "a scheduler needs the cluster extra: install imgsom[cluster]"
                " (uv sync --extra cluster)"
            ) from error
        # Dask logs tracebacks for what is reported here in one line.
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        self.address = address
        try:
            self.client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from error
        self._tasks: dict[bytes, Any] = {}
        try:
            self.wait_for_a_worker(_CONNECT_SECONDS)
        except InputError:
            self.client.close()
            raise
        self.size = int(sum(self.client.nthreads().values()))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.client.close()

    def wait_for_a_worker(self, seconds: int) -> None:
        try:
            self.client.wait_for_workers(1, timeout=seconds)
        except TimeoutError as error:
            raise InputError(f"the Dask scheduler at {self.address} has no workers") from error

    def check_sees(self, paths: Sequence[str]) -> None:
        """Refuse a cluster in which some worker lacks imgsom, or a file that we can see."""
        paths = [path for path in paths if os.access(path, os.R_OK)]
        answers = self.client.run(_first_absent, paths, on_error="return")
        for worker, answer in answers.items():
            if isinstance(answer, Exception):
                raise InputError(f"the Dask worker {worker} cannot run imgsom: {answer}")
            if answer is not None:
                raise InputError(
                    f"the Dask worker {worker} cannot see {answer};"
                    " every worker needs the photos at the same paths as here"
                )

    def submit(self, task: bytes, batch: list[Any], timeout: float) -> "_Pending":
        if task not in self._tasks:
            # A task rather than scattered data, so that it outlives the worker that holds it.
            self._tasks[task] = self.client.submit(bytes, task, pure=False)
        future = self.client.submit(_run, self._tasks[task], _Sealed(batch), timeout, pure=False)
        return _Pending(self, future)


@dataclass(frozen=True)
class _Sealed:
    """Keeps Dask from searching a batch for keys and futures."""

    items: list[Any]


@dataclass(frozen=True)
class _Pending:
    cluster: Cluster
    future: Any

    def result(self) -> list[Any] | Lost:
        from concurrent.futures import CancelledError

        from distributed import KilledWorker

        while True:
            try:
                results: list[Any] | Lost = self.future.result(timeout=5)
                return results
            except TimeoutError:
                self.cluster.wait_for_a_worker(_WORKERLESS_SECONDS)
            except KilledWorker:
                return Lost("crashed")
            except (CancelledError, OSError) as error:
                raise InputError(
                    f"lost the Dask scheduler at {self.cluster.address}; run again to go on"
                ) from error

    def cancel(self) -> None:
        self.future.release()


def _first_absent(paths: list[str]) -> str | None:
    return next((path for path in paths if not os.access(path, os.R_OK)), None)


def _run(task: bytes, batch: _Sealed, timeout: float) -> list[Any] | Lost:
    return _processes().run(task, batch.items, timeout)


@cache
def _processes() -> Workers:
    """On a Dask worker too, decoding happens in processes that may crash or be killed."""
    return Workers(1)  # `run` starts one for each of the worker's threads that calls it
