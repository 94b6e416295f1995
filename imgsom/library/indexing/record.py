"""Writing what an index run finds into the catalogue and the stores."""

import os
import sqlite3
import time
from concurrent.futures import Executor, Future, wait
from dataclasses import fields

from imgsom.images import DECODER_VERSION, Facts
from imgsom.library.filters import folded
from imgsom.library.indexing.moves import find_moves
from imgsom.library.indexing.read import Known, New, Refused
from imgsom.library.indexing.scan import Candidate, Scan
from imgsom.library.indexing.volumes import IN_PLACE
from imgsom.library.storage import annotations
from imgsom.library.storage.catalogue import NEW_REVISION, NEW_TOKEN
from imgsom.library.storage.context import Context
from imgsom.library.storage.kinds import PICTURES, PREVIEWS, Kind
from imgsom.library.storage.schema import FILE_DATE, MISSING, OFFLINE

_COMMIT_SECONDS = 0.5
# Many workers would run out of queued batches while more than this are written.
_MOST_IN_A_COMMIT = 1500
_FACTS = ", ".join(field.name for field in fields(Facts))
_FACT_VALUES = ", ".join("?" * len(fields(Facts)))
_WRITE_FILE = (
    "INSERT OR REPLACE INTO files"
    " (id, folder, name, folded_name, size, mtime, ctime, inode, content, date, is_dated)"
    f" SELECT ?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, id, {FILE_DATE.format('?6')}, taken IS NOT NULL"
    " FROM contents WHERE id = ?9"
)


class Recorder:
    """Commits twice a second, so a run that is killed loses no more work than that.

    A file that may have come from elsewhere is held back until the end: only then is it known
    which paths have lost which contents, and so whose id it inherits.
    """

    def __init__(
        self, context: Context, scan: Scan, vectors: Kind | None, threads: Executor
    ) -> None:
        self.threads = threads
        self.checkpoints: list[Future[None]] = []
        self.catalogue = context.catalogue
        self.derived = context.derived
        self.scan = scan
        self.report = scan.report
        self.vectors = vectors
        self.folder_ids: dict[bytes, int] = {}
        self.waiting: list[tuple[Candidate, Known | New | Refused]] = []
        self.held: list[tuple[Candidate, int]] = []
        self.renewed: dict[int, int] = {}
        """For each content that a newer decoder has read again, its id now."""
        self.brought: set[int] = set()
        """The contents that are new to the library."""
        self.committed_at = time.monotonic()

    def begin(self) -> None:
        if self.scan.folders or self.scan.cleared_skips:
            with self.catalogue.database.transaction() as connection:
                connection.executemany(
                    "INSERT INTO folders (path, identity, is_mount, volume, fingerprint)"
                    " VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT (path, shelf) DO UPDATE"
                    " SET identity = ?2, is_mount = ?3, volume = ?4, fingerprint = ?5",
                    [
                        (self.catalogue.stored_path(path), *place)
                        for path, place in self.scan.folders.items()
                    ],
                )
                connection.executemany(
                    "DELETE FROM skipped WHERE folder = ? AND name = ?", self.scan.cleared_skips
                )
                if self.scan.cleared_skips:
                    connection.execute(NEW_REVISION)

    def add(self, file: Candidate, outcome: Known | New | Refused) -> None:
        self.waiting.append((file, outcome))
        is_due = time.monotonic() - self.committed_at > _COMMIT_SECONDS
        if is_due or len(self.waiting) >= _MOST_IN_A_COMMIT:
            self.commit()

    def commit(self) -> None:
        waiting, self.waiting = self.waiting, []
        if waiting:
            fresh: dict[int, New] = {}
            with self.catalogue.database.transaction() as connection:
                unchanged = connection.total_changes
                for file, outcome in waiting:
                    if isinstance(outcome, Refused):
                        self._record_refusal(connection, file, outcome)
                    else:
                        self._record(connection, file, outcome, fresh)
                # The stores first: the catalogue must never name a picture that is not there.
                self._store(connection, fresh)
                if connection.total_changes > unchanged:
                    connection.execute(NEW_REVISION)
        self.committed_at = time.monotonic()

    def finish(self) -> None:
        self.commit()
        wait(self.checkpoints)
        if self.held or self.scan.states or self.renewed:
            with self.catalogue.database.transaction() as connection:
                self._settle_ids(connection)
                connection.execute(NEW_REVISION)
                if self.renewed:
                    connection.execute(NEW_TOKEN).fetchall()
        if self.renewed:
            self.derived.erase_forgotten()

    def _settle_ids(self, connection: sqlite3.Connection) -> None:
        connection.executemany(
            "UPDATE files SET state = ?2 WHERE id = ?1", self.scan.states.items()
        )
        moves = find_moves(self.catalogue, connection, self.held, self.scan.states)
        taken = {move.id for move in moves.values()}
        edits = []
        for place, (file, content) in enumerate(self.held):
            id = None
            if place in moves:
                id = moves[place].id
                self.report.moved += 1
            elif file.id is not None and file.content is not None and file.id not in taken:
                id = file.id
                self.report.updated += 1
                edits.append((self.renewed.get(file.content, file.content), content))
            else:
                self.report.added += 1
            self._write_file(connection, id, file, content)
        annotations.revoke_removal(connection, (m.id for m in moves.values() if not m.is_certain))
        annotations.follow_edits(connection, (e for e in edits if self._is_edit(connection, *e)))

    def _is_edit(self, connection: sqlite3.Connection, old: int, new: int) -> bool:
        """False for another shot that has taken the name, as when a camera starts counting anew."""
        sql = "SELECT count(DISTINCT taken) FROM contents WHERE id IN (?, ?)"
        if connection.execute(sql, [old, new]).fetchone()[0] < 2:
            return True
        return len(set(self.derived.store(PREVIEWS).get([old, new]))) == 1  # a corrected date

    def _record_refusal(
        self, connection: sqlite3.Connection, file: Candidate, outcome: Refused
    ) -> None:
        decoder = DECODER_VERSION if outcome.final else None
        reason = outcome.reason.encode(errors="backslashreplace").decode()
        # A failure that merely repeats changes nothing, and stays cleared if the user cleared it.
        connection.execute(
            "INSERT INTO skipped VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, 0) ON CONFLICT DO UPDATE"
            " SET size = ?3, mtime = ?4, ctime = ?5, decoder = ?6, reason = ?7, is_cleared = 0"
            " WHERE (size, mtime, ctime, decoder, reason) IS NOT (?3, ?4, ?5, ?6, ?7)",
            [self._folder_id(connection, file), file.name, *file.stamp, decoder, reason],
        )
        if file.id is not None:
            self.scan.states[file.id] = MISSING if outcome.final else OFFLINE

    def _record(
        self,
        connection: sqlite3.Connection,
        file: Candidate,
        outcome: Known | New,
        fresh: dict[int, New],
    ) -> None:
        if file.is_skipped:
            sql = "DELETE FROM skipped WHERE folder = ? AND name = ?"
            connection.execute(sql, [self._folder_id(connection, file), file.name])
        sql = "SELECT id, decoder FROM contents WHERE hash = ?"
        content, decoder = connection.execute(sql, [outcome.digest]).fetchone() or (0, 0)
        # Bytes that this very run brought in cannot have moved here.
        may_have_moved = content and content not in self.brought
        if decoder < DECODER_VERSION:
            assert isinstance(outcome, New)
            content = self._record_content(connection, content or None, outcome, fresh)
        if file.id is not None and content == self.renewed.get(file.content or 0, file.content):
            if file.content in self.renewed:
                self.report.updated += 1
            else:
                self.report.unchanged += 1
            sql = f"SELECT id FROM files WHERE id = ? AND state = {MISSING}"
            came_back = connection.execute(sql, [file.id]).fetchone() or ()
            annotations.revoke_removal(connection, came_back)
            self._write_file(connection, file.id, file, content)
        elif file.id is None and not may_have_moved:
            self.report.added += 1
            self._write_file(connection, None, file, content)
        else:
            self.held.append((file, content))

    def _record_content(
        self, connection: sqlite3.Connection, old: int | None, new: New, fresh: dict[int, New]
    ) -> int:
        """An id never changes its picture, so a decoder that gives another one takes a new id."""
        content = None
        if old is not None:
            connection.execute("DELETE FROM contents WHERE id = ?", [old])
            content = old if self.derived.store(PICTURES).get([old]) == [new.picture] else None
        [(id,)] = connection.execute(
            f"INSERT INTO contents (id, hash, decoder, size, {_FACTS})"
            f" VALUES (?, ?, ?, ?, {_FACT_VALUES}) RETURNING id",
            [content, new.digest, DECODER_VERSION, new.size, *vars(new.facts).values()],
        ).fetchall()
        if content is None:
            fresh[id] = new
        if old is None:
            self.brought.add(id)
        else:
            self.renewed[old] = id
            connection.execute(
                "UPDATE files SET (content, date, is_dated) ="
                f" (SELECT id, {FILE_DATE.format('mtime')}, taken IS NOT NULL"
                " FROM contents WHERE id = ?) WHERE content = ?",
                [id, old],
            )
        return int(id)

    def _store(self, connection: sqlite3.Connection, fresh: dict[int, New]) -> None:
        if not fresh:
            return
        made = {
            PICTURES: {id: new.picture for id, new in fresh.items()},
            PREVIEWS: {id: new.preview for id, new in fresh.items()},
        }
        if self.vectors is not None:
            made[self.vectors] = {id: new.vector for id, new in fresh.items() if new.vector}
        [(token,)] = connection.execute(NEW_TOKEN).fetchall()
        wait(self.checkpoints)
        self.derived.add({id: new.digest for id, new in fresh.items()}, made, token)
        # Half of the writing, done while the next files are recorded. If it fails, nothing is lost.
        stores = map(self.derived.store, made)
        self.checkpoints = [self.threads.submit(one.database.checkpoint) for one in stores]

    def _write_file(
        self, connection: sqlite3.Connection, id: int | None, file: Candidate, content: int
    ) -> None:
        place = self._folder_id(connection, file), file.name, folded(os.fsdecode(file.name))
        connection.execute(_WRITE_FILE, [id, *place, *file.stamp, file.inode, content])

    def _folder_id(self, connection: sqlite3.Connection, file: Candidate) -> int:
        if file.folder not in self.folder_ids:
            [self.folder_ids[file.folder]] = connection.execute(
                f"SELECT id FROM folders WHERE path = ? AND shelf = {IN_PLACE}",
                [self.catalogue.stored_path(file.folder)],
            ).fetchone()
        return self.folder_ids[file.folder]
