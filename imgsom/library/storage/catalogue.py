"""Reading the catalogue: which files there are, and which contents they point at."""

import json
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from imgsom.library.filters import FLAGS, folded
from imgsom.library.results import OfflineFolder, Photo
from imgsom.library.storage.database import IN_LIST, Ids, id_list
from imgsom.library.storage.layout import Storage
from imgsom.library.storage.originals import SEPARATOR, is_within
from imgsom.library.storage.schema import IS_CURRENT, LABEL, MISSING, OFFLINE, SPLIT

UPLOADS = b"uploads"
"""The stored path of the upload folder."""
NEW_REVISION = "UPDATE revision SET number = number + 1"
NEW_TOKEN = "UPDATE revision SET token = randomblob(16) RETURNING token"
PATH_WITHIN = "(path = ? OR path >= ? AND path < ?)"
"""SQL that takes `Catalogue.bounds`."""

Stamp = tuple[int, float, float]
"""Size, time of last write, and time of last change: a file is reread when they differ."""

_NAMES = sys.getfilesystemencoding(), sys.getfilesystemencodeerrors()


def stamp_of(status: os.stat_result) -> Stamp:
    # Tools that turn or retag a photo often keep its size and restore its mtime, but not its ctime.
    return status.st_size, status.st_mtime, status.st_ctime


@dataclass(frozen=True)
class RootSettings:
    path: bytes
    exclude: tuple[str, ...] = ()
    follow_links: bool = False
    offline: bool = False


class Place(NamedTuple):
    """What tells a folder from another that later has its path."""

    identity: str
    is_mount: bool
    volume: str | None = None
    fingerprint: str | None = None


class FolderRow(NamedTuple):
    id: int
    path: bytes
    shelf: int
    place: Place


class Catalogue:
    def __init__(self, storage: Storage) -> None:
        self.database = storage.database
        self.uploads = os.fsencode(storage.uploads)
        self._home = os.path.join(os.fsencode(storage.folder), b"")

    # Paths

    def stored_path(self, path: bytes) -> bytes:
        """Uploads are stored relative to the library, so that the library can be moved."""
        return path[len(self._home) :] if is_within(path, self.uploads) else path

    def real_path(self, folder: bytes, name: bytes | None = None) -> bytes:
        folder = self._home + folder if folder.startswith(UPLOADS) else folder
        return folder if name is None else folder.rstrip(SEPARATOR) + SEPARATOR + name

    def text_path(self, folder: bytes, name: bytes | None = None) -> str:
        return os.fsdecode(self.real_path(folder, name))

    def _with_paths(self, sql: str, ids: Iterable[int] | Ids) -> Iterator[tuple[str, Any]]:
        """Each row's `text_path`, of its first two columns, and the row."""
        last, stem = None, ""
        for row in self.database.rows(sql, [id_list(ids)]):
            if row[0] != last:
                last, stem = row[0], self.text_path(row[0], b"")
            yield stem + row[1].decode(*_NAMES), row

    def bounds(self, path: bytes) -> list[bytes]:
        """Of the stored paths at and below `path`."""
        stored = self.stored_path(path)
        stem = stored.rstrip(SEPARATOR)
        return [stored, stem + SEPARATOR, stem + bytes([SEPARATOR[0] + 1])]

    # The whole library

    def revision(self) -> int:
        return int(self.database.value("SELECT number FROM revision"))

    def token(self) -> bytes:
        return bytes(self.database.value("SELECT token FROM revision"))

    def roots(self) -> list[RootSettings]:
        rows = self.database.rows("SELECT * FROM roots ORDER BY path")
        return [
            RootSettings(path, tuple(json.loads(exclude)), bool(follow_links), bool(offline))
            for path, exclude, follow_links, offline in rows
        ]

    def folders_within(self, path: bytes) -> list[FolderRow]:
        """`path` and every folder below it, those of drives that gave way to another included."""
        return self._folders(PATH_WITHIN, self.bounds(path))

    def folders_around(self, path: bytes) -> list[FolderRow]:
        """Likewise, with the folders above it."""
        above, stored = [], self.stored_path(path)
        while stored != (stored := os.path.dirname(stored)):
            above.append(stored)
        marks = ", ".join("?" * len(above))
        return self._folders(f"{PATH_WITHIN} OR path IN ({marks})", self.bounds(path) + above)

    def _folders(self, condition: str, parameters: list[bytes]) -> list[FolderRow]:
        rows = self.database.rows(f"SELECT * FROM folders WHERE {condition}", parameters)
        return [
            FolderRow(id, self.real_path(path), shelf, Place(*place))
            for id, path, shelf, *place in rows
        ]

    def folder_ids(self, path: bytes) -> Ids:
        return self.database.ids(f"SELECT id FROM folders WHERE {PATH_WITHIN}", self.bounds(path))

    def count(self, within: bytes | None = None) -> int:
        """Searchable files, in the whole library or below one folder."""
        if within is None:
            # A bare count is many times quicker than one with a condition.
            return int(self.database.value("SELECT count(*) FROM files")) - self.count_in(MISSING)
        sql = f"SELECT count(*) FROM files WHERE folder {IN_LIST}"
        everything = self.database.value(sql, [id_list(self.folder_ids(within))])
        return int(everything) - self.count_in(MISSING, within)

    def count_in(self, state: int, within: bytes | None = None) -> int:
        """Files that are OFFLINE, or MISSING."""
        sql = (
            "SELECT count(*) FROM files INDEXED BY files_out_of_reach WHERE state > 0 AND state = ?"
        )
        if within is None:
            return int(self.database.value(sql, [state]))
        folders = id_list(self.folder_ids(within))
        return int(self.database.value(f"{sql} AND folder {IN_LIST}", [state, folders]))

    def offline_folders(self) -> list[OfflineFolder]:
        rows = self.database.rows("SELECT path, reason FROM offline_folders ORDER BY path")
        return [
            OfflineFolder(os.fsdecode(path), reason, self.count_in(OFFLINE, path))
            for path, reason in rows
        ]

    def missing(self) -> list[str]:
        rows = self.database.rows(
            "SELECT path, name FROM files JOIN folders ON folder = folders.id"
            f" WHERE state > 0 AND state = {MISSING}"
        )
        return sorted(self.text_path(*row) for row in rows)

    def skipped(
        self, folders: Sequence[int] | Ids | None = None, *, dismissed: bool = False
    ) -> list[tuple[str, str]]:
        """Path and reason of everything that was skipped, or of that in `folders`.

        dismissed: also what the user took off the list.
        """
        sql = (
            "SELECT path, name, reason FROM skipped JOIN folders ON folder = folders.id"
            f" WHERE is_cleared <= {dismissed:d}"
        )
        if folders is None:
            rows = self.database.rows(sql)
        else:
            rows = self.database.rows(f"{sql} AND folder {IN_LIST}", [id_list(folders)])
        return sorted((self.text_path(folder, name), reason) for folder, name, reason in rows)

    # Contents

    def live_contents(self) -> Ids:
        """The contents of searchable files, ascending."""
        return self.database.ids(f"SELECT content AS id FROM files WHERE state < {MISSING}")

    def all_contents(self) -> Ids:
        """Also those of missing files, and pictures from before an edit."""
        return self.database.ids("SELECT id FROM contents")

    def known_among(self, contents: Ids) -> Ids:
        return self.database.ids(f"SELECT id FROM contents WHERE id {IN_LIST}", [id_list(contents)])

    def hashes(self, contents: Ids) -> list[bytes | None]:
        sql = "SELECT hash FROM json_each(?) LEFT JOIN contents ON contents.id = value"
        return [digest for (digest,) in self.database.rows(sql, [id_list(contents)])]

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
            "SELECT id FROM contents WHERE hash = ?", [digest]
        )
        return content

    def retire_ids(self, last: int) -> None:
        """Never give out a content id up to `last`, which an older catalogue does not know of."""
        sql = "SELECT coalesce(max(seq), 0) FROM sqlite_sequence WHERE name = 'contents'"
        if last > self.database.value(sql):
            with self.database.transaction() as connection:
                connection.execute("DELETE FROM sqlite_sequence WHERE name = 'contents'")
                connection.execute("INSERT INTO sqlite_sequence VALUES ('contents', ?)", [last])

    # Files

    def file_at(self, path: bytes) -> tuple[int, int, Stamp] | None:
        """Id, content and stamp of the file that was last seen at exactly this path."""
        folder, name = os.path.split(path)
        rows = self.database.rows(
            "SELECT files.id, content, size, mtime, ctime FROM folders"
            " JOIN files ON folder = folders.id WHERE path = ? AND name = ? ORDER BY shelf",
            [self.stored_path(folder), name],
        )
        return (rows[0][0], rows[0][1], rows[0][2:]) if rows else None

    def paths_named(self, name: str) -> list[str]:
        """Of the files with this name, in any letter case."""
        rows = self.database.rows(
            "SELECT path, name FROM files JOIN folders ON folder = folders.id"
            " WHERE folded_name = ?",
            [folded(name)],
        )
        return [self.text_path(*row) for row in rows]

    def photos(self, ids: Iterable[int] | Ids) -> list[Photo]:
        """The searchable files among `ids`, in that order."""
        return self._photos("files.id", ids)

    def photos_showing(self, contents: Iterable[int] | Ids) -> dict[int, list[Photo]]:
        """Each content's searchable files: those in reach first, then the oldest."""
        found: dict[int, list[Photo]] = {}
        wanted = dict.fromkeys(contents.tolist() if isinstance(contents, np.ndarray) else contents)
        for photo in sorted(self._photos("content", wanted), key=lambda p: (p.offline, p.id)):
            found.setdefault(photo.content, []).append(photo)
        return found

    def files(self, ids: Ids) -> list[tuple[str, int, int]]:
        """Path, id and content, in that order. Several times quicker than `photos`."""
        rows = self._with_paths(
            "SELECT folders.path, name, files.id, content FROM json_each(?)"
            " CROSS JOIN files ON files.id = value JOIN folders ON folder = folders.id",
            ids,
        )
        return [(path, row[2], row[3]) for path, row in rows]

    def files_showing(self, contents: Ids) -> dict[int, list[tuple[int, str]]]:
        """As `photos_showing`, but only their ids and paths, which is several times quicker."""
        rows = self.database.rows(
            "SELECT content, files.id, folders.path, name FROM json_each(?) CROSS JOIN files"
            f" ON content = value JOIN folders ON folder = folders.id WHERE state < {MISSING}"
            " ORDER BY state, files.id",
            [id_list(contents)],
        )
        found: dict[int, list[tuple[int, str]]] = {}
        for content, id, folder, name in rows:
            found.setdefault(content, []).append((id, self.text_path(folder, name)))
        return found

    def _photos(self, column: str, ids: Iterable[int] | Ids) -> list[Photo]:
        rows = self._with_paths(
            "SELECT folders.path, name, files.id, content, width, height, format, files.size,"
            " taken, mtime, state, camera, exposure_time, f_number, iso,"
            " (SELECT group_concat(tags.name, char(10)) FROM tags WHERE tags.hash = contents.hash),"
            " (SELECT json_group_object(kind, annotations.value) FROM annotations"
            f" WHERE file = files.id AND (kind IN ('{LABEL}', '{SPLIT}') OR {IS_CURRENT}))"
            f" FROM json_each(?) CROSS JOIN files ON {column} = json_each.value"
            " JOIN folders ON folder = folders.id JOIN contents ON content = contents.id"
            f" WHERE state < {MISSING}",
            ids,
        )
        said = cache(_said)  # most photos share theirs with many
        photos = []
        for path, row in rows:
            place = row[10] == OFFLINE, row[0].startswith(UPLOADS)
            facts = *row[3:10], *place, *row[11:15], *said(row[15], row[16])
            photos.append(Photo(row[2], path, *facts))
        return photos


def _said(tags: str | None, annotations: str) -> tuple[Any, ...]:
    """The tags, label, split and flags of a `Photo`."""
    said = json.loads(annotations)
    named = tuple(sorted(tags.split("\n"))) if tags else ()
    return named, said.get(LABEL), said.get(SPLIT), tuple(filter(said.__contains__, FLAGS))
