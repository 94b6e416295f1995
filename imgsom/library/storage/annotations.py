"""What the user said of photos, and how that follows their files.

A tag belongs to a file's bytes: it is on every identical file, comes back with those bytes on any
drive, and passes to the new bytes when a file is edited in place. Verdicts on duplicates and other
annotations belong to one file, by its id, which a move keeps. None of them changes the revision of
the photos, so no map goes stale, and none waits for an index.
"""

import sqlite3
from collections.abc import Iterable
from unicodedata import category, normalize

from imgsom.errors import InputError, NotFoundError
from imgsom.library.storage.database import IN_LIST, Database, id_list
from imgsom.library.storage.photo_query import tag_key
from imgsom.library.storage.schema import MISSING, PRESENT

LONGEST_TAG = 200
NEW_TAG_REVISION = "UPDATE revision SET tags = tags + 1"
"""Labels and flags count as tags here."""
_HASHES_OF_FILES = (
    f"SELECT hash FROM files JOIN contents ON content = contents.id WHERE files.id {IN_LIST}"
)


def tag(database: Database, ids: list[int], name: str) -> None:
    name = _checked(name)
    with database.transaction() as connection:
        check_known(connection, ids)
        # A tag keeps its first spelling while any photo has it.
        in_use = connection.execute(
            "SELECT name FROM tags JOIN contents USING (hash) WHERE folded_name = ? LIMIT 1",
            [tag_key(name)],
        ).fetchone()
        if in_use is None:
            connection.execute(
                "UPDATE tags SET name = ? WHERE folded_name = ?", [name, tag_key(name)]
            )
        connection.execute(
            f"INSERT OR IGNORE INTO tags SELECT ?, hash, ? FROM ({_HASHES_OF_FILES})",
            [tag_key(name), in_use[0] if in_use else name, id_list(ids)],
        )
        connection.execute(NEW_TAG_REVISION)


def untag(database: Database, ids: list[int] | None, name: str) -> None:
    """With None, also off the photos that are missing or were removed."""
    sql, key = "DELETE FROM tags WHERE folded_name = ?", tag_key(_checked(name))
    with database.transaction() as connection:
        if ids is None:
            connection.execute(sql, [key])
        else:
            check_known(connection, ids)
            connection.execute(f"{sql} AND hash IN ({_HASHES_OF_FILES})", [key, id_list(ids)])
        connection.execute(NEW_TAG_REVISION)


def tags(database: Database) -> dict[str, int]:
    return dict(
        database.rows(
            "SELECT min(tags.name), count(*) FROM tags CROSS JOIN contents USING (hash)"
            f" CROSS JOIN files ON content = contents.id WHERE state < {MISSING}"
            " GROUP BY tags.folded_name ORDER BY tags.folded_name"
        )
    )


def follow_edits(connection: sqlite3.Connection, edits: Iterable[tuple[int, int]]) -> None:
    """Pass tags from old contents to new ones, once the files point at the new."""
    hash_of = "(SELECT hash FROM contents WHERE id = ?{})"
    listed = list(edits)
    connection.executemany(
        f"INSERT OR IGNORE INTO tags SELECT folded_name, {hash_of.format(2)}, name FROM tags"
        f" WHERE hash = {hash_of.format(1)}",
        listed,
    )
    # Or undoing the edit would bring back a tag that was taken off since.
    connection.executemany(
        f"DELETE FROM tags WHERE hash = {hash_of.format(1)}"
        " AND NOT EXISTS (SELECT 1 FROM files WHERE content = ?1)",
        [(old,) for old, _ in listed],
    )


def protect_edited(
    connection: sqlite3.Connection, edits: Iterable[tuple[int, int, int, int, float]]
) -> None:
    """A kept file that is edited stays protected, though it is no longer anybody's keeper.

    So does one that may have been the kept file. Each edit is a file's id and content, then its
    new content, inode and mtime.
    """
    connection.executemany(
        "INSERT INTO verdicts SELECT DISTINCT decision, kind, keepers, action, time, ?1,"
        " (SELECT hash FROM contents WHERE id = ?3), ?4, ?5, 'edited', x'', replaced_by"
        " FROM verdicts AS said WHERE hash = (SELECT hash FROM contents WHERE id = ?2)"
        " AND verdict NOT IN ('remove', 'open') AND (file = ?1 OR NOT EXISTS ("
        f" SELECT 1 FROM files WHERE id = said.file AND content = ?2 AND state = {PRESENT}"
        " AND (inode, mtime) = (said.inode, said.mtime)))",
        edits,
    )


def revoke_removal(connection: sqlite3.Connection, files: Iterable[int]) -> None:
    """For ids that may now stand for another file than the one that the user gave up."""
    connection.execute(
        f"DELETE FROM verdicts WHERE verdict = 'remove' AND file {IN_LIST}", [id_list(files)]
    )


def detach_verdicts(connection: sqlite3.Connection, files: Iterable[int]) -> None:
    """For ids that pass to a file which may be a newcomer. It is protected, but no keeper."""
    connection.execute(f"UPDATE verdicts SET file = NULL WHERE file {IN_LIST}", [id_list(files)])


def renumber(connection: sqlite3.Connection, now: int, before: int) -> None:
    """Give a file the id that it had before, if that is free."""
    if connection.execute("UPDATE OR IGNORE files SET id = ? WHERE id = ?", [before, now]).rowcount:
        for table in ("verdicts", "annotations"):
            connection.execute(
                f"UPDATE OR IGNORE {table} SET file = ? WHERE file = ?", [before, now]
            )


def drop_forgotten(connection: sqlite3.Connection) -> None:
    """Tags and verdicts to keep a file stay, by hash, for when the photo comes back."""
    is_forgotten = (
        "NOT EXISTS (SELECT 1 FROM files WHERE id = file)"
        " AND coalesce(file, 0) NOT IN (SELECT file FROM set_aside)"
    )
    connection.execute(f"DELETE FROM annotations WHERE {is_forgotten}")
    # These flags name another file, which may be one of the forgotten.
    connection.execute("DELETE FROM annotations WHERE kind IN ('duplicate', 'leak', 'conflict')")
    connection.execute(f"DELETE FROM verdicts WHERE verdict = 'remove' AND {is_forgotten}")


def _checked(name: str) -> str:
    if not isinstance(name, str):
        raise InputError(f"a tag's name is a text, not {name!r}")
    name = normalize("NFC", " ".join(name.split()))
    if not 0 < len(name) <= LONGEST_TAG or any(category(one) in ("Cc", "Cs") for one in name):
        raise InputError(f"a tag's name has 1 to {LONGEST_TAG} characters, all of them printable")
    return name


def check_known(connection: sqlite3.Connection, ids: list[int]) -> None:
    unknown = connection.execute(
        "SELECT value FROM json_each(?) LEFT JOIN files ON files.id = value"
        " WHERE files.id IS NULL LIMIT 1",
        [id_list(ids)],
    ).fetchone()
    if unknown:
        raise NotFoundError(f"the library has no photo with the id {unknown[0]}")
