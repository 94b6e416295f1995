"""Moving redundant files into an `imgsom-set-aside` folder in their root, and back.

Each move is one rename, so a file is always whole in one of its two places. The journal is written
first, and holds only a hash of each path. The names are read from the folders themselves, so that
forgetting a root leaves none in the library, and its files can be put back once it is added again.
"""

import errno
import os
import sqlite3
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from blake3 import blake3

from imgsom.errors import InputError
from imgsom.library.duplicates import decisions
from imgsom.library.duplicates.companions import Companion
from imgsom.library.duplicates.redundant import Inspector, Redundant, UnsafeError, claims
from imgsom.library.duplicates.renaming import rename_new
from imgsom.library.duplicates.review import Claim
from imgsom.library.results import Aside, Moved
from imgsom.library.storage import annotations
from imgsom.library.storage.catalogue import NEW_REVISION, Catalogue
from imgsom.library.storage.context import Context
from imgsom.library.storage.database import IN_LIST, id_list
from imgsom.library.storage.originals import is_within
from imgsom.library.storage.schema import MISSING, SET_ASIDE_FOLDER

_AT_ONCE = 200
"""Files for each commit of the journal, and for each fresh look at their folders."""
_DENIED = (errno.EROFS, errno.EACCES, errno.EPERM)


class _Entry(NamedTuple):
    """A file of the journal that lies in a set-aside folder."""

    home: str
    path: str
    file: int
    is_photo: bool


def set_aside(context: Context, redundant: Redundant) -> Moved:
    """Move those of the listed files that are still redundant. The caller is the one writer."""
    if not isinstance(redundant, Redundant):
        raise InputError("set_aside takes what redundant() returned")
    run, listed = _Run(context), dict.fromkeys(redundant.paths)
    grounds = claims(context, redundant.keep, redundant.accept)
    run.moved.held_back += [(p, "it is no longer redundant") for p in listed if p not in grounds]
    due = [ones for path, ones in grounds.items() if path in listed]
    for start in range(0, len(due), _AT_ONCE):
        run.move(due[start : start + _AT_ONCE], start, len(due))
    return run.moved


class _Run:
    def __init__(self, context: Context) -> None:
        self.moved = Moved()
        self._context, self._catalogue = context, context.catalogue
        self._database = context.catalogue.database
        self._inspector = Inspector(context)
        self._roots = _roots(context.catalogue)
        self._decisions = decisions.revision(self._database)
        self._batch = self._database.value("SELECT coalesce(max(batch), 0) + 1 FROM set_aside")

    def move(self, due: list[list[Claim]], done: int, total: int) -> None:
        listings = self._inspector.listings
        listings.clear()
        files = [ones[0].file for ones in due]
        companions = {file.id: listings.shown_with(file.photo.path) for file in files}
        rows = {c.path: (id, None) for id, ones in companions.items() for c in ones if not c.is_raw}
        # A name that is taken in the set-aside folder belongs to an earlier batch, with its row.
        planned: dict[str, tuple[int, bytes | None]] = {
            path: row
            for path, row in (rows | {f.photo.path: (f.id, f.digest) for f in files}).items()
            if not os.path.lexists(self._target(path)[1])
        }
        with self._database.transaction() as connection:
            connection.executemany(
                "INSERT OR REPLACE INTO set_aside VALUES (?, ?, ?, ?)",
                [(_place(self._catalogue, p), self._batch, *row) for p, row in planned.items()],
            )
        try:
            for step, (file, ones) in enumerate(zip(files, due, strict=True)):
                self._context.progress("Setting files aside", done + step, total)
                try:
                    self._move_photo(ones, companions[file.id], planned)
                except UnsafeError as error:
                    self.moved.held_back.append((file.photo.path, str(error)))
        finally:
            self._record(planned)

    def _move_photo(
        self,
        alternatives: list[Claim],
        companions: tuple[Companion, ...],
        planned: dict[str, tuple[int, bytes | None]],
    ) -> None:
        claim = self._inspector.first_sound(alternatives)
        photo = claim.file.photo
        sidecars = [one for one in companions if not one.is_raw and os.path.lexists(one.path)]
        for path in (photo.path, *(one.path for one in sidecars)):
            if path not in planned:
                raise UnsafeError(f"another file is in the way of {self._target(path)[1]}")
        if decisions.revision(self._database) != self._decisions:
            raise UnsafeError("decisions were changed while files were being set aside")
        if not self._inspector.is_unchanged(claim):
            raise UnsafeError("it or the file to keep changed during the check")
        self._rename(photo.path)
        self.moved.paths.append(photo.path)
        self.moved.size += photo.size
        for sidecar in sidecars:
            if not self._inspector.listings.beside(photo.path).is_in_use(sidecar.path):
                try:
                    self._rename(sidecar.path)
                except UnsafeError as error:
                    self.moved.held_back.append((sidecar.path, str(error)))
                else:
                    self.moved.companions.append(sidecar.path)
                    self.moved.size += sidecar.size

    def _target(self, path: str) -> tuple[str, str]:
        """Its nearest root, and its path when set aside."""
        roots = (root for root in self._roots if is_within(os.fsencode(path), os.fsencode(root)))
        root = max(roots, key=len, default=os.path.dirname(path))
        return root, os.path.join(root, SET_ASIDE_FOLDER, path[len(root) :].lstrip(os.sep))

    def _rename(self, path: str) -> None:
        root, target = self._target(path)
        folders = [one for one in Path(target).parents if len(one.parts) > len(Path(root).parts)]
        try:
            if root not in self._roots:
                raise UnsafeError("it is in none of the library's folders")
            if os.stat(os.path.dirname(path)).st_dev != os.stat(root).st_dev:
                raise OSError(errno.EXDEV, "")
            for folder in reversed(folders):
                if folder.is_symlink():
                    raise UnsafeError(f"{folder} is a link")
                folder.mkdir(exist_ok=True)
            rename_new(path, target)
        except OSError as error:
            with suppress(OSError):  # stops at the first folder that is not empty
                for folder in folders:
                    with suppress(FileNotFoundError):
                        folder.rmdir()
            raise UnsafeError(_explained(error, root, target)) from error

    def _record(self, planned: dict[str, tuple[int, bytes | None]]) -> None:
        """By what is on the disk, so that an interruption at any point leaves the truth."""
        gone = {path for path in planned if os.path.lexists(self._target(path)[1])}
        with self._database.transaction() as connection:
            connection.executemany(
                "DELETE FROM set_aside WHERE place = ?",
                [(_place(self._catalogue, path),) for path in planned.keys() - gone],
            )
            photos = id_list(id for id, digest in map(planned.__getitem__, gone) if digest)
            if connection.execute(f"DELETE FROM files WHERE id {IN_LIST}", [photos]).rowcount:
                connection.execute(NEW_REVISION)


def put_back(context: Context, rescan: Callable[[list[str]], object]) -> Moved:
    """Undo the latest batch of which any file can return. The caller is the one writer.

    `rescan` indexes the files directly in some folders.
    """
    catalogue, moved = context.catalogue, Moved()
    batches, folders = _survey(catalogue)
    for batch in sorted(batches, reverse=True):
        with catalogue.database.transaction() as connection:
            # After a kill, a scan may have taken them for deleted.
            ids = id_list(entry.file for entry in batches[batch] if entry.is_photo)
            connection.execute(f"DELETE FROM files WHERE state = {MISSING} AND id {IN_LIST}", [ids])
        _return(context, batches[batch], moved)
        if moved.paths or moved.companions:
            break
    # All folders, since a run that was killed may have returned files without indexing them.
    if folders:
        rescan([home for home in folders.values() if os.path.isdir(home)])
    with catalogue.database.transaction() as connection:
        connection.executemany(
            "DELETE FROM set_aside WHERE place = ?",
            [(_place(catalogue, path),) for path in moved.companions],
        )
        _restore_ids(
            catalogue,
            connection,
            {one.home for ones in _survey(catalogue)[0].values() for one in ones},
        )
    for folder in sorted(folders, key=len, reverse=True):
        with suppress(OSError):
            os.rmdir(folder)
    return moved


def find_aside(catalogue: Catalogue) -> Aside:
    entries = [entry for batch in _survey(catalogue)[0].values() for entry in batch]
    size = 0
    for entry in entries:
        with suppress(OSError):
            size += os.lstat(entry.path).st_size
    tops = {"".join(entry.path.rpartition(SET_ASIDE_FOLDER + os.sep)[:2]) for entry in entries}
    return Aside(len(entries), size, sorted(map(os.path.dirname, tops)))


def _return(context: Context, entries: list[_Entry], moved: Moved) -> None:
    blocked = set()
    for done, entry in enumerate(sorted(entries, key=lambda one: (not one.is_photo, one.home))):
        context.progress("Putting files back", done, len(entries))
        if entry.file in blocked:  # or it would pass for the companion of the file in the way
            moved.held_back.append((entry.home, "its photo could not be put back"))
            continue
        try:
            size = os.lstat(entry.path).st_size
            os.makedirs(os.path.dirname(entry.home), exist_ok=True)
            rename_new(entry.path, entry.home)
        except OSError as error:
            reason = _explained(error, os.path.dirname(entry.home), entry.home)
            moved.held_back.append((entry.home, f"{reason}; it is still at {entry.path}"))
            if entry.is_photo:
                blocked.add(entry.file)
        else:
            (moved.paths if entry.is_photo else moved.companions).append(entry.home)
            moved.size += size


def _restore_ids(catalogue: Catalogue, connection: sqlite3.Connection, aside: set[str]) -> None:
    """Of the journal's photos that are in their places again, which ends their entries."""
    rows = connection.execute(
        "SELECT place, file, files.id, path, name FROM set_aside JOIN contents USING (hash)"
        " JOIN files ON content = contents.id JOIN folders ON folder = folders.id"
        f" WHERE state < {MISSING}"
    ).fetchall()
    for place, before, now, folder, name in rows:
        path = catalogue.text_path(folder, name)
        if path not in aside and _place(catalogue, path) == place:
            annotations.renumber(connection, now, before)
            connection.execute("DELETE FROM set_aside WHERE place = ?", [place])
            connection.execute(NEW_REVISION)


def _survey(catalogue: Catalogue) -> tuple[dict[int, list[_Entry]], dict[str, str]]:
    """The journal's files by batch, and each set-aside folder with the one that it mirrors."""
    rows = catalogue.database.rows("SELECT place, batch, file, hash IS NOT NULL FROM set_aside")
    journal = {place: row for place, *row in rows}
    batches: dict[int, list[_Entry]] = defaultdict(list)
    folders = {}
    for folder, mirrored, names in _walk(catalogue) if journal else ():
        folders[folder] = mirrored
        for name in names:
            if row := journal.get(_place(catalogue, home := os.path.join(mirrored, name))):
                batches[row[0]].append(_Entry(home, os.path.join(folder, name), *row[1:]))
    return batches, folders


def _walk(catalogue: Catalogue) -> Iterator[tuple[str, str, list[str]]]:
    """Any catalogued folder may have been a root, before a folder above it was added."""
    rows = catalogue.database.rows("SELECT DISTINCT path FROM folders")
    for root in {*_roots(catalogue), *(catalogue.text_path(path) for (path,) in rows)}:
        top = os.path.join(root, SET_ASIDE_FOLDER)
        for folder, _, names in os.walk(top) if not os.path.islink(top) else ():
            yield folder, os.path.normpath(os.path.join(root, os.path.relpath(folder, top))), names


def _roots(catalogue: Catalogue) -> list[str]:
    return [os.fsdecode(one) for one in (*(r.path for r in catalogue.roots()), catalogue.uploads)]


def _place(catalogue: Catalogue, path: str) -> bytes:
    return blake3(catalogue.stored_path(os.fsencode(path))).digest(16)


def _explained(error: OSError, folder: str, target: str) -> str:
    if isinstance(error, FileExistsError):
        return f"another file is in the way of {target}"
    if error.errno == errno.EXDEV:
        return f"it is on another volume than {folder}, and imgsom only renames"
    if error.errno in _DENIED:
        return f"its folder or {folder} is read-only, or the file is in use"
    return f"it cannot be moved: {error.strerror}"
