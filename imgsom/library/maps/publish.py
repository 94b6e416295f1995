"""The maps of a library: opening the published one, and keeping it in step with the catalogue."""

import shutil
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, NamedTuple

from imgsom.errors import ExtractorError, InputError, LibraryError
from imgsom.features import Extractor, Floats, get_extractor
from imgsom.library.maps.build import Folders, MapMaker
from imgsom.library.maps.photo_map import PhotoMap
from imgsom.library.storage.context import Context
from imgsom.library.storage.derived import store_name
from imgsom.library.storage.layout import BusyError, file_name
from imgsom.library.workers.pool import Executor, Lost, run_batches
from imgsom.som import MapBlocks, map_in_threads

INDEX_LOCK = "index"
_PATIENCE_WITH_BLOCKS = 30


class _Published(NamedTuple):
    map: PhotoMap | None
    """None if there is none, or none that can be opened."""
    version: int | None
    """Of the extractor that it was made with."""
    is_current: bool


class Atlas:
    def __init__(self, context: Context) -> None:
        self.context = context
        self._open: dict[str, tuple[tuple[str, str | None], PhotoMap]] = {}

    def names(self) -> list[str]:
        """The extractors that have a map."""
        rows = self.context.catalogue.database.rows("SELECT extractor FROM maps ORDER BY 1")
        return [name for (name,) in rows]

    def published(self, name: str) -> PhotoMap | None:
        """The map as it stands, building nothing."""
        return self._look_up(name).map

    def get(self, extractor: Extractor) -> PhotoMap | None:
        """The map to search, built on first use. None while the library has no photos."""
        found = self._look_up(extractor.name)
        if found.map is None or found.version != extractor.version:
            return self.update(extractor)
        if not found.is_current:
            # A run that is under way will publish; one that was killed left the job to us.
            with suppress(BusyError, LibraryError), self.context.lock(INDEX_LOCK, wait=False):
                return self.update(extractor, wait=False)
        return found.map

    def update(
        self, extractor: Extractor, executor: Executor | None = None, *, wait: bool = True
    ) -> PhotoMap | None:
        """Put every searchable picture on the map, and nothing else."""
        with self.context.lock(f"map-{extractor.name}", wait=wait):
            old, version, is_current = self._look_up(extractor.name)
            is_usable = old is not None and version == extractor.version
            if is_usable and is_current:
                return old
            revision = self.context.catalogue.revision()
            live = self.context.catalogue.live_contents()
            maker = MapMaker(self.context, extractor, executor)
            if not len(live):
                self._withdraw(extractor.name)
            elif old is not None and is_usable:
                self._publish(extractor, revision, maker.follow(old, live))
            else:
                chosen = old.training.chosen if old is not None else {}
                self._publish(extractor, revision, maker.train(live, chosen, old))
            if version not in (None, extractor.version):
                self.context.storage.store(store_name(extractor, version)).keep_only(live[:0])
            return self.published(extractor.name)

    def update_all(self, first: Extractor | None, executor: Executor | None = None) -> None:
        if first is not None:
            self.update(first, executor)
        for name in self.names():
            # A map whose plug-in or model is absent here waits; using it gives the error.
            with suppress(ExtractorError):
                self.update(get_extractor(name), executor)

    def train(
        self, extractor: Extractor, chosen: dict[str, Any], cluster: Executor | None
    ) -> PhotoMap:
        """Train from a fresh start with these SOM options, which later retraining keeps."""
        with self.context.lock(f"map-{extractor.name}"):
            revision = self.context.catalogue.revision()
            live = self.context.catalogue.live_contents()
            if not len(live):
                raise no_photos()
            map_blocks: MapBlocks = _blocks_on(cluster) if cluster else map_in_threads
            maker = MapMaker(self.context, extractor, cluster)
            self._publish(extractor, revision, maker.train(live, chosen, map_blocks=map_blocks))
            trained = self.published(extractor.name)
        assert trained is not None
        return trained

    def _look_up(self, name: str) -> _Published:
        failed = None
        while True:
            rows = self.context.catalogue.database.rows(
                "SELECT base, tail, version, revision = number FROM maps, revision"
                " WHERE extractor = ?",
                [name],
            )
            if not rows or rows[0][:2] == failed:
                return _Published(None, None, False)
            base, tail, version, is_current = rows[0]
            opened = self._open.get(name)
            if opened is None or opened[0] != (base, tail):
                home = self.context.storage.maps / file_name(name)
                try:
                    opened = (base, tail), PhotoMap(name, home / base, tail and home / tail)
                except (FileNotFoundError, ValueError, KeyError, EOFError):
                    # Replaced since the query, or damaged: a second look tells which.
                    failed = base, tail
                    continue
                self._open[name] = opened
            return _Published(opened[1], version, bool(is_current))

    def _publish(self, extractor: Extractor, revision: int, folders: Folders | None) -> None:
        with self.context.catalogue.database.transaction() as connection:
            if folders is None:
                sql = "UPDATE maps SET revision = ? WHERE extractor = ?"
                connection.execute(sql, [revision, extractor.name])
                return
            base, tail = folders
            connection.execute(
                "INSERT OR REPLACE INTO maps VALUES (?, ?, ?, ?, ?)",
                [extractor.name, extractor.version, base.name, tail and tail.name, revision],
            )
        # Readers keep what they have mapped into memory, so the old files can go at once.
        for folder in base.parent.iterdir():
            if folder not in folders:
                shutil.rmtree(folder, ignore_errors=True)

    def _withdraw(self, name: str) -> None:
        if name in self.names():
            with self.context.catalogue.database.transaction() as connection:
                connection.execute("DELETE FROM maps WHERE extractor = ?", [name])
            shutil.rmtree(self.context.storage.maps / file_name(name), ignore_errors=True)


def no_photos() -> InputError:
    return InputError("the library has no photos yet; add some with: imgsom index FOLDER")


def _blocks_on(executor: Executor) -> MapBlocks:
    def map_blocks(function: Callable[[Any], Floats], blocks: Iterable[Any]) -> Iterable[Floats]:
        batches = ([block] for block in blocks)
        for sums in run_batches(
            executor, function, batches, at_once=2 * executor.size, patience=_PATIENCE_WITH_BLOCKS
        ):
            if isinstance(sums, Lost):
                raise LibraryError(f"training stopped: a worker {sums.reason}")
            yield sums

    return map_blocks
