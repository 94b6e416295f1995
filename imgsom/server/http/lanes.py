"""Threads for requests. Each kind of slow work has a few of its own, so it holds up no other."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterator
from functools import partial, wraps
from typing import ParamSpec, TypeVar

from anyio import CapacityLimiter, to_thread
from anyio.lowlevel import RunVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

QUICK_THREADS = 8
"""For every route that is in no lane. Each thread at work has the library's files open."""


class Lane:
    def __init__(self, name: str, threads: int) -> None:
        self._threads = threads
        self._limiter = RunVar[CapacityLimiter](name)

    async def run(
        self, work: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Result:
        if self._limiter.get(None) is None:
            self._limiter.set(CapacityLimiter(self._threads))
        return await to_thread.run_sync(partial(work, *args, **kwargs), limiter=self._limiter.get())

    def __call__(
        self, route: Callable[Arguments, Result]
    ) -> Callable[Arguments, Awaitable[Result]]:
        """Decorates a route, which then runs in this lane."""

        @wraps(route)
        async def in_lane(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
            return await self.run(route, *args, **kwargs)

        return in_lane

    async def stream(self, pieces: Iterator[bytes]) -> AsyncIterator[bytes]:
        while (piece := await self.run(lambda: next(pieces, None))) is not None:
            yield piece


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
