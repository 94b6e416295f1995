"""Bytes that hang on a content: its picture, its tiny preview, each extractor's vector."""

from collections.abc import Iterable

from imgsom.library.storage.database import Database, Ids, id_list

PICTURES = "pictures"
PREVIEWS = "previews"
PREVIEW_SIDE = 8
"""A preview is the picture's central square as (8, 8, 3) bytes."""


class Store:
    """One kind of bytes by content id, in a SQLite file of its own."""

    def __init__(self, database: Database) -> None:
        self.database = database

    def exists(self) -> bool:
        return bool(self.database.value("SELECT count(*) FROM sqlite_master"))

    def create(self) -> None:
        with self.database.connection() as connection:
            connection.executescript(
                "PRAGMA page_size = 8192; PRAGMA auto_vacuum = INCREMENTAL;"
                " PRAGMA journal_mode = WAL;"
                " CREATE TABLE IF NOT EXISTS blobs (content INTEGER PRIMARY KEY, data BLOB);"
            )

    def get(self, contents: Iterable[int] | Ids) -> list[bytes | None]:
        """In the order asked for, with None for what is not stored."""
        rows = self.database.rows(
            "SELECT data FROM json_each(?) LEFT JOIN blobs ON content = value", [id_list(contents)]
        )
        return [data for (data,) in rows]

    def lacking(self, contents: Ids) -> Ids:
        """Those of `contents` that have nothing stored, ascending."""
        return self.database.ids(
            "SELECT value AS id FROM json_each(?) LEFT JOIN blobs ON content = value"
            " WHERE content IS NULL",
            [id_list(contents)],
        )

    def put(self, items: Iterable[tuple[int, bytes]]) -> None:
        with self.database.transaction() as connection:
            connection.executemany("INSERT OR REPLACE INTO blobs VALUES (?, ?)", items)

    def drop_above(self, content: int) -> None:
        """Drop what a stopped run stored for ids that the catalogue never gave out."""
        if self.database.value("SELECT 1 FROM blobs WHERE content > ? LIMIT 1", [content]):
            with self.database.transaction() as connection:
                connection.execute("DELETE FROM blobs WHERE content > ?", [content])

    def keep_only(self, contents: Ids) -> None:
        """Drop everything else, and give its space back to the disk."""
        with self.database.connection() as connection:
            connection.execute(
                "DELETE FROM blobs WHERE content NOT IN (SELECT value FROM json_each(?))",
                [id_list(contents)],
            )
            connection.executescript("PRAGMA incremental_vacuum; PRAGMA wal_checkpoint;")
