"""A library's folder: what lies where, its locks, and writing that survives a crash."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from urllib.parse import quote

from imgsom.errors import LibraryError
from imgsom.library.storage.database import Database, UnwritableError
from imgsom.library.storage.originals import root_path

INDEX_LOCK = "index"
"""Held by whoever changes which photos the library has."""

_CATALOGUE = "catalogue.sqlite"
_SUBFOLDERS = ("incoming", "locks", "maps", "stores", "uploads")


class BusyError(Exception):
    """Another thread or process holds a lock that the caller would not wait for."""


class Storage:
    def __init__(self, folder: str | os.PathLike[str], *, create: bool) -> None:
        self.folder = Path(os.fsdecode(root_path(folder)))
        self.own_folders = [self.folder / name for name in _SUBFOLDERS]
        self.incoming, self._locks, self.maps, self.stores, self.uploads = self.own_folders
        self.database = Database(self.folder / _CATALOGUE)
        self._looking = threading.Lock()
        with self.writing():
            if not self.database.path.exists():
                if not create:
                    raise LibraryError(
                        f"there is no library at {self.folder}; `imgsom index` makes one"
                    )
                self._claim_folder()

    def make_subfolders(self) -> None:
        for folder in self.own_folders:
            with suppress(OSError):  # a read-only library can still be searched
                folder.mkdir(mode=0o700, exist_ok=True)

    def _claim_folder(self) -> None:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        names = {name.lower() for name in os.listdir(self.folder)}
        if not names:
            self.folder.chmod(0o700)
        # imgsom deletes files in its own subfolders, so it must never adopt somebody else's.
        elif _CATALOGUE not in names and (taken := names.intersection(_SUBFOLDERS)):
            raise LibraryError(
                f"{self.folder} holds {min(taken)!r} but no {_CATALOGUE}, so it is no imgsom"
                " library; restore that file, or choose a new or empty folder"
            )
        self.database.create()

    @contextmanager
    def lock(
        self, name: str, *, wait: bool = True, waiting: Callable[[], object] | None = None
    ) -> Iterator[None]:
        """Exclude other threads and processes. The system frees it if the holder is killed."""
        from filelock import FileLock, Timeout

        lock = FileLock(self._locks / file_name(name), mode=0o600)
        while not lock.is_locked:
            with self.writing(), suppress(Timeout):
                lock.acquire(timeout=0.2 if wait else 0, poll_interval=0.01)
            if not lock.is_locked and not wait:
                raise BusyError(name)
            if not lock.is_locked and waiting:
                waiting()
        try:
            yield
        finally:
            lock.release()

    @contextmanager
    def turn(self, name: str, waiting: Callable[[], object] | None = None) -> Iterator[None]:
        """A lock that only saves doing work twice, so a read-only library does without."""
        with ExitStack() as stack:
            with suppress(UnwritableError):
                stack.enter_context(self.lock(name, waiting=waiting))
            yield

    def is_indexing(self) -> bool:
        """Whether any thread or process holds INDEX_LOCK."""
        # Looking takes the lock for a moment, which another thread must not mistake for work.
        try:
            with self._looking, self.lock(INDEX_LOCK, wait=False):
                return False
        except BusyError:
            return True
        except UnwritableError:
            return False

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Report a full or read-only disk. Only writes to the library belong inside."""
        try:
            yield
        except OSError as error:
            raise UnwritableError(
                f"cannot write to the library {self.folder}: {error.strerror or error}"
            ) from error


def file_name(text: str) -> str:
    """Any text, such as a plug-in's name, as one harmless file name that `unquote` restores."""
    return quote(text, safe="").replace(".", "%2E")


def sync_folder(folder: Path) -> None:
    """Make the names in `folder` survive a power cut. Windows has no such call."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
