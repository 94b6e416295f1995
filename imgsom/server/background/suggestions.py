"""The groups of duplicates and the series, searched for once for each state of the library."""

from collections.abc import Callable
from functools import partial

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request

from imgsom.library import Library, Review
from imgsom.server.background.preparations import Preparations

_MOST_LISTS = 4


class Suggestions:
    """All without the user's decisions, which `Library.reviews` adds."""

    def __init__(self, library: Library, preparations: Preparations) -> None:
        self._library = library
        self._preparations = preparations
        self._lists: dict[float | None, tuple[int, list[Review]]] = {}
        """By the looseness of series, or None for duplicates: a revision and its groups."""

    async def duplicates(self, request: Request) -> list[Review]:
        return await self._latest(request, None, "duplicates", self._library.suggested_reviews)

    async def series(self, request: Request, looseness: float) -> list[Review]:
        search = partial(self._library.suggested_series, looseness=looseness, ranked=False)
        return await self._latest(request, looseness, "series", search)

    async def _latest(
        self, request: Request, key: float | None, name: str, search: Callable[[], list[Review]]
    ) -> list[Review]:
        def work() -> None:
            self._lists[key] = self._library.revision(), search()

        revision = await run_in_threadpool(self._library.revision)
        is_stale = key in self._lists and self._lists[key][0] != revision
        # Again, if it was dropped for other lists before this request came back for it.
        while is_stale or key not in self._lists:
            await self._preparations.need(request, (name, key), f"Looking for {name}", work)
            # The search may have been for a request that gave up before the photos changed. While
            # they keep changing, though, none would ever be recent enough.
            is_stale = key in self._lists and self._lists[key][0] < revision
            is_stale = is_stale and not await run_in_threadpool(self._library.is_indexing)
        found = self._lists[key] = self._lists.pop(key)
        for old in [one for one in list(self._lists) if one is not None][:-_MOST_LISTS]:
            del self._lists[old]
        return found[1]
