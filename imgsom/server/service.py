"""An open library with the jobs and caches that serve it."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Self

from fastapi import Depends, Request
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException

from imgsom.library import Asking, Ids, Library, Photo
from imgsom.server.background.cleaning import Cleaning
from imgsom.server.background.describing import Describing
from imgsom.server.background.jobs import Jobs
from imgsom.server.background.memory import MemoryLimit
from imgsom.server.background.mosaics import Mosaics
from imgsom.server.background.preparations import Preparations
from imgsom.server.background.suggestions import Suggestions
from imgsom.server.background.watching import Watching
from imgsom.server.cache import Cache, Recent
from imgsom.server.http.limits import MEBIBYTE
from imgsom.server.picker import Picker
from imgsom.server.receipts import Upload
from imgsom.server.tiles import Tiles

_STOP_SECONDS = 3.0


class Service:
    def __init__(
        self,
        folder: str | os.PathLike[str],
        roots: Sequence[Path] = (),
        *,
        workers: int | None = None,
        is_local: bool = True,
        watch: bool = True,
        scheduler: str | None = None,
    ) -> None:
        """Raises InputError for a root that cannot be indexed. Entering starts the indexing.

        `is_local`: only this machine can reach the server, so the app may browse its folders.
        `scheduler`: of the Dask cluster that describes photos for search by words.
        """
        self.jobs = Jobs()
        self.library = Library(
            folder, workers=workers, progress=self.jobs.progress, isolated=True, describes=False
        )
        try:
            self.library.check_folders(roots)
        except BaseException:
            self.library.close()
            raise
        self.mosaics = Mosaics(self.library, self.jobs)
        self.tiles = Tiles(self.library)
        self.picker = Picker(roots, is_local=is_local)
        self.uploads = Recent[Upload](50)
        """By the ids that their senders gave them."""
        self.downloads = Recent[Ids](16)
        """The photos of each ZIP that was announced, by its key."""
        self._preparations = Preparations(self.jobs)
        self.suggestions = Suggestions(self.library, self._preparations)
        self.describing = Describing(self.library, scheduler)
        self.cleaning = Cleaning(self.library)
        self._watching = Watching(self.library, self.jobs) if watch else None
        self._memory = MemoryLimit()
        self._roots = roots
        self._views = Cache[bytes | None](48 * MEBIBYTE, lambda view: len(view) if view else None)

    def __enter__(self) -> Self:
        # Uploads too: a killed server may have acknowledged some that it never indexed.
        roots = [*self._roots, self.library.uploads] if self._roots else []
        self.jobs.submit("start", partial(self.library.index, roots))
        self.jobs.start(self.library)
        self.describing.start()
        self._memory.start()
        if self._watching:
            self._watching.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.jobs.stop()
        self.describing.stop()
        self._memory.stop()
        if self._watching:
            self._watching.stop()
        self.jobs.join(_STOP_SECONDS)
        self.library.close()
        self.describing.join(_STOP_SECONDS)  # closing has ended its workers

    def view(self, photo: Photo, longest: int) -> bytes | None:
        return self._views.get((photo.content, longest), lambda: self.library.view(photo, longest))

    async def need_map(
        self, request: Request, extractor: str | None, *, asking: Asking = False
    ) -> None:
        """Return once the map is built, and the tables that `asking` names."""
        library = self.library

        def unprepared() -> str | None:
            chosen = library.extractor(extractor)
            # A mere link must not start a download.
            if chosen.model and chosen.model.download_size:
                hint = f"agree to its download with POST /api/models/{chosen.name}"
                raise HTTPException(409, f"{chosen.name} needs a model; {hint}")
            return None if library.is_prepared(chosen.name, asking=asking) else chosen.name

        if (name := await run_in_threadpool(unprepared)) is None:
            return
        if asking:
            doing = f"Preparing to search by {asking}"
            work: Callable[[], object] = partial(library.prepare_asking, name, asking)
        else:
            doing, work = f"Building the {name} map", partial(library.map, name)
        await self._preparations.need(request, (name, asking), doing, work)


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


Served = Annotated[Service, Depends(_service)]
"""A route's parameter of this type gets the service."""
