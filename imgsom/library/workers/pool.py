"""Worker processes that can be killed, and running a function over many items on them."""

import os
import pickle
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

from imgsom.errors import LibraryError

Item = TypeVar("Item")
Result = TypeVar("Result")

TIMEOUT_SECONDS = 60.0
"""For one item. A batch gets a third of it, and is then tried again item by item."""

_BATCHES_AHEAD = 8
_ONE_THREAD = (
    "MKL_NUM_THREADS",
    "NUMBA_NUM_THREADS",
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "OPENCV_FOR_THREADS_NUM",
    "VECLIB_MAXIMUM_THREADS",
)
# Left to itself, glibc gives back the arrays of each picture and faults them in again for the next,
# which doubles the time of keypoints. These are the limits that it reaches after one large array.
_KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(64 << 20)}
# Not `multiprocessing`: it would import the user's script again in each worker.
_BOOT = (
    "import pickle, sys; sys.path[:] = pickle.load(sys.stdin.buffer);"
    " from imgsom.library.workers.process import serve; serve()"
)


@dataclass(frozen=True)
class Lost:
    """Stands for the result of work that crashed its process or ran out of time."""

    reason: str


class Pending(Protocol):
    def result(self) -> list[Any] | Lost: ...

    def cancel(self) -> object: ...


class Executor(Protocol):
    """Where batches run: on this machine's cores or on a cluster."""

    @property
    def size(self) -> int: ...

    @property
    def takes_models(self) -> bool:
        """Whether models should run here. Otherwise the caller runs one, on all its cores."""

    def submit(self, task: bytes, batch: list[Any], timeout: float) -> Pending:
        """Apply the pickled function `task` to each item."""

    def check_sees(self, paths: Sequence[str]) -> None:
        """Raise InputError if the workers cannot see these files."""


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_batches(
    executor: Executor,
    function: Callable[[Item], Result],
    batches: Iterable[list[Item]],
    *,
    at_once: int | None = None,
    timeout_factor: float = 1,
) -> Iterator[Result | Lost]:
    """`function` of every item, in order, with a bounded number of batches under way."""
    task = pickle.dumps(function)
    timeout = TIMEOUT_SECONDS * timeout_factor
    under_way: deque[tuple[list[Item], Pending]] = deque()

    def finish_oldest() -> list[Any]:
        batch, pending = under_way.popleft()
        results = pending.result()
        if not isinstance(results, Lost):
            return results
        # One by one, so that only the item to blame is lost, and only if it fails twice.
        retries = [executor.submit(task, [item], timeout) for item in batch]
        singles = [retry.result() for retry in retries]
        return [single if isinstance(single, Lost) else single[0] for single in singles]

    try:
        for batch in batches:
            under_way.append((batch, executor.submit(task, batch, timeout / 3)))
            if len(under_way) >= (at_once or _BATCHES_AHEAD * executor.size):
                yield from finish_oldest()
        while under_way:
            yield from finish_oldest()
    finally:
        for _, pending in under_way:
            pending.cancel()


class Workers:
    """Up to `size` processes, started when there is work for them."""

    def __init__(self, size: int, *, in_background: bool = False) -> None:
        """`in_background`, they run at low priority."""
        self.size = size
        self.takes_models = self._in_background = in_background
        self._threads = ThreadPoolExecutor(size, "imgsom-worker")
        self._idle: list[_Process] = []
        self._busy: set[_Process] = set()
        self._guard = threading.Lock()
        self._closed = False

    def submit(self, task: bytes, batch: list[Any], timeout: float) -> Pending:
        return self._threads.submit(self.run, task, batch, timeout)

    def check_sees(self, paths: Sequence[str]) -> None:
        """They see what this process sees."""

    def run(self, task: bytes, batch: list[Any], timeout: float) -> list[Any] | Lost:
        with self._guard:
            if self._closed:
                return Lost("was stopped")
            while self._idle and not self._idle[-1].is_alive():
                self._idle.pop().stop()
            process = self._idle.pop() if self._idle else _Process(self._in_background)
            self._busy.add(process)
        try:
            return process.run(task, batch, timeout)
        finally:
            with self._guard:
                self._busy.remove(process)
                self._idle.append(process)

    def rest(self, kept: int) -> None:
        """Give back the memory of idle processes, keeping a few for the next small job."""
        with self._guard:
            while len(self._idle) > kept:
                self._idle.pop().stop()

    def close(self) -> None:
        with self._guard:
            self._closed = True
            for process in self._busy:
                process.kill()
        self._threads.shutdown(cancel_futures=True)
        self.rest(kept=0)


class _Process:
    def __init__(self, is_low_priority: bool) -> None:
        self._child = subprocess.Popen(
            [sys.executable, "-P", "-c", _BOOT],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,  # decoders chatter about files that they read well
            env=_KEEP_MEMORY | os.environ | dict.fromkeys(_ONE_THREAD, "1"),
            pipesize=1 << 18,
        )
        if is_low_priority:
            import psutil

            with suppress(psutil.Error):
                psutil.Process(self._child.pid).nice(getattr(psutil, "IDLE_PRIORITY_CLASS", 19))
        assert self._child.stdin and self._child.stdout
        self._requests, self._replies = self._child.stdin, self._child.stdout
        self._task: bytes | None = None
        self._is_ready = False
        self._was_killed = False

    def run(self, task: bytes, batch: list[Any], timeout: float) -> list[Any] | Lost:
        timer = threading.Timer(timeout, self.kill)
        timer.daemon = True
        timer.start()
        try:
            self._is_ready = self._is_ready or self._exchange(sys.path)
            reply = self._exchange((None if task == self._task else task, batch))
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            self.stop()
            # Raise, so that a broken installation is not reported as corrupt photos.
            if not self._is_ready and not self._was_killed and self._child.returncode > 0:
                raise LibraryError(f"cannot start a worker with {sys.executable}") from error
            return Lost(f"took over {timeout:.0f} seconds" if self._was_killed else "crashed")
        finally:
            timer.cancel()
        if isinstance(reply, BaseException):
            self._task = None
            raise reply
        self._task = task
        return list(reply)

    def _exchange(self, request: object) -> Any:
        pickle.dump(request, self._requests, pickle.HIGHEST_PROTOCOL)
        self._requests.flush()
        return pickle.load(self._replies)

    def is_alive(self) -> bool:
        return self._child.poll() is None

    def kill(self) -> None:
        self._was_killed = True
        self._child.kill()

    def stop(self) -> None:
        self._child.kill()
        self._child.wait()
        with suppress(OSError):
            self._requests.close()
        self._replies.close()
