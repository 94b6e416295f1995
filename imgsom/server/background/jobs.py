"""Work that changes the library, done in turn, and keeping the map in step with a long index."""

import logging
import threading
import time
from collections import deque
from collections.abc import Callable, Hashable, Iterator
from concurrent.futures import Future, InvalidStateError
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partial
from itertools import count

from imgsom.errors import ImgsomError, LibraryError
from imgsom.library import IndexReport, Library

_log = logging.getLogger("imgsom")
_WATCH_SECONDS = 0.2
_TURN_SECONDS = 0.1
_QUIET_SECONDS = 5.0
_REFRESH_SECONDS = 2.0
_WORTH_A_LOOK = 100  # photos, which get a first map without that wait
# A refresh is followed by a pause this many times as long, which bounds what it costs an index.
_PAUSE_FACTOR = 12
_REMEMBERED = 1000
_STOPPING = "the server is stopping"
_watched: ContextVar[object] = ContextVar("watched", default=None)


class _Overtaken(Exception):
    """Spare-time work gives way to a job or a request."""


@dataclass(frozen=True)
class Stage:
    name: str
    done: int
    total: int | None


@dataclass
class Job:
    id: int
    indexes: bool
    outcome: Future[Exception | None] = field(default_factory=Future)
    """Its failure, or None. Cancelling it withdraws a job that has not begun."""
    error: str | None = None


def explained(error: BaseException) -> str:
    """What to tell the user about a failure in the background. The terminal gets the rest."""
    if isinstance(error, ImgsomError | OSError):
        if str(error) != _STOPPING:
            _log.warning("imgsom: %s", "".join(filter(str.isprintable, str(error))))
        return str(error)
    if isinstance(error, MemoryError):
        return "not enough memory"
    _log.error("imgsom: work in the background failed", exc_info=error)
    return "something went wrong; the server's terminal has the details"


class Jobs:
    """Runs jobs in turn on one thread. Give `progress` to the library, then `start`."""

    def __init__(self) -> None:
        self.error: str | None = None
        """Why the last index failed."""
        self.arriving = 0
        """Uploads being received, each of which will bring a job."""
        self.used_at = 0.0
        """When somebody last asked for more than the status, by `time.monotonic`."""
        self._waiting: dict[Hashable, tuple[Job, Callable[[], IndexReport]]] = {}
        self._recent: deque[Job] = deque(maxlen=_REMEMBERED)
        self._ids = count(time.time_ns() // 10**6)  # none that an earlier start gave out
        self._is_running = False
        self._has_promised_more = False
        self._changed = threading.Condition()
        self._stopping = threading.Event()
        self._stages: dict[object, Stage] = {}
        self._worker = threading.Thread(target=self._work, name="imgsom-jobs", daemon=True)
        self._watcher = threading.Thread(target=self._watch, name="imgsom-watch", daemon=True)

    def start(self, library: Library) -> None:
        self._library = library
        self._worker.start()
        self._watcher.start()

    def stop(self) -> None:
        """Make all long work end at its next step. Safe in a signal handler."""
        self._stopping.set()

    def join(self, seconds: float) -> None:
        with self._changed:
            self._changed.notify()
        deadline = time.monotonic() + seconds
        for thread in (self._worker, self._watcher):
            thread.join(max(0.0, deadline - time.monotonic()))

    def submit(self, name: Hashable, index: Callable[[], IndexReport]) -> Job:
        """`busy` holds from now until it has run. Jobs of one name that are waiting run once."""
        return self._queue(name, Job(next(self._ids), indexes=True), partial(self._index, index))

    def submit_uploads(self) -> Job:
        def index() -> IndexReport:
            self._has_promised_more = self.arriving > 0
            return self._library.index_uploads(more=self._has_promised_more)

        return self.submit("uploads", index)

    def submit_removal(self, remove: Callable[[], object]) -> Job:
        """A job that can be withdrawn for as long as other work holds it up."""
        job = Job(next(self._ids), indexes=False)
        return self._queue(job.id, job, partial(self._remove, job, remove))

    def find(self, id: int) -> Job | None:
        with self._changed:
            jobs = [*(job for job, _ in self._waiting.values()), *self._recent]
        return next((job for job in jobs if job.id == id), None)

    def _queue(self, name: Hashable, job: Job, work: Callable[[], IndexReport]) -> Job:
        with self._changed:
            # To the end, so that of adding, removing and adding again the last has its way.
            job, _ = self._waiting[name] = self._waiting.pop(name, (job, work))
            self._changed.notify()
        return job

    @property
    def busy(self) -> bool:
        """Whether photos are being indexed, here or by another process."""
        with self._changed:
            if self._waiting or self._is_running:
                return True
        return self._library.is_indexing()

    @property
    def stage(self) -> Stage | None:
        """Of the oldest watched work that counts its steps, as the rest may be waiting for it."""
        return max(self._stages.copy().values(), key=lambda one: bool(one.total), default=None)

    @contextmanager
    def watched(self) -> Iterator[None]:
        """Show the progress of what is done inside, until it ends."""
        work = object()
        before = _watched.set(work)
        try:
            yield
        finally:
            _watched.reset(before)
            self._stages.pop(work, None)

    def progress(self, stage: str, done: int, total: int | None) -> None:
        self._check_stop()
        if (work := _watched.get()) is not None:
            self._stages[work] = Stage(stage, done, total)
        elif threading.current_thread() is self._worker and not self._is_spare_time():
            raise _Overtaken

    def _is_called(self) -> bool:
        return bool(self._waiting) or self._stopping.is_set()

    def _work(self) -> None:
        has_news = False
        while True:
            with self._changed:
                self._changed.wait_for(self._is_called)
                if not self._waiting:
                    return
                self._is_running = True
                job, work = self._waiting.pop(next(iter(self._waiting)))
                self._recent.append(job)
            failure = None
            try:
                with self.watched():
                    report = work()
                has_news = has_news or bool(report.added or report.updated)
            except Exception as error:
                failure = error
                job.error = _STOPPING if self._stopping.is_set() else explained(error)
            if job.indexes and not self._stopping.is_set():
                self.error = job.error
            self._is_running = False
            with suppress(InvalidStateError):  # it was withdrawn
                job.outcome.set_result(failure)
            if has_news and not self._waiting:
                has_news = not self._prepare()

    def _index(self, index: Callable[[], IndexReport]) -> IndexReport:
        self._check_stop()
        return index()

    def _remove(self, job: Job, remove: Callable[[], object]) -> IndexReport:
        # Wait here, not inside the library, where the job could no longer be withdrawn.
        while not job.outcome.cancelled() and self._library.is_indexing():
            self.progress("Waiting for other work on this library", 0, None)
            self._stopping.wait(_TURN_SECONDS)
        self._check_stop()
        if job.outcome.set_running_or_notify_cancel():
            remove()
        return IndexReport()

    def _check_stop(self) -> None:
        if self._stopping.is_set():
            raise LibraryError(_STOPPING)

    def _prepare(self) -> bool:
        """In spare time, do what the first colour or sketch query would have to wait for.

        False if a job came first.
        """
        while True:
            with self._changed:
                if self._changed.wait_for(self._is_called, _QUIET_SECONDS):
                    return False
            try:
                if self._is_spare_time():
                    self._library.prepare_asking()
                    return True
            except _Overtaken:
                continue
            except Exception:  # the query that needs it tries again, and reports the cause
                return True

    def _is_spare_time(self) -> bool:
        return not self._waiting and time.monotonic() - self.used_at > _QUIET_SECONDS

    def _watch(self) -> None:
        due, has_refreshed = time.monotonic() + _REFRESH_SECONDS, False
        while not self._stopping.wait(_WATCH_SECONDS):
            started = time.monotonic()
            with suppress(Exception):  # the index itself reports what is wrong
                if not self.busy:
                    due, has_refreshed = started + _REFRESH_SECONDS, False
                    if self._has_promised_more and not self.arriving:  # and none came
                        self.submit_uploads()
                elif started >= due or (not has_refreshed and self._has_a_first_look()):
                    due, has_refreshed = started + _REFRESH_SECONDS, True
                    self._library.refresh()
                    due += (time.monotonic() - started) * _PAUSE_FACTOR

    def _has_a_first_look(self) -> bool:
        return not self._library.mapped() and len(self._library) >= _WORTH_A_LOOK
