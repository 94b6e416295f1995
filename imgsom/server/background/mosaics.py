"""The mosaics being shown. A new one is arranged while the old one, or a rough one, serves."""

import threading
import time
from collections import deque
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from imgsom.library import Ids, Library, PhotoMap
from imgsom.server.background.jobs import Jobs, explained

_PATIENCE_SECONDS = 0.25
_RETRY_SECONDS = 5.0
# For each million photos, so that arranging does not slow the rough mosaic's first tiles.
_HEAD_START_SECONDS = 1.5
# While an index runs, arranging is followed by a pause this many times as long.
_PAUSE_FACTOR = 6


class Mosaic:
    def __init__(self, photo_map: PhotoMap, slots: Ids, *, is_rough: bool = False) -> None:
        self.version = f"{photo_map.version}-rough" if is_rough else photo_map.version
        self.extractor = photo_map.extractor
        self.slots = slots
        self.is_rough = is_rough

    @cached_property
    def _order(self) -> Ids:
        return np.argsort(self.slots, axis=None)

    def places_of(self, contents: list[int]) -> list[tuple[int, int] | None]:
        """Each content's row and column, or None if it came later."""
        flat = self.slots.ravel()
        found = flat.searchsorted(np.array(contents, np.int64), sorter=self._order)
        places = self._order[np.minimum(found, flat.size - 1)].tolist()
        return [
            divmod(place, self.slots.shape[1]) if flat[place] == content else None
            for place, content in zip(places, contents, strict=True)
        ]


@dataclass
class _Shelf:
    """One extractor's mosaics. The ones before stay for pages that have not caught up."""

    kept: deque[Mosaic] = field(default_factory=lambda: deque(maxlen=3))
    thread: threading.Thread | None = None
    error: str | None = None
    patient_until: float = 0.0
    pause_until: float = 0.0


@dataclass(frozen=True)
class Shown:
    mosaic: Mosaic | None
    is_final: bool
    """False if a newer one may be on its way."""
    error: str | None


class Mosaics:
    def __init__(self, library: Library, jobs: Jobs) -> None:
        self._library = library
        self._jobs = jobs
        self._shelves: dict[str, _Shelf] = {}
        self._guard = threading.Lock()

    def latest(self, extractor: str) -> Shown:
        """Start on the current map's mosaic, and return the newest that is ready shortly after."""
        busy = self._jobs.busy
        with self._guard:
            shelf = self._shelves.setdefault(extractor, _Shelf())
            is_paused = time.monotonic() < shelf.pause_until and (busy or shelf.error is not None)
            is_fresh = not is_paused and not (shelf.thread and shelf.thread.is_alive())
            if is_fresh:
                shelf.thread = threading.Thread(
                    target=self._arrange, args=(extractor, shelf), daemon=True
                )
                shelf.thread.start()
                shelf.patient_until = time.monotonic() + _PATIENCE_SECONDS
            thread = shelf.thread
        assert thread is not None
        thread.join(max(0.0, shelf.patient_until - time.monotonic()))
        is_final = is_fresh and not busy and not thread.is_alive()
        return Shown(self.kept(extractor), is_final, shelf.error)

    def kept(self, extractor: str | None, version: str | None = None) -> Mosaic | None:
        """The mosaic of that version, or else the newest. Starts no work."""
        kept = list(self._shelves.get(self._library.extractor(extractor).name, _Shelf()).kept)
        return next((one for one in kept if one.version == version), kept[-1] if kept else None)

    def _arrange(self, extractor: str, shelf: _Shelf) -> None:
        started = time.monotonic()
        try:
            with self._jobs.watched():
                photo_map = self._library.map(extractor)
            if not shelf.kept and (rough := self._library.rough_mosaic(photo_map)) is not None:
                shelf.kept.append(Mosaic(photo_map, rough, is_rough=True))
                time.sleep(_HEAD_START_SECONDS * rough.size / 1e6)
            if not shelf.kept or shelf.kept[-1].version != photo_map.version:
                is_awaited = bool(shelf.kept) and shelf.kept[-1].is_rough
                with self._jobs.watched() if is_awaited else nullcontext():
                    shelf.kept.append(Mosaic(photo_map, self._library.mosaic(photo_map)))
                shelf.pause_until = started + (time.monotonic() - started) * _PAUSE_FACTOR
            shelf.error = None
        except Exception as error:
            shelf.error = explained(error)
            shelf.pause_until = time.monotonic() + _RETRY_SECONDS
