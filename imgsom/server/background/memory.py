"""Keeping the server's resident size down, however long it runs.

Every page of a mapped file that a search has read stays with the process, and at a million photos
those add up to gigabytes. Giving them back costs little: they stay in the system's file cache.
"""

import threading

import psutil

from imgsom.library import release_mapped_pages

# Low enough that one more pass over the largest table stays under 2 GB.
_MOST_BYTES = 1_200_000_000
_TICK_SECONDS = 0.1


class MemoryLimit:
    def __init__(self) -> None:
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._run, name="imgsom-memory", daemon=True)

    def start(self) -> None:
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()

    def _run(self) -> None:
        process = psutil.Process()
        while not self._stopping.wait(_TICK_SECONDS):
            if process.memory_info().rss > _MOST_BYTES:
                release_mapped_pages()
