"""Forgetting photos, so that no file of the library keeps their pictures or their names.

The only files that this deletes from the disk are uploads.
"""

import os
import shutil
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import numpy as np

from imgsom.errors import InputError, LibraryError, NotFoundError
from imgsom.library.indexing.roots import Folder
from imgsom.library.results import Forgettable, Removal
from imgsom.library.storage import annotations
from imgsom.library.storage.catalogue import NEW_REVISION, NEW_TOKEN, PATH_WITHIN, Catalogue
from imgsom.library.storage.context import Context
from imgsom.library.storage.database import IN_LIST, NO_IDS, Ids, UnwritableError, id_list
from imgsom.library.storage.migration import backups
from imgsom.library.storage.originals import is_within, root_path, typed_path
from imgsom.library.storage.schema import MISSING, OFFLINE


def forgettable(catalogue: Catalogue, offline: Folder | None) -> Forgettable:
    condition, parameters = _pruned(catalogue, offline)
    [counts] = catalogue.database.rows(
        f"SELECT (SELECT count(*) FROM files WHERE {condition}), (SELECT count(*) FROM contents"
        f" WHERE id NOT IN (SELECT content FROM files WHERE NOT ({condition})))",
        parameters * 2,
    )
    return Forgettable(*counts)


def prune(context: Context, offline: Folder | None) -> Forgettable:
    catalogue = context.catalogue
    counts, (condition, parameters) = forgettable(catalogue, offline), _pruned(catalogue, offline)
    with _forgetting(context) as connection:
        connection.execute(f"DELETE FROM files WHERE {condition}", parameters)
        if offline is not None:
            bounds = catalogue.bounds(_catalogued(catalogue, offline))
            connection.execute(f"DELETE FROM offline_folders WHERE {PATH_WITHIN}", bounds)
    return counts


def _pruned(catalogue: Catalogue, offline: Folder | None) -> tuple[str, list[object]]:
    """SQL for the missing files, or else for the offline ones below a folder."""
    if offline is None:
        return f"state > 0 AND state = {MISSING}", []
    path = _catalogued(catalogue, offline)
    if not len(folders := catalogue.folder_ids(path)):
        raise NotFoundError(f"the library has no photos in {os.fsdecode(path)}")
    return f"state > 0 AND state = {OFFLINE} AND folder {IN_LIST}", [id_list(folders)]


def remove_root(context: Context, folder: Folder) -> int:
    """Forget a root and those inside it, less what another root holds. Returns how many photos."""
    catalogue, path = context.catalogue, _catalogued(context.catalogue, folder)
    roots, folders = _leaving_with(context, path)
    if path not in roots:
        raise NotFoundError(
            f"{os.fsdecode(path)} is not one of the library's folders; `imgsom info` lists them"
        )
    before = catalogue.count()
    with _forgetting(context) as connection:
        connection.executemany("DELETE FROM roots WHERE path = ?", [(root,) for root in roots])
        connection.execute(
            f"DELETE FROM offline_folders WHERE {PATH_WITHIN}", catalogue.bounds(path)
        )
        for table in ("files", "skipped"):
            connection.execute(f"DELETE FROM {table} WHERE folder {IN_LIST}", [id_list(folders)])
    return before - catalogue.count()


def removal(context: Context, paths: Iterable[Folder]) -> Removal:
    """What removing these roots, uploaded folders or uploaded files would cost."""
    catalogue, database = context.catalogue, context.catalogue.database
    leaving, uploads = [NO_IDS], [NO_IDS]
    for path in (_catalogued(catalogue, one) for one in paths):
        if is_within(path, catalogue.uploads):
            uploads.append(_files_at(catalogue, path))
        else:
            sql = f"SELECT id FROM files WHERE folder {IN_LIST} AND state < {MISSING}"
            leaving.append(database.ids(sql, [id_list(_leaving_with(context, path)[1])]))
    deleted = np.unique(np.concatenate(uploads))
    everything = np.union1d(np.concatenate(leaving), deleted)
    sole_copies = database.value(
        f"SELECT count(*) FROM files AS upload WHERE id {IN_LIST} AND NOT EXISTS ("
        f" SELECT 1 FROM files WHERE content = upload.content AND state < {MISSING}"
        f" AND +id NOT {IN_LIST})",
        [id_list(deleted), id_list(everything)],
    )
    return Removal(len(everything), len(deleted), sole_copies)


def delete_uploads(context: Context, targets: Iterable[Folder]) -> int:
    """Delete uploaded files and folders for good. Returns how many photos went."""
    catalogue, uploads = context.catalogue, context.storage.uploads
    paths = [_catalogued(catalogue, target) for target in targets]
    for path in paths:
        # Resolved too: a link that somebody put among the uploads may lead to originals.
        parent = os.fsencode(os.path.realpath(os.path.dirname(os.fsdecode(path))))
        is_inside = is_within(parent, os.fsencode(os.path.realpath(uploads)))
        if not is_within(path, catalogue.uploads) or not (is_inside or path == catalogue.uploads):
            raise InputError(
                "only uploads can be deleted; imgsom never touches a folder's originals"
            )
    before = catalogue.count()
    # If we are killed halfway, the next scan marks the deleted files as missing.
    with context.lock("uploads"), _forgetting(context) as connection:
        for path in paths:
            below = f"SELECT id FROM folders WHERE {PATH_WITHIN}"
            folder, name = os.path.split(path)
            for table in ("files", "skipped"):
                connection.execute(
                    f"DELETE FROM {table} WHERE folder IN ({below})", catalogue.bounds(path)
                )
                connection.execute(
                    f"DELETE FROM {table} WHERE name = ?"
                    " AND folder IN (SELECT id FROM folders WHERE path = ?)",
                    [name, catalogue.stored_path(folder)],
                )
            _delete(Path(os.fsdecode(path)), uploads)
    return before - catalogue.count()


def clear_skipped(context: Context) -> None:
    with context.catalogue.database.transaction() as connection:
        connection.execute("UPDATE skipped SET is_cleared = 1")
        connection.execute(NEW_REVISION)


def _catalogued(catalogue: Catalogue, folder: Folder) -> bytes:
    """As it was typed if the catalogue has that path, which may since have become a link."""
    path = os.fsencode(os.path.abspath(typed_path(folder)))
    is_known = is_within(path, catalogue.uploads) or len(catalogue.folder_ids(path))
    return path if is_known else root_path(folder)


def _leaving_with(context: Context, path: bytes) -> tuple[list[bytes], list[int]]:
    """The roots and folders that go with the root `path`. The library's own samples do not."""
    home = os.fsencode(context.storage.folder)
    everything = [root.path for root in context.catalogue.roots()]
    roots = [
        root
        for root in everything
        if is_within(root, path) and (is_within(path, home) or not is_within(root, home))
    ]
    staying = [root for root in everything if root not in roots and is_within(root, path)]
    rows = context.catalogue.folders_within(path)
    return roots, [row.id for row in rows if not any(is_within(row.path, one) for one in staying)]


def _files_at(catalogue: Catalogue, path: bytes) -> Ids:
    """The searchable file at `path`, or those below it."""
    if (found := catalogue.file_at(path)) is not None:
        return np.array([photo.id for photo in catalogue.photos([found[0]])], np.int64)
    sql = f"SELECT id FROM files WHERE folder {IN_LIST} AND state < {MISSING}"
    return catalogue.database.ids(sql, [id_list(catalogue.folder_ids(path))])


def _delete(path: Path, uploads: Path) -> None:
    try:
        for one in list(path.iterdir()) if path == uploads else [path]:
            if one.is_dir() and not one.is_symlink():
                shutil.rmtree(one)
            else:
                one.unlink(missing_ok=True)
    except OSError as error:
        raise LibraryError(f"cannot delete {error.filename}: {error.strerror}") from error
    with suppress(OSError):  # stops at the first folder that is not empty
        for folder in path.relative_to(uploads).parents[:-1]:
            (uploads / folder).rmdir()


@contextmanager
def _forgetting(context: Context) -> Iterator[sqlite3.Connection]:
    """A transaction that deletes files' rows, after which all that hung on them is erased."""
    database = context.catalogue.database
    with database.transaction() as connection:
        before = connection.total_changes
        yield connection
        # Also pictures from before an edit, whichever file they belonged to.
        connection.execute("DELETE FROM contents WHERE id NOT IN (SELECT content FROM files)")
        empty = _empty_folders(connection)
        paths = map(context.catalogue.real_path, empty.values())
        if connection.total_changes == before and all(map(os.path.isdir, paths)):
            return
        connection.execute(f"DELETE FROM folders WHERE id {IN_LIST}", [id_list(empty)])
        annotations.drop_forgotten(connection)
        connection.execute(NEW_REVISION)
        connection.execute(NEW_TOKEN).fetchall()
        with context.storage.writing():
            for backup in backups(context.storage):
                backup.unlink()
    context.progress("Erasing what was forgotten", 0, None)
    with context.storage.writing():
        context.derived.erase_forgotten()
    # Deleting overwrites a row, but not the pieces of it that were left behind when it moved.
    with suppress(UnwritableError):
        database.script("VACUUM")
    database.empty_log()


def _empty_folders(connection: sqlite3.Connection) -> dict[int, bytes]:
    """Those with nothing in or below them. A scan notes again any that still exists."""
    rows = connection.execute(
        "SELECT id, path, shelf, EXISTS (SELECT 1 FROM files WHERE folder = folders.id)"
        " OR EXISTS (SELECT 1 FROM skipped WHERE folder = folders.id) FROM folders"
    ).fetchall()
    needed: set[tuple[bytes, int]] = set()
    for _, path, shelf, is_inhabited in rows:
        while is_inhabited and (path, shelf) not in needed:
            needed.add((path, shelf))
            path = os.path.dirname(path)
    return {id: path for id, path, shelf, _ in rows if (path, shelf) not in needed}
