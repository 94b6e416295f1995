"""Threads for requests. Each kind of slow work has a few of its own, so it holds up no other."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from contextvars import ContextVar
from functools import partial, wraps
from typing import ParamSpec, TypeVar

from anyio import CapacityLimiter, to_thread
from anyio.lowlevel import RunVar
from starlette.requests import Request

from imgsom.server.http.waiting import check_connected

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

QUICK_THREADS = 8
"""For every route that is in no lane. Each thread at work has the library's files open."""
current_request: ContextVar[Request | None] = ContextVar("current_request", default=None)


class Lane:
    def __init__(self, name: str, threads: int) -> None:
        self._threads = threads
        self._limiter = RunVar[CapacityLimiter](name)

    async def run(
        self, work: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Result:
        """A GET whose client gave up before its turn is dropped, as when paging past photos."""
        return await self._in_turn(partial(work, *args, **kwargs), current_request.get())

    def __call__(
        self, route: Callable[Arguments, Result]
    ) -> Callable[Arguments, Awaitable[Result]]:
        """Decorates a route, which then runs in this lane."""

        @wraps(route)
        async def in_lane(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
            return await self.run(route, *args, **kwargs)

        return in_lane

    async def stream(self, pieces: Iterator[bytes]) -> AsyncIterator[bytes]:
        while (piece := await self._in_turn(lambda: next(pieces, None), None)) is not None:
            yield piece

    async def _in_turn(self, work: Callable[[], Result], request: Request | None) -> Result:
        if self._limiter.get(None) is None:
            self._limiter.set(CapacityLimiter(self._threads))
        had_to_wait = not self._limiter.get().available_tokens
        async with self._limiter.get():
            if had_to_wait and request is not None and request.method == "GET":
                await check_connected(request)
            return await to_thread.run_sync(work, limiter=CapacityLimiter(1))


STATUS = Lane("status", 2)
SEARCHES = Lane("searches", 4)
DISKS = Lane("disks", 4)
"""Whatever looks into the user's folders, where a drive may be slow or never answer."""
ORIGINALS = Lane("originals", 3)
"""Decoding a photo of the library."""
OUTSIDE = Lane("outside", 2)
"""Decoding a picture that was sent, which is in memory meanwhile."""
DRAWING = Lane("drawing", 4)
WRITING = Lane("writing", 3)
"""Short writes, which may have to wait for another's."""
