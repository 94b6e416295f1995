"""Bringing a library that an earlier release stored up to today's format."""

import os
import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from imgsom.errors import LibraryError
from imgsom.library.filters import folded
from imgsom.library.storage import schema
from imgsom.library.storage.arrays import Arrays, seal
from imgsom.library.storage.database import DamagedError, Database
from imgsom.library.storage.layout import Storage

_APPLICATION_ID = int.from_bytes(b"iSOM")


def bring_up_to_date(storage: Storage) -> None:
    """Refuses a newer or foreign catalogue, and leaves it unwritten."""
    is_current = _format(storage.database) == len(schema.MIGRATIONS)
    storage.make_subfolders()
    if not is_current:
        with storage.lock("format"), storage.writing():
            _migrate(storage)


def backups(storage: Storage) -> list[Path]:
    """The catalogue as it was before each migration."""
    return list(storage.folder.glob("catalogue-format-*.backup*"))


def _format(database: Database) -> int:
    version, application, tables = database.rows(
        "SELECT *, (SELECT count(*) FROM sqlite_master)"
        " FROM pragma_user_version, pragma_application_id"
    )[0]
    if tables and application != _APPLICATION_ID:
        raise LibraryError(f"{database.path} is not an imgsom catalogue")
    if version > len(schema.MIGRATIONS):
        raise LibraryError(
            f"the library {database.path.parent} has format {version}, from a newer imgsom;"
            f" this one reads up to format {len(schema.MIGRATIONS)}. Upgrade imgsom to open it"
        )
    return int(version)


def _migrate(storage: Storage) -> None:
    """Back the catalogue up, then run the scripts that it lacks in one transaction."""
    database = storage.database
    if (version := _format(database)) == len(schema.MIGRATIONS):
        return
    if not version and any(storage.stores.glob("*.sqlite")):
        # Starting afresh would erase the pictures that a restored catalogue still needs.
        raise DamagedError(
            f"{database.path} has been emptied; restore it from a backup, or index your folders"
            f" and {storage.uploads} into a new library"
        )
    with database.connection() as connection, connection:
        if version:
            backup = Database(storage.folder / f"catalogue-format-{version}.backup")
            backup.create()
            with closing(sqlite3.connect(backup.path)) as copy:
                connection.backup(copy)
        if version == 1:
            _add_checksums(storage)
        connection.create_function("folded", 1, lambda name: folded(os.fsdecode(name)))
        connection.execute("PRAGMA journal_mode = WAL")
        connection.executescript(
            f"BEGIN IMMEDIATE; {';'.join(schema.MIGRATIONS[version:])};"
            f" PRAGMA application_id = {_APPLICATION_ID};"
            f" PRAGMA user_version = {len(schema.MIGRATIONS)}; COMMIT;"
        )


def _add_checksums(storage: Storage) -> None:
    """Format 1 to 2, for the files beside the catalogue. If it is cut short, it runs again."""
    # These could hold wrong answers in format 1, and are made again on first use.
    copies = storage.folder / "cache"
    for path in copies.glob("copies-*.sqlite*"):
        path.unlink()
    with suppress(OSError):
        copies.rmdir()
    for path in storage.stores.glob("*.sqlite"):
        # Old rows stay without: adding theirs would write every picture again.
        with closing(Database(path)) as store, suppress(DamagedError):
            store.script(
                "BEGIN; ALTER TABLE blobs ADD COLUMN checksum INTEGER;"
                " CREATE TABLE state (is_complete INTEGER, is_in_order INTEGER, erased INTEGER);"
                " INSERT INTO state VALUES (0, 0, 1); COMMIT"
            )
    with suppress(FileNotFoundError):
        (storage.stores / "glances-1.sqlite").replace(storage.stores / "colours-1.sqlite")
    for folder in storage.maps.glob("*/*/"):
        names = [path.stem for path in folder.glob("*.npy") if path.stem != "mosaic"]
        with suppress(FileNotFoundError):
            (folder / "mosaic/slots.npy").replace(folder / "mosaic.npy")
        for name in ("mosaic", "tables", "tiles"):
            shutil.rmtree(folder / name, ignore_errors=True)
        for path in folder.glob("*.npy"):
            seal(path)
        Arrays(storage, folder).finish(names)
