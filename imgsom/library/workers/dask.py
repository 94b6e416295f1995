"""The same batches, run by the workers of a Dask cluster."""

import os
import pickle
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, Self

from imgsom.errors import ExtractorError, InputError, LibraryError
from imgsom.library.workers.pool import Lost, Workers
from imgsom.library.workers.versions import for_the_same_versions

_CONNECT_SECONDS = 10
_WORKERLESS_SECONDS = 60


class Cluster:
    """An `Executor`. The caller stays the only process that writes to the library."""

    takes_models = True

    def __init__(self, address: str) -> None:
        try:
            from distributed import Client
        except ImportError as error:
            raise InputError(
                "a scheduler needs the cluster extra: install imgsom[cluster]"
                " (uv sync --extra cluster)"
            ) from error
        self.address = address
        try:
            self.client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"cannot reach a Dask scheduler at {address}: {error}") from error
        self._tasks: dict[bytes, tuple[bytes, Any]] = {}
        try:
            self.wait_for_a_worker(_CONNECT_SECONDS)
            self.check_sees([])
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
        """Refuse a cluster in which some worker has another imgsom, or lacks one of our files."""
        paths = [path for path in paths if os.access(path, os.R_OK)]
        question = for_the_same_versions(pickle.dumps(partial(_first_absent, paths)))
        answers = self.client.run(lambda: pickle.loads(question)(), on_error="return")
        for worker, answer in answers.items():
            if isinstance(answer, Exception):
                raise _blamed(worker, answer)
            if answer is not None:
                raise InputError(
                    f"the Dask worker {worker} cannot see {answer};"
                    " every worker needs the photos at the same paths as here"
                )

    def submit(self, task: bytes, batch: list[Any], timeout: float) -> "_Pending":
        # Versions are compared with each batch, since a worker may join at any time. So are those
        # of its decoding processes, which start later and may find another imgsom on the disk.
        if task not in self._tasks:
            # A task rather than scattered data, so that it outlives the worker that holds it.
            held = self.client.submit(bytes, for_the_same_versions(task), pure=False)
            self._tasks[task] = for_the_same_versions(pickle.dumps(_run)), held
        # Pickled, the batch is not searched by Dask for keys and futures.
        arguments = *self._tasks[task], pickle.dumps(batch), timeout
        return _Pending(self, self.client.submit(_entry_point(), *arguments, pure=False))


@dataclass(frozen=True)
class _Pending:
    cluster: Cluster
    future: Any

    def result(self) -> list[Any] | Lost:
        from concurrent.futures import CancelledError

        from distributed import KilledWorker

        while True:
            try:
                worker, reply = self.future.result(timeout=5)
                break
            except TimeoutError:
                self.cluster.wait_for_a_worker(_WORKERLESS_SECONDS)
            except KilledWorker:
                return Lost("crashed")
            except (CancelledError, OSError) as error:
                raise InputError(
                    f"lost the Dask scheduler at {self.cluster.address}; run again to go on"
                ) from error
        if isinstance(reply, Exception):
            raise _blamed(worker, reply)
        return reply if isinstance(reply, Lost) else list(reply)

    def cancel(self) -> None:
        self.future.release()


def _blamed(worker: str, error: Exception) -> Exception:
    """`error`, naming the worker that raised it."""
    if isinstance(error, ImportError):
        return InputError(f"the Dask worker {worker} cannot run this imgsom: {error}")
    kind = type(error) if isinstance(error, InputError | ExtractorError) else LibraryError
    return kind(f"the Dask worker {worker}: {error}")


def _entry_point() -> Callable[..., tuple[str, Any]]:
    """A local function is sent as code, so a worker with no imgsom can still say who it is."""

    def run_batch(run: bytes, task: bytes, batch: bytes, timeout: float) -> tuple[str, Any]:
        from distributed import get_worker

        try:
            return get_worker().address, pickle.loads(run)(task, pickle.loads(batch), timeout)
        except Exception as error:
            return get_worker().address, error

    return run_batch


def _first_absent(paths: list[str]) -> str | None:
    return next((path for path in paths if not os.access(path, os.R_OK)), None)


def _run(task: bytes, batch: list[Any], timeout: float) -> list[Any] | Lost:
    return _processes().run(task, batch, timeout)


@cache
def _processes() -> Workers:
    """On a Dask worker too, decoding happens in processes that may crash or be killed."""
    return Workers(1)  # `run` starts one for each of the worker's threads that calls it
