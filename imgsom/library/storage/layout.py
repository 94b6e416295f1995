"""A library's folder: what lies where, its locks, and writing that survives a crash."""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote, unquote

from imgsom.errors import LibraryError
from imgsom.library.storage import schema
from imgsom.library.storage.blobs import Store
from imgsom.library.storage.database import Database

_CATALOGUE = "catalogue.sqlite"
_SUBFOLDERS = ("cache", "incoming", "locks", "maps", "stores", "uploads")


class BusyError(Exception):
    """Another thread or process holds a lock that the caller would not wait for."""


class Storage:
    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.folder = Path(os.path.realpath(os.path.expanduser(folder)))
        self.own_folders = [self.folder / name for name in _SUBFOLDERS]
        self.cache, self.incoming, self._locks, self.maps, self._store_folder, self.uploads = (
            self.own_folders
        )
        self.database = Database(self.folder / _CATALOGUE)
        self._stores: dict[str, Store] = {}
        self._stores_guard = threading.Lock()
        try:
            with self.writing():
                self._open()
        except BaseException:
            self.close()
            raise

    def _open(self) -> None:
        if not self.database.path.exists():
            self._claim_folder()
        is_current = schema.is_current(self.database)
        for folder in self.own_folders:
            folder.mkdir(mode=0o700, exist_ok=True)
        if not is_current:
            with self.lock("format"):
                schema.migrate(self.database)

    def _claim_folder(self) -> None:
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        names = {name.lower() for name in os.listdir(self.folder)}
        if not names:
            self.folder.chmod(0o700)
        # imgsom deletes files in its own subfolders, so it must never adopt somebody else's.
        elif _CATALOGUE not in names and (taken := names.intersection(_SUBFOLDERS)):
            raise LibraryError(
                f"{self.folder} is no imgsom library and already holds {min(taken)!r};"
                " choose a new or empty folder"
            )

    def store(self, name: str) -> Store:
        """The store of this name, made on first use."""
        with self._stores_guard:
            if name not in self._stores:
                store = Store(Database(self._store_folder / f"{file_name(name)}.sqlite"))
                if not store.exists():
                    with self.lock("format"):
                        store.create()
                self._stores[name] = store
            return self._stores[name]

    def stores(self) -> list[Store]:
        """Every store on disk."""
        return [self.store(unquote(path.stem)) for path in self._store_folder.glob("*.sqlite")]

    @contextmanager
    def lock(
        self, name: str, *, wait: bool = True, waiting: Callable[[], object] | None = None
    ) -> Iterator[None]:
        """Exclude other threads and processes. The system frees it if the holder is killed."""
        from filelock import FileLock, Timeout

        lock = FileLock(self._locks / file_name(name), mode=0o600)
        with self.writing():
            while not lock.is_locked:
                try:
                    lock.acquire(timeout=0.2 if wait else 0, poll_interval=0.01)
                except Timeout:
                    if not wait:
                        raise BusyError(name) from None
                    if waiting:
                        waiting()
            try:
                yield
            finally:
                lock.release()

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Report a full or read-only disk as a LibraryError."""
        try:
            yield
        except OSError as error:
            raise LibraryError(
                f"cannot write to the library {self.folder}: {error.strerror or error}"
            ) from error

    def close(self) -> None:
        self.database.close()
        for store in self._stores.values():
            store.database.close()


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
