"""The catalogue's tables, their version, and bringing an older catalogue up to date."""

import os
import sqlite3
from contextlib import closing

from imgsom.errors import LibraryError
from imgsom.library.storage.database import Database

PRESENT, OFFLINE, MISSING = range(3)
"""The states of a file. All but MISSING are searchable."""

_APPLICATION_ID = int.from_bytes(b"iSOM")

_FIRST_FORMAT = """
-- Paths and names are the file system's own bytes. Those of uploads are relative to the library.
CREATE TABLE roots (
    path BLOB PRIMARY KEY,
    exclude TEXT NOT NULL,  -- a JSON list of patterns
    follow_links INTEGER NOT NULL,
    offline INTEGER NOT NULL DEFAULT 0
);
CREATE TABLE folders (
    id INTEGER PRIMARY KEY,
    path BLOB NOT NULL UNIQUE,
    identity TEXT NOT NULL,  -- device and inode when it was last seen in place
    is_mount INTEGER NOT NULL
);
CREATE TABLE contents (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    hash BLOB NOT NULL,  -- BLAKE3 of the whole file
    decoder INTEGER NOT NULL,
    size INTEGER NOT NULL,
    width INTEGER NOT NULL,
    height INTEGER NOT NULL,
    format TEXT NOT NULL,
    taken TEXT,
    UNIQUE (decoder, hash)
);
CREATE INDEX contents_by_size ON contents (size);
CREATE TABLE files (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    folder INTEGER NOT NULL REFERENCES folders,
    name BLOB NOT NULL,
    size INTEGER NOT NULL,
    mtime REAL NOT NULL,
    ctime REAL NOT NULL,
    inode INTEGER NOT NULL,
    content INTEGER NOT NULL REFERENCES contents,
    state INTEGER NOT NULL DEFAULT 0,
    UNIQUE (folder, name)
);
CREATE INDEX files_by_content ON files (content, state);
CREATE INDEX files_out_of_reach ON files (state) WHERE state > 0;
CREATE TABLE skipped (
    folder INTEGER NOT NULL REFERENCES folders,
    name BLOB NOT NULL,
    size INTEGER NOT NULL,
    mtime REAL NOT NULL,
    ctime REAL NOT NULL,
    decoder INTEGER,  -- the version that refused it; NULL if the next scan should try again
    reason TEXT NOT NULL,
    PRIMARY KEY (folder, name)
);
CREATE TABLE maps (
    extractor TEXT PRIMARY KEY,
    version INTEGER NOT NULL,
    base TEXT NOT NULL,
    tail TEXT,
    revision INTEGER NOT NULL  -- of the catalogue that it shows
);
-- What the user said of two contents, by hash so that it outlives their files.
CREATE TABLE decisions (
    first BLOB NOT NULL,
    second BLOB NOT NULL,
    verdict TEXT NOT NULL,
    PRIMARY KEY (first, second)
) WITHOUT ROWID;
-- One row. It rises whenever the searchable files change.
CREATE TABLE revision (number INTEGER NOT NULL);
INSERT INTO revision VALUES (0);
"""

MIGRATIONS = [_FIRST_FORMAT]
"""Script n takes format n to n + 1. A released script never changes: append another."""


def is_current(database: Database) -> bool:
    """Whether the catalogue is in today's format. Refuses a newer or foreign one, unwritten."""
    version, application, tables = database.rows(
        "SELECT *, (SELECT count(*) FROM sqlite_master)"
        " FROM pragma_user_version, pragma_application_id"
    )[0]
    if tables and application != _APPLICATION_ID:
        raise LibraryError(f"{database.path} is not an imgsom catalogue")
    if version > len(MIGRATIONS):
        raise LibraryError(
            f"the library {database.path.parent} has format {version}, from a newer imgsom;"
            f" this one reads up to format {len(MIGRATIONS)}. Upgrade imgsom to open it"
        )
    return bool(version == len(MIGRATIONS))


def migrate(database: Database) -> None:
    """Back the catalogue up, then run the scripts that it lacks in one transaction."""
    if is_current(database):
        return
    version = database.value("PRAGMA user_version")
    with database.connection() as connection, connection:
        if version:
            backup = database.path.with_name(f"catalogue-format-{version}.backup")
            os.close(os.open(backup, os.O_CREAT | os.O_WRONLY, 0o600))
            with closing(sqlite3.connect(backup)) as copy:
                connection.backup(copy)
        connection.execute("PRAGMA journal_mode = WAL")
        connection.executescript(
            f"BEGIN IMMEDIATE; {';'.join(MIGRATIONS[version:])};"
            f" PRAGMA application_id = {_APPLICATION_ID};"
            f" PRAGMA user_version = {len(MIGRATIONS)}; COMMIT;"
        )
