"""Reading the catalogue: which files there are, and which contents they point at."""

import json
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from imgsom.images import DECODER_VERSION
from imgsom.library.filters import Filter
from imgsom.library.results import Photo
from imgsom.library.storage.database import Ids, id_list
from imgsom.library.storage.layout import Storage
from imgsom.library.storage.schema import MISSING, OFFLINE

SEPARATOR = os.fsencode(os.sep)
UPLOADS = b"uploads"
"""The stored path of the upload folder."""

Stamp = tuple[int, float, float]
"""Size, time of last write, and time of last change: a file is reread when they differ."""


def stamp_of(status: os.stat_result) -> Stamp:
    # Tools that turn or retag a photo often keep its size and restore its mtime, but not its ctime.
    return status.st_size, status.st_mtime, status.st_ctime


def is_within(path: bytes, folder: bytes) -> bool:
    return path == folder or path.startswith(folder.rstrip(SEPARATOR) + SEPARATOR)


@dataclass(frozen=True)
class RootSettings:
    path: bytes
    exclude: tuple[str, ...] = ()
    follow_links: bool = False
    offline: bool = False


class Catalogue:
    def __init__(self, storage: Storage) -> None:
        self.database = storage.database
        self.uploads = os.fsencode(storage.uploads)
        self._home = os.path.join(os.fsencode(storage.folder), b"")
        self._filtered = lru_cache(4)(lambda where, _revision: self._live_contents(where))

    def stored_path(self, path: bytes) -> bytes:
        """Uploads are stored relative to the library, so that the library can be moved."""
        return path[len(self._home) :] if is_within(path, self.uploads) else path

    def real_path(self, folder: bytes, name: bytes | None = None) -> bytes:
        folder = self._home + folder if folder.startswith(UPLOADS) else folder
        return folder if name is None else folder.rstrip(SEPARATOR) + SEPARATOR + name

    def revision(self) -> int:
        return int(self.database.value("SELECT number FROM revision"))

    def roots(self) -> list[RootSettings]:
        rows = self.database.rows("SELECT * FROM roots ORDER BY path")
        return [
            RootSettings(path, tuple(json.loads(exclude)), bool(follow_links), bool(offline))
            for path, exclude, follow_links, offline in rows
        ]

    def folders_within(self, path: bytes) -> dict[bytes, tuple[int, str, bool]]:
        """Id, identity and whether it is a mount point, for `path` and every folder below it."""
        stored = self.stored_path(path)
        stem = stored.rstrip(SEPARATOR)
        rows = self.database.rows(
            "SELECT path, id, identity, is_mount FROM folders"
            " WHERE path = ? OR path >= ? AND path < ?",
            [stored, stem + SEPARATOR, stem + bytes([SEPARATOR[0] + 1])],
        )
        return {self.real_path(path): (id, identity, mount) for path, id, identity, mount in rows}

    def count(self, within: bytes | None = None) -> int:
        """Searchable files, in the whole library or below one folder."""
        if within is None:
            # A bare count is many times quicker than one with a condition.
            return int(self.database.value("SELECT count(*) FROM files")) - self.count_in(MISSING)
        folders = id_list(id for id, _, _ in self.folders_within(within).values())
        sql = "SELECT count(*) FROM files WHERE folder IN (SELECT value FROM json_each(?))"
        return int(self.database.value(f"{sql} AND state < {MISSING}", [folders]))

    def count_in(self, state: int) -> int:
        """Files that are OFFLINE, or MISSING."""
        sql = "SELECT count(*) FROM files WHERE state > 0 AND state = ?"
        return int(self.database.value(sql, [state]))

    def live_contents(self, where: Filter | None = None) -> Ids:
        """The contents of searchable files, ascending. Do not write to it."""
        # A filter stays set while the user goes from photo to photo.
        return self._filtered(where, self.revision()) if where else self._live_contents(None)

    def _live_contents(self, where: Filter | None) -> Ids:
        sql, parameters = f"FROM files WHERE state < {MISSING}", []
        if where and where.folder:
            folders = self.database.rows("SELECT id, path FROM folders")
            kept = (id for id, path in folders if where.keeps_folder(self._text(path)))
            sql += " AND folder IN (SELECT value FROM json_each(?))"
            parameters.append(id_list(kept))
        if where and (days := where.day_range()):
            sql += " AND content IN (SELECT id FROM contents WHERE taken BETWEEN ? AND ?)"
            parameters.extend(days)
        if not (where and where.name):
            return self.database.ids(f"SELECT content AS id {sql}", parameters)
        with self.database.connection() as connection:
            rows = connection.execute(f"SELECT content, name {sql}", parameters)
            named = (content for content, name in rows if where.keeps_name(os.fsdecode(name)))
            return np.unique(np.fromiter(named, np.int64))

    def in_hash_order(self, contents: Ids) -> Ids:
        """`contents` in an order that owes nothing to file names or to when they came."""
        rows = self.database.rows(
            "SELECT contents.id FROM json_each(?) JOIN contents ON contents.id = value"
            " ORDER BY hash",
            [id_list(contents)],
        )
        return np.array(rows, np.int64).ravel()

    def content_with(self, digest: bytes) -> int | None:
        content: int | None = self.database.value(
            "SELECT id FROM contents WHERE decoder = ? AND hash = ?", [DECODER_VERSION, digest]
        )
        return content

    def file_at(self, path: bytes) -> tuple[int, int, Stamp] | None:
        """Id, content and stamp of the file that was indexed at exactly this path."""
        folder, name = os.path.split(path)
        rows = self.database.rows(
            "SELECT files.id, content, size, mtime, ctime FROM folders"
            " JOIN files ON folder = folders.id WHERE path = ? AND name = ?",
            [self.stored_path(folder), name],
        )
        return (rows[0][0], rows[0][1], rows[0][2:]) if rows else None

    def photos(self, ids: Iterable[int] | Ids) -> list[Photo]:
        """The searchable files among `ids`, by id."""
        return self._photos("files.id", id_list(ids))

    def photos_showing(self, contents: Iterable[int] | Ids) -> dict[int, list[Photo]]:
        """Each content's searchable files: those in reach first, then the oldest."""
        found: dict[int, list[Photo]] = {}
        photos = self._photos("content", id_list(contents))
        for photo in sorted(photos, key=lambda photo: photo.offline):
            found.setdefault(photo.content, []).append(photo)
        return found

    def skipped(self, folders: Sequence[int] | None = None) -> list[tuple[str, str]]:
        """Path and reason of everything that was skipped, or of that in `folders`."""
        sql = "SELECT path, name, reason FROM skipped JOIN folders ON folder = folders.id"
        if folders is None:
            rows = self.database.rows(sql)
        else:
            sql += " WHERE folder IN (SELECT value FROM json_each(?))"
            rows = self.database.rows(sql, [id_list(folders)])
        return sorted((self._text(folder, name), reason) for folder, name, reason in rows)

    def _photos(self, column: str, ids: str) -> list[Photo]:
        rows = self.database.rows(
            "SELECT files.id, path, name, content, width, height, format, files.size, taken, mtime,"
            " state FROM files JOIN folders ON folder = folders.id"
            " JOIN contents ON content = contents.id"
            f" WHERE {column} IN (SELECT value FROM json_each(?)) AND state < {MISSING}"
            " ORDER BY files.id",
            [ids],
        )
        photos = []
        for id, folder, name, *facts, state in rows:
            facts += state == OFFLINE, folder.startswith(UPLOADS)
            photos.append(Photo(id, self._text(folder, name), *facts))
        return photos

    def _text(self, folder: bytes, name: bytes | None = None) -> str:
        return os.fsdecode(self.real_path(folder, name))
