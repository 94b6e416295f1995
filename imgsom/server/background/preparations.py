"""Long work that a request needs first, such as a map. It is done once, however many ask."""

import threading
import time
from collections.abc import Callable, Hashable
from concurrent.futures import Future
from dataclasses import dataclass, field

from starlette.exceptions import HTTPException
from starlette.requests import Request

from imgsom.server.background.jobs import Jobs
from imgsom.server.http.waiting import ends, prefers_async

_PATIENCE_SECONDS = 1.0
_FRESH_SECONDS = 5.0


@dataclass
class _Preparation:
    outcome: Future[Exception | None] = field(default_factory=Future)
    ended_at: float = float("inf")


class Preparations:
    """Each runs in a thread of its own, beside the jobs. Use from the event loop only."""

    def __init__(self, jobs: Jobs) -> None:
        self._jobs = jobs
        self._unclaimed: dict[Hashable, _Preparation] = {}

    async def need(
        self, request: Request, name: Hashable, doing: str, work: Callable[[], object]
    ) -> None:
        """Start or join the work of this name, and return when it is done, or raise its failure.

        A client that prefers it gets a 202 meanwhile. Its repeat takes the outcome that came in
        between: during an index, work that was begun afresh for each repeat might never be in time.
        """
        one = self._unclaimed.get(name)
        if one is None or time.monotonic() - one.ended_at > _FRESH_SECONDS:
            one = self._unclaimed[name] = _Preparation()
            threading.Thread(target=self._run, args=(one, doing, work), daemon=True).start()
        if not await ends(one.outcome, _PATIENCE_SECONDS if prefers_async(request) else None):
            raise HTTPException(202, doing, {"Retry-After": "1"})
        if self._unclaimed.get(name) is one:
            del self._unclaimed[name]
        if failure := one.outcome.result():
            raise failure

    def _run(self, one: _Preparation, doing: str, work: Callable[[], object]) -> None:
        failure = None
        try:
            with self._jobs.watched():
                self._jobs.progress(doing, 0, None)
                work()
        except Exception as error:
            failure = error
        one.ended_at = time.monotonic()
        one.outcome.set_result(failure)
