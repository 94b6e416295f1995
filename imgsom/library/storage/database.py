"""One SQLite file, shared by threads and processes."""

import json
import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from imgsom.errors import LibraryError

Ids = NDArray[np.int64]

_BUSY_SECONDS = 300


def id_list(ids: Iterable[int] | Ids) -> str:
    """`ids` as one parameter for `json_each`, which has no limit on their number."""
    return json.dumps(ids.tolist() if isinstance(ids, np.ndarray) else [int(id) for id in ids])


class Database:
    """Lends a connection to each call, so that any thread may use it."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._idle: list[sqlite3.Connection] = []
        self._closed = False

    def rows(self, sql: str, parameters: Sequence[object] = ()) -> list[Any]:
        with self.connection() as connection:
            return connection.execute(sql, parameters).fetchall()

    def value(self, sql: str, parameters: Sequence[object] = ()) -> Any:
        """The first column of the first row, or None without rows."""
        rows = self.rows(sql, parameters)
        return rows[0][0] if rows else None

    def ids(self, sql: str, parameters: Sequence[object] = ()) -> Ids:
        """The values of a query for one integer column named `id`: ascending, each once."""
        # One string is several times quicker than a Python tuple for each row.
        text = self.value(f"SELECT group_concat(id) FROM ({sql})", parameters)
        ids = np.sort(np.fromstring(text or "", np.int64, sep=","))
        return np.asarray(ids[np.diff(ids, prepend=-1) > 0])

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """Everything inside is on disk afterwards, or nothing is."""
        with self.connection() as connection, connection:
            connection.execute("BEGIN IMMEDIATE")
            yield connection

    @contextmanager
    def connection(self) -> Iterator[sqlite3.Connection]:
        connection = None
        try:
            try:
                connection = self._idle.pop()
            except IndexError:
                connection = self._connect()
            yield connection
        except sqlite3.DatabaseError as error:
            if type(error) not in (sqlite3.DatabaseError, sqlite3.OperationalError):
                raise  # a broken constraint or a misuse is our fault, not the disk's
            raise LibraryError(f"cannot use {self.path}: {error}") from error
        finally:
            if connection is not None:
                self._idle.append(connection)
            if self._closed:
                self.close()

    def close(self) -> None:
        self._closed = True
        while self._idle:
            self._idle.pop().close()

    def _connect(self) -> sqlite3.Connection:
        if self._closed:
            raise LibraryError("the library is closed")
        if not self.path.exists():
            # SQLite would let everybody read it; its journal copies this file's permissions.
            os.close(os.open(self.path, os.O_CREAT | os.O_WRONLY, 0o600))
        connection = sqlite3.connect(
            self.path, timeout=_BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        connection.execute("PRAGMA synchronous = FULL")
        connection.execute("PRAGMA journal_size_limit = 67108864")
        return connection
