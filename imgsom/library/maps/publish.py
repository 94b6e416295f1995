"""The maps of a library: opening the published one, and keeping it in step with the catalogue."""

import json
import os
import shutil
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from inspect import signature
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote
from weakref import WeakSet

import numpy as np

from imgsom.errors import ExtractorError, InputError, LibraryError
from imgsom.features import Extractor, Floats
from imgsom.library.maps.build import MapMaker
from imgsom.library.maps.photo_map import PhotoMap
from imgsom.library.maps.retraining import Occasion
from imgsom.library.results import Damage
from imgsom.library.storage.arrays import Arrays, load_array
from imgsom.library.storage.context import Context
from imgsom.library.storage.database import DamagedError, UnwritableError
from imgsom.library.storage.kinds import vectors_of
from imgsom.library.storage.layout import BusyError, file_name
from imgsom.library.workers.pool import Executor, Lost, run_batches
from imgsom.som import SOM, MapBlocks, map_in_threads

_TIMEOUT_FACTOR_FOR_BLOCKS = 30
_TILES = "tiles"


class _Row(NamedTuple):
    """The catalogue's entry for a map."""

    base: str
    tail: str | None
    version: int
    """Of the extractor that it was made with."""
    shown: int
    """The revision of the photos that it shows; `revision` is today's."""
    revision: int
    options: str | None


class _Published(NamedTuple):
    row: _Row | None
    map: PhotoMap | None
    """None if there is none, or its base is damaged. A damaged tail is left off."""

    def usable(self, extractor: Extractor) -> PhotoMap | None:
        return self.map if self.row and self.row.version == extractor.version else None

    @property
    def is_current(self) -> bool:
        if self.row is None or self.map is None:
            return False
        return self.row.shown == self.row.revision and _folders(self.map) == self.row[:2]

    @property
    def options(self) -> dict[str, Any]:
        """What the user chose for training, which outlasts the map's own files."""
        if self.map is not None:
            return self.map.training.chosen
        return dict(json.loads(self.row.options or "{}")) if self.row else {}


class Maps:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._database = context.catalogue.database
        self._open: dict[str, PhotoMap] = {}
        self._unsaved: dict[str, tuple[object, PhotoMap]] = {}
        self._unsaved_guards: dict[str, threading.Lock] = {}
        self._lent: WeakSet[Arrays] = WeakSet()

    def names(self) -> list[str]:
        """The extractors that have a map."""
        return [name for (name,) in self._database.rows("SELECT extractor FROM maps ORDER BY 1")]

    def published(self, name: str) -> PhotoMap | None:
        """The map as it stands, building nothing."""
        return self._look_up(name).map

    def revision(self) -> str:
        rows = self._database.rows("SELECT base, tail FROM maps ORDER BY extractor")
        return " ".join("-".join(filter(None, row)) for row in rows)

    def is_of_version(self, extractor: Extractor) -> bool:
        """Whether its map, damaged or not, was made with today's version of it."""
        row = self._row(extractor.name)
        return row is not None and row.version == extractor.version

    def close(self) -> None:
        for arrays in list(self._lent):
            arrays.unmap()

    # For searches

    def ready(self, extractor: Extractor) -> PhotoMap | None:
        """The map to search, if that takes no work."""
        found = self._look_up(extractor.name)
        usable = found.usable(extractor)
        if usable is not None and found.is_current:
            return usable
        state, unsaved = self._unsaved.get(extractor.name, (None, None))
        if state == self._state(extractor, found):
            return unsaved
        # A run that is under way will publish.
        return usable if usable is not None and self._context.storage.is_indexing() else None

    def get(self, extractor: Extractor) -> PhotoMap | None:
        """The map to search; None without photos. It trains or waits only if none is usable."""
        if (ready := self.ready(extractor)) is not None:
            return ready
        if self._look_up(extractor.name).usable(extractor) is None:
            with suppress(UnwritableError):
                return self.update(extractor, occasion=self._occasion())
        # A run was stopped before it published, or the disk takes no map: make do in memory.
        with self._unsaved_guards.setdefault(extractor.name, threading.Lock()):
            if (ready := self.ready(extractor)) is not None:
                return ready
            found = self._look_up(extractor.name)
            state, usable = self._state(extractor, found), found.usable(extractor)
            if not len(live := self._context.catalogue.live_contents()):
                return None
            maker = MapMaker(self._context, extractor, in_memory=True)
            made = (
                maker.train(live, found.options) if usable is None else maker.extend(usable, live)
            )
            self._unsaved[extractor.name] = state, made
            return made

    def _state(self, extractor: Extractor, found: _Published) -> object:
        """What a map in memory was made from."""
        return found.row or self._context.catalogue.revision(), extractor.version

    def kept_tile(
        self, extractor: str, version: str, name: str, draw: Callable[[], bytes]
    ) -> bytes:
        """What `draw` gives for that version of a map, kept beside it until the next."""
        photo_map = self.published(extractor)
        if photo_map is None or photo_map.version != version or not photo_map.arrays.folder:
            return draw()
        tiles = Arrays(self._context.storage, photo_map.arrays.folder / _TILES)
        if (kept := tiles.get(f"{version}_{name}")) is not None:
            return kept.tobytes()
        drawn = draw()
        if self.published(extractor) is photo_map:  # or it may show a photo that was just forgotten
            with suppress(OSError, UnwritableError):
                (photo_map.arrays.folder / _TILES).mkdir(exist_ok=True)
                tiles.save({f"{version}_{name}": np.frombuffer(drawn, np.uint8)})
        return drawn

    # For writers

    def update(
        self,
        extractor: Extractor,
        executor: Executor | None = None,
        occasion: Occasion = Occasion.END,
    ) -> PhotoMap | None:
        """Put every searchable picture on the map, and nothing else."""
        with self._writing(extractor.name):
            return self._update(extractor, executor, occasion)

    def refresh(self, extractor: Extractor) -> None:
        """`update` beside a run, unless somebody else is at it."""
        with suppress(BusyError), self._writing(extractor.name, wait=False):
            self._update(extractor, None, self._occasion())

    def update_all(
        self,
        first: Extractor | None,
        executor: Executor | None = None,
        occasion: Occasion = Occasion.END,
    ) -> None:
        def update(extractor: Extractor) -> None:
            self.update(extractor, executor, occasion)
            self._context.derived.refill(vectors_of(extractor), executor)

        if first is not None:
            update(first)
        for name in self.names():
            try:
                if first is None or name != first.name:
                    if self._can_follow(extractor := self._context.extractors.get(name)):
                        update(extractor)
                    else:
                        self._drop_if_it_shows_forgotten(name)
            except ExtractorError:
                # Its plug-in is absent here. The map waits, and using it gives the error.
                self._drop_if_it_shows_forgotten(name)
        # A map that lost its last photo has no later update to sweep what a reader still held.
        homes = {unquote(home.name) for home in self._context.storage.maps.glob("*/")}
        for name in homes.difference(self.names()):
            with suppress(BusyError), self._writing(name, wait=False):
                pass

    def train(
        self, extractor: Extractor, chosen: dict[str, Any], scheduler: str | None
    ) -> PhotoMap:
        """Train from a fresh start with these SOM options, which later retraining keeps."""
        if unknown := chosen.keys() - signature(SOM).parameters.keys():
            raise InputError(f"a map has no option {min(unknown)!r}")
        workers = (
            nullcontext()
            if scheduler is None
            else self._context.pools.executor(scheduler=scheduler)
        )
        with workers as cluster, self._writing(extractor.name):
            revision = self._context.catalogue.revision()
            if not len(live := self._context.catalogue.live_contents()):
                raise no_photos()
            map_blocks: MapBlocks = _blocks_on(cluster) if cluster else map_in_threads
            maker = MapMaker(self._context, extractor, cluster)
            trained = maker.train(live, chosen, map_blocks=map_blocks)
            self._publish(extractor, revision, trained)
        return trained

    @contextmanager
    def dropping(self, name: str) -> Iterator[None]:
        """Discard a map, while what it was made of is changed."""
        with self._writing(name):
            self._database.rows("DELETE FROM maps WHERE extractor = ?", [name])
            self._forget_open(name, unmap=True)
            yield

    def check(self, *, repair: bool) -> list[Damage]:
        """Verify every file of every map. With `repair`, delete the damaged and build anew."""
        found = []
        for name in self.names():
            self._context.progress(f"Checking the {name} map", 0, None)
            with self._context.turn(f"map-{name}"):
                problems = dict(self._problems(name))
                for path in problems if repair else ():
                    self._forget_open(name, unmap=True)
                    with self._context.storage.writing():
                        _discard(path)
            left = problems
            if problems and repair:
                with suppress(ExtractorError):
                    if self.update(self._context.extractors.get(name)) is not None:
                        left = dict(self._problems(name))
            found += [Damage(str(path), why, path not in left) for path, why in problems.items()]
        return found

    def _can_follow(self, extractor: Extractor) -> bool:
        """Without a download, and without long work that `describe` does better."""
        if extractor.model is None or (extractor.coarse is None and extractor.model.ready):
            return True
        store = self._context.derived.store(vectors_of(extractor))
        return not len(store.lacking(self._context.catalogue.live_contents()))

    def _occasion(self) -> Occasion:
        """For a caller who is not the one that changes the photos."""
        return Occasion.MIDWAY if self._context.storage.is_indexing() else Occasion.END

    def _update(
        self, extractor: Extractor, executor: Executor | None, occasion: Occasion
    ) -> PhotoMap | None:
        found = self._look_up(extractor.name)
        if found.map is not None and not _is_whole(self._context, found.map):
            self._forget_open(extractor.name)
            found = self._look_up(extractor.name)
        usable = found.usable(extractor)
        if usable and found.is_current and not usable.training.is_outgrown(len(usable), occasion):
            return usable
        revision = self._context.catalogue.revision()
        if not len(live := self._context.catalogue.live_contents()):
            if found.row is not None:
                self._database.rows("DELETE FROM maps WHERE extractor = ?", [extractor.name])
                self._forget_open(extractor.name)
            return None
        maker = MapMaker(self._context, extractor, executor, occasion=occasion)
        made = (
            maker.train(live, found.options, found.map)
            if usable is None
            else maker.follow(usable, live)
        )
        self._publish(extractor, revision, made)
        return made

    def _publish(self, extractor: Extractor, revision: int, made: PhotoMap) -> None:
        options = json.dumps(made.training.chosen)
        self._database.rows(
            "INSERT OR REPLACE INTO maps VALUES (?, ?, ?, ?, ?, ?)",
            [extractor.name, extractor.version, *_folders(made), revision, options],
        )
        self._unsaved.pop(extractor.name, None)
        self._remember(made)

    def _drop_if_it_shows_forgotten(self, name: str) -> None:
        with self._context.lock(f"map-{name}"):
            if (photo_map := self.published(name)) is not None:
                shown = np.concatenate([block.contents for block in photo_map.blocks])
                if len(self._context.catalogue.known_among(shown)) < len(shown):
                    self._forget_open(name, unmap=True)
                    shutil.rmtree(self._home(name), ignore_errors=True)

    @contextmanager
    def _writing(self, name: str, *, wait: bool = True) -> Iterator[None]:
        """One writer for each map, after whom only the published files are left."""
        with self._context.lock(f"map-{name}", wait=wait):
            try:
                yield
            finally:
                with suppress(LibraryError, OSError):
                    self._sweep(name)

    def _sweep(self, name: str) -> None:
        """Readers keep what they have mapped. Windows keeps such files until a later sweep."""
        row = self._row(name)
        for folder in self._home(name).iterdir():
            if row is None or folder.name not in row[:2]:
                shutil.rmtree(folder, ignore_errors=True)
        if row is not None:
            version = "-".join(filter(None, row[:2]))
            for tile in (self._home(name) / row.base / _TILES).glob("*"):
                if not tile.name.startswith(f"{version}_"):
                    tile.unlink()

    # Opening

    def _home(self, name: str) -> Path:
        return self._context.storage.maps / file_name(name)

    def _row(self, name: str) -> _Row | None:
        rows = self._database.rows(
            "SELECT base, tail, version, revision, number, options FROM maps, revision"
            " WHERE extractor = ?",
            [name],
        )
        return _Row(*rows[0]) if rows else None

    def _look_up(self, name: str) -> _Published:
        row = self._row(name)
        while row is not None:
            opened = self._open.get(name)
            if opened is not None and any(b.arrays.was_overwritten() for b in opened.blocks):
                opened = None
            if opened is not None and _folders(opened) == row[:2]:
                return _Published(row, opened)
            if opened is None or opened.arrays.name != row.base:
                opened = None
            storage, home = self._context.storage, self._home(name)
            try:
                base = Arrays.open(storage, home / row.base) if opened is None else opened.arrays
                opened = self._remember(PhotoMap(name, base))
                if row.tail is not None:
                    tail = Arrays.open(storage, home / row.tail)
                    opened = self._remember(PhotoMap(name, base, tail))
                return _Published(row, opened)
            except DamagedError:
                # Replaced since the query, or damaged: a second look tells which.
                failed, row = row, self._row(name)
                if row is not None and row[:2] == failed[:2]:
                    return _Published(row, opened)
        return _Published(None, None)

    def _remember(self, photo_map: PhotoMap) -> PhotoMap:
        self._open[photo_map.extractor] = photo_map
        self._lent.update(block.arrays for block in photo_map.blocks)
        return photo_map

    def _forget_open(self, name: str, *, unmap: bool = False) -> None:
        self._unsaved.pop(name, None)
        if (opened := self._open.pop(name, None)) is not None and unmap:
            for block in opened.blocks:
                block.arrays.unmap()

    def _problems(self, name: str) -> Iterator[tuple[Path, str]]:
        row = self._row(name)
        for folder in (self._home(name) / one for one in (row[:2] if row else ()) if one):
            try:
                listed = Arrays(self._context.storage, folder).names()
            except DamagedError:
                listed = ["manifest"]
            paths = {folder / f"{file_name(one)}.npy" for one in listed}
            for path in sorted(paths.union(folder.rglob("*.npy"))):
                try:
                    load_array(path, thorough=True)
                except DamagedError as error:
                    yield path, str(error.__cause__) if path.exists() else "it is missing"


def no_photos() -> InputError:
    return InputError("the library has no photos yet; add some with: imgsom index FOLDER")


def _folders(photo_map: PhotoMap) -> tuple[str, str | None]:
    return photo_map.arrays.name, photo_map.tail.name if photo_map.tail else None


def _discard(path: Path) -> None:
    try:
        path.unlink(missing_ok=True)
    except PermissionError:
        # Windows keeps a file that a reader has mapped. A new time has every reader check it.
        os.utime(path)


def _is_whole(context: Context, photo_map: PhotoMap) -> bool:
    """On disk. What is open may have been read before the damage."""
    try:
        for block in photo_map.blocks:
            assert block.arrays.folder is not None
            Arrays.open(context.storage, block.arrays.folder)
    except DamagedError:
        return False
    return True


def _blocks_on(executor: Executor) -> MapBlocks:
    def map_blocks(function: Callable[[Any], Floats], blocks: Iterable[Any]) -> Iterable[Floats]:
        for sums in run_batches(
            executor,
            function,
            ([block] for block in blocks),
            at_once=2 * executor.size,
            timeout_factor=_TIMEOUT_FACTOR_FOR_BLOCKS,
        ):
            if isinstance(sums, Lost):
                raise LibraryError(f"training stopped: a worker {sums.reason}")
            yield sums

    return map_blocks
