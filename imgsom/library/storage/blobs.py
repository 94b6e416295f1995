"""Blobs with checksums, keyed by content id, in a SQLite file that mends itself."""

import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from functools import partial
from itertools import islice
from pathlib import Path
from typing import TypeVar
from zlib import crc32

import numpy as np

from imgsom.library.storage.database import (
    IN_LIST,
    NO_IDS,
    DamagedError,
    Database,
    Ids,
    UnwritableError,
    id_list,
    parse_ids,
    runs,
)
from imgsom.library.storage.layout import Storage

Answer = TypeVar("Answer")

# When SQLite moves rows between pages, it can leave pieces of them behind that no deletion
# overwrites. Appending rows and emptying them moves none. So an erased row stays, empty, until a
# VACUUM; and only a file that was written out of order needs one before erasure is complete.
_TABLES = """
PRAGMA page_size = 8192;
CREATE TABLE blobs (content INTEGER PRIMARY KEY, data BLOB, checksum INTEGER);
CREATE TABLE state (is_complete INTEGER, is_in_order INTEGER, erased INTEGER);
INSERT INTO state VALUES (0, 1, 0);
PRAGMA journal_mode = WAL;
"""
_IS_STORED = "typeof(data) = 'blob'"  # which reads none of the data
_MOST_ERASED = 0.25
_ROWS_AT_ONCE = 2048


class Store:
    """An absent file is an empty store, and a row with a wrong checksum an absent one."""

    def __init__(self, storage: Storage, path: Path) -> None:
        self.database = Database(path)
        self._storage = storage
        self._unsaved: dict[int, bytes] = {}

    def get(self, keys: Iterable[int] | Ids) -> list[bytes | None]:
        """In the order asked for, with None for what is not stored."""
        wanted = keys.tolist() if isinstance(keys, np.ndarray) else list(keys)
        sql = "SELECT value, data, checksum FROM json_each(?) LEFT JOIN blobs ON content = value"
        rows = self._read(lambda: self.database.rows(sql, [id_list(wanted)]), None)
        if rows is None:
            return [self._unsaved.get(key) for key in wanted]
        return [row[1] if _is_sound(*row) else self._unsaved.get(row[0]) for row in rows]

    def glance(self, first: int, last: int, size: int) -> tuple[Ids, bytes]:
        """The keys from `first` to `last` whose blobs have this size, and those blobs joined.

        It is several times quicker than `get`, but checks no checksum, so it serves only for hints.
        """
        sql = (
            "SELECT group_concat(content), CAST(group_concat(data, '') AS BLOB) FROM blobs"
            f" WHERE content BETWEEN ? AND ? AND {_IS_STORED} AND length(data) = ?"
        )
        [(listed, joined)] = self._read(
            lambda: self.database.rows(sql, [first, last, size]), [(None, None)]
        )
        keys = parse_ids(listed)
        # Before version 3.37, SQLite ends the joined blobs at their first zero byte.
        return (keys, joined) if joined and len(joined) == size * len(keys) else (NO_IDS, b"")

    def lacking(self, keys: Ids) -> Ids:
        """Those of `keys` that have nothing stored, ascending."""
        sql = (
            "SELECT value AS id FROM json_each(?) LEFT JOIN blobs ON content = value"
            f" WHERE NOT {_IS_STORED}"
        )
        lacking = self._read(lambda: self.database.ids(sql, [id_list(keys)]), None)
        lacking = np.sort(keys) if lacking is None else lacking
        return np.setdiff1d(lacking, list(self._unsaved)) if self._unsaved else lacking

    def keys(self) -> Ids:
        sql = f"SELECT content AS id FROM blobs WHERE {_IS_STORED}"
        return self._read(lambda: self.database.ids(sql), NO_IDS)

    def put(self, items: Iterable[tuple[int, bytes]], *, or_hold: bool = False) -> None:
        """With `or_hold`, what a full or read-only disk refuses is held in memory instead."""
        listed = sorted(items)
        try:
            if listed:
                self._write(lambda: _insert(self.database, listed))
        except UnwritableError:
            if not or_hold:
                raise
            self._unsaved.update(listed)

    def erase(self, keys: Ids) -> None:
        """Overwrite these rows. Only after `compact` is it sure that nothing of them is left."""

        def erase_run(run: Ids) -> None:
            with self.database.transaction() as connection:
                count = connection.execute(
                    f"UPDATE blobs SET data = NULL WHERE content {IN_LIST} AND {_IS_STORED}",
                    [id_list(run)],
                ).rowcount
                connection.execute("UPDATE state SET erased = erased + ?", [count])

        self._unsaved = {}
        for run in runs(keys, _ROWS_AT_ONCE) if self.database.path.exists() else ():
            self._write(partial(erase_run, run))

    def compact(self, kept: int) -> None:
        """Finish erasing, and give space back to the disk if enough went beside `kept` rows."""

        def vacuum() -> None:
            is_in_order, erased = self.database.rows("SELECT is_in_order, erased FROM state")[0]
            if erased > _MOST_ERASED * kept or (erased and not is_in_order):
                self.database.script(
                    f"UPDATE state SET is_in_order = 0; DELETE FROM blobs WHERE NOT {_IS_STORED};"
                    " VACUUM; UPDATE state SET is_in_order = 1, erased = 0"
                )
            self.database.empty_log()

        self._write(vacuum)

    @property
    def is_complete(self) -> bool:
        """Whether it was found to lack nothing, and has not been mended or made anew since."""
        return bool(self._read(lambda: self.database.value("SELECT is_complete FROM state"), 0))

    def mark(self, *, is_complete: bool) -> None:
        self._write(lambda: self.database.rows("UPDATE state SET is_complete = ?", [is_complete]))

    def problem(self) -> str | None:
        """What is wrong with the file, reading all of it and mending nothing."""
        if problem := self.database.problem():
            return problem
        try:
            self.database.rows("SELECT is_complete FROM state")
            with self.database.connection() as connection:
                rows = connection.execute("SELECT * FROM blobs WHERE data IS NOT NULL")
                wrong = sum(not _is_sound(*row) for row in rows)
        except DamagedError as error:
            return str(error.__cause__)
        return f"{wrong:,} of its entries have a wrong checksum" if wrong else None

    def mend(self) -> None:
        """Replace the file with a new one that has every sound row which can still be read."""
        self._replace(_inode(self.database.path))

    def delete(self) -> None:
        self.database.disconnect()
        _unlink(self.database.path)

    def _read(self, read: Callable[[], Answer], nothing: Answer) -> Answer:
        try:
            return read()
        except DamagedError:
            if self.database.path.exists():
                with suppress(UnwritableError):
                    return self._write(read)
            return nothing

    def _write(self, write: Callable[[], Answer]) -> Answer:
        inode = _inode(self.database.path)
        try:
            return write()
        except DamagedError:
            self._replace(inode)
        return write()

    def _replace(self, inode: int | None) -> None:
        path = self.database.path
        with self._storage.lock(f"store-{path.stem}"), self._storage.writing():
            if _inode(path) != inode:
                return  # somebody else was quicker
            path.parent.mkdir(mode=0o700, exist_ok=True)
            fresh = Database(path.with_suffix(".next"))
            try:
                with closing(fresh):
                    _unlink(fresh.path)
                    fresh.create()
                    fresh.script(_TABLES)
                    salvaged = _salvaged(path) if inode is not None else iter(())
                    while rows := list(islice(salvaged, _ROWS_AT_ONCE)):
                        _insert(fresh, rows)
                self.delete()
                fresh.path.replace(path)
            finally:
                _unlink(fresh.path)


def _is_sound(key: int, data: object, checksum: object) -> bool:
    """Rows from format 1 have no checksum."""
    return isinstance(data, bytes) and checksum in (crc32(data, key & 0xFFFFFFFF), None)


def _insert(database: Database, items: list[tuple[int, bytes]]) -> None:
    """`items` are ascending."""
    with database.transaction() as connection:
        connection.execute(
            "UPDATE state SET is_in_order = 0 WHERE (SELECT max(content) FROM blobs) >= ?",
            [items[0][0]],
        )
        connection.executemany(
            "INSERT OR REPLACE INTO blobs VALUES (?, ?, ?)",
            [(key, data, crc32(data, key & 0xFFFFFFFF)) for key, data in items],
        )


def _salvaged(path: Path) -> Iterator[tuple[int, bytes]]:
    """The sound rows of a damaged file. An offline photo's picture cannot be made again."""
    with closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA writable_schema = ON")  # also reads a file that was cut short
        start, leap = 0, 1
        while start < 2**63:
            with suppress(sqlite3.DatabaseError):
                sql = "SELECT content, data, checksum FROM blobs WHERE content >= ?"
                for key, data, checksum in connection.execute(sql, [start]):
                    if key >= start and _is_sound(key, data, checksum):
                        start, leap = key + 1, 1
                        yield key, data
                return
            start, leap = start + leap, leap + 1 + leap // 4


def _inode(path: Path) -> int | None:
    with suppress(FileNotFoundError):
        return os.stat(path).st_ino
    return None


def _unlink(path: Path) -> None:
    for suffix in ("", "-wal", "-shm", "-journal"):
        Path(f"{path}{suffix}").unlink(missing_ok=True)
