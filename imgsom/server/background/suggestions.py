"""The groups of duplicates, searched for once for each state of the library."""

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request

from imgsom.library import Library, Review
from imgsom.server.background.preparations import Preparations


class Suggestions:
    def __init__(self, library: Library, preparations: Preparations) -> None:
        self._library = library
        self._preparations = preparations
        self._revision: int | None = None
        self._groups: list[Review] = []

    async def latest(self, request: Request) -> list[Review]:
        """Without the user's decisions, which `Library.reviews` adds."""
        if self._revision != await run_in_threadpool(self._library.revision):
            doing = "Looking for duplicates"
            await self._preparations.need(request, "duplicates", doing, self._search)
        return self._groups

    def _search(self) -> None:
        revision = self._library.revision()
        self._groups, self._revision = self._library.suggested_reviews(), revision
