"""Getting a model, and describing the photos for search by words, beside all other work."""

import threading

from imgsom.features import Extractor
from imgsom.library import Library, word_extractor
from imgsom.server.background.jobs import Stage, explained

_POLL_SECONDS = 1.0
_STARTING = Stage("Starting", 0, None)


class _Paused(Exception):
    pass


class Describing:
    """It starts when the user agrees, and then follows the library, also after a restart."""

    def __init__(self, library: Library, scheduler: str | None) -> None:
        self.stage: Stage | None = None
        self.error: str | None = None
        self.is_paused = False
        self._library, self._scheduler = library, scheduler
        self._asked: list[Extractor] = []
        self._woken, self._stopping = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._work, name="imgsom-describe", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._woken.set()

    def join(self, seconds: float) -> None:
        self._thread.join(seconds)

    def agree(self, extractor: Extractor) -> None:
        """To the download of its model, and for that of words to describing as well."""
        self.stage, self.error, self.is_paused = self.stage or _STARTING, None, False
        self._asked.append(extractor)
        self._woken.set()

    def pause(self) -> None:
        self._asked.clear()
        self.is_paused = True

    def _progress(self, stage: str, done: int, total: int | None) -> None:
        if self._stopping.is_set() or self.is_paused:
            raise _Paused
        self.stage = Stage(stage, done, total)

    def _work(self) -> None:
        described = None
        while not self._stopping.is_set():
            try:
                revision = self._library.revision()
                if self._asked:
                    self._fetch(self._asked.pop(0))
                elif revision != described and self._can_follow():
                    self._fetch(word_extractor())
                    described = revision
            except _Paused:
                pass
            except Exception as error:
                if not self._stopping.is_set():
                    self.error = explained(error)
            if not self._asked:
                self.stage = None
                self._woken.wait(_POLL_SECONDS)
                self._woken.clear()

    def _can_follow(self) -> bool:
        is_held_up = self.is_paused or self.error
        return not is_held_up and self._library.is_describing() and not self._library.is_indexing()

    def _fetch(self, extractor: Extractor) -> None:
        if extractor is word_extractor():
            self._library.describe(
                scheduler=self._scheduler, in_background=True, progress=self._progress
            )
        elif extractor.model:
            extractor.model.prepare(self._progress)
