"""One SQLite file, shared by threads and processes."""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote
from weakref import WeakSet

import numpy as np
from numpy.typing import NDArray

from imgsom.errors import LibraryError

Ids = NDArray[np.int64]
NO_IDS: Ids = np.empty(0, np.int64)
IN_LIST = "IN (SELECT value FROM json_each(?))"
"""SQL that takes an `id_list`."""

_BUSY_SECONDS = 300
_MOST_IDLE = 3  # each holds two open files, and macOS allows a process 256
# A plain ERROR from one of our fixed statements means that a table or a column is gone.
_DAMAGE = {sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_ERROR}
_NO_ROOM = {
    sqlite3.SQLITE_CANTOPEN,
    sqlite3.SQLITE_FULL,
    sqlite3.SQLITE_IOERR,
    sqlite3.SQLITE_READONLY,
}
# Whether deleted rows are overwritten would otherwise depend on SQLite's build. The log has room
# for an index run's largest commit, after which that run calls `checkpoint` from another thread.
_SETTINGS = """
PRAGMA secure_delete = ON;
PRAGMA wal_autocheckpoint = 4000;
PRAGMA journal_size_limit = 67108864;
"""


class DamagedError(LibraryError):
    """One of the library's files is missing, cut short or overwritten."""


class UnwritableError(LibraryError):
    """The library's disk is full or read-only."""


def id_list(ids: Iterable[int] | Ids) -> str:
    """`ids` as one parameter for `json_each`, which has no limit on their number."""
    return json.dumps(ids.tolist() if isinstance(ids, np.ndarray) else [int(id) for id in ids])


def runs(ids: Ids, length: int) -> Iterator[Ids]:
    return (ids[start : start + length] for start in range(0, len(ids), length))


def distinct(ids: Ids) -> Ids:
    """Ascending, each once. Several times quicker than `np.unique`."""
    ids = np.sort(ids)
    return np.asarray(ids[np.diff(ids, prepend=-1) > 0])


def parse_ids(text: str | None) -> Ids:
    """Of `group_concat`: one string is several times quicker than a Python tuple for each row."""
    return np.fromstring(text or "", np.int64, sep=",")


class Database:
    """Lends a connection to each call, so that any thread may use it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._idle: list[tuple[sqlite3.Connection, int]] = []
        self._closed = False
        _databases.add(self)

    def create(self) -> None:
        # SQLite would let everybody read it; its journal copies this file's permissions.
        os.close(os.open(self.path, os.O_CREAT | os.O_WRONLY, 0o600))

    def rows(self, sql: str, parameters: Sequence[object] = ()) -> list[Any]:
        with self.connection() as connection:
            return connection.execute(sql, parameters).fetchall()

    def value(self, sql: str, parameters: Sequence[object] = ()) -> Any:
        """The first column of the first row, or None without rows."""
        rows = self.rows(sql, parameters)
        return rows[0][0] if rows else None

    def ids_in_order(self, sql: str, parameters: Sequence[object] = ()) -> Ids:
        """The values of a query for one integer column named `id`."""
        return parse_ids(self.value(f"SELECT group_concat(id) FROM ({sql})", parameters))

    def ids(self, sql: str, parameters: Sequence[object] = ()) -> Ids:
        """Likewise, but ascending, each once."""
        return distinct(self.ids_in_order(sql, parameters))

    def script(self, sql: str) -> None:
        with self.connection() as connection, connection:
            connection.executescript(sql)

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """Everything inside is on disk afterwards, or nothing is."""
        with self.connection() as connection, connection:
            connection.execute("BEGIN IMMEDIATE")
            yield connection

    @contextmanager
    def connection(self) -> Iterator[sqlite3.Connection]:
        connection, inode = None, None
        try:
            connection, inode = self._borrow()
            yield connection
        except sqlite3.DatabaseError as error:
            if type(error) not in (sqlite3.DatabaseError, sqlite3.OperationalError):
                raise  # a broken constraint or a misuse is our fault, not the disk's
            if _code(error) in _DAMAGE:
                raise DamagedError(f"{self.path} is damaged: {error}") from error
            if _code(error) in _NO_ROOM:
                cause = f"its disk is full, read-only or failing ({error})"
                raise UnwritableError(f"cannot write to {self.path}: {cause}") from error
            raise LibraryError(f"cannot use {self.path}: {error}") from error
        finally:
            if connection is not None:
                if inode is None or len(self._idle) >= _MOST_IDLE:
                    connection.close()
                else:
                    self._idle.append((connection, inode))
            if self._closed:
                self.disconnect()

    def checkpoint(self) -> None:
        """Copy the write-ahead log into the file, so that the next commit can reuse it."""
        self.rows("PRAGMA wal_checkpoint(PASSIVE)")

    def empty_log(self) -> None:
        """The write-ahead log still holds what was overwritten."""
        self.rows("PRAGMA wal_checkpoint(TRUNCATE)")

    def problem(self) -> str | None:
        """What SQLite finds wrong with the file, reading all of it."""
        self.disconnect()  # an open connection would answer from its cache
        try:
            verdict = self.value("PRAGMA integrity_check(1)")
        except DamagedError as error:
            verdict = str(error.__cause__)
        return None if verdict == "ok" else " ".join(verdict.split())

    def disconnect(self) -> None:
        """Let go of the file until the next use."""
        with suppress(IndexError):
            while True:
                self._idle.pop()[0].close()

    def close(self) -> None:
        self._closed = True
        self.disconnect()

    def _borrow(self) -> tuple[sqlite3.Connection, int | None]:
        """With the inode of its file, or None for a connection that must not be kept."""
        if self._closed:
            raise LibraryError("the library is closed")
        try:
            inode = os.stat(self.path).st_ino
        except OSError as error:
            raise DamagedError(f"cannot open {self.path}: {error.strerror}") from error
        with suppress(IndexError):
            while (idle := self._idle.pop())[1] != inode:
                idle[0].close()  # another process has replaced the file
            return idle
        try:
            return self._connect("mode=rw", "synchronous = FULL"), inode
        except sqlite3.OperationalError as error:
            if _code(error) not in _NO_ROOM:
                raise
        # Even reading makes a file for shared memory, which a full or read-only disk refuses.
        # Nobody can write there either, so it is safe to read without that file and its locks.
        with suppress(OSError):
            if os.path.getsize(f"{self.path}-wal"):
                unlocked = f"mode=ro&vfs={'win32' if os.name == 'nt' else 'unix'}-none"
                return self._connect(unlocked, "locking_mode = EXCLUSIVE"), None
        return self._connect("immutable=1", "query_only = ON"), None

    def _connect(self, options: str, pragma: str) -> sqlite3.Connection:
        connection = sqlite3.connect(
            f"file:{quote(os.fsencode(self.path))}?{options}",
            uri=True,
            timeout=_BUSY_SECONDS,
            isolation_level=None,
            check_same_thread=False,
        )
        try:
            connection.executescript(f"PRAGMA {pragma}; {_SETTINGS}")
        except BaseException:
            connection.close()
            raise
        return connection


def _code(error: sqlite3.Error) -> int:
    return int(getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR)) & 0xFF


def _disconnect_all() -> None:
    for database in list(_databases):
        database.disconnect()


_databases: WeakSet[Database] = WeakSet()
if hasattr(os, "register_at_fork"):
    # A connection that crosses a fork has lost its locks, and can corrupt the file.
    os.register_at_fork(before=_disconnect_all)
