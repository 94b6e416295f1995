"""An open library with the jobs and caches that serve it."""

import os
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Self

import anyio
from fastapi import Depends, Request

from imgsom.library import Library, Photo
from imgsom.server.background.jobs import Jobs
from imgsom.server.background.mosaics import Mosaics
from imgsom.server.cache import Cache
from imgsom.server.http.limits import MEBIBYTE
from imgsom.server.tiles import Tiles

_STOP_SECONDS = 3.0


class Service:
    def __init__(
        self,
        folder: str | os.PathLike[str],
        roots: Sequence[Path] = (),
        *,
        workers: int | None = None,
    ) -> None:
        """Raises InputError for a root that cannot be indexed. Entering starts the indexing."""
        self.jobs = Jobs()
        self.library = Library(folder, workers=workers, progress=self.jobs.progress, isolated=True)
        try:
            self.library.check_folders(roots)
        except BaseException:
            self.library.close()
            raise
        self.mosaics = Mosaics(self.library, self.jobs)
        self.tiles = Tiles(self.library)
        self.scratch = self.library.incoming
        self.decoding = anyio.CapacityLimiter(2)
        """Outside pictures that are in memory at once."""
        self._roots = roots
        self._views = Cache[bytes | None](48 * MEBIBYTE, lambda view: len(view) if view else None)

    def __enter__(self) -> Self:
        # Uploads too: a killed server may have acknowledged some that it never indexed.
        uploads = self.library.uploads
        roots = [*self._roots, uploads] if self._roots else []
        self.jobs.submit("start", partial(self.library.index, roots))
        self.jobs.start(self.library)
        return self

    def __exit__(self, *_: object) -> None:
        self.jobs.stop()
        self.jobs.join(_STOP_SECONDS)
        self.library.close()

    def view(self, photo: Photo, longest: int) -> bytes | None:
        return self._views.get((photo.content, longest), lambda: self.library.view(photo, longest))


async def _service(request: Request) -> Service:
    service: Service = request.app.state.service
    return service


Served = Annotated[Service, Depends(_service)]
"""A route's parameter of this type gets the service."""
