"""What the parts of an open library share."""

import os
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress

from imgsom.library.results import Progress
from imgsom.library.storage.catalogue import Catalogue
from imgsom.library.storage.database import UnwritableError
from imgsom.library.storage.derived import Derived
from imgsom.library.storage.extractors import Extractors
from imgsom.library.storage.layout import INDEX_LOCK, BusyError, Storage
from imgsom.library.storage.migration import bring_up_to_date
from imgsom.library.storage.photo_query import PhotoQuery
from imgsom.library.workers.pools import Pools


class Context:
    def __init__(
        self, folder: str | os.PathLike[str], pools: Pools, progress: Progress, *, create: bool
    ) -> None:
        self.storage = Storage(folder, create=create)
        self.pools = pools
        self.progress = progress
        self.catalogue = Catalogue(self.storage)
        self.extractors = Extractors(self.storage)
        self.query = PhotoQuery(self.catalogue)
        self.derived = Derived(self.storage, self.catalogue, pools, progress)
        try:
            bring_up_to_date(self.storage)
            # A writer at work has reconciled already, and a read-only library cannot change.
            with suppress(BusyError, UnwritableError):
                if not self.derived.is_reconciled():
                    with self.storage.lock(INDEX_LOCK, wait=False):
                        self.derived.reconcile()
        except BaseException:
            self.close()
            raise

    def lock(self, name: str, *, wait: bool = True) -> AbstractContextManager[None]:
        return self.storage.lock(name, wait=wait, waiting=self._waiting)

    def turn(self, name: str) -> AbstractContextManager[None]:
        return self.storage.turn(name, self._waiting)

    @contextmanager
    def changing_photos(self) -> Iterator[None]:
        """One writer at a time, who starts from derived data that matches the catalogue."""
        with self.lock(INDEX_LOCK):
            self.storage.make_subfolders()
            self.derived.reconcile()
            yield

    def close(self) -> None:
        self.pools.close()
        self.derived.close()
        self.storage.database.close()

    def _waiting(self) -> None:
        self.progress("Waiting for other work on this library", 0, None)
