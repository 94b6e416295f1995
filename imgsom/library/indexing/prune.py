"""Dropping things from a library. The only files that this deletes are uploads."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from imgsom.errors import InputError, NotFoundError
from imgsom.library.results import Forgettable, Photo
from imgsom.library.storage.catalogue import Catalogue, is_within
from imgsom.library.storage.context import Context
from imgsom.library.storage.database import id_list
from imgsom.library.storage.schema import MISSING

_IN_LIST = "IN (SELECT value FROM json_each(?))"


def forgettable(catalogue: Catalogue) -> Forgettable:
    pictures = catalogue.database.value(
        "SELECT count(*) FROM contents"
        f" WHERE id NOT IN (SELECT content FROM files WHERE state < {MISSING})"
    )
    return Forgettable(catalogue.count_in(MISSING), pictures)


def prune(context: Context) -> Forgettable:
    counts = forgettable(context.catalogue)
    with _forgetting(context) as connection:
        connection.execute(f"DELETE FROM files WHERE state = {MISSING}")
        connection.execute("DELETE FROM contents WHERE id NOT IN (SELECT content FROM files)")
    return counts


def remove_root(context: Context, path: bytes) -> int:
    """Forget a root, and those of its files that no other root holds. Returns their number."""
    catalogue = context.catalogue
    others = [root.path for root in catalogue.roots()]
    if path not in others:
        raise NotFoundError(
            f"{os.fsdecode(path)} is not one of the library's folders; `imgsom info` lists them"
        )
    others.remove(path)
    folders = id_list(
        id
        for folder, (id, _, _) in catalogue.folders_within(path).items()
        if not any(is_within(folder, other) for other in others)
    )
    before = catalogue.count()
    contents = catalogue.database.ids(
        f"SELECT content AS id FROM files WHERE folder {_IN_LIST}", [folders]
    )
    with _forgetting(context) as connection:
        connection.execute("DELETE FROM roots WHERE path = ?", [path])
        connection.execute(f"DELETE FROM files WHERE folder {_IN_LIST}", [folders])
        connection.execute(f"DELETE FROM skipped WHERE folder {_IN_LIST}", [folders])
        connection.execute(f"DELETE FROM folders WHERE id {_IN_LIST}", [folders])
        _drop_unused(connection, id_list(contents))
    return before - catalogue.count()


def delete_upload(context: Context, photo: Photo) -> None:
    if not photo.uploaded:
        raise InputError("only uploads can be deleted; imgsom never touches a folder's originals")
    # The row first: if we are killed in between, the next scan finds the file again.
    with _forgetting(context) as connection:
        connection.execute("DELETE FROM files WHERE id = ?", [photo.id])
        _drop_unused(connection, id_list([photo.content]))
    path = Path(photo.path)
    with context.lock("uploads"):
        path.unlink(missing_ok=True)
        with suppress(OSError):  # stops at the first folder that is not empty
            for folder in path.relative_to(context.storage.uploads).parents[:-1]:
                (context.storage.uploads / folder).rmdir()


def _drop_unused(connection: sqlite3.Connection, contents: str) -> None:
    connection.execute(
        f"DELETE FROM contents WHERE id {_IN_LIST}"
        " AND NOT EXISTS (SELECT 1 FROM files WHERE content = contents.id)",
        [contents],
    )


@contextmanager
def _forgetting(context: Context) -> Iterator[sqlite3.Connection]:
    """A transaction, after which the stores drop whatever the catalogue no longer has."""
    database = context.catalogue.database
    with database.transaction() as connection:
        yield connection
        connection.execute("UPDATE revision SET number = number + 1")
    kept = database.ids("SELECT id FROM contents")
    for store in context.storage.stores():
        store.keep_only(kept)
