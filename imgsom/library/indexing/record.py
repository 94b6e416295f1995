"""Writing what an index run finds into the catalogue and the stores."""

import os
import sqlite3
import time
from collections import defaultdict
from dataclasses import astuple

from imgsom.images import DECODER_VERSION
from imgsom.library.indexing.read import Known, New, Refused
from imgsom.library.indexing.scan import Candidate, Scan
from imgsom.library.storage.blobs import PICTURES, PREVIEWS
from imgsom.library.storage.context import Context
from imgsom.library.storage.schema import MISSING, OFFLINE, PRESENT

_COMMIT_SECONDS = 0.5
_WRITE_FILE = (
    "INSERT OR REPLACE INTO files (id, folder, name, size, mtime, ctime, inode, content)"
    " VALUES (?, ?, ?, ?, ?, ?, ?, ?)"
)


class Recorder:
    """Commits twice a second, so a run that is killed loses no more work than that.

    A file that may have come from elsewhere is held back until the end: only then is it known
    which paths have lost which contents, and so whose id it inherits.
    """

    def __init__(self, context: Context, scan: Scan, vector_store: str | None) -> None:
        self.catalogue = context.catalogue
        self.storage = context.storage
        self.scan = scan
        self.report = scan.report
        self.vector_store = vector_store
        self.folder_ids: dict[bytes, int] = {}
        self.waiting: list[tuple[Candidate, Known | New | Refused]] = []
        self.held: list[tuple[Candidate, int]] = []
        self.committed_at = time.monotonic()

    def begin(self) -> None:
        if self.scan.candidates:
            last = self.catalogue.database.value(
                "SELECT seq FROM sqlite_sequence WHERE name = 'contents'"
            )
            for store in self.storage.stores():
                store.drop_above(last or 0)
        if self.scan.folders or self.scan.cleared_skips:
            with self.catalogue.database.transaction() as connection:
                connection.executemany(
                    "INSERT INTO folders (path, identity, is_mount) VALUES (?1, ?2, ?3)"
                    " ON CONFLICT (path) DO UPDATE SET identity = ?2, is_mount = ?3",
                    [
                        (self.catalogue.stored_path(path), *facts)
                        for path, facts in self.scan.folders.items()
                    ],
                )
                connection.executemany(
                    "DELETE FROM skipped WHERE folder = ? AND name = ?", self.scan.cleared_skips
                )

    def add(self, file: Candidate, outcome: Known | New | Refused) -> None:
        self.waiting.append((file, outcome))
        if time.monotonic() - self.committed_at > _COMMIT_SECONDS:
            self.commit()

    def commit(self) -> None:
        waiting, self.waiting = self.waiting, []
        if waiting:
            fresh: list[tuple[int, New]] = []
            added_before = self.report.added
            with self.catalogue.database.transaction() as connection:
                for file, outcome in waiting:
                    self._record(connection, file, outcome, fresh)
                # The stores first: the catalogue must never name a picture that is not there.
                self._store(fresh)
                if self.report.added > added_before:
                    connection.execute("UPDATE revision SET number = number + 1")
        self.committed_at = time.monotonic()

    def finish(self) -> None:
        self.commit()
        if not (self.held or self.scan.states):
            return
        with self.catalogue.database.transaction() as connection:
            connection.executemany(
                "UPDATE files SET state = ?2 WHERE id = ?1", self.scan.states.items()
            )
            inherited = self._find_moves(connection)
            taken = set(inherited.values())
            for place, (file, content) in enumerate(self.held):
                id = inherited.get(place)
                if id is not None:
                    self.report.moved += 1
                elif file.id is not None and file.id not in taken:
                    id = file.id
                    self.report.updated += 1
                else:
                    self.report.added += 1
                self._write_file(connection, id, file, content)
            connection.execute("UPDATE revision SET number = number + 1")

    def _record(
        self,
        connection: sqlite3.Connection,
        file: Candidate,
        outcome: Known | New | Refused,
        fresh: list[tuple[int, New]],
    ) -> None:
        if isinstance(outcome, Refused):
            decoder = DECODER_VERSION if outcome.final else None
            reason = outcome.reason.encode(errors="backslashreplace").decode()
            connection.execute(
                "INSERT OR REPLACE INTO skipped VALUES (?, ?, ?, ?, ?, ?, ?)",
                [self._folder_id(connection, file), file.name, *file.stamp, decoder, reason],
            )
            if file.id is not None:
                self.scan.states[file.id] = MISSING if outcome.final else OFFLINE
            return
        row = connection.execute(
            "SELECT id FROM contents WHERE decoder = ? AND hash = ?",
            [DECODER_VERSION, outcome.digest],
        ).fetchone()
        if row is not None:
            content = row[0]
        else:
            assert isinstance(outcome, New)
            facts = outcome.size, *astuple(outcome.facts)[:4]
            [(content,)] = connection.execute(
                "INSERT INTO contents VALUES (NULL, ?, ?, ?, ?, ?, ?, ?) RETURNING id",
                [outcome.digest, DECODER_VERSION, *facts],
            ).fetchall()
            fresh.append((content, outcome))
        if content == file.content:
            self.report.unchanged += 1
            self._write_touched(connection, file)
        elif file.id is None and (row is None or isinstance(outcome, New)):
            self.report.added += 1
            self._write_file(connection, None, file, content)
        else:
            self.held.append((file, content))

    def _write_touched(self, connection: sqlite3.Connection, file: Candidate) -> None:
        assert file.id is not None
        [(state,)] = connection.execute(
            "UPDATE files SET size = ?, mtime = ?, ctime = ?, inode = ? WHERE id = ?"
            " RETURNING state",
            [*file.stamp, file.inode, file.id],
        ).fetchall()
        if state != PRESENT:
            self.scan.states[file.id] = PRESENT

    def _store(self, fresh: list[tuple[int, New]]) -> None:
        if not fresh:
            return
        self.storage.store(PICTURES).put((id, new.picture) for id, new in fresh)
        self.storage.store(PREVIEWS).put((id, new.preview) for id, new in fresh)
        if self.vector_store is not None:
            vectors = [(id, new.vector) for id, new in fresh if new.vector is not None]
            self.storage.store(self.vector_store).put(vectors)

    def _find_moves(self, connection: sqlite3.Connection) -> dict[int, int]:
        """For places in `held`, the id of the file whose content arrived there."""
        arrivals: dict[int, list[int]] = defaultdict(list)
        for place, (_, content) in enumerate(self.held):
            arrivals[content].append(place)
        replaced = {file.id for file, _ in self.held}
        inherited: dict[int, int] = {}
        for content, places in arrivals.items():
            files = {place: self.held[place][0] for place in places}
            inodes = {file.inode for file in files.values()}
            rows = connection.execute(
                "SELECT files.id, path, name, inode, state FROM files"
                " JOIN folders ON folder = folders.id WHERE content = ? ORDER BY files.id DESC",
                [content],
            )
            # A file in an absent or unscanned folder has moved only if it is the very same file;
            # anything else may be a backup of a drive that is unplugged.
            donors = [
                (id, name, inode)
                for id, folder, name, inode, state in rows
                if state == MISSING
                or id in replaced
                or (
                    inode
                    and inode in inodes
                    and not os.path.lexists(self.catalogue.real_path(folder, name))
                )
            ]
            inherited |= _pair_up(files, donors)
        return inherited

    def _write_file(
        self, connection: sqlite3.Connection, id: int | None, file: Candidate, content: int
    ) -> None:
        folder = self._folder_id(connection, file)
        connection.execute(_WRITE_FILE, [id, folder, file.name, *file.stamp, file.inode, content])

    def _folder_id(self, connection: sqlite3.Connection, file: Candidate) -> int:
        if file.folder not in self.folder_ids:
            [self.folder_ids[file.folder]] = connection.execute(
                "SELECT id FROM folders WHERE path = ?", [self.catalogue.stored_path(file.folder)]
            ).fetchone()
        return self.folder_ids[file.folder]


def _pair_up(files: dict[int, Candidate], donors: list[tuple[int, bytes, int]]) -> dict[int, int]:
    """Among identical files, pair those of one inode first, then of one name, then any."""
    pairs: dict[int, int] = {}
    for likeness in (slice(1, 2), slice(0, 1), slice(0, 0)):
        taken = set(pairs.values())
        free: dict[object, list[int]] = defaultdict(list)
        for id, name, inode in donors:
            if id not in taken:
                free[(name, inode)[likeness]].append(id)
        for place, file in files.items():
            if place not in pairs and (alike := free[(file.name, file.inode)[likeness]]):
                pairs[place] = alike.pop()
    return pairs
