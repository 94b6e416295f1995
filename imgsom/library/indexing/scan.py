"""Walking folders and comparing what is there with the catalogue. Writes nothing."""

import os
import stat
from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from imgsom import filetypes
from imgsom.images import DECODER_VERSION
from imgsom.images.formats import identify
from imgsom.library.indexing.entries import (
    changes_and_inodes,
    has_hidden_attribute,
    is_bare,
    is_link,
    stub_for,
)
from imgsom.library.indexing.ignore import Exclusions, is_hidden, is_junk_folder
from imgsom.library.indexing.roots import Target
from imgsom.library.indexing.volumes import (
    IN_PLACE,
    Exchange,
    find_exchange,
    identity_of,
    place_of,
)
from imgsom.library.results import IndexReport
from imgsom.library.storage.catalogue import FolderRow, Place, Stamp, stamp_of
from imgsom.library.storage.context import Context
from imgsom.library.storage.database import IN_LIST, id_list
from imgsom.library.storage.originals import is_placeholder, is_within
from imgsom.library.storage.schema import MISSING, OFFLINE, PRESENT

_INODE_MASK = 2**63 - 1  # SQLite's integers are signed
_NOT_MOUNTED = "not mounted"
_EXCHANGED = "another drive or folder is in its place"


class Candidate(NamedTuple):
    """A file that is new or has changed, and so must be read."""

    folder: bytes
    name: bytes
    stamp: Stamp
    inode: int
    id: int | None
    """Of the row at this path, if there is one; likewise `content`."""
    content: int | None
    is_skipped: bool
    """Whether an earlier read of it failed."""

    @property
    def path(self) -> str:
        return os.fsdecode(os.path.join(self.folder, self.name))


@dataclass
class Scan:
    """How the disk differs from the catalogue."""

    report: IndexReport = field(default_factory=IndexReport)
    candidates: list[Candidate] = field(default_factory=list)
    folders: dict[bytes, Place] = field(default_factory=dict)
    """Those that are new or changed."""
    states: dict[int, int] = field(default_factory=dict)
    """The files whose state is now another."""
    cleared_skips: list[tuple[int, bytes]] = field(default_factory=list)
    offline_roots: set[bytes] = field(default_factory=set)
    offline_folders: dict[bytes, str] = field(default_factory=dict)
    """With the reason."""
    exchanges: list[Exchange] = field(default_factory=list)
    """If there are any, the scan is incomplete: record them, and scan again."""


def scan(context: Context, targets: Sequence[Target], *, download: bool) -> Scan:
    """With `download`, cloud placeholders count as files to read."""
    result, catalogue, storage = Scan(), context.catalogue, context.storage
    borders = {root.path for root in catalogue.roots()}
    borders |= {os.fsencode(folder) for folder in (storage.folder, *storage.own_folders)}
    sql = "SELECT id FROM contents WHERE decoder < ?"
    outdated = set(catalogue.database.ids(sql, [DECODER_VERSION]).tolist())
    for target in targets:
        _Walk(context, target, borders - {target.root.path}, outdated, download, result).run()
    return result


class _Walk:
    """From the root down to the target, and through it."""

    def __init__(
        self,
        context: Context,
        target: Target,
        borders: set[bytes],
        outdated: set[int],
        download: bool,
        result: Scan,
    ) -> None:
        self.catalogue = context.catalogue
        self.database = context.catalogue.database
        self.progress = context.progress
        self.target = target
        self.root = root = target.root
        self.borders = borders
        self.outdated = outdated
        self.download = download
        self.result = result
        self.exclusions = Exclusions(os.fsdecode(root.path), root.exclude)
        inner = [path for path in borders if is_within(path, root.path)]
        self.rows: dict[bytes, list[FolderRow]] = defaultdict(list)
        for row in self.catalogue.folders_around(target.start):
            is_ours = is_within(row.path, root.path) and not any(
                is_within(row.path, border) for border in inner
            )
            if is_ours and (target.covers(row.path) or is_within(target.start, row.path)):
                self.rows[row.path].append(row)
        self.unvisited = {
            path: row for path, rows in self.rows.items() for row in rows if row.shelf == IN_PLACE
        }
        self.visited: set[str] = set()
        self.links: deque[bytes] = deque()
        self.pictures = 0
        self.unreachable: dict[bytes, str] = {}
        self.unreadable: set[bytes] = set()
        """Reported even if the catalogue has no photo there, since there may be some."""
        # Files of the catalogue that were not found: the path to look under, id and state.
        self.unseen: list[tuple[bytes, int, int]] = []

    def run(self) -> None:
        stack: list[tuple[bytes, int | None]] = [(self.root.path, None)]
        # Links wait until all real folders are done, so that a photo goes by its real path.
        while stack or self.links:
            path, parent_device = stack.pop() if stack else (self.links.popleft(), None)
            stack.extend(reversed(self._visit(path, parent_device)))
            found = self.result.report.unchanged + len(self.result.candidates)
            self.progress("Looking for photos", found, None)
        self._settle()

    def _visit(self, path: bytes, parent_device: int | None) -> list[tuple[bytes, int]]:
        """Check a folder's files, and return its subfolders."""
        try:
            status = os.stat(path)
            if status.st_ino and identity_of(status) in self.visited:
                return []
            with os.scandir(path) as listing:
                entries = list(listing)
        except FileNotFoundError:
            if path == self.root.path:
                self.unreachable[path] = "not found"
            return []
        except OSError as error:
            self.unreachable[path] = f"cannot be read: {error.strerror}"
            self.unreadable.add(path)
            return []
        self.visited.add(identity_of(status))
        if not self._is_in_place(path, status, parent_device, entries):
            return []
        row = self.unvisited.pop(path, None)
        if self.target.covers(path):
            subfolders = self._check_entries(path, row.id if row else None, entries)
            subfolders = [] if self.target.is_shallow else sorted(subfolders)
        else:
            on_the_way = (entry for entry in entries if is_within(self.target.start, entry.path))
            subfolders = [entry.path for entry in on_the_way if self._enters(entry)]
        return [(subfolder, status.st_dev) for subfolder in subfolders]

    def _is_in_place(
        self,
        path: bytes,
        status: os.stat_result,
        parent_device: int | None,
        entries: list[os.DirEntry[bytes]],
    ) -> bool:
        """Whether this is the folder that the catalogue knows, or else a new one."""
        is_top = parent_device is None
        is_mount = os.path.ismount(os.fsdecode(path)) if is_top else parent_device != status.st_dev
        rows, row = self.rows.get(path, []), self.unvisited.get(path)
        may_be_a_drive = is_top or is_mount or any(one.place.is_mount for one in rows)
        place = Place(identity_of(status), False)
        if may_be_a_drive:
            place = place_of(path, status, is_mount=is_mount)
        if all(
            entry.name[:1] == b"." and not stub_for(os.fsdecode(entry.name)) for entry in entries
        ):
            # A bare mount point is another folder than the one that was mounted on it.
            then = place if row is None else row.place
            is_another = then[:2] != place[:2]
            is_blank_card = then.fingerprint not in (None, place.fingerprint)
            if (is_another or is_blank_card) and self.catalogue.count(path):
                self.unreachable[path] = _NOT_MOUNTED if is_another else _EXCHANGED
                return False
        elif (
            may_be_a_drive
            and self.root.path != self.catalogue.uploads
            and (exchange := find_exchange(self.catalogue, rows, place))
        ):
            self.result.exchanges.append(exchange)
            return False
        if row is None or row.place != place:
            self.result.folders[path] = place
        return True

    def _check_entries(
        self, path: bytes, folder: int | None, entries: list[os.DirEntry[bytes]]
    ) -> list[bytes]:
        sql = "SELECT name, size, mtime, ctime, {} WHERE folder = ?"
        rows = self.database.rows(sql.format("id, content, state FROM files"), [folder])
        known = {row[0]: row for row in rows}
        rows = self.database.rows(sql.format("decoder FROM skipped"), [folder])
        skipped = {row[0]: row[1:] for row in rows}
        details = changes_and_inodes(path)
        subfolders, candidates, unchanged = [], [], 0
        has_exclusions = bool(self.exclusions)
        for entry in entries:
            row = known.get(entry.name)
            if has_exclusions and self.exclusions.covers(os.fsdecode(entry.path)):
                continue
            try:
                if entry.is_dir():
                    subfolders += [entry.path] * self._enters(entry)
                    continue
                if row is None and (evicted := stub_for(os.fsdecode(entry.name))):
                    if filetypes.extension(evicted) in filetypes.OPENED_EXTENSIONS:
                        self._pass_placeholder(known.pop(os.fsencode(evicted), None))
                    continue
                if row is None and not self._is_picture(entry):
                    continue
                status = entry.stat()
            except OSError as error:
                if not self._note_unreachable(entry, error, is_known=row is not None):
                    continue
                status = os.stat_result((stat.S_IFREG, *[0] * 9))  # reading it gives the reason
            if not stat.S_ISREG(status.st_mode):
                continue
            stamp, inode = stamp_of(status), status.st_ino
            if details and entry.name in details and not entry.is_symlink():
                changed, inode = details[entry.name]
                stamp = *stamp[:2], changed
            if is_placeholder(status) and not self.download:
                self._pass_placeholder(known.pop(entry.name, None))
                continue
            if row is not None:
                del known[entry.name]
                if row[1:4] == stamp and row[5] not in self.outdated:
                    unchanged += 1
                    if row[6] != PRESENT:
                        self.result.states[row[4]] = PRESENT
                    continue
            self.pictures += 1
            if (skip := skipped.pop(entry.name, None)) == (*stamp, DECODER_VERSION):
                continue
            id, content = row[4:6] if row else (None, None)
            candidates.append(
                Candidate(path, entry.name, stamp, inode & _INODE_MASK, id, content, bool(skip))
            )
        self.pictures += unchanged
        self.result.report.unchanged += unchanged
        self.result.candidates.extend(sorted(candidates))
        self.unseen.extend((os.path.join(path, row[0]), row[4], row[6]) for row in known.values())
        if folder is not None:
            self.result.cleared_skips.extend((folder, name) for name in skipped)
        return subfolders

    def _pass_placeholder(self, row: tuple[Any, ...] | None) -> None:
        """One that was indexed before it was evicted is offline."""
        self.pictures += 1
        self.result.report.placeholders += 1
        if row is not None and row[6] != OFFLINE:
            self.result.states[row[4]] = OFFLINE

    def _enters(self, entry: os.DirEntry[bytes]) -> bool:
        """Whether the folder is to be walked now. A link that is followed waits in `links`."""
        path, parent = os.fsdecode(entry.path), os.path.basename(os.path.dirname(entry.path))
        if (
            entry.path in self.borders
            or is_junk_folder(os.fsdecode(entry.name), os.fsdecode(parent))
            or self.exclusions.covers(path)
            or not entry.is_dir()
            or has_hidden_attribute(entry.stat(follow_symlinks=False))
        ):
            return False
        if not is_link(entry):
            return True
        if self.root.follow_links:
            target = os.fsencode(os.path.realpath(path))
            # A walk through part of the root has not met the real folder, as a whole one would.
            is_alias = self.target.start != self.root.path and entry.path not in self.rows
            leads_back = is_within(self.root.path, target) or (
                is_alias and is_within(target, self.root.path)
            )
            if not leads_back and not any(is_within(target, other) for other in self.borders):
                self.links.append(entry.path)
        return False

    def _is_picture(self, entry: os.DirEntry[bytes]) -> bool:
        name = os.fsdecode(entry.name)
        if is_hidden(name):
            return False
        extension = filetypes.extension(name)
        if extension in filetypes.OPENED_EXTENSIONS:
            return not has_hidden_attribute(entry.stat())
        if entry.is_symlink():
            entry.stat()  # raises if this was a link to a folder on a drive that is gone
        self.result.report.videos += extension in filetypes.VIDEO_EXTENSIONS
        self.result.report.sidecars += extension in filetypes.SIDECAR_EXTENSIONS
        if not (filetypes.says_nothing(extension) and entry.is_file()):
            return False
        if has_hidden_attribute(status := entry.stat()) or is_placeholder(status):
            return False
        with open(entry.path, "rb") as file:
            return identify(file.read(256)) is not None

    def _note_unreachable(
        self, entry: os.DirEntry[bytes], error: OSError, *, is_known: bool
    ) -> bool:
        """Mark a dangling link to an absent drive. True if the entry is a picture to report."""
        is_picture = filetypes.extension(os.fsdecode(entry.name)) in filetypes.OPENED_EXTENSIONS
        if not os.path.islink(entry.path):
            return is_picture and not isinstance(error, FileNotFoundError)
        target = os.fsencode(os.path.realpath(os.fsdecode(entry.path)))
        if entry.path in self.unvisited or is_bare(os.path.dirname(target)):
            self.unreachable[entry.path] = "the link's target is out of reach"
        return is_picture and not is_known

    def _settle(self) -> None:
        """Decide for each file that was not found whether it is offline or missing."""
        result, root = self.result, self.root.path
        for path, row in self.unvisited.items():
            is_drive = row.place.is_mount or os.path.lexists(path)  # or a dangling link to one
            if is_drive and not os.path.exists(path):
                self.unreachable.setdefault(path, _NOT_MOUNTED)
        paths = {row.id: path for path, row in self.unvisited.items() if self.target.covers(path)}
        sql = f"SELECT folder, {{}} WHERE folder {IN_LIST}"
        rows = self.database.rows(sql.format("id, state FROM files"), [id_list(paths)])
        self.unseen.extend((paths[folder], id, state) for folder, id, state in rows)
        result.cleared_skips += self.database.rows(
            sql.format("name FROM skipped"), [id_list(paths)]
        )
        if not self.pictures and any(state != MISSING for _, _, state in self.unseen):
            saw_everything = self.target == Target(self.root, root) and not self.exclusions
            if saw_everything or is_bare(root):
                self.unreachable.setdefault(root, "no photos in it")
        reported = set(self.unreadable)
        for path, id, state in self.unseen:
            cause = self._unreachable_above(path) if self.unreachable else None
            new_state = MISSING if cause is None or state == MISSING else OFFLINE
            if new_state != state:
                result.states[id] = new_state
            if cause is not None and new_state == OFFLINE:
                reported.add(cause)
        if root in self.unreachable:
            result.offline_roots.add(root)
            reported.add(root)
        result.offline_folders |= dict.fromkeys(self._shelved_drives(), _EXCHANGED)
        result.offline_folders |= {path: self.unreachable[path] for path in reported}

    def _shelved_drives(self) -> set[bytes]:
        """Where the drives were that have left, and that still have photos."""
        shelves = defaultdict(list)
        for path in sorted(self.rows):
            for row in self.rows[path]:
                shelves[row.shelf].append(row)
        shelves.pop(IN_PLACE, None)
        sql = f"SELECT 1 FROM files WHERE folder {IN_LIST} AND state = {OFFLINE} LIMIT 1"
        return {
            rows[0].path
            for rows in shelves.values()
            if self.database.value(sql, [id_list(row.id for row in rows)])
        }

    def _unreachable_above(self, path: bytes) -> bytes | None:
        while path not in self.unreachable:
            if len(path) <= len(self.root.path):
                return None
            path = os.path.dirname(path)
        return path
